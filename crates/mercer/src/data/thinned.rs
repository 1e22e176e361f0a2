//! Evenly spaced points of a bag, for summaries that need no more.

use super::{Bags, Inputs, Matrix};
use crate::error::ensure;
use crate::{Error, Result};

/// Some points of one bag, whose weights are all above 0.
pub(crate) struct ThinnedBag {
    pub(crate) points: Matrix,
    pub(crate) weights: Vec<f64>,
}

impl ThinnedBag {
    /// At most `most` of the `first` points of bag `i`. No more of a file is read than those.
    pub(crate) fn new(inputs: &Inputs, i: usize, most: usize, first: usize) -> Result<Self> {
        let width = inputs.width();
        let mut values = Vec::new();
        let mut kept_weights = Vec::new();
        let mut seen = 0;
        // Gives whether more points are wanted.
        let mut take = |chunk: &[f64], weights: Option<&[f64]>, size: usize| {
            let stride = size.min(first).div_ceil(most).max(1);
            for (row, point) in chunk.chunks_exact(width).enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                if weight > 0.0 && seen < first {
                    if seen % stride == 0 {
                        values.extend_from_slice(point);
                        kept_weights.push(weight);
                    }
                    seen += 1;
                }
            }
            seen < first
        };
        let mut take_bag = |bags: &Bags| {
            let weights = bags.weights().map(|weights| &weights[bags.range(i)]);
            take(bags.bag(i), weights, bags.range(i).len());
        };
        match inputs {
            Inputs::Bags(bags) => take_bag(bags),
            Inputs::Histograms(histograms) => take_bag(histograms.centres()),
            Inputs::Cohort(cohort) => {
                let size = cohort.sizes().nth(i).unwrap_or(0);
                cohort
                    .stream_while(i, &mut |chunk, weights| take(chunk.values(), weights, size))?;
            }
            _ => return Err(Error::usage("only bags have points")),
        }
        ensure!(!kept_weights.is_empty(), "bag {i} has no points");
        Ok(Self {
            points: Matrix::new(kept_weights.len(), width, values)?,
            weights: kept_weights,
        })
    }

    /// Each (value, weight) of a column, by rising value.
    pub(crate) fn sorted(&self, column: usize) -> Vec<(f64, f64)> {
        let values = self.points.iter().map(|point| point[column]);
        let mut sorted: Vec<(f64, f64)> = values.zip(self.weights.iter().copied()).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        sorted
    }
}
