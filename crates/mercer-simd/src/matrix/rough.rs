//! The matrix product C += factor·A·B with its terms in f32, which takes about half the time.
//!
//! It is blocked as the [exact product](super::product) is. Both factors are rounded as they are
//! packed, and each block's sums are added to C in f64.

use std::cell::RefCell;

use pulp::{Simd, WithSimd};

use super::view::{View, ViewMut};
use crate::dispatch::dispatch;
use crate::panels::CACHE_LINE;

/// The rows of a tile, and its registers across. They fit 16 registers.
const TILE_ROWS: usize = 6;
const REGISTERS: usize = 2;
/// The most rows of a packed block of B.
const DEPTH: usize = 288;
/// Smaller entries become 0, as their products would be subnormal, and those are slow.
const LEAST_ENTRY: f32 = 1e-18;

thread_local! {
    static SCRATCH: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// Adds about `factor`·a·b to `out`. Neither may be transposed, and b should have a few hundred
/// columns at most.
pub fn add_rough_product(factor: f64, a: View<'_>, b: View<'_>, mut out: ViewMut<'_>) {
    let depth = a.columns();
    assert!(depth == b.rows() && out.rows == a.rows() && out.columns == b.columns());
    assert!(!a.is_transposed() && !b.is_transposed());
    SCRATCH.with_borrow_mut(|scratch| {
        for start in (0..depth).step_by(DEPTH) {
            let part = start..depth.min(start + DEPTH);
            dispatch(BlockProduct {
                factor,
                a: a.block(0..a.rows(), part.clone()),
                b: b.block(part, 0..b.columns()),
                out: out.block(0..a.rows(), 0..b.columns()),
                scratch,
            });
        }
    });
}

/// The product for one block of B.
struct BlockProduct<'a> {
    factor: f64,
    a: View<'a>,
    b: View<'a>,
    out: ViewMut<'a>,
    scratch: &'a mut Vec<f32>,
}

impl WithSimd for BlockProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let depth = self.b.rows();
        let width = REGISTERS * S::F32_LANES;
        let packed_len = depth * self.b.columns().next_multiple_of(width);
        let slack = CACHE_LINE / size_of::<f32>();
        // Zeros pad the last panel and the last tile.
        self.scratch.clear();
        self.scratch
            .resize(slack + packed_len + TILE_ROWS * depth, 0.0);
        let start = self.scratch.as_ptr().align_offset(CACHE_LINE).min(slack);
        let (packed, rows) = self.scratch[start..].split_at_mut(packed_len);
        for k in 0..depth {
            for (panel, line) in self.b.row(k).chunks(width).enumerate() {
                round(line, &mut packed[(panel * depth + k) * width..]);
            }
        }

        for first in (0..self.a.rows()).step_by(TILE_ROWS) {
            let height = TILE_ROWS.min(self.a.rows() - first);
            for i in 0..height {
                round(self.a.row(first + i), &mut rows[i * depth..]);
            }
            for (place, panel) in packed.chunks(depth * width).enumerate() {
                let tile = multiply_tile(simd, rows, S::as_simd_f32s(panel).0);
                for (i, sums) in tile[..height].iter().enumerate() {
                    let sums: &[f32] = bytemuck::cast_slice(sums);
                    let out = &mut self.out.row(first + i)[place * width..];
                    for (entry, &sum) in out.iter_mut().zip(sums) {
                        *entry += self.factor * f64::from(sum);
                    }
                }
            }
        }
    }
}

/// Sets the start of `out` to `values` in f32.
#[inline(always)]
fn round(values: &[f64], out: &mut [f32]) {
    for (rounded, &value) in out.iter_mut().zip(values) {
        let value = value as f32;
        *rounded = if value.abs() < LEAST_ENTRY {
            0.0
        } else {
            value
        };
    }
}

/// The product of [`TILE_ROWS`] `rows`, end to end, and `panel`.
///
/// The loop needs all but one of AVX2's registers, so it has a function to itself.
#[inline(never)]
fn multiply_tile<S: Simd>(
    simd: S,
    rows: &[f32],
    panel: &[S::f32s],
) -> [[S::f32s; REGISTERS]; TILE_ROWS] {
    simd.vectorize(
        #[inline(always)]
        || {
            let lines = panel.as_chunks::<REGISTERS>().0;
            // With lengths known to be equal, the loop needs no bounds checks.
            let row = |i: usize| &rows[i * lines.len()..][..lines.len()];
            let rows = [row(0), row(1), row(2), row(3), row(4), row(5)];
            let mut sums = [[simd.splat_f32s(0.0); REGISTERS]; TILE_ROWS];
            for k in 0..lines.len() {
                for i in 0..TILE_ROWS {
                    let a = simd.splat_f32s(rows[i][k]);
                    for j in 0..REGISTERS {
                        sums[i][j] = simd.mul_add_e_f32s(a, lines[k][j], sums[i][j]);
                    }
                }
            }
            sums
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dispatch::forced::at_every_width;

    #[test]
    fn it_matches_a_triple_loop_to_the_precision_of_f32() {
        let [rows, depth, columns] = [13, DEPTH + 7, 37];
        let a: Vec<f64> = (0..rows * depth).map(|i| (i as f64).sin()).collect();
        let b: Vec<f64> = (0..depth * columns).map(|i| (i as f64).cos()).collect();
        at_every_width(|| {
            let mut out = vec![1.0; rows * columns];
            let target = ViewMut::new(&mut out, rows, columns);
            add_rough_product(
                -2.0,
                View::new(&a, rows, depth),
                View::new(&b, depth, columns),
                target,
            );
            for (at, got) in out.iter().enumerate() {
                let term = |k: usize| a[at / columns * depth + k] * b[k * columns + at % columns];
                let wanted = 1.0 - 2.0 * (0..depth).map(term).sum::<f64>();
                assert!((got - wanted).abs() < 1e-4, "{got} {wanted}");
            }
        });
    }
}
