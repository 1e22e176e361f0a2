//! How well, how often and where each of a bank's shapelets matches the windows of a signal.

use pulp::{Simd, WithSimd};

use super::{BLOCK, Windows};
use crate::dispatch::dispatch;

/// Added to a window's squared norm, so that a flat window correlates with nothing.
pub(super) const FLATNESS: f32 = 1e-8;
/// A window counts as an occurrence by as much as its correlation exceeds this.
pub(super) const LEAST_OCCURRENCE: f32 = 0.6;
/// What a match loses per squared distance from the shapelet's own position. It loses 0.5 at a
/// quarter of the signal's length.
pub(super) const STIFFNESS: f32 = 8.0;

/// A bank of windows that were cut from training signals.
#[derive(Clone, Copy)]
pub struct Shapelets<'a> {
    /// A row for each coordinate of a window. Each shapelet sums to 0 on each channel, and has unit
    /// length.
    pub shapes: &'a [f32],
    /// The length that each had before it was scaled.
    pub norms: &'a [f32],
    /// Where in its signal each lay, from 0 to 1.
    pub positions: &'a [f32],
}

impl Shapelets<'_> {
    /// The number of shapelets.
    pub const BANK: usize = 32;
    /// The number of rows that [`pool`](Self::pool) fills.
    pub const OUTPUTS: usize = 5;

    /// Fills `out`, where c is a shapelet's correlation with a window:
    ///
    /// | Row | Holds |
    /// |---|---|
    /// | 0 | the highest c |
    /// | 1 | the lowest c |
    /// | 2 | the highest c, less a penalty for the distance from the shapelet's position |
    /// | 3 | the mean excess of c over a threshold |
    /// | 4 | the least squared distance at their own sizes, negated and up to a constant |
    pub fn pool(self, windows: Windows, out: &mut [f32]) {
        assert_eq!(out.len(), Self::OUTPUTS * Self::BANK);
        dispatch(Pool {
            shapelets: self,
            windows,
            out,
        });
    }
}

struct Pool<'a> {
    shapelets: Shapelets<'a>,
    windows: Windows<'a>,
    out: &'a mut [f32],
}

/// What the pooling needs to know of each window of a block.
struct Traits {
    /// −‖w‖², once each channel has mean 0.
    negated_squares: [f32; BLOCK],
    inverse_norms: [f32; BLOCK],
    /// From 0 to the root of [`STIFFNESS`].
    positions: [f32; BLOCK],
}

impl Traits {
    /// Those of the windows from `first` on. The loops run along the signal, where they vectorise.
    #[inline(always)]
    fn of(windows: Windows, first: usize) -> Self {
        let taps_from = |start: usize| &windows.values[start + first..][..BLOCK];
        let share = 1.0 / windows.taps as f32;
        let mut negated_squares = [0.0; BLOCK];
        for channel in windows.starts.chunks(windows.taps) {
            // The means are taken off before squaring, or a high level would drown a faint shape.
            let mut sums = [0.0_f32; BLOCK];
            for &start in channel {
                let taps = taps_from(start);
                for t in 0..BLOCK {
                    sums[t] += taps[t];
                }
            }
            let means = sums.map(|sum| sum * share);
            for &start in channel {
                let taps = taps_from(start);
                for t in 0..BLOCK {
                    negated_squares[t] -= (taps[t] - means[t]) * (taps[t] - means[t]);
                }
            }
        }
        let step = STIFFNESS.sqrt() / windows.count as f32;
        let mut inverse_norms = [0.0; BLOCK];
        let mut positions = [0.0; BLOCK];
        for t in 0..BLOCK {
            inverse_norms[t] = 1.0 / (FLATNESS - negated_squares[t]).sqrt();
            positions[t] = (first as f32 + 0.5 + t as i32 as f32) * step;
        }
        Self {
            negated_squares,
            inverse_norms,
            positions,
        }
    }
}

impl WithSimd for Pool<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let windows = self.windows;
        let (shapes, _) = S::as_simd_f32s(self.shapelets.shapes);
        let (norms, _) = S::as_simd_f32s(self.shapelets.norms);
        let (positions, _) = S::as_simd_f32s(self.shapelets.positions);
        let starts = [f32::MIN, f32::MAX, f32::MIN, 0.0, f32::MIN];
        for (row, start) in self.out.chunks_mut(Shapelets::BANK).zip(starts) {
            row.fill(start);
        }
        let (out, _) = S::as_mut_simd_f32s(self.out);
        let width = Shapelets::BANK / S::F32_LANES;
        let zero = simd.splat_f32s(0.0);
        let least_occurrence = simd.splat_f32s(LEAST_OCCURRENCE);

        let mut block = vec![zero; BLOCK * width];
        for first in (0..windows.count).step_by(BLOCK) {
            let traits = Traits::of(windows, first);
            let responses = windows.respond(simd, first, shapes, &mut block);
            for register in 0..width {
                let twice_norm = simd.add_f32s(norms[register], norms[register]);
                let home = simd.mul_f32s(positions[register], simd.splat_f32s(STIFFNESS.sqrt()));
                let mut highest = out[register];
                let mut lowest = out[width + register];
                let mut highest_nearby = out[2 * width + register];
                let mut occurrences = out[3 * width + register];
                let mut closest = out[4 * width + register];
                for (t, row) in (0..BLOCK).zip(responses.chunks_exact(width)) {
                    let response = row[register];
                    let inverse_norm = simd.splat_f32s(traits.inverse_norms[t]);
                    let correlation = simd.mul_f32s(response, inverse_norm);
                    highest = simd.max_f32s(highest, correlation);
                    lowest = simd.min_f32s(lowest, correlation);

                    let shift = simd.sub_f32s(home, simd.splat_f32s(traits.positions[t]));
                    let nearby = simd.negate_mul_add_e_f32s(shift, shift, correlation);
                    highest_nearby = simd.max_f32s(highest_nearby, nearby);

                    let excess = simd.max_f32s(simd.sub_f32s(correlation, least_occurrence), zero);
                    occurrences = simd.add_f32s(occurrences, excess);

                    // −‖w − s‖² = 2⟨w, s⟩ − ‖w‖² − ‖s‖², and the last term is the constant.
                    let negated_square = simd.splat_f32s(traits.negated_squares[t]);
                    let closeness = simd.mul_add_e_f32s(response, twice_norm, negated_square);
                    closest = simd.max_f32s(closest, closeness);
                }
                let pooled = [highest, lowest, highest_nearby, occurrences, closest];
                for output in 0..Shapelets::OUTPUTS {
                    out[output * width + register] = pooled[output];
                }
            }
        }
        for occurrences in &mut self.out[3 * Shapelets::BANK..][..Shapelets::BANK] {
            *occurrences /= windows.count as f32;
        }
    }
}
