//! Matrix products.

use mercer_simd::matrix::{View, ViewMut, add_product};

use crate::parallel;

/// The rows of the product in one task.
const BAND: usize = 192;

/// Sets `out`, row after row, to a·b.
pub fn multiply(a: View<'_>, b: View<'_>, out: &mut [f64]) {
    let columns = b.columns();
    assert_eq!(out.len(), a.rows() * columns);
    parallel::for_each_chunk(out, BAND * columns, &|band, out| {
        let first = band * BAND;
        let height = out.len() / columns;
        let rows = a.block(first..first + height, 0..a.columns());
        out.fill(0.0);
        add_product(1.0, rows, b, ViewMut::new(out, height, columns));
    });
}

/// Adds aᵀ·a to the square `out`, at least on and below its diagonal. That takes half the time of
/// the whole product.
pub fn add_lower_square(a: View<'_>, out: &mut [f64]) {
    let size = a.columns();
    assert_eq!(out.len(), size * size);
    parallel::for_each_chunk(out, BAND * size, &|band, out| {
        let first = band * BAND;
        let height = out.len() / size;
        let end = first + height;
        let columns = |range| a.block(0..a.rows(), range);
        let mut out = ViewMut::new(out, height, size);
        let lower = out.block(0..height, 0..end);
        add_product(1.0, columns(first..end).t(), columns(0..end), lower);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lower_square_is_that_of_the_whole_product() {
        let values: Vec<f64> = (0..3 * 400).map(|i| f64::from(i).sin()).collect();
        let a = View::new(&values, 3, 400);
        let mut whole = vec![0.0; 400 * 400];
        multiply(a.t(), a, &mut whole);
        let mut lower = vec![1.0; whole.len()];
        add_lower_square(a, &mut lower);
        for at in (0..whole.len()).filter(|at| at % 400 <= at / 400) {
            assert!((lower[at] - 1.0 - whole[at]).abs() < 1e-13);
        }
    }

    #[test]
    fn products_match_a_triple_loop() {
        let a: Vec<f64> = (0..400 * 7).map(|i| f64::from(i).sin()).collect();
        let mut out = vec![f64::NAN; 400 * 5];
        let b = View::new(&a[..35], 5, 7).t();
        multiply(View::new(&a, 400, 7), b, &mut out);
        for (at, got) in out.iter().enumerate() {
            let want: f64 = (0..7).map(|k| a[at / 5 * 7 + k] * a[at % 5 * 7 + k]).sum();
            assert!((got - want).abs() < 1e-13);
        }
    }

    #[test]
    fn an_empty_sum_is_zero() {
        let mut out = [1.0; 6];
        multiply(View::new(&[], 2, 0), View::new(&[], 0, 3), &mut out);
        assert_eq!(out, [0.0; 6]);
        multiply(View::new(&out, 2, 3), View::new(&[], 3, 0), &mut []);
    }
}
