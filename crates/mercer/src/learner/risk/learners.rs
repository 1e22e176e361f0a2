//! The learners that are just the solver and a loss: logistic regression, and the user's own.

use super::solver::{Outputs, Risk, Smoothing};
use super::total_loss::SumOfLosses;
use crate::data::Task;
use crate::gram::Gram;
use crate::learner::basis::Basis;
use crate::learner::loss::Loss;
use crate::learner::{Function, Learner, Link, Machine, Sample, Tuning, or_all_fail, softmax};
use crate::spec::{Domain::Positive, Grid, Ladder};
use crate::{Error, Result, Run, Spec};

/// The default of `tol`, which is about the relative error that is left in the functions.
const TOLERANCE: f64 = 1e-6;
/// The same for a trial, which will only be scored.
const TRIAL_TOLERANCE: f64 = 1e-2;
/// Kinks are rounded over at least this share of the targets' deviation, however small `tol` is.
const LEAST_SMOOTHING: f64 = 1e-3;
/// A gain below this share of the objective is lost in rounding.
const LEAST_GAIN: f64 = 1e-18;

pub(crate) const LOGISTIC: Learner = Learner {
    name: "logistic",
    task: Task::Classify,
    keys: &[("c", Positive), ("tol", Positive)],
    cubic: true,
    tuning: Tuning::Folds,
    grid: |spec, scales| {
        let costs = Ladder {
            unit: 10.0 / scales.spread,
            factor: 6.0,
            start: -1..=1,
            reach: -4..=4,
        };
        Grid::new(spec).ladder("c", costs)
    },
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| {
        or_all_fail(specs.len(), fit_logistic(specs, gram, sample, run))
    },
};

pub(crate) const RISK_CLASSIFIER: Learner = Learner {
    name: "risk-classifier",
    feasible: |spec, sample| custom_loss(spec, sample).map(drop),
    fit: |specs, gram, sample, run| or_all_fail(specs.len(), fit_custom(specs, gram, sample, run)),
    ..LOGISTIC
};

pub(crate) const RISK: Learner = Learner {
    name: "risk",
    task: Task::Regress,
    feasible: |spec, sample| {
        custom_loss(spec, sample)?;
        sample.check_one_target(spec, "ridge or gp")
    },
    ..RISK_CLASSIFIER
};

/// The loss that the user gave.
fn custom_loss<'a>(spec: &Spec, sample: &Sample<'a>) -> Result<&'a dyn Loss> {
    let name = spec.name();
    sample.loss.ok_or_else(|| {
        Error::usage(format!(
            "`{name}` needs a loss of your own; set `Options::loss` in Rust, or use another learner"
        ))
    })
}

/// −log p(true class), where p is the softmax of the functions. Its derivative by a class's
/// function is that class's p, less 1 for the true class, and its curvature is p·(1 − p).
///
/// A single function is the log-odds of class 1 against class 0.
struct CrossEntropy;

impl Loss for CrossEntropy {
    fn evaluate(
        &self,
        class: f64,
        values: &[f64],
        _smoothing: f64,
        gradient: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        if let [log_odds] = *values {
            let mut p = [0.0, log_odds];
            let log_divisor = softmax(&mut p);
            // −p₀ is p₁ − 1, without the cancellation.
            gradient[0] = if class == 0.0 { p[1] } else { -p[0] };
            curvatures[0] = p[0] * p[1];
            return log_divisor - class * log_odds;
        }
        gradient.copy_from_slice(values);
        let log_divisor = softmax(gradient);
        for (curvature, p) in curvatures.iter_mut().zip(&*gradient) {
            *curvature = p * (1.0 - p);
        }
        gradient[class as usize] -= 1.0;
        log_divisor - values[class as usize]
    }
}

fn fit_logistic(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Machine>>> {
    let (names, _) = sample.classes()?;
    let function_count = if names.len() == 2 { 1 } else { names.len() };
    let solutions = minimise(&CrossEntropy, function_count, specs, gram, sample, run)?;
    let machine = |functions: Result<Vec<Function>>| {
        let functions = functions?;
        // The link wants a score for each class, so two classes share the log-odds.
        let scores = match &functions[..] {
            [log_odds] => vec![log_odds.affine(-0.5, 0.0), log_odds.affine(0.5, 0.0)],
            _ => functions,
        };
        Ok(Machine::new(scores, Link::Softmax))
    };
    Ok(solutions.into_iter().map(machine).collect())
}

fn fit_custom(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Machine>>> {
    let Some(first) = specs.first() else {
        return Ok(Vec::new());
    };
    let loss = custom_loss(first, sample)?;
    let (function_count, link) = match sample.classes() {
        Ok((names, _)) => (names.len(), Link::Highest),
        Err(_) => (1, Link::Value),
    };
    let solutions = minimise(loss, function_count, specs, gram, sample, run)?;
    let machine = |functions: Result<Vec<Function>>| Ok(Machine::new(functions?, link.clone()));
    Ok(solutions.into_iter().map(machine).collect())
}

/// The functions that minimise the risk of `loss` for each spec, each from the last one's solution.
fn minimise(
    loss: &dyn Loss,
    function_count: usize,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Vec<Function>>>> {
    let basis = match sample.rank {
        Some(rank) => Basis::random(gram, sample.rows, rank, run)?,
        None => Basis::exact(gram, sample.rows, run)?,
    };
    // With the examples in the order of an exact basis, Φ is just its Cholesky factor.
    let ordered = match sample.rank {
        Some(_) => *sample,
        None => sample.with_rows(&basis.rows),
    };
    let observations = if let Ok((_, codes)) = sample.classes() {
        ordered.observations(&|row| codes[row] as f64)
    } else {
        let values = sample.values()?;
        ordered.observations(&|row| values.row(row)[0])
    };
    let outputs = Outputs {
        functions: function_count,
        constants: 0,
    };
    let loss = &SumOfLosses::new(loss, &observations);
    let mut risk = Risk::new(gram, &basis, ordered.rows, outputs, run)?;

    let scale = match sample.moments(0) {
        Ok((_, deviation)) if deviation > 0.0 => deviation,
        _ => 1.0,
    };
    let default_tolerance = if sample.trial {
        TRIAL_TOLERANCE
    } else {
        TOLERANCE
    };
    let solve = |spec: &Spec| {
        let tolerance: f64 = spec.value_or("tol", default_tolerance)?;
        let smoothing = Smoothing {
            first: scale,
            last: scale * tolerance.max(LEAST_SMOOTHING),
        };
        // Near its minimum, the objective is off by the square of the error in the functions.
        let gain = (tolerance * tolerance).max(LEAST_GAIN);
        let functions = risk.minimise(loss, spec.value("c")?, smoothing, gain)?;
        risk.report_stall();
        Ok(functions)
    };
    Ok(specs.iter().map(solve).collect())
}
