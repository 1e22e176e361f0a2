//! One pass of Householder's reduction of a symmetric matrix A: first A −= u·wᵀ + w·uᵀ, which ends
//! one reflection, and then y = A·v, which begins the next. Memory bounds both, so they share it.

use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;

/// A is held as square blocks of this size, those on the diagonal whole and none below it. No
/// register then straddles the diagonal.
pub const BLOCK: usize = 8;
/// The rows that share each load of the four vectors.
const GROUP: usize = 4;

/// Updates the rows and columns of `matrix` from `start` on, and sets `y` there.
///
/// `start` and the length of the vectors are multiples of [`BLOCK`], and each row of `matrix` has
/// that length too.
pub fn update_and_multiply(
    matrix: &mut [f64],
    start: usize,
    u: &[f64],
    w: &[f64],
    v: &[f64],
    y: &mut [f64],
) {
    assert!(start.is_multiple_of(BLOCK) && y.len().is_multiple_of(BLOCK));
    dispatch(Pass {
        matrix,
        start,
        u,
        w,
        v,
        y,
    });
}

struct Pass<'a> {
    matrix: &'a mut [f64],
    start: usize,
    u: &'a [f64],
    w: &'a [f64],
    v: &'a [f64],
    y: &'a mut [f64],
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        self.y[self.start..].fill(0.0);
        for first in (self.start..self.y.len()).step_by(GROUP) {
            self.visit_rows(simd, first);
        }
    }
}

impl Pass<'_> {
    #[inline(always)]
    fn visit_rows<S: Simd>(&mut self, simd: S, first: usize) {
        let size = self.y.len();
        let left = first / BLOCK * BLOCK;
        let y = S::as_mut_simd_f64s(&mut self.y[left..]).0;
        let len = y.len();
        let u = &S::as_simd_f64s(&self.u[left..]).0[..len];
        let w = &S::as_simd_f64s(&self.w[left..]).0[..len];
        let v = &S::as_simd_f64s(&self.v[left..]).0[..len];

        let zeros = [simd.splat_f64s(0.0); GROUP];
        let [mut minus_u, mut minus_w, mut row_v, mut sums] = [zeros; 4];
        let mut rows: [&mut [S::f64s]; GROUP] = Default::default();
        let mut rest = &mut self.matrix[first * size..];
        for i in 0..GROUP {
            minus_u[i] = simd.splat_f64s(-self.u[first + i]);
            minus_w[i] = simd.splat_f64s(-self.w[first + i]);
            row_v[i] = simd.splat_f64s(self.v[first + i]);
            let row;
            (row, rest) = rest.split_at_mut(size);
            rows[i] = &mut S::as_mut_simd_f64s(&mut row[left..]).0[..len];
        }

        for j in 0..len {
            let mut mirrored = y[j];
            for i in 0..GROUP {
                let entry = simd.mul_add_e_f64s(minus_u[i], w[j], rows[i][j]);
                let entry = simd.mul_add_e_f64s(minus_w[i], u[j], entry);
                rows[i][j] = entry;
                sums[i] = simd.mul_add_e_f64s(entry, v[j], sums[i]);
                mirrored = simd.mul_add_e_f64s(entry, row_v[i], mirrored);
            }
            // An entry beyond the diagonal block also stands for its mirror image.
            if j >= BLOCK / S::F64_LANES {
                y[j] = mirrored;
            }
        }
        for i in 0..GROUP {
            self.y[first + i] += simd.reduce_sum_f64s(sums[i]);
        }
    }
}
