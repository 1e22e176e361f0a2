//! Kernel ridge regression: minimise Σ wᵢ(yᵢ − f(xᵢ))² + alpha·‖f‖², by solving (K + alpha·W⁻¹)c = y.
//!
//! Gaussian processes and discriminant analysis solve the same system.

use mercer_linalg::Cholesky;

use super::basis::Basis;
use super::dense::{self, JITTERS, dot};
use super::{Function, Learner, Link, Machine, Sample};
use crate::data::{Matrix, Task};
use crate::gram::Gram;
use crate::spec::{Domain, Grid, Ladder};
use crate::{Error, Result, Run, Spec};

pub(super) const RIDGE: Learner = Learner {
    name: "ridge",
    task: Task::Regress,
    keys: &[("alpha", Domain::NonNegative), ("center", Domain::Flag)],
    cubic: true,
    grid: |spec, scales| {
        Grid::new(spec).ladder(
            "alpha",
            Ladder {
                unit: 0.1 * scales.spread,
                factor: 0.1,
                start: -1..=2,
                reach: -3..=7,
            },
        )
    },
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| {
        specs
            .iter()
            .map(|spec| fit(spec, gram, sample, run))
            .collect()
    },
};

/// The factored system of a [`Solution`].
pub(super) enum System {
    /// What was added to each diagonal entry of K.
    Exact(Vec<f64>),
    /// The basis, the factor of ΦᵀWΦ + alpha·I, and alpha.
    LowRank(Basis, Cholesky, f64),
}

/// The solution of a ridge problem.
pub(super) struct Solution {
    /// One for each target.
    pub(super) functions: Vec<Function>,
    /// yᵀ(K + alpha·W⁻¹)⁻¹y for each target, if there is no free bias.
    pub(super) energies: Vec<f64>,
    /// The logarithm of the determinant of K + alpha·W⁻¹, likewise.
    pub(super) log_determinant: f64,
    pub(super) system: System,
}

fn report_jitter(jitter: f64, run: &Run) {
    if jitter > 0.0 {
        run.warn(format!(
            "the kernel matrix is singular at this penalty or noise, so a jitter of {jitter:.1e} was added to its diagonal"
        ));
    }
}

/// Factors the sample's part of `gram` plus `alpha`·W⁻¹, and gives what was added to its diagonal. If rounding has
/// left that indefinite, it adds the least jitter that mends it, and says so.
pub(super) fn factor(
    gram: &dyn Gram,
    sample: &Sample,
    alpha: f64,
    run: &Run,
) -> Result<(Cholesky, Vec<f64>)> {
    let extra: Vec<f64> = sample
        .rows
        .iter()
        .map(|&row| alpha / sample.weights[row])
        .collect();
    // A singular matrix can pass by the luck of rounding, so a penalty below that is not tried alone.
    let swamped = sample
        .rows
        .iter()
        .zip(&extra)
        .all(|(&row, extra)| *extra <= 1e-14 * gram.diagonal(row));
    let (factor, jitter) = dense::factor_gram(
        gram,
        sample.rows,
        &extra,
        &JITTERS[usize::from(swamped)..],
        run,
    )?;
    report_jitter(jitter, run);
    Ok((factor, extra.iter().map(|extra| extra + jitter).collect()))
}

fn log_determinant(factor: &Cholesky) -> f64 {
    factor.diagonal().iter().map(|entry| 2.0 * entry.ln()).sum()
}

