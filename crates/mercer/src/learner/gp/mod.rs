//! Gaussian process regression. The standardised targets have the covariance
//!
//! ```text
//! amplitude·K + noise·W⁻¹
//! ```
//!
//! The posterior mean is then ridge regression with alpha = noise/amplitude. [`Posterior`] gives
//! the uncertainty around it, and [`Evidence`] chooses the two variances. [`lengths`] gives each
//! column of vectors a length scale.

mod descent;
mod evidence;
mod lengths;

use std::f64::consts::TAU;

pub(crate) use evidence::Evidence;
pub(crate) use lengths::likeliest_lengths;
use mercer_linalg::Cholesky;

use super::basis::Basis;
pub(crate) use super::posterior::{Posterior, Reduction};
use super::ridge::{self, Bias, System};
use super::{Function, Learner, Link, Machine, Sample, Tuning, fit_each};
use crate::data::{Matrix, Task};
use crate::gram::Gram;
use crate::spec::{Domain, Grid};
use crate::{Result, Run, Spec};

/// A target whose deviation is below this share of its mean is constant but for rounding.
const CONSTANT_TARGET: f64 = 1e-14;

pub(super) const GP: Learner = Learner {
    name: "gp",
    task: Task::Regress,
    keys: &[
        ("noise", Domain::NonNegative),
        ("amplitude", Domain::Positive),
        ("normalize", Domain::Flag),
    ],
    cubic: true,
    tuning: Tuning::Evidence,
    grid: |spec, _| Grid::new(spec),
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| fit_each(fit, specs, gram, sample, run),
};

/// Targets at mean 0 and deviation 1 over a sample, with what undoes that. If the spec says not to
/// normalise, they are as they were.
struct Standardised {
    targets: Matrix,
    means: Vec<f64>,
    deviations: Vec<f64>,
}

impl Standardised {
    fn new(spec: &Spec, sample: &Sample) -> Result<Self> {
        let values = sample.values()?;
        let mut means = vec![0.0; values.columns()];
        let mut deviations = vec![1.0; values.columns()];
        if spec.value_or("normalize", true)? {
            for target in 0..values.columns() {
                let (mean, deviation) = sample.moments(target)?;
                means[target] = mean;
                if deviation > CONSTANT_TARGET * mean.abs() {
                    deviations[target] = deviation;
                }
            }
        }
        let standardised = |i: usize, k: usize| (values.row(i)[k] - means[k]) / deviations[k];
        Ok(Self {
            targets: Matrix::from_fn(values.rows(), values.columns(), standardised),
            means,
            deviations,
        })
    }
}

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let Standardised {
        targets,
        means,
        deviations,
    } = Standardised::new(spec, sample)?;
    let amplitude: f64 = spec.value_or("amplitude", 1.0)?;
    let noise: f64 = spec.value("noise")?;
    let solution = ridge::solve(gram, sample, &targets, noise / amplitude, Bias::None, run)?;

    // −log p(y) = ½·(yᵀΣ⁻¹y + log det 2πΣ), where Σ is amplitude times the ridge matrix.
    let log_determinant =
        solution.log_determinant + sample.rows.len() as f64 * (TAU * amplitude).ln();
    let mut functions = Vec::new();
    for (k, function) in solution.functions.iter().enumerate() {
        functions.push(Function {
            objective: Some(0.5 * (solution.quadratic_forms[k] / amplitude + log_determinant)),
            ..function.affine(deviations[k], means[k])
        });
    }

    let (reduction, support) = match solution.system {
        System::Exact { added_diagonal } => {
            (Reduction::Exact(added_diagonal), sample.rows.to_vec())
        }
        System::LowRank {
            basis,
            factor,
            alpha,
        } => (low_rank_reduction(&basis, &factor, alpha, run)?, basis.rows),
    };
    // What a low rank cannot fit acts as further noise. The quadratic form shows how much: it has
    // the mean `amplitude` for each example if the covariance is right.
    let count = sample.rows.len() as f64;
    let misfit = |k: usize| match sample.rank {
        Some(_) => (solution.quadratic_forms[k] / (amplitude * count)).max(1.0),
        None => 1.0,
    };
    let variances = Matrix::from_fn(deviations.len(), 2, |k, column| {
        [amplitude, noise * misfit(k)][column] * deviations[k].powi(2)
    });
    let posterior = Posterior {
        variances,
        reduction,
    };
    Ok(Machine {
        posterior: Some((posterior, support)),
        ..Machine::new(functions, Link::Value)
    })
}

/// B = L⁻ᵀ·(I − alpha·A⁻¹)·L⁻¹, where L is the factor of `basis`, and `factor` is that of
/// A = ΦᵀWΦ + alpha·I. The coordinates θ have the covariance I before the data and alpha·A⁻¹ after.
fn low_rank_reduction(
    basis: &Basis,
    factor: &Cholesky,
    alpha: f64,
    run: &Run,
) -> Result<Reduction> {
    let rank = basis.rank();
    let identity = |i: usize, j: usize| f64::from(i == j);
    let mut inverse = Matrix::from_fn(rank, rank, identity);
    factor.solve(inverse.values_mut());
    let mut matrix = Matrix::from_fn(rank, rank, |i, j| {
        identity(i, j) - alpha * inverse.row(i)[j]
    });
    // Once for the rows and once for the columns.
    for _ in 0..2 {
        run.check()?;
        basis.factor.backward(matrix.values_mut());
        matrix = matrix.transposed();
    }
    Ok(Reduction::LowRank(matrix))
}
