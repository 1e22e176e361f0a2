//! How well ridge does on one kernel with each example or group left out in turn, at its best
//! penalty. Defaults compare views by this on a pilot sample.

use crate::data::Matrix;
use crate::gram::Gram;
use crate::learner::{Bias, RidgePath, Sample};
use crate::select::squared_error;
use crate::stats::moments;
use crate::{Result, Run};

/// The penalties that are tried are these powers of √10, times the mean weight of an example.
const PENALTY_RUNGS: std::ops::RangeInclusive<i32> = -14..=4;

/// The squared error, as a share of a constant's.
pub(super) fn error(gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<f64> {
    let mut least = f64::INFINITY;
    for predicted in predictions(gram, sample, run)? {
        least = least.min(squared_error(sample, sample.rows, &predicted)?);
    }
    Ok(least)
}

/// The correlation of predictions and targets, as a mean over the targets.
///
/// Under a kernel on rare patterns, each example is mostly like itself alone. That shrinks the
/// predictions as a large penalty would, and so they may rank well and still have a large error.
pub(super) fn correlation(gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<f64> {
    let truth = sample.targets_as_numbers(sample.rows)?;
    let mut greatest = f64::NEG_INFINITY;
    for predicted in predictions(gram, sample, run)? {
        let of_target = |k: usize| {
            let pairs = truth.iter().zip(predicted.iter()).zip(sample.rows);
            pearson(pairs.map(|((y, f), &row)| ([y[k], f[k]], sample.weights[row])))
        };
        let total: f64 = (0..truth.columns()).map(of_target).sum();
        greatest = greatest.max(total / truth.columns() as f64);
    }
    Ok(greatest)
}

/// Those for each penalty.
fn predictions(gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Vec<Matrix>> {
    let mean_weight = sample.weight(sample.rows) / sample.rows.len() as f64;
    let penalty = |rung: i32| mean_weight * 10_f64.sqrt().powi(rung);
    let penalties: Vec<f64> = PENALTY_RUNGS.map(penalty).collect();
    RidgePath::new(Bias::Free, gram, sample, run)?.predict(&penalties, run)
}

/// The correlation within weighted pairs, or 0 if either side is constant.
fn pearson(pairs: impl Iterator<Item = ([f64; 2], f64)> + Clone) -> f64 {
    let side = |k: usize| moments(pairs.clone().map(|(pair, weight)| (pair[k], weight)));
    let (x_mean, x_deviation) = side(0);
    let (y_mean, y_deviation) = side(1);
    let product = |([x, y], weight): ([f64; 2], f64)| ((x - x_mean) * (y - y_mean), weight);
    let (covariance, _) = moments(pairs.map(product));
    let correlation = covariance / (x_deviation * y_deviation);
    if correlation.is_finite() {
        correlation
    } else {
        0.0
    }
}
