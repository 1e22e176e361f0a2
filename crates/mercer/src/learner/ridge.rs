//! Kernel ridge regression: minimise Σ wᵢ(yᵢ − f(xᵢ))² + alpha·‖f‖². It is a linear system:
//!
//! ```text
//! exact      (K + alpha·W⁻¹)·c = y         f = Σ cᵢk(xᵢ, ·)
//! low-rank   (ΦᵀWΦ + alpha·I)·θ = ΦᵀWy     f = ⟨θ, φ(·)⟩ in a basis φ
//! ```
//!
//! A bias that has no penalty is added to f, unless `center=false`. The classifier fits a function
//! for each class, to 1 for its examples and 0 for the others.
//!
//! Gaussian processes and discriminant analysis solve the same system.

use mercer_linalg::Cholesky;

use super::basis::Basis;
use super::dense::{self, JITTERS, LEAST_SCALE, dot};
use super::{Function, Learner, Link, Machine, Sample, Tuning, fit_each, refinement};
use crate::data::{Matrix, Targets, Task};
use crate::gram::Gram;
use crate::spec::{Domain, Grid, Ladder};
use crate::{Result, Run, Spec, stats};

/// A penalty below this share of a diagonal entry of K is lost in its rounding.
const NEGLIGIBLE_PENALTY: f64 = 1e-14;
/// On the low-rank route, alpha is at least this share of the largest diagonal entry of ΦᵀWΦ.
const LEAST_LOW_RANK_PENALTY: f64 = 1e-12;

pub(super) const RIDGE: Learner = Learner {
    name: "ridge",
    task: Task::Regress,
    keys: &[("alpha", Domain::NonNegative), ("center", Domain::Flag)],
    cubic: true,
    tuning: Tuning::LeaveOut,
    grid: |spec, scales| {
        let alphas = Ladder {
            unit: 0.1 * scales.spread,
            factor: 0.1,
            start: -1..=2,
            reach: -3..=7,
        };
        Grid::new(spec).ladder("alpha", alphas)
    },
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| fit_each(fit, specs, gram, sample, run),
};

pub(super) const RIDGE_CLASSIFIER: Learner = Learner {
    name: "ridge-classifier",
    task: Task::Classify,
    keys: &[("alpha", Domain::NonNegative)],
    ..RIDGE
};

/// How the functions of ridge are read, for a sample with these `targets`.
pub(crate) fn ridge_link(targets: Option<&Targets>) -> Link {
    match targets {
        Some(Targets::Classes { .. }) => Link::Highest,
        _ => Link::Value,
    }
}

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let bias = Bias::of(spec)?;
    let Centred { targets, means } = Centred::new(bias, sample, run)?;
    let alpha = spec.value("alpha")?;
    let solution = solve(gram, sample, &targets, alpha, bias, run)?;
    let functions = solution.functions.iter().zip(means);
    let uncentred = functions.map(|(function, mean)| function.affine(1.0, mean));
    Ok(Machine::new(
        uncentred.collect(),
        ridge_link(sample.targets),
    ))
}

/// Targets less their means over a sample. A free bias would take up the means, but large ones
/// would cost the solution its digits.
pub(super) struct Centred {
    /// A row for each row of the Gram matrix.
    pub(super) targets: Matrix,
    /// Zeros, if there is no bias.
    means: Vec<f64>,
}

impl Centred {
    pub(super) fn new(bias: Bias, sample: &Sample, run: &Run) -> Result<Self> {
        let all: Vec<usize> = (0..sample.weights.len()).collect();
        let width = sample.targets_as_numbers(&[])?.columns();
        let what = format!("{width} targets for each of {} examples", all.len());
        run.afford(
            8.0 * (all.len() * width) as f64,
            &what,
            "use fewer examples",
        )?;
        let mut targets = sample.targets_as_numbers(&all)?;
        let mut means = vec![0.0; width];
        if bias == Bias::Free {
            for (k, mean) in means.iter_mut().enumerate() {
                let weighted = |&row: &usize| (targets.row(row)[k], sample.weights[row]);
                (*mean, _) = stats::moments(sample.rows.iter().map(weighted));
            }
        }
        for row in all {
            for (value, mean) in targets.row_mut(row).iter_mut().zip(&means) {
                *value -= mean;
            }
        }
        Ok(Self { targets, means })
    }
}

/// Whether a constant is added to f.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bias {
    None,
    /// It is fitted without a penalty.
    Free,
}

