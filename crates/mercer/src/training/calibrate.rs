//! The calibration stage: probabilities or prediction intervals, from held-out predictions.

use super::choice::Choice;
use super::job::Job;
use super::problem::Problem;
use crate::data::{Kind, Matrix, Targets, pick};
use crate::learner::{Calibration, Link, Machine, Sample, Tuning};
use crate::select::{self, OutOfFold, Split};
use crate::{Result, Run};

/// What turns the values of `machine` into probabilities or intervals, if anything does.
pub(super) fn calibrate(
    job: &Job,
    choice: &Choice,
    problem: &Problem,
    machine: &Machine,
    run: &Run,
) -> Result<Option<Calibration>> {
    // A variance needs a new example's kernel value with itself, which precomputed data lacks.
    if let Some((posterior, _)) = &machine.posterior
        && job.inputs().kind() != Kind::Precomputed
    {
        return Ok(Some(Calibration::Posterior(posterior.clone())));
    }
    if !job.needs_calibration() || machine.link == Link::Softmax {
        return Ok(None);
    }
    match predict_held_out(job, choice, problem, run)? {
        Some(held_out) => fit_calibration(held_out, &job.tuning_sample()),
        None => Ok(None),
    }
}

fn predict_held_out(
    job: &Job,
    choice: &Choice,
    problem: &Problem,
    run: &Run,
) -> Result<Option<OutOfFold>> {
    let sample = job.tuning_sample();
    let leaves_out = job.learner.tuning() == Tuning::LeaveOut;
    // There is only one way to leave each example out, and the search has done it. Other learners
    // get new folds, as the winner's scores on the search's were picked for being good.
    if leaves_out && let Some(scores) = &choice.held_out_scores {
        return Ok(Some(OutOfFold {
            link: Link::Value,
            rows: sample.rows.to_vec(),
            values: scores.clone(),
        }));
    }
    let mut splits = job.folds(&sample, 1, "calibration", run);
    if leaves_out && !splits.is_empty() {
        splits = vec![Split::whole(sample.rows)];
    }
    let spec = &problem.learner_spec;
    select::out_of_fold(job.learner, spec, &*problem.gram, &sample, &splits, run)
}

fn fit_calibration(held_out: OutOfFold, sample: &Sample) -> Result<Option<Calibration>> {
    let OutOfFold { link, rows, values } = held_out;
    let calibration = match sample.targets {
        Some(Targets::Classes { names, codes }) => {
            let margins = if matches!(link, Link::Vote { .. }) {
                values
            } else {
                let margins: Vec<_> = values.iter().map(|row| link.margins(row)).collect();
                Matrix::from_rows(&margins)?
            };
            let weights = pick(sample.weights, &rows);
            Calibration::of_pairs(&margins, names.len(), &pick(codes, &rows), &weights)
        }
        Some(Targets::Values(truth)) if matches!(link, Link::Quantiles { .. }) => {
            Calibration::of_quantiles(values, truth.select(&rows).values())
        }
        Some(Targets::Values(truth)) => Calibration::of_errors(&values, &truth.select(&rows)),
        _ => return Ok(None),
    };
    Ok(Some(calibration))
}
