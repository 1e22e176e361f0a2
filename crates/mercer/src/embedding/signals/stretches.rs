//! Crediting the readings of a signal with what happens along the axis, for explanations.
//!
//! Each reading stands for its stretch: the part of the axis that is nearer to it than to any other
//! reading. The first and the last stretch have no outer end.

use crate::data::Signals;
use crate::embedding::Piece;

pub(super) struct Stretches {
    /// `borders[k]` lies halfway between reading k and the next.
    pub(super) borders: Vec<f64>,
    /// What each reading has been credited with so far, in the order of the axis.
    pub(super) pieces: Vec<Piece>,
    /// The index that each reading had in the signal as it was given.
    given_order: Vec<usize>,
}

impl Stretches {
    /// Those of signal `i`, with nothing credited yet.
    pub(super) fn new(signals: &Signals, i: usize) -> Self {
        let grid = signals.grid(i);
        let borders = grid.windows(2).map(|pair| pair[0].midpoint(pair[1]));
        Self {
            borders: borders.collect(),
            pieces: vec![Piece::default(); grid.len()],
            given_order: signals.places(i),
        }
    }

    /// The reading that is nearest to `at`. A border belongs to the reading before it.
    pub(super) fn nearest_reading(&self, at: f64) -> usize {
        self.borders.partition_point(|&border| border < at)
    }

    /// Spreads `piece` evenly over the axis from `left` to `right`.
    pub(super) fn spread(&mut self, left: f64, right: f64, piece: Piece) {
        let first = self.nearest_reading(left);
        let last = self.nearest_reading(right);
        if first == last {
            // This also takes an interval of no length, which cannot be divided.
            return self.credit(first, 1.0, piece);
        }
        let mut from = left;
        for reading in first..=last {
            let to = if reading == last {
                right
            } else {
                self.borders[reading]
            };
            self.credit(reading, (to - from) / (right - left), piece);
            from = to;
        }
    }

    fn credit(&mut self, reading: usize, fraction: f64, piece: Piece) {
        self.pieces[reading].share += fraction * piece.share;
        self.pieces[reading].product += fraction * piece.product;
    }

    /// The pieces in the order that the readings were given, with shares scaled to add up to 1.
    pub(super) fn into_pieces(self) -> Vec<Piece> {
        let total: f64 = self.pieces.iter().map(|piece| piece.share).sum();
        let mut ordered = vec![Piece::default(); self.pieces.len()];
        for (piece, &index) in self.pieces.iter().zip(&self.given_order) {
            ordered[index] = Piece::new(piece.share / total, piece.product);
        }
        ordered
    }
}
