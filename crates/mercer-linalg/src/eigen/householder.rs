//! Householder's reduction of a symmetric matrix A to a tridiagonal one, Qᵀ·A·Q.
//!
//! Q = H₀·H₁·… is a product of reflections H = I − v·vᵀ with ‖v‖² = 2, of which the k-th clears row
//! k beyond its first two entries. With y = A·v and w = y − ½(v·y)·v, H·A·H is A − v·wᵀ − w·vᵀ.

use mercer_simd::matrix::{
    BLOCK, Triangle, View, ViewMut, add_product, aligned, update_and_multiply,
};

use super::{NEGLIGIBLE, dot};
use crate::triangular;

/// The reflections that are applied together, by matrix products. More would make the products
/// faster, but combining them costs this number squared.
const GROUP: usize = 96;

pub(super) struct Reduction {
    pub(super) diagonal: Vec<f64>,
    pub(super) off_diagonal: Vec<f64>,
    /// An aligned square of the size `padded`, whose row k is the v of reflection k.
    storage: Vec<f64>,
    padded: usize,
}

impl Reduction {
    /// Reduces the matrix with this upper triangle; `None` if `proceed` says no.
    pub(super) fn new(upper: Vec<f64>, size: usize, proceed: &dyn Fn() -> bool) -> Option<Self> {
        let padded = size.next_multiple_of(BLOCK);
        let mut storage = Vec::new();
        let matrix = aligned(&mut storage, padded * padded);
        for i in 0..size {
            matrix[i * padded..][i..size].copy_from_slice(&upper[i * size..][i..size]);
            for j in i / BLOCK * BLOCK..i {
                matrix[i * padded + j] = upper[j * size + i];
            }
        }
        drop(upper);

        let mut vector_storage = Vec::new();
        let mut vectors = aligned(&mut vector_storage, 4 * padded).chunks_mut(padded);
        // The update by `last_v` and `last_w` is put off until the next pass over the matrix.
        let mut last_v = vectors.next()?;
        let mut last_w = vectors.next()?;
        let mut v = vectors.next()?;
        let mut w = vectors.next()?;
        let mut diagonal = Vec::with_capacity(size);
        let mut off_diagonal = Vec::with_capacity(size);
        for k in 0..size {
            if !proceed() {
                return None;
            }
            let row = &matrix[k * padded..][..padded];
            for j in k..padded {
                v[j] = row[j] - last_v[k] * last_w[j] - last_w[k] * last_v[j];
            }
            diagonal.push(v[k]);
            v[..=k].fill(0.0);
            if k + 1 < size {
                off_diagonal.push(make_reflection(&mut v[k + 1..]));
                update_and_multiply(matrix, (k + 1) / BLOCK * BLOCK, last_v, last_w, v, w);
                w[..=k].fill(0.0);
                let half_product = 0.5 * dot(&v[k..], &w[k..]);
                for j in k..padded {
                    w[j] -= half_product * v[j];
                }
            }
            // Later passes leave this row alone, as their vectors are 0 at k.
            matrix[k * padded..][..padded].copy_from_slice(v);
            std::mem::swap(&mut v, &mut last_v);
            std::mem::swap(&mut w, &mut last_w);
        }
        Some(Self {
            diagonal,
            off_diagonal,
            storage,
            padded,
        })
    }

    /// Replaces each row z of `vectors` by Q·z; `None` if `proceed` says no.
    ///
    /// If the rows of V are the v of a group, its reflections from last to first multiply to
    /// I − Vᵀ·L⁻¹·V, where L is the lower triangle of V·Vᵀ with 1 on the diagonal.
    pub(super) fn transform_back(
        mut self,
        vectors: &mut [f64],
        proceed: &dyn Fn() -> bool,
    ) -> Option<()> {
        let size = self.diagonal.len();
        let reflections = aligned(&mut self.storage, self.padded * self.padded);
        let reflections = View::new(reflections, self.padded, self.padded);
        // A small matrix takes small groups, or combining them would cost more than applying them.
        let group = GROUP.min((size / 8).next_multiple_of(BLOCK)).max(BLOCK);
        for start in (0..size - 1).step_by(group).rev() {
            if !proceed() {
                return None;
            }
            let count = group.min(size - 1 - start);
            let v = reflections.block(start..start + count, start..size);

            let mut lower = vec![0.0; count * count];
            add_product(1.0, v, v.t(), ViewMut::new(&mut lower, count, count));
            for i in 0..count {
                lower[i * count + i] = 1.0;
            }
            let mut solved = v.to_vec();
            triangular::solve(
                Triangle::Lower,
                View::new(&lower, count, count),
                &mut solved,
            );

            let mut projections = vec![0.0; size * count];
            add_product(
                1.0,
                View::new(vectors, size, size).block(0..size, start..size),
                v.t(),
                ViewMut::new(&mut projections, size, count),
            );
            add_product(
                -1.0,
                View::new(&projections, size, count),
                View::new(&solved, count, size - start),
                ViewMut::new(vectors, size, size).block(0..size, start..size),
            );
        }
        Some(())
    }
}

/// Replaces `x` by the v whose reflection takes x to (β, 0, 0, …), and gives β. If x has that form
/// already, v is 0.
fn make_reflection(x: &mut [f64]) -> f64 {
    let head = x[0];
    let tail_square = dot(&x[1..], &x[1..]);
    if tail_square < NEGLIGIBLE * NEGLIGIBLE {
        x.fill(0.0);
        return head;
    }
    // With this sign, head − β does not cancel.
    let beta = -(head * head + tail_square).sqrt().copysign(head);
    x[0] = head - beta;
    // ‖x − β·e₀‖² = −2β·(head − β).
    let scale = (-beta * x[0]).sqrt().recip();
    for entry in x {
        *entry *= scale;
    }
    beta
}
