//! A scale on which the scores of different folds' models can be ranked together.
//!
//! A model's scores lean towards the classes that it saw more of. Leaving out an example makes its
//! class rarer, so pooled raw scores lean against the truth, and the AUC of noise tends to 0. That
//! lean is the same for all that one model scores, so subtracting its mean score removes it.

use crate::data::Matrix;
use crate::stats::moments;

/// A class's score s becomes (s − mean)/deviation.
#[derive(Clone, Debug)]
pub(crate) struct Standardiser {
    means: Vec<f64>,
    deviation: f64,
}

/// A difference from the mean below this share of the mean is rounding, which must not rank.
const ROUNDING: f64 = 1e-9;

impl Standardiser {
    /// From a model's scores for its `training` examples, which have these `weights`.
    pub(crate) fn new(training: &Matrix, weights: &[f64]) -> Self {
        let mut means = Vec::new();
        let mut variance = 0.0;
        for class in 0..training.columns() {
            let scores = training.iter().map(|row| row[class]);
            let (mean, deviation) = moments(scores.zip(weights.iter().copied()));
            means.push(mean);
            variance += deviation.powi(2);
        }
        Self {
            means,
            deviation: if variance > 0.0 { variance.sqrt() } else { 1.0 },
        }
    }

    pub(crate) fn apply(&self, scores: &Matrix) -> Matrix {
        Matrix::from_fn(scores.rows(), scores.columns(), |row, class| {
            let mean = self.means[class];
            let excess = scores.row(row)[class] - mean;
            if excess.abs() > ROUNDING * mean.abs() {
                excess / self.deviation
            } else {
                0.0
            }
        })
    }
}
