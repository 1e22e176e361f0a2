//! Factorisations and products of a kernel matrix, within the memory budget and open to cancellation.

use std::ops::Range;

use mercer_linalg::{Cholesky, Failure, View, multiply, symmetric_eigen_while};

use super::Sample;
use crate::data::Matrix;
use crate::error::ensure;
use crate::gram::{self, Gram};
pub(crate) use crate::stats::dot;
use crate::{Error, Result, Run};

/// A negative eigenvalue within this share of the largest diagonal entry is put down to rounding.
pub(crate) const ROUNDING: f64 = 1e-3;
/// Jitters, as shares of the largest diagonal entry.
pub(crate) const JITTERS: [f64; 7] = [0.0, 1e-12, 1e-10, 1e-8, 1e-6, 1e-5, ROUNDING];

pub(crate) const INDEFINITE: &str = "the kernel matrix is not positive definite (it is indefinite); \
                                     use a positive definite kernel, or an SVM learner with --rank exact";
pub(crate) const OVERFLOW: &str =
    "the kernel values overflow; scale the data (--scale standard), or lower gamma";

pub(crate) fn view(matrix: &Matrix) -> View<'_, f64> {
    View::new(matrix.values(), matrix.rows(), matrix.columns())
}

/// a·b.
pub(crate) fn product(a: &Matrix, b: &Matrix) -> Matrix {
    let mut out = Matrix::zeros(a.rows(), b.columns());
    multiply(view(a), view(b), out.values_mut());
    out
}

/// a·bᵀ: the inner products of their rows.
pub(crate) fn row_products(a: &Matrix, b: &Matrix) -> Matrix {
    let mut out = Matrix::zeros(a.rows(), b.rows());
    multiply(view(a), view(b).t(), out.values_mut());
    out
}

