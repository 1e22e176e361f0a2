//! Where signals lie on their axis, and how closely they were read.

use crate::data::Signals;
use crate::sort;
use crate::stats::median_positive;

/// About this many signals give a steady median spacing.
const SAMPLED_SIGNALS: usize = 32;
/// At most about this many gaps are taken from each of them.
const SAMPLED_GAPS: usize = 256;

/// An interval of the axis, with both its ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub(super) first: f64,
    pub(super) last: f64,
}

impl Span {
    /// From the first reading of signal `i` to its last. Padding is no part of it.
    pub(super) fn of(signals: &Signals, i: usize) -> Self {
        let grid = &signals.grid(i)[signals.unpadded(i)];
        Self {
            first: grid[0],
            last: grid[grid.len() - 1],
        }
    }

    /// From the first reading of any signal to the last of any.
    pub(super) fn of_all(signals: &Signals) -> Self {
        let cover = |a: Self, b: Self| Self {
            first: a.first.min(b.first),
            last: a.last.max(b.last),
        };
        let spans = (0..signals.len()).map(|i| Self::of(signals, i));
        spans.reduce(cover).unwrap_or_default()
    }

    pub(super) fn length(self) -> f64 {
        self.last - self.first
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    /// The length that both cover. It is negative if they lie apart.
    pub(super) fn overlap(self, other: Self) -> f64 {
        self.last.min(other.last) - self.first.max(other.first)
    }
}

/// The median distance from a reading to the next, or 1 if no signal has two.
pub(super) fn spacing(signals: &Signals) -> f64 {
    let grids: Vec<&[f64]> = (0..signals.len())
        .map(|i| &signals.grid(i)[signals.unpadded(i)])
        .filter(|grid| grid.len() > 1)
        .collect();
    let mut gaps = Vec::new();
    for grid in grids.iter().step_by(1 + grids.len() / SAMPLED_SIGNALS) {
        for pair in grid.windows(2).step_by(1 + grid.len() / SAMPLED_GAPS) {
            gaps.push(pair[1] - pair[0]);
        }
    }
    median_positive(gaps).unwrap_or(1.0)
}

/// The places that are in either list, ascending and each once.
pub(super) fn union(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut places = [a, b].concat();
    // The lists are usually ascending already, and a stable sort merges two runs in linear time.
    sort::numbers(&mut places);
    places.dedup();
    places
}
