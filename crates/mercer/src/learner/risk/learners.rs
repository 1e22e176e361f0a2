//! The learners that are the solver and a loss: logistic regression, and the user's own.

use super::{Loss, Risk};
use crate::data::Task;
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::basis::Basis;
use crate::learner::{Function, Learner, Link, Machine, Sample, each, softmax};
use crate::spec::{Domain::Positive, Grid, Ladder};
use crate::{Error, Result, Run, Spec};

pub(super) const STALLED: &str = "the solver stalled before it reached its tolerance; scale the data (--scale standard), or lower c";

pub(crate) const LOGISTIC: Learner = Learner {
    name: "logistic",
    task: Task::Classify,
    keys: &[("c", Positive), ("tol", Positive)],
    cubic: true,
    grid: |spec, scales| {
        Grid::new(spec).ladder(
            "c",
            Ladder {
                unit: 10.0 / scales.spread,
                factor: 6.0,
                start: -1..=1,
                reach: -4..=4,
            },
        )
    },
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| each(specs.len(), logistic(specs, gram, sample, run)),
};

pub(crate) const RISK_CLASSIFIER: Learner = Learner {
    name: "risk-classifier",
    feasible: |spec, sample| own_loss(spec, sample).map(drop),
    fit: |specs, gram, sample, run| each(specs.len(), custom(specs, gram, sample, run)),
    ..LOGISTIC
};

pub(crate) const RISK: Learner = Learner {
    name: "risk",
    task: Task::Regress,
    feasible: |spec, sample| own_loss(spec, sample).and(one_target(spec, sample)),
    ..RISK_CLASSIFIER
};

pub(super) fn one_target(spec: &Spec, sample: &Sample) -> Result<()> {
    let targets = sample.values()?.columns();
    ensure!(targets == 1, usage: "`{}` predicts one target, but there are {targets}; use ridge or gp", spec.name());
    Ok(())
}

fn own_loss<'a>(spec: &Spec, sample: &Sample<'a>) -> Result<&'a dyn Loss> {
    let name = spec.name();
    sample.loss.ok_or_else(|| {
        Error::usage(format!(
            "`{name}` needs a loss of your own; set `Options::loss` in Rust, or use another learner"
        ))
    })
}

/// The negative logarithm of the true class's probability. One function is the log-odds of class 1 against class 0.
struct CrossEntropy;

impl Loss for CrossEntropy {
    fn evaluate(
        &self,
        class: f64,
        values: &[f64],
        _: f64,
        slopes: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        if let [odds] = *values {
            let mut p = [0.0, odds];
            let divisor = softmax(&mut p);
            (slopes[0], curvatures[0]) = (if class == 0.0 { p[1] } else { -p[0] }, p[0] * p[1]);
            return divisor - class * odds;
        }
        slopes.copy_from_slice(values);
        let divisor = softmax(slopes);
        curvatures
            .iter_mut()
            .zip(&*slopes)
            .for_each(|(curvature, p)| *curvature = p * (1.0 - p));
        slopes[class as usize] -= 1.0;
        divisor - values[class as usize]
    }
}

/// Minimises the risk of `functions` functions for each spec, each from the last one's solution. Kinks are smoothed
/// over a share of the targets' deviation, or of 1 for classes.
fn minimise(
    (loss, functions): (&dyn Loss, usize),
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Vec<Function>>>> {
    let basis = match sample.rank {
        Some(rank) => Basis::random(gram, sample.rows, rank, run)?,
        None => Basis::exact(gram, sample.rows, run)?,
    };
    let rows = if sample.rank.is_some() {
        sample.rows
    } else {
        &basis.rows
    };
    let target = |row: usize| match sample.classes() {
        Ok((_, codes)) => Ok(codes[row] as f64),
        Err(_) => sample.values().map(|values| values.row(row)[0]),
    };
    let cases = rows
        .iter()
        .map(|&row| Ok((target(row)?, sample.weights[row])))
        .collect::<Result<_>>()?;
    let unit = sample
        .moments(0)
        .map(|moments| moments.1)
        .ok()
        .filter(|&deviation| deviation > 0.0)
        .unwrap_or(1.0);
    let mut risk = Risk::new(gram, &basis, rows, cases, (functions, 0), run)?;
    let solve = |spec: &Spec| {
        let tolerance: f64 = spec.value_or("tol", if sample.trial { 1e-2 } else { 1e-6 })?;
        let widths = (unit, unit * tolerance.max(1e-3));
        let functions = risk.minimise(
            loss,
            spec.value("c")?,
            widths,
            (tolerance * tolerance).max(1e-18),
        )?;
        if risk.stalled {
            run.warn(STALLED);
        }
        Ok(functions)
    };
    Ok(specs.iter().map(solve).collect())
}

fn logistic(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Machine>>> {
    let classes = sample.classes()?.0.len();
    let machine = |functions: Vec<Function>| match &functions[..] {
        [odds] => Machine::new(
            vec![odds.affine(-0.5, 0.0), odds.affine(0.5, 0.0)],
            Link::Softmax,
        ),
        _ => Machine::new(functions, Link::Softmax),
    };
    let solved = minimise(
        (&CrossEntropy, if classes == 2 { 1 } else { classes }),
        specs,
        gram,
        sample,
        run,
    )?;
    Ok(solved
        .into_iter()
        .map(|functions| functions.map(machine))
        .collect())
}

fn custom(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Machine>>> {
    let Some(first) = specs.first() else {
        return Ok(Vec::new());
    };
    let (functions, link) = sample
        .classes()
        .map_or((1, Link::Value), |classes| (classes.0.len(), Link::Highest));
    let solved = minimise(
        (own_loss(first, sample)?, functions),
        specs,
        gram,
        sample,
        run,
    )?;
    Ok(solved
        .into_iter()
        .map(|functions| Ok(Machine::new(functions?, link.clone())))
        .collect())
}
