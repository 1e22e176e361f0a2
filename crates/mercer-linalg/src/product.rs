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

#[cfg(test)]
mod tests {
    use super::*;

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
