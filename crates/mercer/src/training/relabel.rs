//! Held-out scores for a model whose views learn from labels.
//!
//! Such a view has seen every training label, so leaving an example out of the learner alone would
//! flatter it. Here the view learns again in each fold.

use std::slice;

use super::choice::Choice;
use super::job::Job;
use super::problem::Problem;
use crate::embedding::{Images, Relabelling};
use crate::learner::Sample;
use crate::select::{self, OutOfFold, PenaltySearch};
use crate::{Result, Run};

/// Gives `choice` held-out scores for which no view saw the label, if any view reads labels.
pub(super) fn hold_out(
    job: &Job,
    choice: &mut Choice,
    problem: &Problem,
    images: &Images,
    run: &Run,
) -> Result<()> {
    let mut held_out = choice.unflattered.take();
    if held_out.is_none() && is_needed(job, choice) {
        let quiet = &run.untracked().quietly();
        let relabelling = Relabelling::new(&choice.composite, images, &problem.kernel, quiet)?;
        held_out = held_out_scores(job, problem, &relabelling, quiet)?;
    }
    let Some(held_out) = held_out else {
        return Ok(());
    };
    // The score that chose the penalty can be near perfect on noise, so it is not the one to show.
    if job.tunes_penalty && choice.score.is_some() {
        let search = PenaltySearch {
            learner: job.learner,
            spec: &problem.learner_spec,
            sample: job.sample(),
            goal: job.goal,
        };
        choice.score = Some(search.score(&held_out.rows, &held_out.values));
    }
    choice.held_out = Some(held_out);
    Ok(())
}

pub(super) fn is_needed(job: &Job, choice: &Choice) -> bool {
    let uses_held_out = job.needs_calibration() || job.goal.decision_metric().is_some();
    // With more examples than are tuned on, no one label moves a view.
    uses_held_out && job.tunes_on_all() && choice.composite.is_supervised()
}

pub(super) fn held_out_scores(
    job: &Job,
    problem: &Problem,
    relabelling: &Relabelling,
    run: &Run,
) -> Result<Option<OutOfFold>> {
    let sample = job.tuning_sample();
    let mut folds = Vec::new();
    for split in job.folds(&sample, 1, "calibration", run) {
        let training = Sample {
            rows: &split.train,
            ..sample
        };
        let Some(labels) = training.labels() else {
            continue;
        };
        let gram = relabelling.gram(job.inputs(), labels, run)?;
        let spec = &problem.learner_spec;
        let split = slice::from_ref(&split);
        folds.extend(select::out_of_fold(
            job.learner,
            spec,
            &*gram,
            &sample,
            split,
            run,
        )?);
    }
    OutOfFold::join(folds)
}
