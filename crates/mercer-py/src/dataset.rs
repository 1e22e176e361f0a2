//! Data sets from Python, in two steps: copied under the GIL, and then checked without it.

use std::collections::BTreeMap;

use mercer::data::{Dataset, Inputs, Targets, are_nucleic};
use pyo3::prelude::*;

use crate::arrays::{indices, matrix, optional_vector, vector};
use crate::inputs::unpack;
use crate::session::Session;

/// Value columns in which the reader filled gaps or encoded a category. Python only carries these
/// from `read` to `evaluate`, whose folds then learn both from their own training examples.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct FeatureMark {
    start: usize,
    end: usize,
    is_categorical: bool,
    imputed_rows: Vec<usize>,
}

impl From<mercer::FeatureMark> for FeatureMark {
    fn from(mark: mercer::FeatureMark) -> Self {
        Self {
            start: mark.columns.start,
            end: mark.columns.end,
            is_categorical: mark.is_categorical,
            imputed_rows: mark.imputed_rows,
        }
    }
}

/// The attributes of `mercer._batch.Batch`.
#[derive(FromPyObject)]
pub(crate) struct Batch<'py> {
    inputs: Bound<'py, PyAny>,
    columns: Option<Vec<String>>,
    recipe: BTreeMap<String, String>,
    /// The name of each class, if the targets are indices into them.
    classes: Option<Vec<String>>,
    targets: Option<Bound<'py, PyAny>>,
    /// Whether each example had its event, if the targets are times to one.
    events: Option<Vec<bool>>,
    weights: Bound<'py, PyAny>,
    groups: Option<Vec<String>>,
    batches: Option<Vec<String>>,
    folds: Option<Vec<String>>,
    order: Option<Vec<f64>>,
    feature_marks: Vec<FeatureMark>,
}

impl Batch<'_> {
    /// Copies what Python holds, so that another thread can take it.
    pub(crate) fn copy(self, session: &Session) -> PyResult<OwnedBatch> {
        let inputs = unpack(&self.inputs, session)?;
        let weights = optional_vector(&self.weights)?;
        let targets = match (self.targets, self.classes) {
            (Some(codes), Some(names)) => Some(Targets::Classes {
                names,
                codes: indices(&codes)?,
            }),
            (Some(values), None) => Some(match self.events {
                Some(events) => Targets::Survival {
                    times: vector(&values)?,
                    events,
                },
                None => Targets::Values(matrix(&values, session)?),
            }),
            (None, _) => None,
        };
        Ok(OwnedBatch {
            inputs,
            columns: self.columns,
            recipe: self.recipe,
            targets,
            weights,
            groups: self.groups,
            batches: self.batches,
            folds: self.folds,
            order: self.order,
            feature_marks: self.feature_marks,
        })
    }
}

/// A batch that refers to nothing of Python's, and has not been checked yet.
pub(crate) struct OwnedBatch {
    inputs: Inputs,
    columns: Option<Vec<String>>,
    recipe: BTreeMap<String, String>,
    targets: Option<Targets>,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<String>>,
    batches: Option<Vec<String>>,
    folds: Option<Vec<String>>,
    order: Option<Vec<f64>>,
    feature_marks: Vec<FeatureMark>,
}

impl OwnedBatch {
    /// As [`into_dataset`](Self::into_dataset), for the examples that an embedding is learned from.
    pub(crate) fn into_training_set(mut self) -> mercer::Result<Dataset> {
        // With this in the recipe, the user has said what becomes of letter case.
        if !self.recipe.contains_key("case") {
            unmask(&mut self.inputs);
        }
        self.into_dataset()
    }

    /// Checks every value, which takes long enough that it should run without the GIL.
    pub(crate) fn into_dataset(self) -> mercer::Result<Dataset> {
        let mut data = Dataset::new(self.inputs)?;
        for (key, value) in self.recipe {
            data = data.with_recipe(&key, value);
        }
        if let Some(columns) = self.columns {
            data = data.with_columns(columns)?;
        }
        if let Some(targets) = self.targets {
            data = data.with_targets(targets)?;
        }
        if let Some(weights) = self.weights {
            data = data.with_weights(weights)?;
        }
        if let Some(groups) = self.groups {
            data = data.with_groups(groups)?;
        }
        if let Some(batches) = self.batches {
            data = data.with_batches(batches)?;
        }
        if let Some(folds) = self.folds {
            data = data.with_folds(folds)?;
        }
        if let Some(order) = self.order {
            data = data.with_order(order)?;
        }
        for mark in self.feature_marks {
            data = if mark.is_categorical {
                data.with_category(mark.start..mark.end, &mark.imputed_rows)?
            } else {
                data.with_imputed(mark.start, &mark.imputed_rows)?
            };
        }
        Ok(data)
    }
}

/// Puts DNA and RNA in upper case, as reading a file does. Lower case only marks their repeats.
fn unmask(inputs: &mut Inputs) {
    match inputs {
        Inputs::Strings(strings) if are_nucleic(strings) => {
            strings.iter_mut().for_each(|it| it.make_ascii_uppercase());
        }
        Inputs::Named(parts) => parts.iter_mut().for_each(|(_, part)| unmask(part)),
        _ => {}
    }
}
