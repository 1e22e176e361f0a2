//! A model's answers for some examples.

use std::sync::Arc;

use rayon::prelude::*;

use crate::data::{Matrix, Task};
use crate::error::ensure;
use crate::learner::{Calibration, Link, nested, reconcile, softmax};
use crate::stats::argmax;
use crate::{Context, Error, Result};

/// What turns the values of a model's functions into answers.
#[derive(Debug)]
pub(crate) struct Head {
    pub(crate) link: Link,
    pub(crate) classes: Vec<String>,
    pub(crate) calibration: Option<Calibration>,
}

impl Head {
    pub(crate) fn task(&self) -> Task {
        match self.link {
            Link::Vote { .. } | Link::Highest | Link::Softmax => Task::Classify,
            Link::Value | Link::Quantiles { .. } => Task::Regress,
            Link::Inlier { .. } | Link::Density { .. } | Link::Novelty | Link::Coordinates => {
                Task::Describe
            }
        }
    }
}

/// A model's answers, a row an example.
#[derive(Clone, Debug)]
pub struct Prediction {
    head: Arc<Head>,
    decisions: Matrix,
    scores: Matrix,
    deviations: Option<Matrix>,
}

impl Prediction {
    pub(crate) fn new(head: Arc<Head>, decisions: Matrix) -> Result<Self> {
        let overflow = decisions
            .iter()
            .position(|row| row.iter().any(|value| !value.is_finite()));
        ensure!(
            overflow.is_none(),
            "the model overflows on example {}, which lies far outside the training data",
            overflow.unwrap_or(0)
        );
        let mut scores = Matrix::zeros(decisions.rows(), head.link.width(decisions.columns()));
        let width = scores.columns();
        let rows = scores
            .values_mut()
            .par_chunks_mut(width)
            .enumerate()
            .with_min_len(1024);
        rows.for_each(|(i, scores)| head.link.scores(decisions.row(i), scores));
        Ok(Self {
            head,
            decisions,
            scores,
            deviations: None,
        })
    }

    pub(super) fn with_deviations(self, deviations: Matrix) -> Self {
        Self {
            deviations: Some(deviations),
            ..self
        }
    }

    /// The raw value of each of the model's [functions](crate::Model::expansion). For an SVM's pair of classes, a
    /// positive value favours the first.
    pub fn decisions(&self) -> &Matrix {
        &self.decisions
    }

    /// For a classifier a column a class, where the first of the highest is the prediction; for a regressor the
    /// predicted values, which for `quantile` are medians, or the quantile nearest to that. For `density` it is the
    /// density or the novelty, and for `pca` the coordinates.
    pub fn scores(&self) -> &Matrix {
        &self.scores
    }

    /// The label of each column of [`scores`](Self::scores): a classifier's classes, or `-1` and `1` for
    /// `one-class`. Other models have none.
    pub fn classes(&self) -> Vec<&str> {
        match self.head.link {
            Link::Inlier { .. } => vec!["-1", "1"],
            _ => self.head.classes.iter().map(String::as_str).collect(),
        }
    }

    /// The place in [`classes`](Self::classes) of the prediction for example `i`. It means nothing if there are no
    /// classes.
    ///
    /// # Panics
    /// If `i` is out of range.
    pub fn class(&self, i: usize) -> usize {
        argmax(self.scores.row(i))
    }

    /// The prediction for example `i` as text: a label as spelled in training, or the first predicted value.
    ///
    /// # Panics
    /// If `i` is out of range.
    pub fn label(&self, i: usize) -> String {
        match self.head.link {
            Link::Inlier { .. } => self.classes()[self.class(i)].to_owned(),
            _ if self.head.task() == Task::Classify => self.head.classes[self.class(i)].clone(),
            _ => self.scores.row(i)[0].to_string(),
        }
    }

    /// The levels of a `quantile` model, ascending, and a column of quantiles for each. They never cross.
    pub fn quantiles(&self) -> Option<(&[f64], Matrix)> {
        let Link::Quantiles { levels } = &self.head.link else {
            return None;
        };
        let mut quantiles = self.decisions.clone();
        (0..quantiles.rows()).for_each(|i| quantiles.row_mut(i).sort_by(f64::total_cmp));
        Some((levels, quantiles))
    }

    /// The logarithm of a `density` model's density at each example, in the data's own units.
    pub fn log_densities(&self) -> Option<Vec<f64>> {
        let Link::Density { log_volume } = self.head.link else {
            return None;
        };
        Some(
            self.decisions
                .values()
                .iter()
                .map(|value| value.max(f64::MIN_POSITIVE).ln() - log_volume)
                .collect(),
        )
    }

    /// What a `density` model gives where no density exists: 1 less each example's mean kernel value with the training
    /// examples. Higher is more unusual.
    pub fn novelties(&self) -> Option<&[f64]> {
        (self.head.link == Link::Novelty).then(|| self.scores.values())
    }

    /// The posterior deviation of a Gaussian process's function, without the noise, a column a target. Only
    /// [`Model::predict_with_intervals`](crate::Model::predict_with_intervals) computes it.
    pub fn deviations(&self) -> Option<&Matrix> {
        self.deviations.as_ref()
    }

