//! Forward and back substitution with a small triangular matrix T: Y becomes T⁻¹·Y.

use pulp::{Simd, WithSimd};

use super::view::View;
use crate::dispatch::dispatch;
use crate::float::Float;
use crate::sums::add_row;

/// The half of a square matrix that is read, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The entries (i, j) with j ≤ i.
    Lower,
    /// The entries (i, j) with j ≥ i.
    Upper,
}

/// Replaces `rows`, which holds a row for each row of `matrix`, by the solution. None is empty.
pub fn substitute(triangle: Triangle, matrix: View<'_>, rows: &mut [f64]) {
    dispatch(Substitution {
        triangle,
        matrix,
        rows,
    });
}

struct Substitution<'a> {
    triangle: Triangle,
    matrix: View<'a>,
    rows: &'a mut [f64],
}

impl WithSimd for Substitution<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let size = self.matrix.rows();
        let width = self.rows.len() / size;
        for step in 0..size {
            let (i, solved) = match self.triangle {
                Triangle::Lower => (step, 0..step),
                Triangle::Upper => (size - 1 - step, size - step..size),
            };
            let (above, rest) = self.rows.split_at_mut(i * width);
            let (row, below) = rest.split_at_mut(width);
            let solved_rows = match self.triangle {
                Triangle::Lower => above,
                Triangle::Upper => below,
            };
            for (index, j) in solved.enumerate() {
                let weight = -self.matrix.get(i, j);
                if let [entry] = row {
                    // A single vector is common, and not worth the start of a vectorised loop.
                    *entry = solved_rows[index].fused::<S>(weight, *entry);
                } else {
                    add_row::<f64, S>(weight, &solved_rows[index * width..], row);
                }
            }
            let reciprocal = self.matrix.get(i, i).recip();
            for entry in row {
                *entry *= reciprocal;
            }
        }
    }
}
