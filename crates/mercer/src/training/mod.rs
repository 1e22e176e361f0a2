//! From a dataset to a model. [`train`] lists the stages, and each has a file of its own.

mod calibrate;
mod choice;
mod density;
mod job;
mod likelihood;
mod package;
mod preparation;
mod problem;
mod search;
mod training_set;

pub(crate) use preparation::Preparation;
pub(crate) use training_set::TrainingSet;

use calibrate::calibrate;
use choice::Choice;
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
    context.install(|| {
        if !options.search {
            return train(data, options, run);
        }
        let (learner, _) = options.learner_for(data, &run.quietly())?;
        let Audit {
            findings,
            regrouped,
        } = Audit::of(data, learner.task, run)?;
        // These come first, so that the user can stop a run that is not worth waiting for.
        run.report(&findings);
        let mut model = train(regrouped.as_ref().unwrap_or(data), options, run)?;
        model.history.findings = findings;
        Ok(model)
    })
}

/// The whole procedure, which an evaluation repeats on each of its folds.
pub(crate) fn train(data: &Dataset, options: &Options, run: &Run) -> Result<Model> {
    let [preparing, training] = run.stages([Stage::Prepare, Stage::Train]);
    let job = &Job::prepare(data, options, &preparing)?;
    let [searching, embedding, comparing, solving, calibrating] = training.stages([
        Stage::Search.only_if(job.needs_search),
        Stage::Embed,
        Stage::Compare,
        Stage::Solve,
        Stage::Calibrate.only_if(job.needs_calibration()),
    ]);

    let winner = search(job, &searching)?;
    let (mut choice, images) = Choice::embed(job, winner, &embedding)?;
    likelihood::refine(job, &mut choice, &images, &run.untracked())?;
    let problem = Problem::new(job, &choice, images, &comparing)?;
    let machine = problem.solve(job, &choice, &solving)?;
    // Scores on the training rows are overconfident, so calibration uses held-out ones.
    let head = calibrate(job, &choice, &problem, &machine, &calibrating)?;
    package(job, choice, problem, machine, head, &run.untracked())
}
