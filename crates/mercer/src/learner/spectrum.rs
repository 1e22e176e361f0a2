//! One eigendecomposition that solves a ridge problem for every penalty.
//!
//! If W^½·K·W^½ = Σ λⱼvⱼvⱼᵀ, then (K + alpha·W⁻¹)⁻¹ = W^½·(Σ vⱼvⱼᵀ/(λⱼ + alpha))·W^½.

use super::Sample;
use super::dense::{self, LEAST_SCALE};
use crate::data::Matrix;
use crate::gram::{self, Gram};
use crate::{Result, Run};

/// The decomposition and its workspace take five matrices of f64.
pub(super) const BYTES_PER_ENTRY: usize = 40;

/// The eigenpairs of W^½·K·W^½ on a sample.
pub(super) struct Spectrum {
    /// λ, largest first, and none below 0.
    pub(super) values: Vec<f64>,
    /// v, a row each.
    pub(super) vectors: Matrix,
    /// The diagonal of W^½.
    pub(super) root_weights: Vec<f64>,
    /// The least penalty that rounding does not swamp.
    pub(super) least_penalty: f64,
}

impl Spectrum {
    pub(super) fn new(gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Self> {
        let rows = sample.rows;
        let size = rows.len();
        run.afford(
            BYTES_PER_ENTRY as f64 * (size as f64).powi(2),
            &format!("tuning on {size} examples"),
            "fix the parameters",
        )?;
        let root_weights: Vec<f64> = rows.iter().map(|&row| sample.weights[row].sqrt()).collect();
        let mut matrix = gram::block(gram, rows, rows, run)?;
        for (i, row_root) in root_weights.iter().enumerate() {
            for (entry, column_root) in matrix.row_mut(i).iter_mut().zip(&root_weights) {
                *entry *= row_root * column_root;
            }
        }
        let diagonal = (0..size).map(|i| matrix.row(i)[i]);
        let scale = diagonal.fold(LEAST_SCALE, f64::max);

        let (values, vectors) = dense::eigen(matrix, run)?;
        let least = values[size - 1];
        dense::check_definite(least, scale)?;
        Ok(Self {
            values: values.iter().map(|value| value.max(0.0)).collect(),
            vectors,
            root_weights,
            // A negative eigenvalue shows how large the rounding errors are.
            least_penalty: (1e-10 * scale).max(-4.0 * least),
        })
    }
}