    /// The probability of each class. The predicted class always has the largest.
    pub fn probabilities(&self, context: &Context) -> Result<Matrix> {
        let fits = match (&self.head.calibration, &self.head.link) {
            (Some(Calibration::Pairs(fits)), _) => Some(fits),
            (_, Link::Softmax | Link::Highest) => None,
            _ => {
                return Err(Error::usage(
                    "this model gives no probabilities; they need a classifier that was fitted with calibration",
                ));
            }
        };
        let mut probabilities = self.scores.clone();
        let rows = probabilities
            .values_mut()
            .par_chunks_mut(self.scores.columns())
            .enumerate();
        let one = |(i, out): (usize, &mut [f64])| {
            let winner = self.class(i);
            if let Some(fits) = fits {
                Calibration::probabilities(
                    fits,
                    &self.head.link.margins(self.decisions.row(i)),
                    winner,
                    out,
                );
            } else {
                softmax(out);
            }
            if argmax(out) != winner {
                reconcile(out, winner);
            }
            context.check()
        };
        context.install(|| rows.try_for_each(one))?;
        Ok(probabilities)
    }

    /// The lower and upper ends of intervals that hold the true value with probability `level`, a column a target.
    ///
    /// A Gaussian process gives them from its posterior, after
    /// [`Model::predict_with_intervals`](crate::Model::predict_with_intervals). Other intervals are conformal. Those of
    /// a `quantile` model start from two of its quantiles, so their widths vary.
    pub fn intervals(&self, level: f64) -> Result<(Matrix, Matrix)> {
        ensure!(level > 0.0 && level < 1.0, usage: "the level of an interval must lie between 0 and 1, not {level}");
        if let Some((levels, quantiles)) = self.quantiles() {
            return self.quantile_intervals(levels, &quantiles, level);
        }
        let (rows, targets) = (self.scores.rows(), self.scores.columns());
        let widths = match (&self.head.calibration, &self.deviations) {
            (Some(Calibration::Posterior(posterior)), Some(deviations)) => {
                let (reach, noise) = (normal_reach(level), |k: usize| {
                    posterior.variances.row(k)[1].sqrt()
                });
                Matrix::from_fn(rows, targets, |i, k| {
                    reach * deviations.row(i)[k].hypot(noise(k))
                })
            }
            (Some(Calibration::Posterior(_)), None) => {
                return Err(Error::usage(
                    "the intervals of a Gaussian process need `Model::predict_with_intervals`",
                ));
            }
            (Some(Calibration::Errors(errors)), _) => {
                let widths = errors
                    .iter()
                    .map(|errors| half_width(errors, level))
                    .collect::<Result<Vec<_>>>()?;
                Matrix::from_fn(rows, targets, |_, k| widths[k])
            }
            _ => {
                return Err(Error::usage(
                    "this model gives no intervals; they need a regressor that was fitted with calibration",
                ));
            }
        };
        let end = |sign: f64| {
            Matrix::from_fn(rows, targets, |i, k| {
                self.scores.row(i)[k] + sign * widths.row(i)[k]
            })
        };
        Ok((end(-1.0), end(1.0)))
    }

    /// The nested pair of quantiles that spans most nearly `level`, moved out or in by what held-out examples needed.
    fn quantile_intervals(
        &self,
        levels: &[f64],
        quantiles: &Matrix,
        level: f64,
    ) -> Result<(Matrix, Matrix)> {
        let (last, pairs) = (levels.len() - 1, 0..nested(levels.len()));
        let miss = |pair: usize| (levels[last - pair] - levels[pair] - level).abs();
        let pair = pairs
            .min_by(|&a, &b| miss(a).total_cmp(&miss(b)))
            .unwrap_or(0);
        let width = if let Some(Calibration::Errors(errors)) = &self.head.calibration {
            half_width(errors.row(pair), level)?
        } else {
            ensure!(miss(pair) < 1e-9, usage: "no two quantiles of this model span {level}; change --level, or fit with calibration");
            0.0
        };
        let end = |at: &dyn Fn(&[f64], f64) -> f64| {
            Matrix::from_fn(quantiles.rows(), 1, |i, _| {
                at(quantiles.row(i), self.scores.row(i)[0])
            })
        };
        Ok((
            end(&|own, middle| middle.min(own[pair] - width)),
            end(&|own, middle| middle.max(own[last - pair] + width)),
        ))
    }
}

/// The conformal half-width at `level`, if the held-out `errors` are enough for it.
fn half_width(errors: &[f64], level: f64) -> Result<f64> {
    let (width, count) = (Calibration::half_width(errors, level), errors.len());
    let most = count as f64 / (count + 1) as f64;
    ensure!(
        width.is_finite(),
        "the model was calibrated on {count} examples, which supports a level of {most:.3} at most; lower --level"
    );
    Ok(width)
}

/// The z for which a standard normal lies between −z and z with probability `level`.
fn normal_reach(level: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| {
        let middle = (low + high) / 2.0;
        if libm::erfc(middle / std::f64::consts::SQRT_2) > 1.0 - level {
            (middle, high)
        } else {
            (low, middle)
        }
    };
    (0..60).fold((0.0, 10.0), halve).0
}
