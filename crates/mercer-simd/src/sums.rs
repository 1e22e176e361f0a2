//! Dot products, and weighted sums of rows.

use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;
use crate::float::Float;

/// The separate sums of a dot product, which hide the latency of each addition.
const DOT_SUMS: usize = 4;

/// The loop of [`Real::combine`](crate::Real::combine).
pub(crate) struct Combine<'a, T> {
    pub(crate) rows: &'a [(f64, &'a [T])],
    pub(crate) sums: &'a mut [f64],
}

impl<T: Float> WithSimd for Combine<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let (fours, rest) = self.rows.as_chunks();
        for four in fours {
            add_four_rows::<T, S>(four, self.sums);
        }
        for &(weight, row) in rest {
            add_row::<T, S>(weight, row, self.sums);
        }
    }
}

/// Adds four weighted rows, in order, with one load and one store of each sum.
#[inline(always)]
pub(crate) fn add_four_rows<T: Float, S: Simd>(terms: &[(f64, &[T]); 4], sums: &mut [f64]) {
    let len = sums.len();
    let weights = [terms[0].0, terms[1].0, terms[2].0, terms[3].0];
    let row = |i: usize| &terms[i].1[..len];
    let columns = row(0).iter().zip(row(1)).zip(row(2)).zip(row(3));
    for (sum, (((a, b), c), d)) in sums.iter_mut().zip(columns) {
        let mut total = *sum;
        total = a.wide().fused::<S>(weights[0], total);
        total = b.wide().fused::<S>(weights[1], total);
        total = c.wide().fused::<S>(weights[2], total);
        *sum = d.wide().fused::<S>(weights[3], total);
    }
}

/// Adds one weighted row.
#[inline(always)]
pub(crate) fn add_row<T: Float, S: Simd>(weight: f64, row: &[T], sums: &mut [f64]) {
    let row = &row[..sums.len()];
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum = value.wide().fused::<S>(weight, *sum);
    }
}

/// The dot product of two slices of one length.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    dispatch(Dot { a, b })
}

struct Dot<'a> {
    a: &'a [f32],
    b: &'a [f32],
}

impl WithSimd for Dot<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let (a_registers, a_scalars) = S::as_simd_f32s(self.a);
        let (b_registers, b_scalars) = S::as_simd_f32s(self.b);
        let (a_groups, a_rest) = a_registers.as_chunks::<DOT_SUMS>();
        let (b_groups, b_rest) = b_registers.as_chunks::<DOT_SUMS>();
        let mut sums = [simd.splat_f32s(0.0); DOT_SUMS];
        for (a, b) in a_groups.iter().zip(b_groups) {
            for k in 0..DOT_SUMS {
                sums[k] = simd.mul_add_e_f32s(a[k], b[k], sums[k]);
            }
        }
        for (&a, &b) in a_rest.iter().zip(b_rest) {
            sums[0] = simd.mul_add_e_f32s(a, b, sums[0]);
        }
        let first_half = simd.add_f32s(sums[0], sums[1]);
        let second_half = simd.add_f32s(sums[2], sums[3]);
        let mut total = simd.reduce_sum_f32s(simd.add_f32s(first_half, second_half));
        for (a, b) in a_scalars.iter().zip(b_scalars) {
            total += a * b;
        }
        total
    }
}

/// Adds `weight * row[j]` to `sums[j]`.
pub fn axpy(weight: f32, row: &[f32], sums: &mut [f32]) {
    dispatch(Axpy { weight, row, sums });
}

struct Axpy<'a> {
    weight: f32,
    row: &'a [f32],
    sums: &'a mut [f32],
}

impl WithSimd for Axpy<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for (sum, value) in self.sums.iter_mut().zip(self.row) {
            *sum = value.fused::<S>(self.weight, *sum);
        }
    }
}
