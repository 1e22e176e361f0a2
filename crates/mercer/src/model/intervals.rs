//! Prediction intervals: conformal ones from held-out errors, or a Gaussian process's posterior.

use std::f64::consts::SQRT_2;

use super::prediction::Prediction;
use crate::data::Matrix;
use crate::error::ensure;
use crate::learner::{Calibration, nested};
use crate::{Error, Result, setting};

/// Two quantiles span a level if they miss it by no more than this rounding error.
const SAME_LEVEL: f64 = 1e-9;

impl Prediction {
    /// The lower and upper ends of intervals that hold the true value with probability `level`, a
    /// column a target.
    ///
    /// A Gaussian process gives them from its posterior, after
    /// [`Model::predict_with_intervals`](crate::Model::predict_with_intervals). Other intervals are
    /// conformal. Those of a `quantile` model start from two of its quantiles, so their widths
    /// vary.
    pub fn intervals(&self, level: f64) -> Result<(Matrix, Matrix)> {
        ensure!(
            level > 0.0 && level < 1.0,
            usage: "the level of an interval must lie between 0 and 1, not {level}"
        );
        if let Some((levels, quantiles)) = self.quantiles() {
            return self.quantile_intervals(levels, &quantiles, level);
        }
        let centres = self.scores();
        let half_widths = self.half_widths(level)?;
        let end = |sign: f64| {
            Matrix::from_fn(centres.rows(), centres.columns(), |i, target| {
                centres.row(i)[target] + sign * half_widths.row(i)[target]
            })
        };
        Ok((end(-1.0), end(1.0)))
    }

    /// How far each interval reaches to either side of the prediction.
    fn half_widths(&self, level: f64) -> Result<Matrix> {
        let rows = self.scores().rows();
        let targets = self.scores().columns();
        match (self.calibration(), self.deviations()) {
            (Some(Calibration::Posterior(posterior)), Some(deviations)) => {
                // A new label varies by the function's uncertainty and by the noise.
                let z = two_sided_normal_quantile(level);
                Ok(Matrix::from_fn(rows, targets, |i, target| {
                    let noise = posterior.variances.row(target)[1].sqrt();
                    z * deviations.row(i)[target].hypot(noise)
                }))
            }
            (Some(Calibration::Posterior(_)), None) => Err(Error::usage(
                "the intervals of a Gaussian process need `Model::predict_with_intervals`",
            )),
            (Some(Calibration::Errors(errors)), _) => {
                let mut by_target = Vec::new();
                for errors in errors.iter() {
                    by_target.push(conformal_half_width(errors, level)?);
                }
                Ok(Matrix::from_fn(rows, targets, |_, target| {
                    by_target[target]
                }))
            }
            _ => Err(Error::usage(
                "this model gives no intervals; \
                 they need a regressor that was fitted with calibration",
            )),
        }
    }

    /// The nested pair of quantiles that spans most nearly `level`, moved out or in by what
    /// held-out examples needed.
    fn quantile_intervals(
        &self,
        levels: &[f64],
        quantiles: &Matrix,
        level: f64,
    ) -> Result<(Matrix, Matrix)> {
        let last = levels.len() - 1;
        let miss = |pair: usize| (levels[last - pair] - levels[pair] - level).abs();
        let pair = (0..nested(levels.len()))
            .min_by(|&a, &b| miss(a).total_cmp(&miss(b)))
            .unwrap_or(0);
        let widening = if let Some(Calibration::Errors(errors)) = self.calibration() {
            conformal_half_width(errors.row(pair), level)?
        } else {
            ensure!(
                miss(pair) < SAME_LEVEL,
                usage: [
                    "no two quantiles of this model span {level}; change ",
                    setting("level"),
                    ", or fit with calibration"
                ]
            );
            0.0
        };
        // An interval that is narrowed still holds the prediction itself.
        let median = |i: usize| self.scores().row(i)[0];
        let lower = |i, _| median(i).min(quantiles.row(i)[pair] - widening);
        let upper = |i, _| median(i).max(quantiles.row(i)[last - pair] + widening);
        let rows = quantiles.rows();
        Ok((
            Matrix::from_fn(rows, 1, lower),
            Matrix::from_fn(rows, 1, upper),
        ))
    }
}

/// The conformal half-width at `level`, if the held-out `errors` are enough for it.
fn conformal_half_width(errors: &[f64], level: f64) -> Result<f64> {
    let half_width = Calibration::half_width(errors, level);
    let count = errors.len();
    let highest = count as f64 / (count + 1) as f64;
    ensure!(
        half_width.is_finite(),
        [
            "the model was calibrated on {count} examples, \
             which supports a level of {highest:.3} at most; lower ",
            setting("level")
        ]
    );
    Ok(half_width)
}

/// The z for which a standard normal lies between −z and z with probability `level`, by bisection.
fn two_sided_normal_quantile(level: f64) -> f64 {
    // No f64 below 1 needs a z of 10, and 60 halvings leave less than its rounding.
    let mut low = 0.0;
    let mut high = 10.0;
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        if libm::erfc(middle / SQRT_2) > 1.0 - level {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
