//! R² = 1 − (mean squared error) / (variance of the labels), averaged over the targets.

use super::{Bounds, Estimate, HeldOut, Scorer, Style, mean_of_defined};
use crate::data::Task;
use crate::stats::moments;

pub(crate) const SCORER: Scorer = Scorer {
    name: "r2",
    title: "R²",
    reported_for: Some(Task::Regress),
    style: Style::Fraction,
    bounds: Bounds::UpToOne,
    higher_is_better: true,
    ranks: false,
    value,
    estimate: Some(estimate),
};

/// Labels whose deviation is below this share of their mean vary by rounding alone.
const ROUNDING: f64 = 1e-13;

/// A constant target has no R², and is left out.
fn value(held_out: &HeldOut) -> f64 {
    let mut explained = Vec::new();
    for (target, squared_error) in held_out.mean_errors(2).into_iter().enumerate() {
        let (mean, deviation) = moments(held_out.labels(target).into_iter());
        if deviation > ROUNDING * mean.abs() {
            explained.push(1.0 - squared_error / deviation.powi(2));
        }
    }
    mean_of_defined(&explained)
}

/// A search must rank its candidates even on a constant target, so there the plain error counts.
fn estimate(held_out: &HeldOut) -> Estimate {
    let targets = held_out.width();
    let variances: Vec<f64> = (0..targets).map(|k| held_out.variance(k)).collect();
    Estimate::of_losses(held_out, &mut |case| {
        let unexplained = |k: usize| (case.scores[k] - case.values[k]).powi(2) / variances[k];
        (0..targets).map(unexplained).sum::<f64>() / targets as f64
    })
}
