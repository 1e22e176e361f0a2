//! Files and frames, through the one reader that the command uses too.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use mercer::data::{Dataset, Targets};
use mercer_io::{Annotation, Column, Frame, Origins, ReadOptions};
use numpy::{Element, PyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arrays::{NumpyMatrix, indices, numpy_matrix, vector};
use crate::dataset::FeatureMark;
use crate::inputs::Held;
use crate::messages::Caller;
use crate::model::Model;
use crate::session::Session;

/// The name and the value of each reading option, as text.
type Settings = Vec<(String, String)>;

#[pyfunction]
pub(crate) fn read<'py>(
    py: Python<'py>,
    path: PathBuf,
    settings: Settings,
    like: Option<Bound<'_, Model>>,
    session: &Session,
) -> PyResult<Contents<'py>> {
    let options = read_options(&settings, like)?;
    let (data, origins) = session.run_for(Caller::Read, py, |context| {
        mercer_io::read_with_origins(&path, &options, context)
    })?;
    let mut contents = Contents::new(py, &data)?;
    for files in origins.files {
        // The working directory may change before the files are copied.
        let absolute = |path| Ok(std::path::absolute(path)?.into_os_string());
        let files = files.into_iter().map(absolute);
        contents.files.push(files.collect::<PyResult<_>>()?);
    }
    for places in origins.places {
        let places = places.into_iter().map(|place| place as isize);
        contents.places.push(PyArray1::from_iter(py, places));
    }
    Ok(contents)
}

/// Copies the FCS `files` of each bag into `folder`, with a channel of `values` at their `places`.
#[pyfunction]
pub(crate) fn write_fcs(
    py: Python<'_>,
    files: Vec<Vec<PathBuf>>,
    places: Vec<Bound<'_, PyAny>>,
    folder: PathBuf,
    annotation: &str,
    values: Vec<Bound<'_, PyAny>>,
    session: &Session,
) -> PyResult<()> {
    let mut origins = Origins::default();
    origins.files = files;
    origins.places = places.iter().map(indices).collect::<PyResult<_>>()?;
    let values: Vec<Vec<f64>> = values.iter().map(vector).collect::<PyResult<_>>()?;
    let annotation = match annotation {
        "population" => Annotation::Population,
        _ => Annotation::Contribution,
    };
    session.run(py, |context| {
        origins.write_fcs(&folder, annotation, &|bag| values[bag].clone(), context)
    })
}

#[pyfunction]
pub(crate) fn read_frame<'py>(
    py: Python<'py>,
    columns: Vec<FrameColumn<'_>>,
    has_positional_names: bool,
    rows_are_examples: bool,
    settings: Settings,
    like: Option<Bound<'_, Model>>,
    session: &Session,
) -> PyResult<Contents<'py>> {
    let mut options = read_options(&settings, like)?;
    options.rows_are_examples = rows_are_examples;
    let mut copies = Vec::with_capacity(columns.len());
    for column in columns {
        let values = column.copy()?;
        copies.push((column.name, values));
    }
    let data = session.run_for(Caller::Read, py, |context| {
        let mut frame = Frame::new(copies)?;
        if has_positional_names {
            frame = frame.with_positional_names();
        }
        mercer_io::read_frame(frame, &options, context)
    })?;
    Contents::new(py, &data)
}

fn read_options(settings: &Settings, like: Option<Bound<'_, Model>>) -> PyResult<ReadOptions> {
    let mut options = ReadOptions::default();
    // Data that is read for a model is there to be predicted, with a label or without.
    options.prefers_labels = like.is_none();
    for (name, value) in settings {
        let outcome = options.set(name, value);
        outcome.map_err(|error| Caller::Read.exception(&error))?;
    }
    if let Some(like) = like {
        let model = &like.get().0;
        options = options.like(model.kind(), model.columns(), model.recipe());
    }
    Ok(options)
}