/// aᵀ·b: the inner products of their columns.
pub(crate) fn column_products(a: &Matrix, b: &Matrix) -> Matrix {
    let mut out = Matrix::zeros(a.columns(), b.columns());
    multiply(view(a).t(), view(b), out.values_mut());
    out
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors, a row each.
pub(crate) fn eigen(matrix: Matrix, run: &Run) -> Result<(Vec<f64>, Matrix)> {
    let size = matrix.rows();
    let found = symmetric_eigen_while(matrix.into_values(), size, &|| !run.cancelled());
    run.check()?;
    let (values, vectors) = found.ok_or_else(|| Error::data(OVERFLOW))?;
    Ok((values, Matrix::new(size, size, vectors)?))
}

fn cholesky(
    size: usize,
    fill: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
    run: &Run,
) -> Result<Option<Cholesky>> {
    let proceed = |fraction| {
        run.progress("factorising", fraction);
        !run.cancelled()
    };
    match Cholesky::new(size, fill, &proceed) {
        Err(Failure::Stopped) => run.check().map(|()| None),
        result => Ok(result.ok()),
    }
}

/// Factors the symmetric matrix whose lower triangle is `entry(i, j)`; `None` if it is not positive definite.
pub(crate) fn factor(
    size: usize,
    entry: impl Fn(usize, usize) -> f64 + Sync,
    run: &Run,
) -> Result<Option<Cholesky>> {
    let fill = |band: Range<usize>, out: &mut [f64]| {
        for (j, out) in out.chunks_mut(band.len()).enumerate() {
            out.iter_mut()
                .zip(band.clone())
                .for_each(|(out, i)| *out = entry(j, i));
        }
    };
    cholesky(size, &fill, &run.untracked())
}

/// Factors these rows and columns of `gram` with `extra[i]` added to the diagonal, and the first of `jitters` that
/// makes it positive definite. Gives that jitter too.
pub(crate) fn factor_gram(
    gram: &dyn Gram,
    rows: &[usize],
    extra: &[f64],
    jitters: &[f64],
    run: &Run,
) -> Result<(Cholesky, f64)> {
    let size = rows.len();
    run.afford(
        4.0 * (size as f64).powi(2),
        &format!("factorising {size} examples"),
        "set a lower --rank",
    )?;
    let scale = rows
        .iter()
        .map(|&row| gram.diagonal(row).abs())
        .fold(1e-100, f64::max);
    for jitter in jitters.iter().map(|share| share * scale) {
        let fill = |band: Range<usize>, out: &mut [f64]| {
            let (strip, width) = (gram.strip(&rows[band.clone()]), band.len());
            let parts = rows[..band.end].chunks(24).zip(out.chunks_mut(24 * width));
            parts
                .take_while(|_| !run.cancelled())
                .for_each(|(rows, out)| strip.double(rows, out));
            band.enumerate()
                .for_each(|(j, i)| out[i * width + j] += extra.get(i).unwrap_or(&0.0) + jitter);
        };
        if let Some(factor) = cholesky(size, &fill, run)? {
            return Ok((factor, jitter));
        }
    }
    Err(Error::data(INDEFINITE))
}

/// The eigenpairs of W^½·K·W^½ on a sample, which solve a ridge problem for every penalty at once.
pub(crate) struct Spectrum {
    /// Largest first, and none below 0.
    pub(crate) values: Vec<f64>,
    /// A row each.
    pub(crate) vectors: Matrix,
    /// The square roots of the weights.
    pub(crate) roots: Vec<f64>,
    /// The least penalty that rounding does not swamp.
    pub(crate) floor: f64,
}

impl Spectrum {
    pub(crate) fn new(gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Self> {
        let (rows, size) = (sample.rows, sample.rows.len());
        run.afford(
            40.0 * (size as f64).powi(2),
            &format!("tuning on {size} examples"),
            "fix the parameters",
        )?;
        let roots: Vec<f64> = rows.iter().map(|&row| sample.weights[row].sqrt()).collect();
        let mut matrix = gram::block(gram, rows, rows, run)?;
        for (i, own) in roots.iter().enumerate() {
            matrix
                .row_mut(i)
                .iter_mut()
                .zip(&roots)
                .for_each(|(entry, other)| *entry *= own * other);
        }
        let (scale, (values, vectors)) = (
            (0..size).map(|i| matrix.row(i)[i]).fold(1e-100, f64::max),
            eigen(matrix, run)?,
        );
        ensure!(values[size - 1] >= -ROUNDING * scale, "{INDEFINITE}");
        let floor = (1e-10 * scale).max(-4.0 * values[size - 1]);
        Ok(Self {
            values: values.iter().map(|value| value.max(0.0)).collect(),
            vectors,
            roots,
            floor,
        })
    }
}

/// Some rows and the same columns of a kernel matrix, to multiply by again and again.
pub(crate) struct Operator<'a> {
    gram: &'a dyn Gram,
    rows: &'a [usize],
    /// The first bands of the matrix, as many as fit in a third of the budget.
    held: Vec<Matrix>,
}

impl<'a> Operator<'a> {
    const BAND: usize = 384;

    pub(crate) fn new(gram: &'a dyn Gram, rows: &'a [usize], run: &Run) -> Result<Self> {
        let bands = rows
            .chunks(Self::BAND)
            .take(run.memory() / 3 / (8 * Self::BAND * rows.len()));
        Ok(Self {
            gram,
            rows,
            held: bands
                .map(|band| gram::block(gram, band, rows, run))
                .collect::<Result<_>>()?,
        })
    }

    /// K·v for each row v of `vectors`, a row each.
    pub(crate) fn apply(&self, vectors: &Matrix, run: &Run) -> Result<Matrix> {
        let mut images = Vec::with_capacity(vectors.values().len());
        for (index, band) in self.rows.chunks(Self::BAND).enumerate() {
            run.check()?;
            images.extend(match self.held.get(index) {
                Some(held) => row_products(held, vectors).into_values(),
                None => row_products(&gram::block(self.gram, band, self.rows, run)?, vectors)
                    .into_values(),
            });
        }
        Ok(Matrix::new(self.rows.len(), vectors.rows(), images)?.transposed())
    }
}
