//! How often each of a bank's filters passes its thresholds, and how strongly it beats its rivals.

use pulp::{Simd, WithSimd};

use super::{BLOCK, Windows};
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
        let width = Filters::BANK / S::F32_LANES;
        let rival_stride = width / RIVALS;
        let zero = simd.splat_f32s(0.0);
        let one = simd.splat_f32s(1.0);

        let mut block = vec![zero; BLOCK * width];
        let mut strongest = [zero; BLOCK];
        for first in (0..windows.count).step_by(BLOCK) {
            let responses = windows.respond(simd, first, weights, &mut block);
            for group in 0..rival_stride {
                for (largest, row) in strongest.iter_mut().zip(responses.chunks_exact(width)) {
                    *largest = simd.abs_f32s(row[group]);
                    for rival in 1..RIVALS {
                        let size = simd.abs_f32s(row[group + rival * rival_stride]);
                        *largest = simd.max_f32s(*largest, size);
                    }
                }
                for register in (group..width).step_by(rival_stride) {
                    let mut totals = [zero; Filters::OUTPUTS];
                    let mut levels = [zero; THRESHOLDS];
                    for output in 0..Filters::OUTPUTS {
                        totals[output] = sums[output * width + register];
                    }
                    for level in 0..THRESHOLDS {
                        levels[level] = thresholds[level * width + register];
                    }
                    for (row, &largest) in responses.chunks_exact(width).zip(&strongest) {
                        let response = row[register];
                        for level in 0..THRESHOLDS {
                            let is_above = simd.greater_than_f32s(response, levels[level]);
                            let count = simd.select_f32s(is_above, one, zero);
                            totals[level] = simd.add_f32s(totals[level], count);
                        }
                        let signed = [response, simd.neg_f32s(response)];
                        for sign in 0..2 {
                            let wins = simd.greater_than_or_equal_f32s(signed[sign], largest);
                            let gain = simd.select_f32s(wins, largest, zero);
                            let output = THRESHOLDS + sign;
                            totals[output] = simd.add_f32s(totals[output], gain);
                        }
                    }
                    for output in 0..Filters::OUTPUTS {
                        sums[output * width + register] = totals[output];
                    }
                }
            }
        }
        for sum in self.out {
            *sum /= windows.count as f32;
        }
    }
}
