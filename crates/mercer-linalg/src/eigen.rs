//! Eigenvalues of symmetric matrices.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, MatRef, Par, diag::Diag};

/// A matrix up to this size takes a small part of a second.
const QUICK: usize = 500;

/// The eigenvalues of the symmetric `size × size` matrix, largest first, and its unit eigenvectors, a row each.
/// `None` if the iteration fails, as it does on NaN.
pub fn symmetric_eigen(matrix: &[f64], size: usize) -> Option<(Vec<f64>, Vec<f64>)> {
    let (mut values, mut vectors) = (Diag::<f64>::zeros(size), Mat::<f64>::zeros(size, size));
    let needs = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    let (matrix, mut scratch) = (
        MatRef::from_column_major_slice(matrix, size, size),
        MemBuffer::new(needs),
    );
    let stack = MemStack::new(&mut scratch);
    self_adjoint_evd(
        matrix,
        values.as_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        stack,
        Default::default(),
    )
    .ok()?;
    let order = (0..size).rev();
    Some((
        order.clone().map(|k| values[k]).collect(),
        order
            .flat_map(|k| vectors.col_as_slice(k))
            .copied()
            .collect(),
    ))
}

/// As [`symmetric_eigen`], but gives `None` soon after `proceed` says no. faer cannot be stopped, so a large matrix
/// gets a thread of its own, which is then left to finish unheard.
pub fn symmetric_eigen_while(
    matrix: Vec<f64>,
    size: usize,
    proceed: &dyn Fn() -> bool,
) -> Option<(Vec<f64>, Vec<f64>)> {
    let (matrix, (sender, result)) = (Arc::new(matrix), mpsc::channel());
    let theirs = matrix.clone();
    let work = move || drop(sender.send(symmetric_eigen(&theirs, size)));
    if size <= QUICK || std::thread::Builder::new().spawn(work).is_err() {
        return symmetric_eigen(&matrix, size);
    }
    while proceed() {
        match result.recv_timeout(Duration::from_millis(50)) {
            Err(RecvTimeoutError::Timeout) => {}
            ended => return ended.ok().flatten(),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_matrix_is_finished_or_given_up() {
        let size = QUICK + 1;
        let diagonal: Vec<f64> = (0..size * size)
            .map(|at| if at % (size + 1) == 0 { at as f64 } else { 0.0 })
            .collect();
        assert_eq!(
            symmetric_eigen_while(diagonal.clone(), size, &|| true)
                .unwrap()
                .0[0],
            (size * size - 1) as f64
        );
        assert_eq!(symmetric_eigen_while(diagonal, size, &|| false), None);
    }

    #[test]
    fn eigenpairs_of_a_known_matrix() {
        let (values, vectors) = symmetric_eigen(&[2.0, 1.0, 1.0, 2.0], 2).unwrap();
        assert!((values[0] - 3.0).abs() < 1e-14 && (values[1] - 1.0).abs() < 1e-14);
        assert!((vectors[0] - vectors[1]).abs() < 1e-14 && (vectors[2] + vectors[3]).abs() < 1e-14);
    }
}
