//! The uncertainty of a Gaussian process. At an example x whose kernel values with the support
//! examples are k, the function has the posterior variance
//!
//! ```text
//! amplitude·(k(x, x) − kᵀBk)
//! ```

use std::sync::Arc;

use mercer_linalg::Cholesky;

use super::dense::{self, JITTERS, add_scaled, dot, product, row_products};
use crate::data::Matrix;
use crate::gram::{self, Gram};
use crate::run::Meter;
use crate::stage::Stage;
use crate::{Result, Run};

/// The most examples whose variances are computed together.
const LARGEST_BATCH: usize = 1536;
/// The budget for each kernel value of a batch, so that its few copies take a small share.
const BYTES_PER_ENTRY: usize = 128;

/// B, by which the support examples reduce the variance.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reduction {
    /// B is the inverse of their matrix with these added to its diagonal. It is factorised when it
    /// is needed, as a model file would be quadratic in size if it held the factor.
    Exact(Vec<f64>),
    /// B itself.
    LowRank(Matrix),
}

/// What a Gaussian process's variances need.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Posterior {
    /// For each target a row: the amplitude and the noise, as variances in its own units.
    pub(crate) variances: Matrix,
    pub(crate) reduction: Reduction,
}

/// B, ready for use.
enum QuadraticForm<'a> {
    /// L, with B = (L·Lᵀ)⁻¹.
    InverseOf(Cholesky),
    Explicit(&'a Matrix),
}

impl QuadraticForm<'_> {
    /// kᵀBk for each row k of `vectors`.
    fn at(&self, mut vectors: Matrix, run: &Run) -> Vec<f64> {
        match self {
            Self::InverseOf(factor) => {
                factor.forward_while(vectors.values_mut(), &|| !run.cancelled());
                vectors.iter().map(|solved| dot(solved, solved)).collect()
            }
            Self::Explicit(matrix) => {
                let products = product(&vectors, matrix);
                let rows = products.iter().zip(vectors.iter());
                rows.map(|(product, vector)| dot(product, vector)).collect()
            }
        }
    }

    /// kᵀBl for each pair of rows k and l of `vectors`.
    fn between(&self, mut vectors: Matrix, run: &Run) -> Matrix {
        match self {
            Self::InverseOf(factor) => {
                factor.forward_while(vectors.values_mut(), &|| !run.cancelled());
                row_products(&vectors, &vectors)
            }
            Self::Explicit(matrix) => row_products(&product(&vectors, matrix), &vectors),
        }
    }
}

impl Posterior {
    /// B for these rows of the matrix that `support_gram` makes.
    fn form(
        &self,
        support: &[usize],
        support_gram: impl FnOnce(&Run) -> Result<Arc<dyn Gram>>,
        run: &Run,
    ) -> Result<QuadraticForm<'_>> {
        let [comparing, factorising] = run.stages([Stage::Compare, Stage::Solve]);
        Ok(match &self.reduction {
            Reduction::Exact(added_diagonal) => {
                let gram = support_gram(&comparing)?;
                let (factor, _) =
                    dense::factor_gram(&*gram, support, added_diagonal, &JITTERS, &factorising)?;
                QuadraticForm::InverseOf(factor)
            }
            Reduction::LowRank(matrix) => QuadraticForm::Explicit(matrix),
        })
    }

    /// The covariance of each target's function between the columns of `across`, whose kernel
    /// matrix among themselves is `prior`. The rest is as for [`deviations`](Self::deviations).
    pub(crate) fn covariances(
        &self,
        across: &dyn Gram,
        mut prior: Matrix,
        support_gram: impl FnOnce(&Run) -> Result<Arc<dyn Gram>>,
        run: &Run,
    ) -> Result<Vec<Matrix>> {
        let count = prior.rows();
        let support: Vec<usize> = (0..across.shape().0).collect();
        let form = self.form(&support, support_gram, run)?;
        let kernel_values = gram::block(across, &support, &Vec::from_iter(0..count), run)?;
        add_scaled(
            &mut prior,
            -1.0,
            &form.between(kernel_values.transposed(), run),
        );
        let of_target = |variances: &[f64]| {
            // The mean of two mirrored entries is exactly symmetric, as a sampler needs.
            let entry = |i: usize, j: usize| (prior.row(i)[j] + prior.row(j)[i]) / 2.0;
            Matrix::from_fn(count, count, |i, j| variances[0] * entry(i, j))
        };
        Ok(self.variances.iter().map(of_target).collect())
    }

    /// The standard deviation of each target's function at each column of `across`, whose rows are
    /// the support examples. `diagonal` holds each column's kernel value with itself, and
    /// `support_gram` makes the matrix among the support examples.
    pub(crate) fn deviations(
        &self,
        across: &dyn Gram,
        diagonal: Vec<f64>,
        support_gram: impl FnOnce(&Run) -> Result<Arc<dyn Gram>>,
        run: &Run,
    ) -> Result<Matrix> {
        let [factorising, predicting] = run.stages([Stage::Solve, Stage::Predict]);
        let support: Vec<usize> = (0..across.shape().0).collect();
        let form = self.form(&support, support_gram, &factorising)?;

        let examples: Vec<usize> = (0..diagonal.len()).collect();
        let batch = (run.memory() / BYTES_PER_ENTRY / support.len()).clamp(1, LARGEST_BATCH);
        let meter = Meter::new(&predicting, "predicting", examples.len());
        let mut unexplained = diagonal;
        for (columns, variances) in examples.chunks(batch).zip(unexplained.chunks_mut(batch)) {
            let kernel_values = gram::block(across, &support, columns, run)?.transposed();
            for (variance, explained) in variances.iter_mut().zip(form.at(kernel_values, run)) {
                // At a training example without noise, rounding can leave a trace below 0.
                *variance = (*variance - explained).max(0.0);
            }
            meter.add(columns.len())?;
        }
        let deviation = |i: usize, target: usize| {
            let amplitude = self.variances.row(target)[0];
            (amplitude * unexplained[i]).sqrt()
        };
        Ok(Matrix::from_fn(
            examples.len(),
            self.variances.rows(),
            deviation,
        ))
    }
}
