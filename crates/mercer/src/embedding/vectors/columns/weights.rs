//! Column weights, learned in rounds.
//!
//! A round fits a [`Pilot`] model under the weights so far. Each column's new weight is the root
//! mean square of that model's gradient along it, so a column that the model ignores fades from the
//! distances.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::pilot::{Pilot, PilotModel, Relevance};
use crate::data::{Inputs, Labels};
use crate::{Result, Run, sort};

/// No column's weight falls below this share of the typical one, so that none is lost for good.
const LEAST_WEIGHT: f64 = 1e-3;

/// The rounds on one set of labels. A fit computes each once, for all its views and stages.
pub(crate) struct Rounds<'a> {
    inputs: &'a Inputs,
    pilot: Pilot<'a>,
    /// Tells these labels from those of other folds.
    fingerprint: u64,
    run: Run,
}

impl<'a> Rounds<'a> {
    pub(crate) fn new(inputs: &'a Inputs, labels: Labels<'a>, run: &Run) -> Result<Self> {
        let run = run.untracked().quietly().sharing(inputs);
        let mut hasher = DefaultHasher::new();
        labels.rows.hash(&mut hasher);
        for number in labels.values().values().iter().chain(&labels.row_weights()) {
            hasher.write_u64(number.to_bits());
        }
        Ok(Self {
            inputs,
            pilot: Pilot::new(inputs, labels, &run)?,
            fingerprint: hasher.finish(),
            run,
        })
    }

    /// The weights after so many `rounds`. Their mean square is 1.
    pub(crate) fn weights(&self, rounds: usize) -> Result<Vec<f64>> {
        let Some(earlier) = rounds.checked_sub(1) else {
            return Ok(vec![1.0; self.inputs.width()]);
        };
        let gradients = &self.relevance(earlier, None)?.gradients;
        let mean = gradients.iter().sum::<f64>() / gradients.len() as f64;
        let weight = |gradient: &f64| {
            if mean.is_normal() {
                (gradient / mean).sqrt().max(LEAST_WEIGHT)
            } else {
                1.0
            }
        };
        Ok(gradients.iter().map(weight).collect())
    }

    /// Each column's share of what moves the model of so many `rounds`.
    pub(crate) fn importances(&self, rounds: usize) -> Result<Vec<f64>> {
        let importances = &self.relevance(rounds, None)?.importances;
        let total = importances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Ok(importances.iter().map(|it| it / total).collect())
    }

    /// The squared error of the model of so many `rounds`, at rows whose labels it has not seen.
    pub(crate) fn error(&self, rounds: usize, held_out: &[usize]) -> Result<f64> {
        let model = self.pilot.fit(&self.weights(rounds)?, &self.run)?;
        self.relevance(rounds, Some(&model))?;
        model.error(held_out, &self.run)
    }

    /// What the `model` of so many `rounds` tells. It is fitted if it has to be.
    fn relevance(&self, rounds: usize, model: Option<&PilotModel>) -> Result<Arc<Relevance>> {
        let run = &self.run;
        let key = format!("column relevance {} {rounds}", self.fingerprint);
        run.shared(self.inputs, &key, || match model {
            Some(model) => Ok(model.relevance(run)),
            None => Ok(self.pilot.fit(&self.weights(rounds)?, run)?.relevance(run)),
        })
    }
}

/// Sets all but the `count` largest weights to 0.
pub(super) fn keep_heaviest(weights: &mut [f64], count: usize) {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    sort::by_value(&mut order, |&column| -weights[column]);
    for &column in order.iter().skip(count) {
        weights[column] = 0.0;
    }
}
