//! The search stage: on which examples and folds the candidates compete.

use std::sync::Arc;

use super::job::Job;
use super::training_set::TrainingSet;
use crate::data::Inputs;
use crate::embedding::Catalogue;
use crate::gram::Gram;
use crate::learner::{Sample, Tuning};
use crate::select::{Search, Split, Winner};
use crate::{Result, Run, Spec};

/// A small data set is cut into folds again and again, up to this many held-out predictions or
/// [`MOST_REPEATS`] times, so that the luck of one cut does not choose the model.
const WANTED_PREDICTIONS: usize = 1200;
const MOST_REPEATS: usize = 8;

/// The best candidate, unless nothing is open or the examples are too few to tell.
pub(super) fn search<'j>(job: &'j Job, run: &Run) -> Result<Option<Winner<'j>>> {
    if !job.needs_search || !job.can_hold_out(run) {
        return Ok(None);
    }
    let winner = if job.tunes_on_all() {
        search_on(job, job.inputs(), &job.training_set, run)?
    } else {
        search_on_subsample(job, run)?
    };
    Ok(Some(winner))
}

/// The best learner on `gram`, the matrix of the job's one kernel on this `embedding`, unless nothing
/// is open or the examples are too few to tell.
pub(super) fn search_learner(
    job: &Job,
    embedding: &Spec,
    gram: &Arc<dyn Gram>,
    run: &Run,
) -> Result<Option<Spec>> {
    if !job.needs_search || !job.can_hold_out(run) {
        return Ok(None);
    }
    let sample = job.tuning_sample();
    let splits = splits(job, &sample, run);
    let catalogue = job.options.catalogue();
    let search = search_of(job, &catalogue, sample, &splits);
    search.run_on_gram(embedding, gram, run).map(Some)
}

fn search_on_subsample(job: &Job, run: &Run) -> Result<Winner<'static>> {
    let rows = &job.tuning_rows;
    let all = job.inputs().len();
    run.note(format!("tuning on {} of the {all} examples", rows.len()));
    let inputs = job.inputs().select(rows);
    let winner = search_on(
        job,
        &inputs,
        &job.training_set.select(rows),
        &run.sharing(&inputs),
    )?;
    // The embedding is learned again from all the examples, so what came of it here is of no use.
    Ok(Winner {
        specs: winner.specs,
        score: winner.score,
        trials: winner.trials,
        applied: None,
        held_out_scores: None,
    })
}

/// Searches on `inputs`, the scaled form of `training_set`.
fn search_on<'i>(
    job: &Job,
    inputs: &'i Inputs,
    training_set: &TrainingSet,
    run: &Run,
) -> Result<Winner<'i>> {
    let rows: Vec<usize> = (0..inputs.len()).collect();
    let sample = training_set.sample(&rows, job.options);
    let splits = splits(job, &sample, run);
    let catalogue = job.options.catalogue();
    search_of(job, &catalogue, sample, &splits).run(inputs, run)
}

fn search_of<'a>(
    job: &'a Job,
    catalogue: &'a Catalogue,
    sample: Sample<'a>,
    splits: &'a [Split],
) -> Search<'a> {
    Search {
        catalogue,
        embeddings: &job.embeddings,
        kernel: &job.kernel,
        learner: job.learner,
        learner_spec: &job.learner_spec,
        sample,
        splits,
        goal: job.goal,
        precision: job.tile_precision,
    }
}

fn splits(job: &Job, sample: &Sample, run: &Run) -> Vec<Split> {
    let repeats = (WANTED_PREDICTIONS / sample.rows.len()).clamp(1, MOST_REPEATS);
    let mut folds = job.folds(sample, repeats, "tuning", run);
    match job.learner.tuning() {
        Tuning::Evidence => folds = vec![Split::whole(sample.rows)],
        // One ordinary fold screens out the hopeless candidates, which are then spared the exact
        // computation.
        Tuning::LeaveOut if !folds.is_empty() => {
            folds.truncate(1);
            folds.push(Split::whole(sample.rows));
        }
        _ => {}
    }
    folds
}
