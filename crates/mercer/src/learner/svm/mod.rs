//! Support vector machines: the five learners, their keys and their candidates.
//!
//! [`fit`] divides a learner's work into problems of two classes, one target or no labels. Each is
//! solved exactly as a [`dual`] by the [`solver`], or on the low-rank route as a [`primal`].

mod dual;
mod fit;
mod primal;
mod solver;

pub(super) use dual::Dual;
use fit::fit;
pub(super) use fit::pairs_bytes;
pub(super) use solver::workspace;

use super::{Learner, Sample, Scales, Tuning};
use crate::data::Task;
use crate::error::ensure;
use crate::spec::Domain::{Choice, Count, Fraction, NonNegative, Positive, Unbounded};
use crate::spec::{Grid, Key, Ladder, tidy};
use crate::{Result, Spec};

/// LIBSVM's default for the largest gap at which the solver stops.
const DEFAULT_TOLERANCE: f64 = 1e-3;
/// A one-class threshold of at least this size takes the tolerance as it is.
const USUAL_THRESHOLD: f64 = 0.1;
/// The share of its reach to which f32 resolves a function.
const RESOLUTION: f64 = 1e-6;

const TOL: Key = ("tol", Positive);
const STEPS: Key = ("steps", Count(1, usize::MAX));
const TIES: Key = ("ties", Choice(&["margin", "first"]));
const NU: Key = ("nu", Fraction);

/// Which of the five SVMs a problem is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Formulation {
    CSvc,
    NuSvc,
    EpsilonSvr,
    NuSvr,
    OneClass,
}

pub(super) const SVC: Learner = Learner {
    name: "svc",
    task: Task::Classify,
    keys: &[("c", Unbounded), TOL, STEPS, TIES],
    cubic: false,
    tuning: Tuning::Folds,
    grid: |spec, scales| Grid::new(spec).ladder("c", cost_ladder(scales)),
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| fit(Formulation::CSvc, specs, gram, sample, run),
};

pub(super) const NU_SVC: Learner = Learner {
    name: "nu-svc",
    keys: &[NU, TOL, STEPS, TIES],
    grid: |spec, _| {
        // From smooth to rough. The search starts on 0.6 to 0.02, and 0.4 is the usual value.
        let nus = [0.8, 0.6, 0.4, 0.2, 0.1, 0.05, 0.02, 0.01, 0.003];
        Grid::new(spec).choices("nu", &nus, 1..=6, 2)
    },
    feasible: check_nu,
    fit: |specs, gram, sample, run| fit(Formulation::NuSvc, specs, gram, sample, run),
    ..SVC
};

pub(super) const SVR: Learner = Learner {
    name: "svr",
    task: Task::Regress,
    keys: &[("c", Unbounded), ("epsilon", NonNegative), TOL, STEPS],
    grid: |spec, scales| {
        let epsilons = Ladder {
            unit: 0.1 * scales.target,
            factor: 0.25,
            start: 0..=0,
            reach: -1..=2,
        };
        regression_grid(spec, scales)
            .ladder("epsilon", epsilons)
            .ladder("c", cost_ladder(scales))
    },
    feasible: |spec, sample| sample.check_one_target(spec, "ridge"),
    fit: |specs, gram, sample, run| fit(Formulation::EpsilonSvr, specs, gram, sample, run),
    ..SVC
};

pub(super) const NU_SVR: Learner = Learner {
    name: "nu-svr",
    keys: &[NU, ("c", Positive), TOL, STEPS],
    grid: |spec, scales| {
        regression_grid(spec, scales)
            .default("nu", 0.5)
            .ladder("c", cost_ladder(scales))
    },
    fit: |specs, gram, sample, run| fit(Formulation::NuSvr, specs, gram, sample, run),
    ..SVR
};

pub(super) const ONE_CLASS: Learner = Learner {
    name: "one-class",
    task: Task::Describe,
    keys: &[NU, TOL, STEPS],
    tuning: Tuning::None,
    grid: |spec, _| Grid::new(spec).default("nu", 0.1),
    fit: |specs, gram, sample, run| fit(Formulation::OneClass, specs, gram, sample, run),
    ..SVC
};

/// The candidates for C. An example at its bound moves f by about C times the spread, so the unit
/// lets one example move it by about the size of a target.
pub(super) fn cost_ladder(scales: &Scales) -> Ladder {
    Ladder {
        unit: 2.0 * scales.target / scales.spread,
        factor: 4.0,
        start: -1..=2,
        reach: -3..=6,
    }
}

/// LIBSVM's tolerance is absolute, so targets that barely vary need a smaller one if their C is to
/// be searched.
fn regression_grid(spec: &Spec, scales: &Scales) -> Grid {
    let grid = Grid::new(spec);
    if spec.get("c").is_none() && scales.target < 0.1 {
        grid.default("tol", tidy(DEFAULT_TOLERANCE * scales.target))
    } else {
        grid
    }
}

/// The stopping tolerance that `spec` asks for.
pub(super) fn tolerance(spec: &Spec) -> Result<f64> {
    spec.value_or("tol", DEFAULT_TOLERANCE)
}

/// How near a one-class SVM's `threshold` its function is resolved, if that is never above `reach`.
///
/// Far from the data the function falls to 0. A small nu, small weights or a narrow kernel bring
/// the threshold within LIBSVM's tolerance of that, and nothing would be an outlier. So the
/// tolerance shrinks with a small threshold.
fn inlier_tolerance(spec: &Spec, threshold: f64, reach: f64) -> Result<f64> {
    let tolerance = tolerance(spec)?;
    let relative = tolerance * threshold.abs() / USUAL_THRESHOLD;
    let least = (RESOLUTION * reach).max(f64::MIN_POSITIVE);
    Ok(relative.max(least).min(tolerance))
}

/// In a pair of classes that weigh a and b, the variables of each must sum to nu·(a + b)/2, and can
/// sum to at most its weight. So nu ≤ 2·min(a, b)/(a + b), and the most unequal pair decides.
fn check_nu(spec: &Spec, sample: &Sample) -> Result<()> {
    let mut lightest = f64::INFINITY;
    let mut heaviest: f64 = 0.0;
    for rows in sample.by_class()? {
        let weight = sample.weight(&rows);
        if weight > 0.0 {
            lightest = lightest.min(weight);
            heaviest = heaviest.max(weight);
        }
    }
    let nu: f64 = spec.value("nu")?;
    let largest_nu = 2.0 * lightest / (lightest + heaviest);
    // Rounded down to four places, so that the advice is itself feasible.
    let advice = (largest_nu * 1e4 + 1e-6).floor() / 1e4;
    ensure!(
        nu <= largest_nu * (1.0 + 1e-12),
        "nu = {nu} is infeasible for classes of {lightest} and {heaviest} examples; \
         the largest feasible nu is {advice}"
    );
    Ok(())
}

/// nu-SVC divides its function by the margin that it finds, so it must have found one.
fn ensure_margin(has_margin: bool, spec: &Spec) -> Result<()> {
    ensure!(
        has_margin,
        "`{spec}` leaves no margin between the classes; raise nu, or use svc"
    );
    Ok(())
}
