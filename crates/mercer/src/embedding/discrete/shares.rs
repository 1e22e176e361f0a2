//! Sharing an inner product among the positions of an example, for explanations.
//!
//! A position is a character or a node. ⟨ρ(x), v⟩ is a sum over the occurrences of patterns in x,
//! and each occurrence's term is shared evenly among the positions that it covers.

use std::f64::consts::PI;

use crate::data::Matrix;
use crate::embedding::Piece;
use crate::{Result, Run, parallel};

/// From its first guess, Newton's method reaches full precision within this many steps.
const NEWTON_STEPS: usize = 5;

/// One piece for each position, given its part of the product. All have an equal share.
pub(super) fn pieces(products: &[f64]) -> Vec<Piece> {
    let share = 1.0 / products.len() as f64;
    let piece = |&product| Piece::new(share, product);
    products.iter().map(piece).collect()
}

/// [`Embedding::pieces`](crate::embedding::Embedding::pieces), where `split(x, y)` shares
/// ⟨ρ(x), ρ(y)⟩ among the positions of x.
pub(super) fn pieces_from_pairs<T: Sync>(
    rows: &[T],
    new: &[T],
    directions: &Matrix,
    split: impl Fn(&T, &T) -> Result<Vec<f64>> + Sync,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    parallel::try_map(0..new.len(), |j| {
        let example = &new[j];
        let direction = directions.row(j);
        // The direction's last coefficient is that of the example itself.
        let mut products = split(example, example)?;
        for product in &mut products {
            *product *= direction[rows.len()];
        }
        for (row, &coefficient) in rows.iter().zip(direction) {
            if coefficient != 0.0 {
                run.check()?;
                add_scaled(&mut products, coefficient, &split(example, row)?);
            }
        }
        Ok(pieces(&products))
    })
}

/// Shares `total` among `positions` positions, where the occurrences are too many to list.
///
/// An occurrence that covers n positions owes each 1/n of its term. A recurrence cannot divide by
/// n, but it can multiply by a damping factor τ for each position after the first, and
///
/// ```text
/// ∫₀¹ τⁿ⁻¹ dτ = 1/n.
/// ```
///
/// So `damped(τ)` gives, for each position, the sum of term·τⁿ⁻¹ over the occurrences that cover
/// it, and this integrates that over τ. The Gauss–Legendre rule of `points` points is exact up to
/// n = 2·`points`. What it misses of larger occurrences goes to all positions alike, so that the
/// shares always add up to `total`.
pub(super) fn by_quadrature(
    total: f64,
    positions: usize,
    points: usize,
    mut damped: impl FnMut(f64) -> Vec<f64>,
) -> Vec<f64> {
    let mut products = vec![0.0; positions];
    for index in 0..points {
        let point = gauss_legendre(index, points);
        add_scaled(&mut products, point.weight, &damped(point.at));
    }
    let missed = (total - products.iter().sum::<f64>()) / positions as f64;
    for product in &mut products {
        *product += missed;
    }
    products
}

/// The vector v that a row of [`Embedding::pieces`](crate::embedding::Embedding::pieces)'s
/// directions stands for, where images are dense.
pub(super) fn direction(rows: &Matrix, image: &[f64], coefficients: &[f64]) -> Vec<f64> {
    let mut direction = vec![0.0; image.len()];
    for (vector, &coefficient) in rows.iter().chain([image]).zip(coefficients) {
        add_scaled(&mut direction, coefficient, vector);
    }
    direction
}

pub(super) fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += factor * term;
    }
}

struct QuadraturePoint {
    at: f64,
    weight: f64,
}

/// One of the `points` points of the Gauss–Legendre rule on (0, 1).
///
/// On (−1, 1) the n points are the roots x of the Legendre polynomial Pₙ, and each weighs
/// 2/((1 − x²)·Pₙ′(x)²). Moving to (0, 1) halves the weights.
fn gauss_legendre(index: usize, points: usize) -> QuadraturePoint {
    let n = points as f64;
    // The roots lie close to the cosines of evenly spaced angles.
    let mut x = libm::cos(PI * (index as f64 + 0.75) / (n + 0.5));
    let mut derivative = 0.0;
    for _ in 0..NEWTON_STEPS {
        // Bonnet's recurrence, (k + 1)·Pₖ₊₁ = (2k + 1)·x·Pₖ − k·Pₖ₋₁, from P₀ = 1 and P₁ = x.
        let mut previous = 1.0;
        let mut value = x;
        for degree in 1..points {
            let k = degree as f64;
            let next = ((2.0 * k + 1.0) * x * value - k * previous) / (k + 1.0);
            previous = value;
            value = next;
        }
        derivative = n * (x * value - previous) / (x * x - 1.0);
        x -= value / derivative;
    }
    QuadraturePoint {
        at: (1.0 + x) / 2.0,
        weight: 1.0 / ((1.0 - x * x) * derivative * derivative),
    }
}