/// Fits each column of `targets`, whose rows are indexed as the matrix's. A `free` bias is fitted without a penalty.
pub(super) fn solve(
    gram: &dyn Gram,
    sample: &Sample,
    targets: &Matrix,
    (alpha, free): (f64, bool),
    run: &Run,
) -> Result<Solution> {
    if let Some(rank) = sample.rank {
        return solve_low_rank(
            Basis::random(gram, sample.rows, rank, run)?,
            gram,
            sample,
            targets,
            (alpha, free),
            run,
        );
    }
    let (rows, count) = (sample.rows, targets.columns());
    let (factor, extra) = factor(gram, sample, alpha, run)?;
    let wanted = Matrix::from_fn(count + 1, rows.len(), |k, i| {
        *targets.row(rows[i]).get(k).unwrap_or(&1.0)
    });
    let mut solved = wanted.clone();
    factor.solve(solved.values_mut());
    let (constant, sum) = (solved.row(count), |k: usize| {
        solved.row(k).iter().sum::<f64>()
    });
    let function = |k: usize| {
        let bias = if free { sum(k) / sum(count) } else { 0.0 };
        let coefficients = solved
            .row(k)
            .iter()
            .zip(constant)
            .map(|(own, constant)| own - bias * constant);
        Function::new(rows.iter().copied().zip(coefficients), bias)
    };
    Ok(Solution {
        functions: (0..count).map(function).collect(),
        energies: (0..count)
            .map(|k| dot(wanted.row(k), solved.row(k)))
            .collect(),
        log_determinant: log_determinant(&factor),
        system: System::Exact(extra),
    })
}

/// Solves the normal equations in `basis`.
fn solve_low_rank(
    basis: Basis,
    gram: &dyn Gram,
    sample: &Sample,
    targets: &Matrix,
    (given, free): (f64, bool),
    run: &Run,
) -> Result<Solution> {
    let (rank, moments) = (
        basis.rank(),
        basis.moments(gram, &sample.weighted(), targets, run)?,
    );
    let least = 1e-12 * (0..rank).map(|j| moments.row(j)[j]).fold(1e-100, f64::max);
    let (alpha, size) = (given.max(least), rank + usize::from(free));
    report_jitter(alpha - given, run);
    let entry = |i: usize, j: usize| moments.row(i)[j] + alpha * f64::from(i == j && i < rank);
    let factor = dense::factor(size, entry, run)?.ok_or_else(|| Error::data(dense::OVERFLOW))?;
    let mut solved = Matrix::from_fn(targets.columns(), size, |k, j| moments.row(rank + 1 + k)[j]);
    factor.solve(solved.values_mut());
    let energy = |(at, own): (usize, &[f64])| {
        (moments.row(at)[at] - dot(moments.row(at), own)).max(0.0) / alpha
    };
    let noises: f64 = sample
        .rows
        .iter()
        .map(|&row| (alpha / sample.weights[row]).ln())
        .sum();
    Ok(Solution {
        functions: solved
            .iter()
            .map(|own| basis.function(&own[..rank], *own.get(rank).unwrap_or(&0.0)))
            .collect(),
        energies: (rank + 1..).zip(solved.iter()).map(energy).collect(),
        log_determinant: log_determinant(&factor) + noises - rank as f64 * alpha.ln(),
        system: System::LowRank(basis, factor, alpha),
    })
}

/// The sample's targets less their means, and those means; or zeros for them, if `spec` says not to centre.
pub(super) fn centred(spec: &Spec, sample: &Sample) -> Result<(Matrix, Vec<f64>)> {
    let (values, center) = (sample.values()?, spec.value_or("center", true)?);
    let mean = |target| {
        Ok(if center {
            sample.moments(target)?.0
        } else {
            0.0
        })
    };
    let means = (0..values.columns())
        .map(mean)
        .collect::<Result<Vec<f64>>>()?;
    Ok((
        Matrix::from_fn(values.rows(), means.len(), |i, k| {
            values.row(i)[k] - means[k]
        }),
        means,
    ))
}

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let (targets, means) = centred(spec, sample)?;
    let functions = solve(gram, sample, &targets, (spec.value("alpha")?, false), run)?.functions;
    Ok(Machine::new(
        functions
            .iter()
            .zip(means)
            .map(|(own, mean)| own.affine(1.0, mean))
            .collect(),
        Link::Value,
    ))
}
