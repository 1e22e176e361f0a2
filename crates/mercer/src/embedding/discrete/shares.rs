//! Sharing products among characters and nodes, for explanations.

use crate::data::Matrix;
use crate::embedding::Piece;
use crate::{Result, Run, parallel};

/// One piece for each character or node, all of one share.
pub(super) fn pieces(products: &[f64]) -> Vec<Piece> {
    products
        .iter()
        .map(|&product| Piece::new(1.0 / products.len() as f64, product))
        .collect()
}

/// The pieces of each of `new`, where `split(x, y)` splits ⟨ρ(x), ρ(y)⟩ among the positions of x.
pub(super) fn of_pairs<T: Sync>(
    rows: &[T],
    new: &[T],
    directions: &Matrix,
    split: impl Fn(&T, &T) -> Result<Vec<f64>> + Sync,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let explain = |(j, x): (usize, &T)| {
        let direction = directions.row(j);
        let mut products: Vec<f64> = split(x, x)?
            .iter()
            .map(|own| direction[rows.len()] * own)
            .collect();
        for (row, &factor) in rows.iter().zip(direction).filter(|pair| *pair.1 != 0.0) {
            run.check()?;
            products
                .iter_mut()
                .zip(split(x, row)?)
                .for_each(|(sum, part)| *sum += factor * part);
        }
        Ok(pieces(&products))
    };
    parallel::try_map(new.iter().enumerate(), explain)
}

/// Shares each occurrence evenly among its positions, where the occurrences are too many to list.
///
/// `through(τ)` gives for each position the sum, over the occurrences that cover it, of their product times τ^(n − 1),
/// where n is their number of positions. As ∫₀¹ τ^(n − 1) dτ = 1/n, its integral is the answer. The rule of `points`
/// points is exact up to n = 2·`points`; what it misses of `total`, from larger occurrences, goes to all positions alike.
pub(super) fn evenly(
    total: f64,
    size: usize,
    points: usize,
    mut through: impl FnMut(f64) -> Vec<f64>,
) -> Vec<f64> {
    let mut products = vec![0.0; size];
    for (at, weight) in (0..points).map(|index| gauss_legendre(index, points)) {
        products
            .iter_mut()
            .zip(through(at))
            .for_each(|(sum, part)| *sum += weight * part);
    }
    let rest = (total - products.iter().sum::<f64>()) / size as f64;
    products.iter().map(|product| product + rest).collect()
}

/// One node on (0, 1) of the Gauss-Legendre rule, with its weight, by Newton's method on the Legendre polynomial.
fn gauss_legendre(index: usize, points: usize) -> (f64, f64) {
    let n = points as f64;
    let (mut x, mut slope) = (
        libm::cos(std::f64::consts::PI * (index as f64 + 0.75) / (n + 0.5)),
        0.0,
    );
    for _ in 0..5 {
        let raise = |(lower, value): (f64, f64), k: f64| {
            (value, ((2.0 * k + 1.0) * x * value - k * lower) / (k + 1.0))
        };
        let (lower, value) = (1..points).map(|k| k as f64).fold((1.0, x), raise);
        slope = n * (x * value - lower) / (x * x - 1.0);
        x -= value / slope;
    }
    ((1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
}