impl Bias {
    /// The one that a spec of ridge asks for.
    pub(crate) fn of(spec: &Spec) -> Result<Self> {
        let is_free = spec.value_or("center", true)?;
        Ok(if is_free { Self::Free } else { Self::None })
    }
}

/// The system that a [`Solution`] solved, from which a Gaussian process gets its variances.
pub(super) enum System {
    Exact {
        /// What was added to each diagonal entry of K.
        added_diagonal: Vec<f64>,
    },
    LowRank {
        basis: Basis,
        /// Of ΦᵀWΦ + alpha·I.
        factor: Cholesky,
        alpha: f64,
    },
}

/// The solution of a ridge problem, with the two terms of a Gaussian process's likelihood. Those
/// hold only without a bias.
pub(super) struct Solution {
    /// One for each target.
    pub(super) functions: Vec<Function>,
    /// yᵀ(K + alpha·W⁻¹)⁻¹y for each target.
    pub(super) quadratic_forms: Vec<f64>,
    /// log det(K + alpha·W⁻¹).
    pub(super) log_determinant: f64,
    pub(super) system: System,
}

/// Fits each column of `targets`, whose rows are indexed as the Gram matrix's are.
pub(super) fn solve(
    gram: &dyn Gram,
    sample: &Sample,
    targets: &Matrix,
    alpha: f64,
    bias: Bias,
    run: &Run,
) -> Result<Solution> {
    match sample.rank {
        None => solve_exactly(gram, sample, targets, alpha, bias, run),
        Some(rank) => {
            let basis = Basis::random(gram, sample.rows, rank, run)?;
            solve_in_basis(basis, gram, sample, targets, alpha, bias, run)
        }
    }
}

/// The diagonal of alpha·W⁻¹.
fn penalties(sample: &Sample, alpha: f64) -> Vec<f64> {
    sample
        .rows
        .iter()
        .map(|&row| alpha / sample.weights[row])
        .collect()
}

/// K + alpha·W⁻¹ on a sample, factorised.
pub(super) struct Factorised {
    pub(super) factor: Cholesky,
    /// The diagonal of alpha·W⁻¹, with any jitter.
    added_diagonal: Vec<f64>,
}

impl Factorised {
    /// If rounding has left the matrix indefinite, this adds the least jitter that mends it, and
    /// says so.
    pub(super) fn new(gram: &dyn Gram, sample: &Sample, alpha: f64, run: &Run) -> Result<Self> {
        let rows = sample.rows;
        let penalties = penalties(sample, alpha);
        // A singular matrix can pass by the luck of rounding. So a negligible penalty is not tried
        // alone, and the jitter of 0 is skipped.
        let is_negligible =
            |(&row, &penalty): (&usize, &f64)| penalty <= NEGLIGIBLE_PENALTY * gram.diagonal(row);
        let jitters = if rows.iter().zip(&penalties).all(is_negligible) {
            &JITTERS[1..]
        } else {
            &JITTERS[..]
        };
        let (factor, jitter) = dense::factor_gram(gram, rows, &penalties, jitters, run)?;
        report_jitter(jitter, run);
        Ok(Self {
            factor,
            added_diagonal: penalties.iter().map(|penalty| penalty + jitter).collect(),
        })
    }

    /// The same, with the solution for each row of `right_sides`. Those are exact, but the factor
    /// may be rough, which moves its log determinant by about 10⁻⁵.
    fn solving(
        gram: &dyn Gram,
        sample: &Sample,
        alpha: f64,
        right_sides: &Matrix,
        run: &Run,
    ) -> Result<(Self, Matrix)> {
        let added_diagonal = penalties(sample, alpha);
        let system = refinement::System {
            gram,
            rows: sample.rows,
            added_diagonal: &added_diagonal,
        };
        if system.gains_by_refinement(right_sides.rows())
            && let Some((factor, solved)) = system.refine(right_sides, run)?
        {
            return Ok((
                Self {
                    factor,
                    added_diagonal,
                },
                solved,
            ));
        }
        let exact = Self::new(gram, sample, alpha, run)?;
        let mut solved = right_sides.clone();
        exact.factor.solve(solved.values_mut());
        Ok((exact, solved))
    }
}

