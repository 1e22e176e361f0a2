//! The calibration stage: probabilities, prediction intervals, survival curves and the decision
//! threshold, from held-out predictions.

use super::choice::Choice;
use super::job::Job;
use super::problem::Problem;
use crate::data::{Kind, Matrix, Targets, Task, pick};
use crate::learner::{
    BaselineHazard, Calibration, Link, Logits, Machine, PartialLikelihood, Sample, Tuning,
};
use crate::model::Head;
use crate::scoring::Goal;
use crate::select::{self, OutOfFold, Split};
use crate::{Rank, Result, Run};

/// What turns the values of `machine` into answers.
pub(super) fn calibrate(
    job: &Job,
    choice: &mut Choice,
    problem: &Problem,
    machine: &mut Machine,
    run: &Run,
) -> Result<Head> {
    let mut head = Head::new(machine.link.clone(), Vec::new());
    head.goal = job.goal;
    if let Some(Targets::Classes { names, .. }) = &job.training_set.targets {
        head.classes.clone_from(names);
    }
    // A variance needs a new example's kernel value with itself, which precomputed data lacks.
    if let Some((posterior, _)) = &machine.posterior
        && job.inputs().kind() != Kind::Precomputed
    {
        head.calibration = Some(Calibration::Posterior(posterior.clone()));
        return Ok(head);
    }
    head.calibration = machine.hazard.clone().map(Calibration::Hazard);
    let needs_calibration = job.needs_calibration() && machine.link != Link::Softmax;
    if !needs_calibration && job.goal.decision_metric().is_none() {
        return Ok(head);
    }
    // A low rank that the user chose may err far more than the exact model that was tuned.
    let is_forced = job.options.rank != Rank::Auto && job.learner.task == Task::Regress;
    let rank = problem.rank.filter(|_| is_forced);
    let held_out = match choice.held_out.take() {
        Some(held_out) if rank.is_none() => Some(held_out),
        _ => predict_held_out(job, problem, rank, run)?,
    };
    let Some(mut held_out) = held_out else {
        return Ok(head);
    };
    let sample = &job.sample();
    let is_ridge_on_classes =
        job.learner.tuning() == Tuning::LeaveOut && head.link == Link::Highest;
    // Class weights move the boundary, but not how common a class is.
    let counted = &Sample {
        weights: &job.training_set.counts,
        ..*sample
    };
    if needs_calibration && is_ridge_on_classes {
        make_logits(machine, &mut held_out, counted)?;
        head.link = machine.link.clone();
        head.offsets = log_class_weights(job);
    }
    head.offsets = fit_offsets(job.goal, &held_out, sample).or(head.offsets);
    if needs_calibration && !is_ridge_on_classes {
        head.calibration = fit_calibration(held_out, counted)?;
    }
    if let Some(Calibration::Errors(errors)) = &mut head.calibration
        && rank.is_some()
        && machine.link == Link::Value
    {
        widen_to_residuals(errors, job, problem, machine, run)?;
    }
    Ok(head)
}

/// Each fold has landmarks of its own, which may be luckier than the model's. A model errs no less
/// on new examples than on its own, so no quantile of the held-out `errors` may be below that of its
/// residuals.
fn widen_to_residuals(
    errors: &mut Matrix,
    job: &Job,
    problem: &Problem,
    machine: &Machine,
    run: &Run,
) -> Result<()> {
    let rows = &job.tuning_rows;
    let fitted = (machine.expansion).evaluate(&*problem.gram, rows, &run.untracked())?;
    let truth = job.sample().targets_as_numbers(rows)?;
    let Calibration::Errors(residuals) = Calibration::of_errors(&fitted, &truth) else {
        return Ok(());
    };
    // Both ascend, but a fold that failed has left fewer errors.
    let count = errors.columns();
    for (target, residuals) in residuals.iter().enumerate() {
        for (place, error) in errors.row_mut(target).iter_mut().enumerate() {
            *error = error.max(residuals[place * residuals.len() / count]);
        }
    }
    Ok(())
}

/// The offsets of logits under which the prediction is the class with the most weighted probability.
fn log_class_weights(job: &Job) -> Option<Vec<f64>> {
    job.options.class_weights.as_ref()?;
    let (names, codes) = job.sample().classes().ok()?;
    let set = &job.training_set;
    let mut offsets = vec![0.0; names.len()];
    for (row, &class) in codes.iter().enumerate() {
        offsets[class] = (set.weights[row] / set.counts[row]).ln();
    }
    Some(offsets)
}

fn fit_offsets(goal: Goal, held_out: &OutOfFold, sample: &Sample) -> Option<Vec<f64>> {
    let rows = &held_out.rows;
    let labels = sample.targets?.select(rows);
    goal.offsets(&held_out.scores(), &labels, &pick(sample.weights, rows))
}

/// Scales and shifts the function of each class, so that their softmax is the probabilities. The
/// predicted class is then the likeliest one, and no probability need be bent to agree with it.
/// The `held_out` scores are moved alike.
fn make_logits(machine: &mut Machine, held_out: &mut OutOfFold, sample: &Sample) -> Result<()> {
    let (_, codes) = sample.classes()?;
    let OutOfFold { rows, values, .. } = held_out;
    let logits = Logits::fit(values, &pick(codes, rows), &pick(sample.weights, rows));
    for (function, &offset) in machine.expansion.0.iter_mut().zip(&logits.offsets) {
        *function = function.affine(logits.sharpness, offset);
    }
    logits.apply(values);
    machine.link = Link::Softmax;
    Ok(())
}

fn predict_held_out(
    job: &Job,
    problem: &Problem,
    rank: Option<usize>,
    run: &Run,
) -> Result<Option<OutOfFold>> {
    let sample = Sample {
        rank,
        ..job.tuning_sample()
    };
    let leaves_out = job.learner.tuning() == Tuning::LeaveOut && rank.is_none();
    let mut splits = job.folds(&sample, 1, "calibration", run);
    if leaves_out && !splits.is_empty() {
        splits = vec![Split::whole(sample.rows)];
    }
    let spec = &problem.learner_spec;
    select::out_of_fold(job.learner, spec, &*problem.gram, &sample, &splits, run)
}

fn fit_calibration(held_out: OutOfFold, sample: &Sample) -> Result<Option<Calibration>> {
    if let Some(Targets::Classes { names, codes }) = sample.targets {
        let margins = held_out.own_margins(codes)?;
        let codes = pick(codes, &held_out.rows);
        let weights = pick(sample.weights, &held_out.rows);
        return Ok(Some(Calibration::of_pairs(
            &margins,
            names.len(),
            &codes,
            &weights,
        )));
    }
    let OutOfFold { link, rows, values } = held_out;
    let calibration = match sample.targets {
        Some(Targets::Values(truth)) if matches!(link, Link::Quantiles { .. }) => {
            Calibration::of_quantiles(values, truth.select(&rows).values())
        }
        Some(Targets::Values(truth)) => Calibration::of_errors(&values, &truth.select(&rows)),
        Some(Targets::Survival { .. }) => {
            let likelihood = PartialLikelihood::of(&Sample {
                rows: &rows,
                ..*sample
            })?;
            Calibration::Hazard(BaselineHazard::calibrated(&likelihood, values.values()))
        }
        _ => return Ok(None),
    };
    Ok(Some(calibration))
}
