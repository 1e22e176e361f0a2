//! Sorting floats.

use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;

/// The columns that [`sort_columns`] sorts at once.
pub const SORTED_COLUMNS: usize = 32;

/// Sorts `values` in the order of [`f32::total_cmp`]. It compares them as integers, which the
/// standard sort does without branches.
pub fn sort(values: &mut [f32]) {
    let keys: &mut [i32] = bytemuck::cast_slice_mut(values);
    flip_negatives(keys);
    keys.sort_unstable();
    flip_negatives(keys);
}

/// The bits of negative floats count the wrong way. Flipping all but their sign mends that, and is
/// its own inverse.
fn flip_negatives(keys: &mut [i32]) {
    for key in keys {
        *key ^= (*key >> 31) & i32::MAX;
    }
}

/// Sorts each column of `rows`, which hold no NaN.
pub fn sort_columns(rows: &mut [[f32; SORTED_COLUMNS]]) {
    dispatch(SortColumns(rows));
}

struct SortColumns<'a>(&'a mut [[f32; SORTED_COLUMNS]]);

impl WithSimd for SortColumns<'_> {
    type Output = ();

    /// Batcher's odd-even merge sort. Which rows it compares does not depend on the values, so each
    /// lane sorts a column of its own.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let rows = self.0;
        let len = rows.len();
        for run in (0..len.next_power_of_two().ilog2()).map(|level| 1 << level) {
            let mut gap = run;
            while gap > 0 {
                for first in (gap % run..len - gap).step_by(2 * gap) {
                    for low in first..(first + gap).min(len - gap) {
                        // Only rows of the two runs that are being merged are compared.
                        if low ^ (low + gap) >= 2 * run {
                            continue;
                        }
                        let (before, after) = rows.split_at_mut(low + gap);
                        let (lows, _) = S::as_mut_simd_f32s(&mut before[low]);
                        let (highs, _) = S::as_mut_simd_f32s(&mut after[0]);
                        for (a, b) in lows.iter_mut().zip(highs) {
                            (*a, *b) = (simd.min_f32s(*a, *b), simd.max_f32s(*a, *b));
                        }
                    }
                }
                gap /= 2;
            }
        }
    }
}

#[test]
fn columns_of_any_length_are_sorted() {
    let value = |i: usize, j: usize| ((i * i * 31 + j * 17 * i + j) % 101) as f32 - 50.0;
    crate::dispatch::forced::at_every_width(|| {
        for len in (0..20).chain([67, 192]) {
            let row = |i: usize| std::array::from_fn(|j| value(i, j));
            let mut rows: Vec<_> = (0..len).map(row).collect();
            sort_columns(&mut rows);
            for j in 0..SORTED_COLUMNS {
                let mut want: Vec<f32> = (0..len).map(|i| value(i, j)).collect();
                want.sort_by(f32::total_cmp);
                assert!(rows.iter().map(|row| row[j]).eq(want));
            }
        }
    });
}

#[test]
fn floats_of_both_signs_are_sorted() {
    let mut values = [0.5, -2.0, 0.0, 3.0, -0.25, f32::NEG_INFINITY];
    sort(&mut values);
    assert_eq!(values, [f32::NEG_INFINITY, -2.0, -0.25, 0.0, 0.5, 3.0]);
}
