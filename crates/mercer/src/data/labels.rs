//! The labels that a supervised view may learn from.

use super::{Matrix, Targets, pick};

/// The labels of some training examples. `targets` and `weights` are indexed as the examples are.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    /// The examples whose labels may be read. The others are being held out.
    pub(crate) rows: &'a [usize],
    pub(crate) targets: &'a Targets,
    pub(crate) weights: &'a [f64],
}

impl Labels<'_> {
    /// A row for each of `rows`: its numbers, or a 1 in the column of its class.
    pub(crate) fn values(&self) -> Matrix {
        self.targets.as_numbers(self.rows)
    }

    /// The weight of each of `rows`.
    pub(crate) fn row_weights(&self) -> Vec<f64> {
        pick(self.weights, self.rows)
    }
}
