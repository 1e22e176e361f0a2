//! Data sets to and from Python.

use std::collections::BTreeMap;

use mercer::data::{Dataset, Targets};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{indices, matrix, optional_vector, table};
use crate::inputs::{Held, unpack};
use crate::session::Session;

/// The attributes of `mercer._batch.Batch`.
#[derive(FromPyObject)]
pub(crate) struct Batch<'py> {
    inputs: Bound<'py, PyAny>,
    columns: Option<Vec<String>>,
    recipe: BTreeMap<String, String>,
    /// The name of each class, if the targets are places among them.
    classes: Option<Vec<String>>,
    targets: Option<Bound<'py, PyAny>>,
    weights: Bound<'py, PyAny>,
    groups: Option<Vec<String>>,
}

impl Batch<'_> {
    /// Copies what Python holds. The result makes the data set, and checks it, without the GIL.
    pub(crate) fn take(
        self,
        session: &Session,
    ) -> PyResult<impl FnOnce() -> mercer::Result<Dataset> + Send + use<>> {
        let Self {
            columns,
            recipe,
            groups,
            ..
        } = self;
        let (inputs, weights) = (
            unpack(&self.inputs, session)?,
            optional_vector(&self.weights)?,
        );
        let targets = match (self.targets, self.classes) {
            (Some(codes), Some(names)) => Some(Targets::Classes {
                names,
                codes: indices(&codes)?,
            }),
            (Some(values), None) => Some(Targets::Values(matrix(&values, session)?)),
            (None, _) => None,
        };
        Ok(move || {
            let data = recipe
                .into_iter()
                .fold(Dataset::new(inputs)?, |data, (key, value)| {
                    data.with_recipe(&key, value)
                });
            let data = columns.into_iter().try_fold(data, Dataset::with_columns)?;
            let data = targets.into_iter().try_fold(data, Dataset::with_targets)?;
            let data = weights.into_iter().try_fold(data, Dataset::with_weights)?;
            groups.into_iter().try_fold(data, Dataset::with_groups)
        })
    }
}

/// Everything in a data set that was read from a file.
pub(crate) fn describe<'py>(py: Python<'py>, data: &Dataset) -> PyResult<Bound<'py, PyDict>> {
    let facts = PyDict::new(py);
    facts.set_item("held", Held(data.inputs().clone()))?;
    facts.set_item("columns", data.columns())?;
    facts.set_item("recipe", data.recipe())?;
    facts.set_item(
        "ids",
        (0..data.inputs().len())
            .map(|i| data.id(i))
            .collect::<Vec<_>>(),
    )?;
    facts.set_item("groups", data.groups())?;
    facts.set_item("weights", data.weights())?;
    match data.targets() {
        Some(Targets::Text(labels)) => facts.set_item("labels", labels)?,
        Some(Targets::Values(values)) => facts.set_item("labels", table(py, values.clone())?)?,
        Some(Targets::Classes { names, codes }) => {
            facts.set_item(
                "labels",
                codes.iter().map(|&code| &names[code]).collect::<Vec<_>>(),
            )?;
        }
        _ => facts.set_item("labels", py.None())?,
    }
    Ok(facts)
}
