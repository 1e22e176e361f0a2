//! A weight of 2 as the same thing as a copy, to the last digit.
//!
//! A learner treats the two alike, but a search does not: its folds and samples are drawn by the
//! examples' number and order. So copies are merged, and the vectors put in an order of their own.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::training_set::TrainingSet;
use crate::data::{Inputs, Targets};
use crate::sort;

/// Up to this many examples, copies are looked for even without groups. Among more, the check for
/// duplicates has put copies into groups.
const MOST_UNGROUPED: usize = 200;
/// Two observations never agree by chance in this many values that are not whole numbers.
const TELLING_FRACTIONS: usize = 10;

impl TrainingSet<'_> {
    /// The same vectors in order of their values, with copies as one heavier example. Unless they
    /// `are_weighted` or have copies, they stay as they are.
    pub(super) fn merge_copies(self, are_weighted: bool) -> Self {
        let are_vectors = matches!(*self.inputs, Inputs::Dense(_) | Inputs::Sparse(_));
        let may_have_copies = self.groups.is_some() || self.inputs.len() <= MOST_UNGROUPED;
        if !are_vectors || !(are_weighted || may_have_copies) {
            return self;
        }
        let group = |row: usize| self.groups.as_ref().map(|groups| &groups[row]);
        let order = sort::order_by(self.inputs.len(), &|a, b| {
            self.compare(a, b).then_with(|| group(a).cmp(&group(b)))
        });
        // Equal rows of a few categories are separate observations, which folds may part.
        let are_one = |&a: &usize, &b: &usize| {
            group(a) == group(b)
                && self.compare(a, b).is_eq()
                && (group(a).is_some() || self.is_measured(a))
        };
        let runs: Vec<&[usize]> = order.chunk_by(are_one).collect();
        if !are_weighted && runs.len() == order.len() {
            return self;
        }

        let mut merged = self.select(&runs.iter().map(|copies| copies[0]).collect::<Vec<_>>());
        let totals = |weights: &[f64]| {
            let total = |copies: &&[usize]| copies.iter().map(|&row| weights[row]).sum::<f64>();
            runs.iter().map(total).collect()
        };
        merged.counts = totals(&self.counts);
        merged.weights = totals(&self.weights);
        let binds_some = |groups: &Vec<String>| FxHashSet::from_iter(groups).len() < groups.len();
        merged.groups = merged.groups.filter(binds_some);
        merged
    }

    /// Whether no other observation would have this vector.
    fn is_measured(&self, row: usize) -> bool {
        let values = match &*self.inputs {
            Inputs::Dense(matrix) => matrix.row(row),
            Inputs::Sparse(sparse) => sparse.row(row).1,
            _ => &[],
        };
        values.iter().filter(|value| value.fract() != 0.0).count() >= TELLING_FRACTIONS
    }

    /// The order of two vectors by their values, and then by their labels.
    fn compare(&self, a: usize, b: usize) -> Ordering {
        // Every value is finite.
        let by_vector = match &*self.inputs {
            Inputs::Dense(matrix) => matrix.row(a).partial_cmp(matrix.row(b)),
            Inputs::Sparse(sparse) => sparse.row(a).partial_cmp(&sparse.row(b)),
            _ => None,
        };
        let by_label = || match &self.targets {
            Some(Targets::Classes { codes, .. }) => codes[a].partial_cmp(&codes[b]),
            Some(Targets::Values(values)) => values.row(a).partial_cmp(values.row(b)),
            Some(Targets::Survival { times, events }) => {
                (times[a], events[a]).partial_cmp(&(times[b], events[b]))
            }
            _ => None,
        };
        let by_vector = by_vector.unwrap_or(Ordering::Equal);
        by_vector.then_with(|| by_label().unwrap_or(Ordering::Equal))
    }
}
