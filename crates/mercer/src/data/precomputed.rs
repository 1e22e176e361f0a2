//! Examples that are known only by their kernel values.

use std::sync::Arc;

use super::{Matrix, pick};
use crate::Result;

/// Examples known only by their kernel values: a row an example, a column a training example.
///
/// For training, the matrix is the square Gram matrix. For prediction, it has a row for each new
/// example, and the same columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Precomputed {
    /// Shared by all selections, so that a fold copies no values.
    pub(crate) matrix: Arc<Matrix>,
    /// The rows of `matrix` that are in this selection. For training examples these are also their
    /// columns.
    pub(crate) members: Vec<usize>,
}

impl Precomputed {
    /// Wraps a matrix, which is square for training.
    ///
    /// # Errors
    /// If a value is NaN or beyond [`LARGEST`](super::LARGEST).
    pub fn new(matrix: Matrix) -> Result<Self> {
        matrix.check_values()?;
        Ok(Self {
            members: (0..matrix.rows()).collect(),
            matrix: Arc::new(matrix),
        })
    }

    /// The kernel values of these examples.
    pub fn to_matrix(&self) -> Matrix {
        // A model keeps only the indices of its support examples, and no values.
        if self.matrix.rows() == 0 {
            Matrix::zeros(0, self.matrix.columns())
        } else {
            self.matrix.select(&self.members)
        }
    }

    pub(super) fn select(&self, examples: &[usize]) -> Self {
        Self {
            matrix: self.matrix.clone(),
            members: pick(&self.members, examples),
        }
    }
}
