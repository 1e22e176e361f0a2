//! From a dataset to a model. [`train`] lists the stages, and each has a file of its own.

mod calibrate;
mod choice;
mod compose;
mod copies;
mod density;
mod job;
mod lengths;
mod likelihood;
mod package;
mod penalty;
mod preparation;
mod problem;
mod refit;
mod relabel;
mod search;
mod training_set;

pub(crate) use preparation::Preparation;
pub(crate) use refit::{Refit, Refitter};
pub(crate) use training_set::TrainingSet;

use calibrate::calibrate;
use choice::Choice;
use compose::compose;
use job::Job;
use package::package;
use problem::Problem;
use search::search;

use crate::audit::Audit;
use crate::data::Dataset;
use crate::stage::Stage;
use crate::{Context, Model, Options, Result, Run};

/// Tunes whatever `options` leave open, and trains on all of `data`.
pub fn fit(data: &Dataset, options: &Options, context: &Context) -> Result<Model> {
    options.check()?;
    let run = &options.run(context);
    options.warn_of_idle_scale(run);
    context.install(|| {
        if !options.search {
            return train(data, options, run);
        }
        let task = options.task_for(data, &run.quietly())?;
        let Audit {
            findings,
            regrouped,
            digest,
        } = Audit::of(data, task, run)?;
        // These come first, so that the user can stop a run that is not worth waiting for.
        run.report(&findings);
        let mut model = train(regrouped.as_ref().unwrap_or(data), options, run)?;
        model.history.findings = findings;
        model.history.digest = digest;
        Ok(model)
    })
}

/// The whole procedure, which an evaluation repeats on each of its folds.
pub(crate) fn train(data: &Dataset, options: &Options, run: &Run) -> Result<Model> {
    let [preparing, training] = run.stages([Stage::Prepare, Stage::Train]);
    let mut job = Job::prepare(data, options, &preparing)?;
    let is_composed = job.composer.is_some();
    let [
        composing,
        searching,
        embedding,
        comparing,
        tuning,
        solving,
        calibrating,
    ] = training.sharing(job.inputs()).stages([
        Stage::Compose.only_if(is_composed),
        Stage::Search.only_if(job.needs_search),
        Stage::Embed.only_if(!is_composed),
        Stage::Compare,
        Stage::Solve.only_if(job.tunes_penalty || job.grows_rank),
        job.solving_stage(),
        Stage::Calibrate.only_if(job.needs_calibration()),
    ]);

    let mut views = compose(&mut job, &composing)?;
    let importances = views.as_mut().and_then(|views| views.importances.take());
    let job = &job;
    let winner = search(job, &searching)?;
    let (mut choice, images) = Choice::embed(job, views, winner, &embedding)?;
    let images = likelihood::refine(job, &mut choice, images, &run.untracked())?;
    if !relabel::is_needed(job, &choice) {
        // No view learns again, and what they shared may be as large as their images.
        embedding.forget_shared(job.inputs());
    }
    let mut problem = Problem::new(job, &choice, &images, &comparing)?;
    penalty::tune(job, &mut choice, &mut problem, &tuning)?;
    relabel::hold_out(job, &mut choice, &problem, &images, &tuning)?;
    let images = choice.composite.kept_images(images);
    let mut machine = problem.solve(job, &choice, &solving)?;
    // Scores on the training rows are overconfident, so calibration uses held-out ones.
    let head = calibrate(job, &mut choice, &problem, &mut machine, &calibrating)?;
    let mut model = package(
        job,
        choice,
        problem,
        &images,
        machine,
        head,
        &run.untracked(),
    )?;
    model.history.importances = importances;
    Ok(model)
}
