//! How often each of a bank's filters passes its thresholds, and how strongly it beats its rivals.

use pulp::{Simd, WithSimd};

use super::{TILE, Windows};
use crate::dispatch::dispatch;

/// The filters that compete for each window. They lie `BANK / RIVALS` columns apart.
pub(super) const RIVALS: usize = 4;
const THRESHOLDS: usize = Filters::THRESHOLDS;

/// A bank of linear filters.
#[derive(Clone, Copy)]
pub struct Filters<'a> {
    /// A row for each coordinate of a window.
    pub weights: &'a [f32],
    /// [`THRESHOLDS`](Self::THRESHOLDS) rows.
    pub thresholds: &'a [f32],
}

impl Filters<'_> {
    /// The number of filters, which gives each rival whole registers of any width.
    pub const BANK: usize = 16 * RIVALS;
    /// The number of thresholds of each filter.
    pub const THRESHOLDS: usize = 3;
    /// The number of rows that [`pool`](Self::pool) fills.
    pub const OUTPUTS: usize = THRESHOLDS + 2;

    /// Fills `out` with means over the windows, where r is a filter's response:
    ///
    /// | Row | The mean of |
    /// |---|---|
    /// | one for each threshold | 1 where r is above it |
    /// | the next | r where it is positive, and no rival's is larger in size |
    /// | the last | −r where it is negative, and likewise |
    pub fn pool(self, windows: Windows, out: &mut [f32]) {
        assert_eq!(out.len(), Self::OUTPUTS * Self::BANK);
        dispatch(Pool {
            filters: self,
            windows,
            out,
        });
    }
}

struct Pool<'a> {
    filters: Filters<'a>,
    windows: Windows<'a>,
    out: &'a mut [f32],
}

impl WithSimd for Pool<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let windows = self.windows;
        let (weights, _) = S::as_simd_f32s(self.filters.weights);
        let (thresholds, _) = S::as_simd_f32s(self.filters.thresholds);
        self.out.fill(0.0);
        let (sums, _) = S::as_mut_simd_f32s(self.out);
        let width = sums.len() / Filters::OUTPUTS;
        let rival_stride = width / RIVALS;
        let zero = simd.splat_f32s(0.0);
        let one = simd.splat_f32s(1.0);

        for group in 0..rival_stride {
            for first in (0..windows.count).step_by(TILE) {
                let mut responses = [[zero; TILE]; RIVALS];
                let mut strongest = [zero; TILE];
                for rival in 0..RIVALS {
                    let register = group + rival * rival_stride;
                    responses[rival] = windows.responses(simd, first, weights, width, register);
                    for t in 0..TILE {
                        let size = simd.abs_f32s(responses[rival][t]);
                        strongest[t] = simd.max_f32s(strongest[t], size);
                    }
                }
                for rival in 0..RIVALS {
                    let register = group + rival * rival_stride;
                    let mut totals = [zero; Filters::OUTPUTS];
                    let mut levels = [zero; THRESHOLDS];
                    for row in 0..Filters::OUTPUTS {
                        totals[row] = sums[row * width + register];
                    }
                    for row in 0..THRESHOLDS {
                        levels[row] = thresholds[row * width + register];
                    }
                    for t in 0..TILE.min(windows.count - first) {
                        let response = responses[rival][t];
                        for row in 0..THRESHOLDS {
                            let is_above = simd.greater_than_f32s(response, levels[row]);
                            let counted = simd.add_f32s(totals[row], one);
                            totals[row] = simd.select_f32s(is_above, counted, totals[row]);
                        }
                        let signed = [response, simd.sub_f32s(zero, response)];
                        for sign in 0..2 {
                            let row = THRESHOLDS + sign;
                            let wins = simd.greater_than_or_equal_f32s(signed[sign], strongest[t]);
                            let counted = simd.add_f32s(totals[row], strongest[t]);
                            totals[row] = simd.select_f32s(wins, counted, totals[row]);
                        }
                    }
                    for row in 0..Filters::OUTPUTS {
                        sums[row * width + register] = totals[row];
                    }
                }
            }
        }
        for sum in self.out {
            *sum /= windows.count as f32;
        }
    }
}
