//! How well, how often and where each of a bank's shapelets matches the windows of a signal.

use pulp::{Simd, WithSimd};

use super::{TILE, Windows};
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

/// The squared norm of each window, once each of its channels has mean 0. The means are taken off
/// before squaring, or a high level would drown a faint shape.
#[inline(always)]
fn centred_squares(windows: Windows) -> Vec<f32> {
    let mut squares = vec![0.0; windows.count];
    let mut sums = vec![0.0; windows.count];
    let share = 1.0 / windows.taps as f32;
    for channel in windows.starts.chunks(windows.taps) {
        sums.fill(0.0);
        for &start in channel {
            for (sum, value) in sums.iter_mut().zip(&windows.values[start..]) {
                *sum += value;
            }
        }
        for &start in channel {
            let taps = sums.iter().zip(&windows.values[start..]);
            for (square, (sum, value)) in squares.iter_mut().zip(taps) {
                let centred = value - sum * share;
                *square += centred * centred;
            }
        }
    }
    squares
}

impl WithSimd for Pool<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let windows = self.windows;
        let (shapes, _) = S::as_simd_f32s(self.shapelets.shapes);
        let (norms, _) = S::as_simd_f32s(self.shapelets.norms);
        let (positions, _) = S::as_simd_f32s(self.shapelets.positions);
        let (out, _) = S::as_mut_simd_f32s(self.out);
        let width = norms.len();

        // What depends on the window alone is worked out along the signal, where it vectorises.
        let share = 1.0 / windows.count as f32;
        let mut negated_squares = centred_squares(windows);
        let mut inverse_norms = vec![0.0; windows.count];
        let mut window_positions = vec![0.0; windows.count];
        for t in 0..windows.count {
            inverse_norms[t] = 1.0 / (negated_squares[t] + FLATNESS).sqrt();
            negated_squares[t] = -negated_squares[t];
            window_positions[t] = (t as i32 as f32 + 0.5) * share * STIFFNESS.sqrt();
        }

        let zero = simd.splat_f32s(0.0);
        let least_occurrence = simd.splat_f32s(LEAST_OCCURRENCE);
        for register in 0..width {
            let twice_norm = simd.add_f32s(norms[register], norms[register]);
            let home = simd.mul_f32s(positions[register], simd.splat_f32s(STIFFNESS.sqrt()));
            let mut highest = simd.splat_f32s(f32::MIN);
            let mut lowest = simd.splat_f32s(f32::MAX);
            let mut highest_nearby = highest;
            let mut occurrences = zero;
            let mut closest = highest;
            for first in (0..windows.count).step_by(TILE) {
                let responses = windows.responses(simd, first, shapes, width, register);
                for offset in 0..TILE {
                    let t = first + offset;
                    if t >= windows.count {
                        break;
                    }
                    let response = responses[offset];
                    let correlation = simd.mul_f32s(response, simd.splat_f32s(inverse_norms[t]));
                    highest = simd.max_f32s(highest, correlation);
                    lowest = simd.min_f32s(lowest, correlation);

                    let shift = simd.sub_f32s(home, simd.splat_f32s(window_positions[t]));
                    let nearby = simd.negate_mul_add_e_f32s(shift, shift, correlation);
                    highest_nearby = simd.max_f32s(highest_nearby, nearby);

                    let excess = simd.max_f32s(simd.sub_f32s(correlation, least_occurrence), zero);
                    occurrences = simd.add_f32s(occurrences, excess);

                    // −‖w − s‖² = 2⟨w, s⟩ − ‖w‖² − ‖s‖², and the last term is the constant.
                    let negated_square = simd.splat_f32s(negated_squares[t]);
                    let closeness = simd.mul_add_e_f32s(response, twice_norm, negated_square);
                    closest = simd.max_f32s(closest, closeness);
                }
            }
            out[register] = highest;
            out[width + register] = lowest;
            out[2 * width + register] = highest_nearby;
            out[3 * width + register] = simd.mul_f32s(occurrences, simd.splat_f32s(share));
            out[4 * width + register] = closest;
        }
    }
}
