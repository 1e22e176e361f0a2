//! Dense products and factorisations, within the memory budget and open to cancellation.

use std::ops::Range;

use mercer_linalg::{Cholesky, Failure, View, multiply, symmetric_eigen_while};

use super::advice::scale_or_lower;
use crate::data::Matrix;
use crate::gram::{Bands, Gram};
use crate::run::Meter;
pub(crate) use crate::stats::dot;
use crate::{Error, Result, Run, message, setting};

const FACTORISING: &str = "factorising";
/// The nanoseconds that a factorisation takes for each entry and each row, on one core.
const NANOSECONDS_PER_ROW: f64 = 0.008;
/// The nanoseconds that it takes to store an entry in fresh memory.
const NANOSECONDS_TO_STORE: f64 = 8.0;
/// A negative eigenvalue within this share of the largest diagonal entry is put down to rounding.
pub(crate) const ROUNDING: f64 = 1e-3;
/// What may be added to a diagonal to make its matrix positive definite, in the order tried. Each
/// is a share of the largest diagonal entry.
pub(crate) const JITTERS: [f64; 7] = [0.0, 1e-12, 1e-10, 1e-8, 1e-6, 1e-5, ROUNDING];
/// The least size that a matrix's entries are taken to have, so that one of zeros has a scale too.
pub(super) const LEAST_SCALE: f64 = 1e-100;

/// The error for a kernel matrix with a negative eigenvalue that rounding does not explain.
fn indefinite() -> Error {
    Error::data(message![
        "the kernel matrix is not positive definite (it is indefinite); ",
        "use a positive definite kernel, or an SVM learner with ",
        setting("rank").to("exact")
    ])
}

/// Refuses a matrix with entries of size `scale` if its `least_eigenvalue` is clearly negative.
pub(super) fn check_definite(least_eigenvalue: f64, scale: f64) -> Result<()> {
    if least_eigenvalue >= -ROUNDING * scale {
        Ok(())
    } else {
        Err(indefinite())
    }
}

/// The error for a kernel matrix that is not finite.
pub(crate) fn overflow() -> Error {
    let cure = scale_or_lower("gamma");
    Error::data(message!["the kernel values overflow; ", cure])
}

fn view(matrix: &Matrix) -> View<'_, f64> {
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

/// Σ aᵢⱼbᵢⱼ.
pub(super) fn inner_product(a: &Matrix, b: &Matrix) -> f64 {
    dot(a.values(), b.values())
}

/// `sum` ← `sum` + `factor`·`term`.
pub(crate) fn add_scaled(sum: &mut Matrix, factor: f64, term: &Matrix) {
    for (sum, term) in sum.values_mut().iter_mut().zip(term.values()) {
        *sum += factor * term;
    }
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors, a row each.
pub(crate) fn eigen(matrix: Matrix, run: &Run) -> Result<(Vec<f64>, Matrix)> {
    let size = matrix.rows();
    let found = symmetric_eigen_while(matrix.into_values(), size, &|| !run.cancelled());
    run.check()?;
    let (values, vectors) = found.ok_or_else(overflow)?;
    Ok((values, Matrix::new(size, size, vectors)?))
}

/// [`Cholesky::new`] or [`Cholesky::rough`].
type Factorise = fn(
    usize,
    &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
    &(dyn Fn(f64) -> bool + Sync),
) -> std::result::Result<Cholesky, Failure>;

/// The Cholesky factor of a matrix, or `None` if it is not positive definite. Given a band of
/// columns, `fill` writes their entries, row after row, down to the band's last row.
fn cholesky(
    method: Factorise,
    size: usize,
    fill: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
    run: &Run,
) -> Result<Option<Cholesky>> {
    let proceed = |fraction| {
        // The fraction stays at 0 while `fill` runs, which reports for itself.
        if fraction > 0.0 {
            run.progress(FACTORISING, fraction);
        }
        !run.cancelled()
    };
    match method(size, fill, &proceed) {
        Err(Failure::Stopped) => run.check().map(|()| None),
        result => Ok(result.ok()),
    }
}

/// The factor of the symmetric matrix of `entry(i, j)`, or `None` if it is not positive definite.
pub(crate) fn factor(
    size: usize,
    entry: impl Fn(usize, usize) -> f64 + Sync,
    run: &Run,
) -> Result<Option<Cholesky>> {
    let fill = |band: Range<usize>, out: &mut [f64]| {
        for (i, row) in out.chunks_mut(band.len()).enumerate() {
            for (value, j) in row.iter_mut().zip(band.clone()) {
                *value = entry(i, j);
            }
        }
    };
    cholesky(Cholesky::new, size, &fill, &run.untracked())
}

/// Factorises these `rows` and the same columns of `gram`, with `added_diagonal` (which may be
/// empty) and the first of `jitters` that makes it positive definite. Gives that jitter too.
pub(crate) fn factor_gram(
    gram: &dyn Gram,
    rows: &[usize],
    added_diagonal: &[f64],
    jitters: &[f64],
    run: &Run,
) -> Result<(Cholesky, f64)> {
    let diagonal = rows.iter().map(|&row| gram.diagonal(row).abs());
    let scale = diagonal.fold(LEAST_SCALE, f64::max);
    for share in jitters {
        let jitter = share * scale;
        let added = |i: usize| added_diagonal.get(i).unwrap_or(&0.0) + jitter;
        if let Some(factor) = factor_block(Cholesky::new, gram, rows, &added, run)? {
            return Ok((factor, jitter));
        }
    }
    Err(indefinite())
}

/// As [`factor_gram`] without a jitter, but only [roughly](Cholesky::rough).
pub(super) fn rough_factor(
    gram: &dyn Gram,
    rows: &[usize],
    added_diagonal: &[f64],
    run: &Run,
) -> Result<Option<Cholesky>> {
    factor_block(Cholesky::rough, gram, rows, &|i| added_diagonal[i], run)
}

/// Factorises these `rows` and the same columns of `gram`, with `added(i)` on the diagonal.
fn factor_block(
    method: Factorise,
    gram: &dyn Gram,
    rows: &[usize],
    added: &(dyn Fn(usize) -> f64 + Sync),
    run: &Run,
) -> Result<Option<Cholesky>> {
    let size = rows.len();
    // One triangle of f64. The kernel values go straight into it.
    let bytes = 4.0 * (size as f64).powi(2);
    run.afford(
        bytes,
        &format!("factorising {size} examples"),
        message!["set a lower ", setting("rank")],
    )?;
    let bands = Bands::new(gram, rows, run.memory().saturating_sub(bytes as usize));
    // Progress is shared by the time that an entry takes in each part, so that its pace is even.
    let to_fill = (gram.traits().cost + NANOSECONDS_TO_STORE) as usize;
    let in_all = to_fill + 1 + (NANOSECONDS_PER_ROW * size as f64) as usize;
    let filling = run.steps(0..to_fill, in_all);
    let meter = Meter::new(&filling, FACTORISING, size * size / 2);
    let fill = |band: Range<usize>, out: &mut [f64]| {
        let width = band.len();
        bands.fill(band.clone(), out, run);
        for (column, i) in band.enumerate() {
            out[i * width + column] += added(i);
        }
        // The factorisation looks for cancellation itself.
        let _ = meter.add(out.len());
    };
    cholesky(method, size, &fill, &run.steps(to_fill..in_all, in_all))
}
