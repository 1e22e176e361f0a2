//! The largest eigenvalues of a symmetric operator, by the block Lanczos method with thick restarts.

use crate::{View, multiply, symmetric_eigen};

/// Vectors in a block beyond those wanted. They speed up a cluster of eigenvalues that straddles the last one.
const SPARE: usize = 6;
const MOST_STEPS: usize = 300;
/// The residual at which a pair is found, as a share of the largest eigenvalue.
const TOLERANCE: f64 = 1e-10;

/// Maps each row of a block, or stops the work with an error.
type Apply<'a, E> = &'a dyn Fn(&[f64]) -> Result<Vec<f64>, E>;

/// Some eigenpairs.
pub struct Leading {
    /// The eigenvalues, largest first.
    pub values: Vec<f64>,
    /// Their unit eigenvectors, a row each.
    pub vectors: Vec<f64>,
    /// The least eigenvalue seen on the way, which bounds the operator's least from above.
    pub least: f64,
    /// Whether the residuals are within the tolerance.
    pub converged: bool,
}

fn norm(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum::<f64>().sqrt()
}

/// The inner products of the rows of `a` with those of `b`.
fn products(a: &[f64], b: &[f64], size: usize) -> Vec<f64> {
    let (rows, columns) = (a.len() / size, b.len() / size);
    let mut out = vec![0.0; rows * columns];
    multiply(
        View::new(a, rows, size),
        View::new(b, columns, size).t(),
        &mut out,
    );
    out
}

/// The combination of the rows of `basis` that each row of `weights` gives.
fn combine(weights: &[f64], basis: &[f64], size: usize) -> Vec<f64> {
    let known = basis.len() / size;
    let mut out = vec![0.0; weights.len() / known * size];
    multiply(
        View::new(weights, weights.len() / known, known),
        View::new(basis, known, size),
        &mut out,
    );
    out
}

/// Takes from each row of `block` its part in the span of the orthonormal `basis`.
fn deflate(block: &mut [f64], basis: &[f64], size: usize) {
    if !basis.is_empty() && !block.is_empty() {
        let inside = combine(&products(block, basis, size), basis, size);
        block
            .iter_mut()
            .zip(inside)
            .for_each(|(x, inside)| *x -= inside);
    }
}

/// Orthonormal rows that span what `block` adds to `basis`. The second round removes the first one's rounding.
fn extension(mut block: Vec<f64>, basis: &[f64], size: usize) -> Vec<f64> {
    for _ in 0..2 {
        let lengths: Vec<f64> = block.chunks(size).map(norm).collect();
        deflate(&mut block, basis, size);
        let mut fresh = Vec::new();
        for (row, before) in block.chunks_mut(size).zip(lengths) {
            deflate(row, &fresh, size);
            let length = norm(row);
            if length > 1e-7 * before {
                fresh.extend(row.iter().map(|x| x / length));
            }
        }
        block = fresh;
    }
    block
}

/// The `count` largest eigenpairs of an operator on vectors of `size` entries; `None` if it gives NaN.
///
/// `random` gives the starting vectors.
pub fn leading_eigen<E>(
    size: usize,
    count: usize,
    random: &mut dyn FnMut() -> f64,
    apply: Apply<E>,
) -> Result<Option<Leading>, E> {
    let width = (count + SPARE).min(size);
    let (mut basis, mut images, mut least) = (Vec::new(), Vec::new(), f64::INFINITY);
    let mut block = extension((0..width * size).map(|_| random()).collect(), &basis, size);
    for step in 0.. {
        images.extend(apply(&block)?);
        basis.extend(block);
        let known = basis.len() / size;
        let Some((mut values, rotation)) = symmetric_eigen(&products(&basis, &images, size), known)
        else {
            break;
        };
        let leading =
            |rows: usize, of: &[f64]| combine(&rotation[..rows.min(known) * known], of, size);
        let (mut vectors, mut residuals) = (leading(width, &basis), leading(width, &images));
        for ((residual, vector), value) in residuals
            .chunks_mut(size)
            .zip(vectors.chunks(size))
            .zip(&values)
        {
            residual
                .iter_mut()
                .zip(vector)
                .for_each(|(residual, x)| *residual -= value * x);
        }
        least = least.min(values[known - 1]);
        let open = |residual: &&[f64]| norm(residual) > TOLERANCE * values[0].max(-least);
        let converged = !residuals
            .chunks(size)
            .take(count)
            .any(|residual| open(&residual));
        if known + width > (4 * width).max(160) {
            (basis, images) = (leading(2 * width, &basis), leading(2 * width, &images));
        }
        block = extension(
            residuals
                .chunks(size)
                .filter(open)
                .flatten()
                .copied()
                .collect(),
            &basis,
            size,
        );
        if converged || block.is_empty() || step == MOST_STEPS {
            values.truncate(count);
            vectors.truncate(count * size);
            return Ok(Some(Leading {
                values,
                vectors,
                least,
                converged: converged || block.is_empty(),
            }));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_full_decomposition() {
        let size = 300;
        // One spectrum falls slowly, and the other has rank 2.
        let slow = |i: f64, j: f64| (-(i - j).abs() / 3.0).exp();
        for entry in [slow, |i: f64, j: f64| (i - j).cos()] {
            let matrix: Vec<f64> = (0..size * size)
                .map(|at| entry((at / size) as f64, (at % size) as f64))
                .collect();
            let (mut state, apply) = (0.0_f64, |block: &[f64]| {
                Ok::<_, ()>(products(block, &matrix, size))
            });
            let mut random = || {
                state += 1.0;
                (state * state).sin()
            };
            let found = leading_eigen(size, 5, &mut random, &apply)
                .unwrap()
                .unwrap();
            let (values, vectors) = symmetric_eigen(&matrix, size).unwrap();
            assert!(
                found.converged
                    && found
                        .values
                        .iter()
                        .zip(&values)
                        .all(|(a, b)| (a - b).abs() < 1e-9)
            );
            assert!(
                (products(&found.vectors[..size], &vectors[..size], size)[0].abs() - 1.0).abs()
                    < 1e-9
            );
        }
    }
}
