//! Products of a matrix with a few vectors. Memory bounds their speed, so the matrix is read once,
//! in place and in order.

use pulp::{Simd, WithSimd};

use super::view::{View, ViewMut};
use crate::dispatch::dispatch;
use crate::sums::{add_four_rows, add_row};

/// The most vectors for which these loops beat packing the matrix.
pub(super) const LIMIT: usize = 4;
/// The lines of the matrix that share each load or store of a vector.
const GROUP: usize = 4;

/// Adds `factor`·a·b to `out`, which has few rows or few columns.
pub(super) fn add_product(factor: f64, a: View<'_>, b: View<'_>, mut out: ViewMut<'_>) {
    if out.rows <= out.columns {
        return add_few_rows(factor, a, b, out);
    }
    // (a·b)ᵀ = bᵀ·aᵀ has few rows.
    let mut transposed = vec![0.0; out.rows * out.columns];
    let target = ViewMut::new(&mut transposed, out.columns, out.rows);
    add_few_rows(factor, b.t(), a.t(), target);
    for (j, column) in transposed.chunks(out.rows).enumerate() {
        for (i, value) in column.iter().enumerate() {
            out.row(i)[j] += value;
        }
    }
}

fn add_few_rows(factor: f64, vectors: View<'_>, matrix: View<'_>, out: ViewMut<'_>) {
    let copy;
    let vectors = if vectors.is_transposed() {
        copy = vectors.to_vec();
        View::new(&copy, vectors.rows(), vectors.columns())
    } else {
        vectors
    };
    dispatch(FewRows {
        factor,
        vectors,
        matrix,
        out,
    });
}

struct FewRows<'a> {
    factor: f64,
    vectors: View<'a>,
    matrix: View<'a>,
    out: ViewMut<'a>,
}

impl WithSimd for FewRows<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if self.matrix.is_transposed() {
            self.by_dot_products(simd);
        } else {
            self.by_weighted_rows::<S>();
        }
    }
}

impl FewRows<'_> {
    /// For a matrix whose rows are contiguous.
    #[inline(always)]
    fn by_weighted_rows<S: Simd>(mut self) {
        let grouped = self.matrix.rows() / GROUP * GROUP;
        for first in (0..grouped).step_by(GROUP) {
            for i in 0..self.vectors.rows() {
                let mut terms = [(0.0, self.matrix.row(first)); GROUP];
                for (k, term) in (first..).zip(&mut terms) {
                    *term = (self.factor * self.vectors.row(i)[k], self.matrix.row(k));
                }
                add_four_rows::<f64, S>(&terms, self.out.row(i));
            }
        }
        for k in grouped..self.matrix.rows() {
            for i in 0..self.vectors.rows() {
                let weight = self.factor * self.vectors.row(i)[k];
                add_row::<f64, S>(weight, self.matrix.row(k), self.out.row(i));
            }
        }
    }

    /// For a matrix whose columns are contiguous.
    #[inline(always)]
    fn by_dot_products<S: Simd>(mut self, simd: S) {
        let columns = self.matrix.t();
        for first in (0..columns.rows()).step_by(GROUP) {
            // A short group repeats its first column, and drops those products.
            let mut group = [columns.row(first); GROUP];
            for (j, column) in (first..columns.rows()).zip(&mut group) {
                *column = columns.row(j);
            }
            for i in 0..self.vectors.rows() {
                let products = dot_products(simd, self.vectors.row(i), group);
                for (sum, product) in self.out.row(i)[first..].iter_mut().zip(products) {
                    *sum += self.factor * product;
                }
            }
        }
    }
}

#[inline(always)]
fn dot_products<S: Simd>(simd: S, vector: &[f64], columns: [&[f64]; GROUP]) -> [f64; GROUP] {
    let (head, tail) = S::as_simd_f64s(vector);
    let mut heads = [head; GROUP];
    for j in 0..GROUP {
        heads[j] = &S::as_simd_f64s(columns[j]).0[..head.len()];
    }
    let mut sums = [simd.splat_f64s(0.0); GROUP];
    for k in 0..head.len() {
        for j in 0..GROUP {
            sums[j] = simd.mul_add_e_f64s(head[k], heads[j][k], sums[j]);
        }
    }
    let mut products = [0.0; GROUP];
    for j in 0..GROUP {
        products[j] = simd.reduce_sum_f64s(sums[j]);
    }
    for k in vector.len() - tail.len()..vector.len() {
        for j in 0..GROUP {
            products[j] += vector[k] * columns[j][k];
        }
    }
    products
}
