//! Kernel Cox regression, for times to an event that may be censored.
//!
//! An example x has the hazard h₀(t)·exp f(x), so its *risk* f(x) is the logarithm of how much
//! likelier than usual its event is at any moment. The learner minimises
//!
//! ```text
//! ½·alpha·‖f‖² − log of the partial likelihood
//! ```
//!
//! That [`likelihood`] depends only on the order of the times, and so leaves h₀ out. The baseline
//! [`hazard`] is estimated afterwards.

mod hazard;
mod likelihood;

pub(crate) use likelihood::PartialLikelihood;

use super::basis::Basis;
use super::risk::{Outputs, Risk, Smoothing};
use super::{BaselineHazard, Learner, Link, Machine, Sample, Tuning, or_all_fail};
use crate::data::Task;
use crate::error::ensure;
use crate::gram::Gram;
use crate::spec::{Domain, Grid, Ladder};
use crate::{Result, Run, Spec, setting, stats};

/// The default of `tol`, which is about the relative error that is left in the risks.
const TOLERANCE: f64 = 1e-7;
/// The same for a trial, which will only be scored.
const TRIAL_TOLERANCE: f64 = 1e-2;
/// A gain below this share of the objective is lost in rounding.
const LEAST_GAIN: f64 = 1e-18;
/// alpha is at least this share of the largest k(x, x). The problem has no solution without a
/// penalty if some function orders all the events.
const LEAST_PENALTY: f64 = 1e-13;
/// The factor of an exact basis holds a jitter, which gives each example a direction of its own.
/// Below this share of the largest k(x, x), alpha no longer keeps the fit from using those.
const SLIGHT_PENALTY: f64 = 1e-4;

pub(super) const COX: Learner = Learner {
    name: "cox",
    task: Task::Survival,
    keys: &[("alpha", Domain::NonNegative), ("tol", Domain::Positive)],
    cubic: true,
    tuning: Tuning::Folds,
    grid: |spec, scales| {
        // At the unit, the penalty is that of a prior under which risks have a deviation of 1.
        let alphas = Ladder {
            unit: scales.spread,
            factor: 0.25,
            start: -1..=1,
            reach: -3..=5,
        };
        Grid::new(spec).ladder("alpha", alphas)
    },
    feasible: check_events,
    fit: |specs, gram, sample, run| or_all_fail(specs.len(), fit(specs, gram, sample, run)),
};

fn check_events(_: &Spec, sample: &Sample) -> Result<()> {
    let (_, events) = sample.survival()?;
    // A fold that happens to have none gets a constant risk, and does not end the search.
    ensure!(
        sample.trial || sample.rows.iter().any(|&row| events[row]),
        [
            "every example is censored, so there is no event to learn from; check that ",
            setting("event"),
            " is 1 where the event was seen"
        ]
    );
    Ok(())
}

/// A machine for each spec, each from the last one's solution.
fn fit(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Machine>>> {
    let diagonal = sample.rows.iter().map(|&row| gram.diagonal(row));
    let kernel_scale = diagonal.fold(super::dense::LEAST_SCALE, f64::max);
    let is_slight = |spec: &Spec| {
        let alpha = spec.value::<f64>("alpha");
        alpha.is_ok_and(|alpha| alpha < SLIGHT_PENALTY * kernel_scale)
    };
    let basis = match sample.rank {
        Some(rank) => Basis::random(gram, sample.rows, rank, run)?,
        None => Basis::exact(gram, sample.rows, run)?,
    };
    // In the order of an exact basis, Φ is just its factor. In any other it is computed from the
    // kernel values, which takes longer and leaves the jitter out.
    let uses_factor = sample.rank.is_none() && (sample.trial || !specs.iter().any(is_slight));
    let rows = if uses_factor {
        &basis.rows
    } else {
        sample.rows
    };

    let likelihood = PartialLikelihood::of(&sample.with_rows(rows))?;
    let outputs = Outputs {
        functions: 1,
        constants: 0,
    };
    // The likelihood ignores a bias. The solver keeps one, as that centres its preconditioner.
    let mut risk = Risk::new(gram, &basis, rows, outputs, run)?;
    let default_tolerance = if sample.trial {
        TRIAL_TOLERANCE
    } else {
        TOLERANCE
    };
    let solve = |spec: &Spec| {
        let alpha: f64 = spec.value("alpha")?;
        let c = 1.0 / alpha.max(LEAST_PENALTY * kernel_scale);
        let tolerance: f64 = spec.value_or("tol", default_tolerance)?;
        // Near its minimum, the objective is off by the square of the error in the risks.
        let gain = (tolerance * tolerance).max(LEAST_GAIN);
        let mut functions = risk.minimise(&likelihood, c, Smoothing::NONE, gain)?;
        risk.report_stall();

        // With a mean risk of 0, the risks of models from different folds can be compared.
        let values = risk.values().values();
        let weights = rows.iter().map(|&row| sample.weights[row]);
        let (mean, _) = stats::moments(values.iter().copied().zip(weights));
        functions[0].bias -= mean;
        let risks: Vec<f64> = values.iter().map(|value| value - mean).collect();
        Ok(Machine {
            hazard: Some(BaselineHazard::new(&likelihood, &risks, 1.0)),
            ..Machine::new(functions, Link::Risk)
        })
    };
    Ok(specs.iter().map(solve).collect())
}