/// The attributes of `mercer._frames.Column`.
#[derive(FromPyObject)]
pub(crate) struct FrameColumn<'py> {
    name: String,
    form: String,
    /// The values of the rows that have one.
    values: Bound<'py, PyAny>,
    /// For each row, whether it has no value.
    gaps: Bound<'py, PyAny>,
    ticks_per_second: i64,
}

impl FrameColumn<'_> {
    fn copy(&self) -> PyResult<Column> {
        Ok(match self.form.as_str() {
            "floats" => {
                let cells = self.array_cells()?.into_iter();
                Column::Floats(cells.map(|cell| cell.unwrap_or(f64::NAN)).collect())
            }
            "integers" => Column::Integers(self.array_cells()?),
            "booleans" => Column::Booleans(self.array_cells()?),
            "timestamps" => Column::Timestamps {
                ticks: self.array_cells()?,
                per_second: self.ticks_per_second,
            },
            "text" => Column::Text(self.spread(self.values.extract()?)?),
            form => {
                let message = format!("there is no form of column `{form}`");
                return Err(PyTypeError::new_err(message));
            }
        })
    }

    fn array_cells<T: Element + Copy>(&self) -> PyResult<Vec<Option<T>>> {
        self.spread(vector(&self.values)?)
    }

    /// A cell for each row: the next of `values`, or `None` in a gap.
    fn spread<T>(&self, values: Vec<T>) -> PyResult<Vec<Option<T>>> {
        let mut values = values.into_iter();
        let cell = |is_gap| if is_gap { None } else { values.next() };
        Ok(vector(&self.gaps)?.into_iter().map(cell).collect())
    }
}

/// What `mercer.Data` is made from.
#[derive(IntoPyObject)]
pub(crate) struct Contents<'py> {
    examples: Held,
    columns: Option<Vec<String>>,
    recipe: BTreeMap<String, String>,
    ids: Vec<String>,
    labels: Option<Labels<'py>>,
    groups: Option<Vec<String>>,
    batches: Option<Vec<String>>,
    folds: Option<Vec<String>>,
    order: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
    feature_marks: Vec<FeatureMark>,
    /// These two are the fields of [`Origins`].
    files: Vec<Vec<OsString>>,
    places: Vec<Bound<'py, PyArray1<isize>>>,
}

#[derive(IntoPyObject)]
enum Labels<'py> {
    Text(Vec<String>),
    Numbers(NumpyMatrix<'py>),
    /// The times, and whether each ended in an event.
    Survival(Vec<f64>, Vec<bool>),
}

impl<'py> Contents<'py> {
    fn new(py: Python<'py>, data: &Dataset) -> PyResult<Self> {
        let labels = match data.targets() {
            Some(Targets::Text(labels)) => Some(Labels::Text(labels.clone())),
            Some(Targets::Values(values)) => {
                Some(Labels::Numbers(numpy_matrix(py, values.clone())?))
            }
            Some(Targets::Classes { names, codes }) => {
                let labels = codes.iter().map(|&code| names[code].clone());
                Some(Labels::Text(labels.collect()))
            }
            Some(Targets::Survival { times, events }) => {
                Some(Labels::Survival(times.clone(), events.clone()))
            }
            _ => None,
        };
        let ids = (0..data.inputs().len()).map(|i| data.id(i));
        Ok(Self {
            examples: Held(data.inputs().clone()),
            columns: data.columns().map(<[String]>::to_vec),
            recipe: data.recipe().clone(),
            ids: ids.collect(),
            labels,
            groups: data.groups().map(<[String]>::to_vec),
            batches: data.batches().map(<[String]>::to_vec),
            folds: data.folds().map(<[String]>::to_vec),
            order: data.order().map(<[f64]>::to_vec),
            weights: data.weights().map(<[f64]>::to_vec),
            feature_marks: data.feature_marks().into_iter().map(Into::into).collect(),
            files: Vec::new(),
            places: Vec::new(),
        })
    }
}
