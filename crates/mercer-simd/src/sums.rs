//! Weighted sums of rows.

use pulp::{Simd, WithSimd};

use crate::lanes::{Float, dispatch};

pub(crate) struct Combine<'a, T> {
    pub(crate) rows: &'a [(f64, &'a [T])],
    pub(crate) sums: &'a mut [f64],
}

impl<T: Float> WithSimd for Combine<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let len = self.sums.len();
        let (fours, rest) = self.rows.as_chunks::<4>();
        for [a, b, c, d] in fours {
            let rows = a.1[..len]
                .iter()
                .zip(&b.1[..len])
                .zip(&c.1[..len])
                .zip(&d.1[..len]);
            let weights = [a.0, b.0, c.0, d.0];
            for (sum, (((a, b), c), d)) in self.sums.iter_mut().zip(rows) {
                let two = b
                    .wide()
                    .fused::<S>(weights[1], a.wide().fused::<S>(weights[0], *sum));
                *sum = d
                    .wide()
                    .fused::<S>(weights[3], c.wide().fused::<S>(weights[2], two));
            }
        }
        for &(weight, row) in rest {
            for (sum, value) in self.sums.iter_mut().zip(&row[..len]) {
                *sum = value.wide().fused::<S>(weight, *sum);
            }
        }
    }
}

struct Dot<'a>(&'a [f32], &'a [f32]);

impl WithSimd for Dot<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let ((a, a_rest), (b, b_rest)) = (S::as_simd_f32s(self.0), S::as_simd_f32s(self.1));
        let ((a_fours, a), (b_fours, b)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
        let mut sums = [simd.splat_f32s(0.0); 4];
        for (a, b) in a_fours.iter().zip(b_fours) {
            for k in 0..4 {
                sums[k] = simd.mul_add_e_f32s(a[k], b[k], sums[k]);
            }
        }
        for (&a, &b) in a.iter().zip(b) {
            sums[0] = simd.mul_add_e_f32s(a, b, sums[0]);
        }
        let sum = simd.add_f32s(
            simd.add_f32s(sums[0], sums[1]),
            simd.add_f32s(sums[2], sums[3]),
        );
        a_rest
            .iter()
            .zip(b_rest)
            .fold(simd.reduce_sum_f32s(sum), |sum, (a, b)| sum + a * b)
    }
}

/// The dot product of two slices of one length.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    dispatch(Dot(a, b))
}

struct Axpy<'a>(f32, &'a [f32], &'a mut [f32]);

impl WithSimd for Axpy<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for (sum, value) in self.2.iter_mut().zip(self.1) {
            *sum = value.fused::<S>(self.0, *sum);
        }
    }
}

/// Adds `weight * row[j]` to `sums[j]`.
pub fn axpy(weight: f32, row: &[f32], sums: &mut [f32]) {
    dispatch(Axpy(weight, row, sums));
}
