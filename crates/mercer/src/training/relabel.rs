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
use crate::select::{self, OutOfFold};
use crate::{Result, Run};

/// Gives `choice` held-out scores for which no view saw the label, if any view reads labels.
pub(super) fn hold_out(
    job: &Job,
    choice: &mut Choice,
    problem: &Problem,
    images: &Images,
    run: &Run,
) -> Result<()> {
    if let Some(held_out) = choice.unflattered.take() {
        choice.held_out = Some(held_out);
        return Ok(());
    }
    // With more examples than are tuned on, no one label moves a view.
    let is_small = job.tuning_rows.len() == job.inputs().len();
    if !(job.needs_calibration() && is_small && choice.composite.is_supervised()) {
        return Ok(());
    }
    let quiet = &run.untracked().quietly();
    let relabelling = Relabelling::new(&choice.composite, images, &problem.kernel, quiet)?;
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
        let gram = relabelling.gram(job.inputs(), labels, quiet)?;
        let spec = &problem.learner_spec;
        let split = slice::from_ref(&split);
        folds.extend(select::out_of_fold(
            job.learner,
            spec,
            &*gram,
            &sample,
            split,
            quiet,
        )?);
    }
    choice.held_out = OutOfFold::join(folds)?;
    Ok(())
}
