//! A NumPy array as a whole data set.

use mercer::Result;
use mercer::data::{Inputs, Kind, LARGEST, Matrix, Precomputed};

use super::features::{CURE, Features, Gaps};
use super::signals::{self, Readings};
use super::{bags, histograms};
use crate::columns::{self, Names};
use crate::examples::{About, Examples};
use crate::formats::npy::Array;
use crate::job::Job;
use crate::points;
use crate::settings::Missing;
use crate::source::Source;

pub(crate) fn read(source: &Source, job: &Job) -> Result<Examples> {
    let array = Array::open(source, job.context)?;
    let (shape, about) = (array.shape.clone(), About::default());
    let kind = job.wanted_kind().unwrap_or(if shape.len() == 3 {
        Kind::Distribution
    } else {
        Kind::Vector
    });
    if job.wanted_kind().is_none() {
        job.note(&format!(
            "read as kind {kind}, because the array has the shape {shape:?} (see --kind)"
        ));
    }
    let (count, width) = (
        shape[0],
        if shape.len() == 1 {
            1
        } else {
            shape[shape.len() - 1]
        },
    );
    let offsets = || (0..=count).map(|example| example * shape[1]).collect();
    let accept = |taken| job.accept(&format!("an array of kind {kind}"), &[taken]);
    match (kind, shape.len()) {
        (Kind::Distribution, 1 | 2) => points::lone(source, job),
        (Kind::Distribution, _) => {
            accept("columns drop missing arcsinh subsample")?;
            let (points, columns) = table(array, width, job)?;
            bags::assemble(points.into_values(), None, offsets(), columns, about, job)
        }
        (Kind::Signal, 3) => {
            accept("columns drop missing")?;
            let axis = (0..count * shape[1])
                .map(|row| (row % shape[1]) as f64)
                .collect();
            Readings {
                axis,
                values: array.load(job.context)?,
                offsets: offsets(),
            }
            .choose(width, &job.choice(), about, job)
        }
        (Kind::Signal, _) => {
            accept("missing")?;
            let (rows, length) = if shape.len() == 1 {
                (1, count)
            } else {
                (count, width)
            };
            signals::from_rows(
                &Matrix::new(rows, length, array.load(job.context)?)?,
                None,
                about,
                job,
            )
        }
        (Kind::Histogram, 2) => {
            accept("")?;
            histograms::from_counts(
                &Matrix::new(count, width, array.load(job.context)?)?,
                None,
                about,
                job,
            )
        }
        (Kind::Vector, 1 | 2) => {
            accept("columns drop missing")?;
            let (matrix, columns) = table(array, width, job)?;
            Ok(Examples {
                inputs: Inputs::Dense(matrix),
                columns,
                about,
            })
        }
        (Kind::Precomputed, 2) => {
            accept("")?;
            let inputs = Inputs::Precomputed(Precomputed::new(table(array, width, job)?.0)?);
            Ok(Examples {
                inputs,
                columns: Vec::new(),
                about,
            })
        }
        _ => bail!(
            "an array of shape {shape:?} cannot hold examples of kind {kind}; reshape it, or check --kind"
        ),
    }
}

/// The chosen columns of the last dimension, with their names.
fn table(array: Array, width: usize, job: &Job) -> Result<(Matrix, Vec<String>)> {
    let picks = job.choice().pick(
        &Names::numbered("x", width),
        &(0..width).collect::<Vec<_>>(),
    )?;
    let places = columns::places_of(&picks);
    let values = columns::select(array.load(job.context)?, width, &places);
    let imputes = job.settings.missing == Some(Missing::Impute);
    if let Some(at) = values.iter().position(|value| {
        if value.is_nan() {
            !imputes
        } else {
            value.abs() > LARGEST
        }
    }) {
        // With no ids, dropping a row would shift the rows that follow against their labels.
        let cure = if values[at].is_nan() {
            CURE.replace("--missing drop or ", "")
        } else {
            "replace it".into()
        };
        bail!(
            "row {}, column {} (from 0) is {:e}; {cure}",
            at / picks.len(),
            places[at % picks.len()],
            values[at]
        );
    }
    job.learn().values = columns::names_of(&picks);
    job.learn().made_up = true;
    Features::numbers(picks, Gaps::of(job)).finish(values, job)
}
