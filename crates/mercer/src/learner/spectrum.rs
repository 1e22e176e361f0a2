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
        Self::decompose(gram, sample, false, run)
    }

    /// Those of the kernel centred on the sample's weighted mean, which is what a free bias leaves
    /// to the penalty. There is one pair fewer, as the direction of W^½·1 is the bias's.
    pub(super) fn centred(gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Self> {
        Self::decompose(gram, sample, true, run)
    }

    fn decompose(gram: &dyn Gram, sample: &Sample, centre: bool, run: &Run) -> Result<Self> {
        let rows = sample.rows;
        let size = rows.len();
        run.afford(
            BYTES_PER_ENTRY as f64 * (size as f64).powi(2),
            &format!("tuning on {size} examples"),
            "fix the parameters",
        )?;
        let root_weights: Vec<f64> = rows.iter().map(|&row| sample.weights[row].sqrt()).collect();
        let mut matrix = gram::block(gram, rows, rows, run)?;
        let weighted_diagonal = (0..size).map(|i| matrix.row(i)[i] * sample.weights[rows[i]]);
        let scale = weighted_diagonal.fold(LEAST_SCALE, f64::max);
        if centre {
            centre_and_lift(&mut matrix, &sample.shares(), scale / sample.weight(rows));
        }
        for (i, row_root) in root_weights.iter().enumerate() {
            for (entry, column_root) in matrix.row_mut(i).iter_mut().zip(&root_weights) {
                *entry *= row_root * column_root;
            }
        }

        let (mut values, mut vectors) = dense::eigen(matrix, run)?;
        let least = values[size - 1];
        dense::check_definite(least, scale)?;
        if centre {
            values.remove(0);
            vectors = vectors.select(&(1..size).collect::<Vec<_>>());
        }
        Ok(Self {
            values: values.iter().map(|value| value.max(0.0)).collect(),
            vectors,
            root_weights,
            // A negative eigenvalue shows how large the rounding errors are.
            least_penalty: (1e-10 * scale).max(-4.0 * least),
        })
    }
}

/// Centres a kernel's `matrix` on the mean with these `shares`, and adds a constant of at least
/// `least_lift` to every entry.
///
/// Centring leaves the bias's direction an eigenvalue of 0, which other directions may have too. The
/// constant lifts it alone, to twice the trace, so that it comes first and can be told apart.
fn centre_and_lift(matrix: &mut Matrix, shares: &[f64], least_lift: f64) {
    let means: Vec<f64> = matrix.iter().map(|row| dense::dot(row, shares)).collect();
    let mean = dense::dot(&means, shares);
    let diagonal: Vec<f64> = (0..shares.len()).map(|i| matrix.row(i)[i]).collect();
    let variance = dense::dot(&diagonal, shares) - mean;
    let lift = (2.0 * variance).max(least_lift);
    for (i, row_mean) in means.iter().enumerate() {
        for (entry, column_mean) in matrix.row_mut(i).iter_mut().zip(&means) {
            *entry += mean - row_mean - column_mean + lift;
        }
    }
}
