//! All eigenpairs of a symmetric matrix A, in three steps.
//!
//! 1. `householder` reduces it to a tridiagonal matrix T = Qᵀ·A·Q.
//! 2. `tridiagonal` finds the eigenpairs of T by divide and conquer, with the help of `secular`.
//! 3. `householder` multiplies those eigenvectors by Q.
//!
//! Each eigenvalue is right to a small multiple of ε·‖A‖. The sign of an eigenvector is arbitrary.

mod householder;
mod secular;
#[cfg(test)]
mod tests;
mod tridiagonal;

use householder::Reduction;

/// Beside a largest entry of 1, an entry below this is far beneath the rounding error.
const NEGLIGIBLE: f64 = f64::EPSILON * f64::EPSILON;
/// Separate sums that a loop keeps, so that the compiler may vectorise it.
const LANES: usize = 4;

/// The eigenvalues of the symmetric `size × size` matrix, largest first, and its unit eigenvectors,
/// a row each. Only the upper triangle is read. `None` if an entry is not finite.
pub fn symmetric_eigen(matrix: &[f64], size: usize) -> Option<(Vec<f64>, Vec<f64>)> {
    symmetric_eigen_while(matrix.to_vec(), size, &|| true)
}

/// As [`symmetric_eigen`], but gives `None` soon after `proceed` says no.
pub fn symmetric_eigen_while(
    mut matrix: Vec<f64>,
    size: usize,
    proceed: &dyn Fn() -> bool,
) -> Option<(Vec<f64>, Vec<f64>)> {
    assert_eq!(matrix.len(), size * size);
    if size == 0 {
        return Some((Vec::new(), Vec::new()));
    }
    let scale = normalize(&mut matrix, size)?;
    let mut reduction = Reduction::new(matrix, size, proceed)?;
    let pairs = tridiagonal::eigenpairs(&mut reduction.diagonal, &reduction.off_diagonal, proceed)?;

    let mut values = Vec::with_capacity(size);
    let mut vectors = Vec::with_capacity(size * size);
    for index in tridiagonal::ascending_order(&pairs.values)
        .into_iter()
        .rev()
    {
        values.push(pairs.values[index] * scale);
        vectors.extend_from_slice(&pairs.vectors[index * size..][..size]);
    }
    drop(pairs);
    reduction.transform_back(&mut vectors, proceed)?;
    Some((values, vectors))
}

/// Divides the upper triangle by the power of 2 that brings its largest entry into [1, 2), and
/// gives that power. This is exact, keeps squares from overflowing, and makes tolerances absolute.
fn normalize(matrix: &mut [f64], size: usize) -> Option<f64> {
    let mut largest = f64::MIN_POSITIVE;
    for (i, row) in matrix.chunks(size).enumerate() {
        for entry in &row[i..] {
            if !entry.is_finite() {
                return None;
            }
            largest = largest.max(entry.abs());
        }
    }
    // Infinity has every bit of the exponent set, and no other.
    let scale = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
    let reciprocal = scale.recip();
    for (i, row) in matrix.chunks_mut(size).enumerate() {
        for entry in &mut row[i..] {
            // Negligible entries go, as their products would be subnormal, and so very slow.
            let scaled = *entry * reciprocal;
            *entry = if scaled.abs() < NEGLIGIBLE {
                0.0
            } else {
                scaled
            };
        }
    }
    Some(scale)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    for (a, b) in a_rest.iter().zip(b_rest) {
        sums[0] += a * b;
    }
    sums.iter().sum()
}
