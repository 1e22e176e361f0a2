//! Where signals lie on their axis, and which stretch of it belongs to each reading.

use crate::data::Signals;
use crate::embedding::Piece;
use crate::stats::median_positive;

/// Signals enough for a steady median spacing.
const SAMPLE: usize = 32;

/// The first and the last place of signal `i`.
pub(super) fn ends(signals: &Signals, i: usize) -> (f64, f64) {
    let grid = signals.grid(i);
    (grid[0], grid[grid.len() - 1])
}

/// The first and the last place of any reading.
pub(super) fn span(signals: &Signals) -> (f64, f64) {
    (0..signals.len())
        .map(|i| ends(signals, i))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or_default()
}

/// The median distance from a reading to the next, or 1 if no signal has two.
pub(super) fn spacing(signals: &Signals) -> f64 {
    let long: Vec<usize> = (0..signals.len())
        .filter(|&i| signals.range(i).len() > 1)
        .collect();
    let gaps = |&i: &usize| {
        let grid = signals.grid(i);
        grid.windows(2)
            .step_by(1 + grid.len() / 256)
            .map(|pair| pair[1] - pair[0])
    };
    median_positive(
        long.iter()
            .step_by(1 + long.len() / SAMPLE)
            .flat_map(gaps)
            .collect(),
    )
    .unwrap_or(1.0)
}

/// The sorted union of two ascending lists.
pub(super) fn union(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut all = [a, b].concat();
    // A stable sort merges two runs in linear time.
    all.sort_by(f64::total_cmp);
    all.dedup();
    all
}

/// The axis cut into the stretches that lie nearest each reading of one signal, with a [`Piece`] for each.
pub(super) struct Stretches {
    /// Reading k's stretch ends at `borders[k]`; the last has no end.
    pub(super) borders: Vec<f64>,
    pub(super) pieces: Vec<Piece>,
    places: Vec<usize>,
}

impl Stretches {
    pub(super) fn new(signals: &Signals, i: usize) -> Self {
        let borders = signals
            .grid(i)
            .windows(2)
            .map(|pair| pair[0].midpoint(pair[1]))
            .collect();
        let places = signals.places(i);
        Self {
            borders,
            pieces: vec![Piece::default(); places.len()],
            places,
        }
    }

    /// The reading whose stretch ends at or after `at`.
    pub(super) fn owner(&self, at: f64) -> usize {
        self.borders.partition_point(|&border| border < at)
    }

    /// Spreads `piece` evenly from `left` to `right`.
    pub(super) fn spread(&mut self, left: f64, right: f64, piece: Piece) {
        let (first, last) = (self.owner(left), self.owner(right));
        for k in first..=last {
            let from = if k == first {
                left
            } else {
                self.borders[k - 1]
            };
            let to = if k == last { right } else { self.borders[k] };
            let part = if first == last {
                1.0
            } else {
                (to - from) / (right - left)
            };
            self.pieces[k].share += part * piece.share;
            self.pieces[k].product += part * piece.product;
        }
    }

    /// The pieces in the order read, with their shares scaled to add up to 1.
    pub(super) fn finish(self) -> Vec<Piece> {
        let total: f64 = self.pieces.iter().map(|piece| piece.share).sum();
        let mut ordered = self.pieces.clone();
        for (piece, &place) in self.pieces.iter().zip(&self.places) {
            ordered[place] = Piece::new(piece.share / total, piece.product);
        }
        ordered
    }
}
