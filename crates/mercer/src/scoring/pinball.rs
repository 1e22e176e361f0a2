//! D² = 1 − (pinball loss of the predicted quantiles) / (that of the labels' own quantiles).
//!
//! The pinball loss of a quantile q at level τ, for the label y, is max(τ(y − q), (1 − τ)(q − y)).

use super::{Bounds, Estimate, HeldOut, Scorer, Style};
use crate::sort;
use crate::stats::moments;

pub(crate) const SCORER: Scorer = Scorer {
    name: "pinball_d2",
    title: "pinball D²",
    reported_for: None,
    style: Style::Plain,
    bounds: Bounds::UpToOne,
    higher_is_better: true,
    ranks: false,
    value: |held_out| estimate(held_out).score(),
    estimate: Some(estimate),
};

fn estimate(held_out: &HeldOut) -> Estimate {
    let baseline = constant_loss(held_out);
    Estimate::of_losses(held_out, &mut |case| {
        pinball(held_out.levels, case.scores, case.values[0]) / baseline
    })
}

/// The mean loss of predicting the labels' own quantiles, or 1 if that has none.
fn constant_loss(held_out: &HeldOut) -> f64 {
    let labels = held_out.labels(0);
    let mut sorted: Vec<f64> = labels.iter().map(|&(value, _)| value).collect();
    sort::numbers(&mut sorted);
    let quantile = |level: &f64| sorted[(level * (sorted.len() - 1) as f64) as usize];
    let quantiles: Vec<f64> = held_out.levels.iter().map(quantile).collect();
    let loss =
        |&(value, weight): &(f64, f64)| (pinball(held_out.levels, &quantiles, value), weight);
    let (mean, _) = moments(labels.iter().map(loss));
    if mean > 0.0 { mean } else { 1.0 }
}

/// The sum of the losses at all `levels`.
fn pinball(levels: &[f64], quantiles: &[f64], truth: f64) -> f64 {
    let mut sum = 0.0;
    for (level, quantile) in levels.iter().zip(quantiles) {
        sum += (level * (truth - quantile)).max((1.0 - level) * (quantile - truth));
    }
    sum
}
