//! Stored examples by their patterns: for each pattern, the examples that have it.
//!
//! A model builds this inverted index of its support examples once. A new example then costs only
//! the lists of its own patterns.

use std::sync::Arc;

use super::lookup::Image;
use super::tally::Tally;
use super::vocabulary::Vocabulary;
use crate::embedding::discrete::by_column::ByColumn;

/// A pattern that more than one example in this many has is stored for all, where adding it is
/// vectorised.
const COMMON: usize = 4;
/// The nanoseconds to add one entry of a list.
const NANOSECONDS_PER_ENTRY: f64 = 0.7;

pub(super) struct Index {
    pub(super) ids: Vocabulary,
    /// What each pattern's count is multiplied by.
    pub(super) weights: Vec<f64>,
    /// Where each pattern's list begins in `rows` and `coordinates`. A list that is as long as
    /// there are examples holds them all, in order.
    offsets: Vec<usize>,
    rows: Vec<u32>,
    coordinates: Vec<f64>,
    /// The sum of each example's coordinates, and that of their squares.
    pub(super) totals: Vec<f64>,
    pub(super) squared_norms: Vec<f64>,
}

impl Index {
    /// `coordinate(count, weight)` gives the entries.
    pub(super) fn new(
        tally: Tally,
        weights: Vec<f64>,
        coordinate: &dyn Fn(f64, f64) -> f64,
    ) -> Self {
        let examples = tally.counts.len();
        // A counting sort: the length of each list, and then its offset.
        let mut offsets = vec![0; weights.len() + 1];
        for &(id, _) in tally.counts.iter().flatten() {
            offsets[id as usize + 1] += 1;
        }
        for id in 0..weights.len() {
            let holders = offsets[id + 1];
            let is_common = holders * COMMON > examples;
            offsets[id + 1] = offsets[id] + if is_common { examples } else { holders };
        }

        let mut next_free = offsets.clone();
        let mut rows = vec![0; offsets[weights.len()]];
        let mut coordinates = vec![0.0; rows.len()];
        let mut totals = vec![0.0; examples];
        let mut squared_norms = vec![0.0; examples];
        for (row, counts) in tally.counts.into_iter().enumerate() {
            for (id, count) in counts {
                let id = id as usize;
                let holds_all = offsets[id + 1] - offsets[id] == examples;
                let place = if holds_all {
                    offsets[id] + row
                } else {
                    next_free[id]
                };
                next_free[id] += 1;
                let value = coordinate(count, weights[id]);
                rows[place] = row as u32;
                coordinates[place] = value;
                totals[row] += value;
                squared_norms[row] += value * value;
            }
        }
        Self {
            ids: tally.ids,
            weights,
            offsets,
            rows,
            coordinates,
            totals,
            squared_norms,
        }
    }

    /// The number of examples.
    pub(super) fn len(&self) -> usize {
        self.totals.len()
    }

    /// The row and the coordinate of each example that has a pattern. Some others may come too,
    /// with the coordinate 0.
    pub(super) fn holders(&self, id: u32) -> impl Iterator<Item = (usize, f64)> {
        let list = self.list(id);
        let rows = self.rows[list.clone()].iter().map(|&row| row as usize);
        rows.zip(self.coordinates[list].iter().copied())
    }

    /// Empty for a pattern that no example has.
    fn list(&self, id: u32) -> std::ops::Range<usize> {
        match self.offsets.get(id as usize..id as usize + 2) {
            Some(ends) => ends[0]..ends[1],
            None => 0..0,
        }
    }

    /// For each example y, Σᵤ xᵤ·yᵤ, or with `minima` Σᵤ min(xᵤ, yᵤ).
    pub(super) fn overlaps(&self, x: &Image, minima: bool) -> Vec<f64> {
        if minima {
            // Unlike `f64::min`, this is one instruction.
            self.sums(x, |x, y| if x < y { x } else { y })
        } else {
            self.sums(x, |x, y| x * y)
        }
    }

    fn sums(&self, image: &Image, term: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.len()];
        for pattern in &image.patterns {
            let x = pattern.coordinate;
            let coordinates = &self.coordinates[self.list(pattern.id)];
            if coordinates.len() == sums.len() {
                for (sum, &y) in sums.iter_mut().zip(coordinates) {
                    *sum += term(x, y);
                }
            } else {
                for (row, y) in self.holders(pattern.id) {
                    sums[row] += term(x, y);
                }
            }
        }
        sums
    }

    /// The [overlaps](Self::overlaps) of the examples, as rows, with new ones.
    pub(super) fn matrix(self: Arc<Self>, columns: Vec<Image>, minima: bool) -> ByColumn {
        // The first column stands for all.
        let patterns = columns.iter().take(1).flat_map(|it| &it.patterns);
        let entries: usize = patterns.map(|it| self.list(it.id).len()).sum();
        ByColumn {
            shape: (self.len(), columns.len()),
            cost: 1.0 + NANOSECONDS_PER_ENTRY * entries as f64 / self.len().max(1) as f64,
            bytes: size_of_val(&self.rows[..]) + size_of_val(&self.coordinates[..]),
            column: Box::new(move |column| self.overlaps(&columns[column], minima)),
        }
    }
}
