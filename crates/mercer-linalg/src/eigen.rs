//! Eigenvalues of symmetric matrices.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, MatRef, Par, diag::Diag};

/// The eigenvalues of the symmetric `size × size` matrix, largest first, and its unit eigenvectors, a row each.
/// `None` if the iteration fails, as it does on NaN.
pub fn symmetric_eigen(matrix: &[f64], size: usize) -> Option<(Vec<f64>, Vec<f64>)> {
    let (mut values, mut vectors) = (Diag::<f64>::zeros(size), Mat::<f64>::zeros(size, size));
    let needs = self_adjoint_evd_scratch::<f64>(size, ComputeEigenvectors::Yes, Par::Seq, Default::default());
    let (matrix, mut scratch) = (MatRef::from_column_major_slice(matrix, size, size), MemBuffer::new(needs));
    let stack = MemStack::new(&mut scratch);
    self_adjoint_evd(matrix, values.as_mut(), Some(vectors.as_mut()), Par::Seq, stack, Default::default()).ok()?;
    let order = (0..size).rev();
    Some((order.clone().map(|k| values[k]).collect(), order.flat_map(|k| vectors.col_as_slice(k)).copied().collect()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn eigenpairs_of_a_known_matrix() {
        let (values, vectors) = super::symmetric_eigen(&[2.0, 1.0, 1.0, 2.0], 2).unwrap();
        assert!((values[0] - 3.0).abs() < 1e-14 && (values[1] - 1.0).abs() < 1e-14);
        assert!((vectors[0] - vectors[1]).abs() < 1e-14 && (vectors[2] + vectors[3]).abs() < 1e-14);
    }
}
