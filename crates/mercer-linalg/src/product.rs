//! Matrix products.

use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

/// Rows of the product in one task.
const BAND: usize = 192;

/// A matrix over a borrowed slice.
#[derive(Clone, Copy)]
pub struct View<'a, T>(MatRef<'a, T>);

impl<'a, T> View<'a, T> {
    /// Reads `values` row after row.
    pub fn new(values: &'a [T], rows: usize, columns: usize) -> Self {
        Self(MatRef::from_row_major_slice(values, rows, columns))
    }

    /// The transpose.
    #[must_use]
    pub fn t(self) -> Self {
        Self(self.0.transpose())
    }
}

fn product<T: ComplexField>(a: MatRef<'_, T>, b: MatRef<'_, T>, one: T, out: &mut [T]) {
    let columns = b.ncols();
    assert_eq!(out.len(), a.nrows() * columns);
    out.par_chunks_mut((BAND * columns).max(1))
        .enumerate()
        .for_each(|(band, out)| {
            let rows = out.len() / columns;
            let out = MatMut::from_row_major_slice_mut(out, rows, columns);
            matmul(
                out,
                Accum::Replace,
                a.subrows(band * BAND, rows),
                b,
                one.clone(),
                Par::Seq,
            );
        });
}

/// Sets `out`, row after row, to a·b.
pub fn multiply(a: View<'_, f64>, b: View<'_, f64>, out: &mut [f64]) {
    product(a.0, b.0, 1.0, out);
}

/// Sets `out`, row after row, to a·b, in f32.
pub fn multiply_single(a: View<'_, f32>, b: View<'_, f32>, out: &mut [f32]) {
    product(a.0, b.0, 1.0, out);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_match_a_triple_loop() {
        let a: Vec<f64> = (0..400 * 7).map(|i| f64::from(i).sin()).collect();
        let mut out = vec![0.0; 400 * 5];
        multiply(
            View::new(&a, 400, 7),
            View::new(&a[..35], 5, 7).t(),
            &mut out,
        );
        for (at, got) in out.iter().enumerate() {
            let want: f64 = (0..7).map(|k| a[at / 5 * 7 + k] * a[at % 5 * 7 + k]).sum();
            assert!((got - want).abs() < 1e-13);
        }
    }
}
