//! The last stage: a model that keeps only the examples that it needs.

use std::sync::Arc;

use super::choice::Choice;
use super::job::Job;
use super::problem::Problem;
use crate::data::{Targets, pick};
use crate::learner::{Calibration, Machine};
use crate::model::{Encoder, Head, History, Reference, Schema};
use crate::{Model, Result, Run};

pub(super) fn package(
    job: &Job,
    choice: Choice,
    problem: Problem,
    mut machine: Machine,
    calibration: Option<Calibration>,
    run: &Run,
) -> Result<Model> {
    let training_set = &job.training_set;
    let composite = choice.composite;
    let support = machine.support();
    machine.expansion.renumber(&support);

    let id = |row: usize| job.data.id(training_set.origins[row]);
    let counts = &training_set.counts;
    let history = History {
        examples: job.inputs().len(),
        rank: job.rank,
        support: pick(&training_set.origins, &support),
        score: choice.score,
        trials: choice.trials,
        axes: machine.axes,
        reference: Reference::new(&composite, job.inputs(), &support, counts, &id, run)?,
    };

    let mut schema = Schema::of(job.data);
    if let Some(scale) = job.options.scale {
        // The scaler's numbers do not say which option made them.
        schema.recipe.insert("scale".into(), scale.name().into());
    }
    let encoder = Encoder {
        schema,
        scaler: job.scaler.clone(),
        kept: composite.keep(job.inputs(), &support, run)?,
        composite,
        kernel: problem.kernel,
        precision: run.precision,
        tile_precision: job.tile_precision,
        seed: run.seed,
    };

    let head = Head {
        link: machine.link,
        classes: match &training_set.targets {
            Some(Targets::Classes { names, .. }) => names.clone(),
            _ => Vec::new(),
        },
        calibration,
    };
    Ok(Model {
        encoder,
        learner: problem.learner_spec,
        expansion: machine.expansion,
        head: Arc::new(head),
        history,
    })
}
