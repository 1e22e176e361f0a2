//! The largest eigenvalues of a symmetric operator A, by block Lanczos with thick restarts.
//!
//! Each step takes the eigenpairs of A within the span of an orthonormal basis, the Ritz pairs
//! (λ, v), and extends the basis by their residuals A·v − λ·v. A basis that has grown large starts
//! again from the leading Ritz vectors. Vectors have `size` entries, and are the rows of a slice.

use crate::{View, multiply, symmetric_eigen};

/// Vectors in a block beyond those wanted. They speed up a cluster of eigenvalues that straddles
/// the last one.
const SPARE_VECTORS: usize = 6;
const MOST_STEPS: usize = 300;
/// The residual at which a pair is found, as a share of the largest eigenvalue.
const TOLERANCE: f64 = 1e-10;
/// A vector with less than this share of its length outside the basis adds only rounding to it.
const LEAST_NEW_SHARE: f64 = 1e-7;
/// The basis may hold this many blocks, or this many vectors if that is more, as small ones are
/// cheap. A restart keeps half of those blocks.
const MOST_BLOCKS: usize = 4;
const MOST_VECTORS: usize = 160;

/// Maps each row of a block, or stops the work with an error.
type Operator<'a, E> = &'a dyn Fn(&[f64]) -> Result<Vec<f64>, E>;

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

/// The `count` largest eigenpairs of an operator on vectors of `size` entries; `None` if it gives
/// NaN. `random` gives the entries of the starting vectors.
pub fn leading_eigen<E>(
    size: usize,
    count: usize,
    random: &mut dyn FnMut() -> f64,
    apply: Operator<E>,
) -> Result<Option<Leading>, E> {
    let mut lanczos = Lanczos {
        size,
        count,
        block_size: (count + SPARE_VECTORS).min(size),
        basis: Vec::new(),
        images: Vec::new(),
        least: f64::INFINITY,
    };
    let start = (0..lanczos.block_size * size).map(|_| random()).collect();
    let mut block = orthonormal_extension(start, &[], size);
    let mut steps = 0;
    loop {
        lanczos.images.extend(apply(&block)?);
        lanczos.basis.extend(block);
        let Some(step) = lanczos.step() else {
            return Ok(None);
        };
        if step.estimate.converged || steps == MOST_STEPS {
            return Ok(Some(step.estimate));
        }
        block = step.next_block;
        steps += 1;
    }
}

struct Lanczos {
    size: usize,
    count: usize,
    block_size: usize,
    basis: Vec<f64>,
    /// A times each vector of the basis.
    images: Vec<f64>,
    least: f64,
}

struct Step {
    estimate: Leading,
    next_block: Vec<f64>,
}

impl Lanczos {
    fn step(&mut self) -> Option<Step> {
        let size = self.size;
        let dimension = self.basis.len() / size;
        let projected = inner_products(&self.basis, &self.images, size);
        let (mut values, coordinates) = symmetric_eigen(&projected, dimension)?;
        self.least = self.least.min(values[dimension - 1]);
        // The first `count` Ritz vectors if given the basis, and their images if given its images.
        let ritz = |count: usize, rows: &[f64]| {
            combinations(&coordinates[..count.min(dimension) * dimension], rows, size)
        };

        let mut vectors = ritz(self.block_size, &self.basis);
        let mut residuals = ritz(self.block_size, &self.images);
        let tolerance = TOLERANCE * values[0].max(-self.least);
        let mut converged = true;
        let mut large_residuals = Vec::new();
        for (k, residual) in residuals.chunks_mut(size).enumerate() {
            for (entry, x) in residual.iter_mut().zip(&vectors[k * size..]) {
                *entry -= values[k] * x;
            }
            if norm(residual) > tolerance {
                converged &= k >= self.count;
                large_residuals.extend_from_slice(residual);
            }
        }

        if dimension + self.block_size > (MOST_BLOCKS * self.block_size).max(MOST_VECTORS) {
            let kept = MOST_BLOCKS / 2 * self.block_size;
            self.basis = ritz(kept, &self.basis);
            self.images = ritz(kept, &self.images);
        }
        let next_block = orthonormal_extension(large_residuals, &self.basis, size);
        values.truncate(self.count);
        vectors.truncate(self.count * size);
        let estimate = Leading {
            values,
            vectors,
            least: self.least,
            // If nothing extends the basis, A maps its span into itself, and the pairs are exact.
            converged: converged || next_block.is_empty(),
        };
        Some(Step {
            estimate,
            next_block,
        })
    }
}

fn norm(vector: &[f64]) -> f64 {
    vector.iter().map(|x| x * x).sum::<f64>().sqrt()
}

/// The inner products of the rows of `a` with those of `b`.
fn inner_products(a: &[f64], b: &[f64], size: usize) -> Vec<f64> {
    let a = View::new(a, a.len() / size, size);
    let b = View::new(b, b.len() / size, size);
    let mut products = vec![0.0; a.rows() * b.rows()];
    multiply(a, b.t(), &mut products);
    products
}

/// The combination of the rows of `basis` that each row of `weights` gives.
fn combinations(weights: &[f64], basis: &[f64], size: usize) -> Vec<f64> {
    let basis = View::new(basis, basis.len() / size, size);
    let weights = View::new(weights, weights.len() / basis.rows(), basis.rows());
    let mut combinations = vec![0.0; weights.rows() * size];
    multiply(weights, basis, &mut combinations);
    combinations
}

/// Takes from each row of `block` its part in the span of the orthonormal `basis`.
fn project_out(block: &mut [f64], basis: &[f64], size: usize) {
    if basis.is_empty() || block.is_empty() {
        return;
    }
    let projections = combinations(&inner_products(block, basis, size), basis, size);
    for (entry, projection) in block.iter_mut().zip(projections) {
        *entry -= projection;
    }
}

/// Orthonormal rows that span what `block` adds to `basis`, by Gram and Schmidt's method.
fn orthonormal_extension(mut block: Vec<f64>, basis: &[f64], size: usize) -> Vec<f64> {
    // The second round removes the first one's rounding.
    for _ in 0..2 {
        let old_lengths: Vec<f64> = block.chunks(size).map(norm).collect();
        project_out(&mut block, basis, size);
        let mut extension = Vec::new();
        for (row, old_length) in block.chunks_mut(size).zip(old_lengths) {
            project_out(row, &extension, size);
            let length = norm(row);
            if length > LEAST_NEW_SHARE * old_length {
                extension.extend(row.iter().map(|x| x / length));
            }
        }
        block = extension;
    }
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_full_decomposition() {
        let size = 300;
        let slow_decay = |i: f64, j: f64| (-(i - j).abs() / 3.0).exp();
        let rank_two = |i: f64, j: f64| (i - j).cos();
        for entry in [slow_decay, rank_two] {
            let matrix: Vec<f64> = (0..size * size)
                .map(|at| entry((at / size) as f64, (at % size) as f64))
                .collect();
            let apply = |block: &[f64]| Ok::<_, ()>(inner_products(block, &matrix, size));
            let mut state = 0.0_f64;
            let mut random = || {
                state += 1.0;
                (state * state).sin()
            };
            let found = leading_eigen(size, 5, &mut random, &apply);
            let found = found.unwrap().unwrap();
            let (values, vectors) = symmetric_eigen(&matrix, size).unwrap();
            assert!(found.converged);
            for (got, want) in found.values.iter().zip(&values) {
                assert!((got - want).abs() < 1e-9);
            }
            let overlap = inner_products(&found.vectors[..size], &vectors[..size], size)[0];
            assert!((overlap.abs() - 1.0).abs() < 1e-9);
        }
    }
}