fn solve_exactly(
    gram: &dyn Gram,
    sample: &Sample,
    targets: &Matrix,
    alpha: f64,
    bias: Bias,
    run: &Run,
) -> Result<Solution> {
    let rows = sample.rows;
    // A row for each target, and then a row of ones.
    let ones = targets.columns();
    let right_sides = Matrix::from_fn(ones + 1, rows.len(), |k, i| {
        *targets.row(rows[i]).get(k).unwrap_or(&1.0)
    });
    let (
        Factorised {
            factor,
            added_diagonal,
        },
        solved,
    ) = Factorised::solving(gram, sample, alpha, &right_sides, run)?;

    // With a bias b the right side is y − b·1, and the best b makes the coefficients sum to 0.
    let sum = |k: usize| solved.row(k).iter().sum::<f64>();
    let mut functions = Vec::new();
    let mut quadratic_forms = Vec::new();
    for target in 0..targets.columns() {
        let b = match bias {
            Bias::Free => sum(target) / sum(ones),
            Bias::None => 0.0,
        };
        let solutions = solved.row(target).iter().zip(solved.row(ones));
        let coefficients = solutions.map(|(for_target, for_ones)| for_target - b * for_ones);
        functions.push(Function::new(rows.iter().copied().zip(coefficients), b));
        quadratic_forms.push(dot(right_sides.row(target), solved.row(target)));
    }
    Ok(Solution {
        functions,
        quadratic_forms,
        log_determinant: log_determinant(&factor),
        system: System::Exact { added_diagonal },
    })
}

/// Solves the normal equations in `basis`, where ΦΦᵀ stands in for K.
fn solve_in_basis(
    basis: Basis,
    gram: &dyn Gram,
    sample: &Sample,
    targets: &Matrix,
    given_alpha: f64,
    bias: Bias,
    run: &Run,
) -> Result<Solution> {
    let rank = basis.rank();
    // The weighted products among the columns of [Φ, 1, y], which hold all that is needed.
    let moments = basis.moments(gram, &sample.weighted_rows(), targets, run)?;
    let target_row = |target: usize| rank + 1 + target;

    let diagonal = (0..rank).map(|j| moments.row(j)[j]);
    let alpha = given_alpha.max(LEAST_LOW_RANK_PENALTY * diagonal.fold(LEAST_SCALE, f64::max));
    report_jitter(alpha - given_alpha, run);

    // A free bias is one more unknown, which has no penalty.
    let unknowns = rank + usize::from(bias == Bias::Free);
    let entry = |i: usize, j: usize| moments.row(i)[j] + alpha * f64::from(i == j && i < rank);
    let factor = dense::factor(unknowns, entry, run)?.ok_or_else(dense::overflow)?;
    let right_side = |target: usize, j: usize| moments.row(target_row(target))[j];
    let mut solved = Matrix::from_fn(targets.columns(), unknowns, right_side);
    factor.solve(solved.values_mut());

    let mut functions = Vec::new();
    let mut quadratic_forms = Vec::new();
    for (target, theta) in solved.iter().enumerate() {
        functions.push(basis.function(&theta[..rank], *theta.get(rank).unwrap_or(&0.0)));
        // By Woodbury's identity, the form is (yᵀWy − yᵀWΦ·θ)/alpha.
        let products = moments.row(target_row(target));
        let unexplained = products[target_row(target)] - dot(products, theta);
        quadratic_forms.push(unexplained.max(0.0) / alpha);
    }

    // det(ΦΦᵀ + alpha·W⁻¹) = det(ΦᵀWΦ + alpha·I)·det(alpha·W⁻¹)/alpha^rank.
    let log_penalty = |&row: &usize| (alpha / sample.weights[row]).ln();
    let log_penalties: f64 = sample.rows.iter().map(log_penalty).sum();
    Ok(Solution {
        functions,
        quadratic_forms,
        log_determinant: log_determinant(&factor) + log_penalties - rank as f64 * alpha.ln(),
        system: System::LowRank {
            basis,
            factor,
            alpha,
        },
    })
}

/// log det(L·Lᵀ) = 2·Σ log Lᵢᵢ.
fn log_determinant(factor: &Cholesky) -> f64 {
    factor.diagonal().iter().map(|entry| 2.0 * entry.ln()).sum()
}

fn report_jitter(jitter: f64, run: &Run) {
    if jitter > 0.0 {
        run.warn(format!(
            "the kernel matrix is singular at this penalty or noise, \
             so a jitter of {jitter:.1e} was added to its diagonal"
        ));
    }
}
