//! The last stage: a model that keeps only the examples that it needs.

use std::sync::Arc;

use super::choice::Choice;
use super::job::Job;
use super::problem::Problem;
use crate::data::{Kind, Matrix, Task, numbered, pick};
use crate::embedding::{Composite, KeptImages};
use crate::learner::{Expansion, Machine};
use crate::model::{Encoder, Head, History, Reference, Schema};
use crate::novelty::{Examples, Novelty};
use crate::random::Random;
use crate::scoring::Standardiser;
use crate::{Model, Result, Run, select, sort};

/// The mean score of so many examples is known to a few percent of the scores' spread.
const MOST_STANDARDISED: usize = 500;

pub(super) fn package(
    job: &Job,
    choice: Choice,
    problem: Problem,
    images: &KeptImages,
    mut machine: Machine,
    head: Head,
    run: &Run,
) -> Result<Model> {
    let training_set = &job.training_set;
    let composite = choice.composite;
    let mut support = machine.support();
    // Merging copies may have put the examples in another order.
    sort::by_key(&mut support, |&row| training_set.origins[row]);
    let standardiser = standardiser(job, &problem, &machine, run)?;
    let novelty = novelty(job, &composite, &problem, &support, run)?;
    machine.expansion.renumber(&support);

    let id = |row: usize| job.data.id(training_set.origins[row]);
    let counts = &training_set.counts;
    let history = History {
        examples: job.examples,
        rank: problem.rank,
        support: pick(&training_set.origins, &support),
        score: choice.score,
        trials: choice.trials,
        standardiser,
        is_kernel_label_free: choice.is_label_free,
        findings: Vec::new(),
        importances: None,
        digest: None,
        axes: machine.axes,
        reference: Reference::new(&composite, job.inputs(), images, &support, counts, &id, run)?,
    };

    let mut schema = Schema::of(job.data);
    if let Some(scale) = job.options.scale {
        // The scaler's numbers do not say which option made them.
        schema.recipe.insert("scale".into(), scale.name().into());
    }
    let encoder = Encoder {
        schema,
        alignment: job.alignment.clone(),
        scaler: job.scaler.clone(),
        kept: composite.keep(job.inputs(), images, &support, run)?.into(),
        composite,
        kernel: problem.kernel,
        precision: run.precision,
        tile_precision: job.tile_precision,
        seed: run.seed,
    };

    Ok(Model {
        encoder,
        learner: problem.learner_spec,
        expansion: machine.expansion,
        head: Arc::new(head),
        novelty,
        history,
    })
}

/// What lets an evaluation rank a classifier's scores beside those of other folds.
pub(super) fn standardiser(
    job: &Job,
    problem: &Problem,
    machine: &Machine,
    run: &Run,
) -> Result<Option<Standardiser>> {
    if !matches!(job.learner.task, Task::Classify | Task::Survival) {
        return Ok(None);
    }
    let trained = job.sample().rows;
    let targets = job
        .training_set
        .targets
        .as_ref()
        .map(|targets| targets.select(trained));
    let random = &mut Random::new(run.seed, "standardiser");
    let rows = &pick(
        trained,
        &select::subsample(trained.len(), MOST_STANDARDISED, targets.as_ref(), random),
    );
    let functions = machine.expansion.functions().len();
    let mut scores = Matrix::zeros(0, machine.link.width(functions));
    for block in rows.chunks(Expansion::block_size(functions, run)) {
        let values = machine.expansion.evaluate(&*problem.gram, block, run)?;
        scores.append(&machine.link.score_rows(&values));
    }
    let weights = pick(&job.training_set.weights, rows);
    Ok(Some(Standardiser::new(&scores, &weights)))
}

fn novelty(
    job: &Job,
    composite: &Composite,
    problem: &Problem,
    support: &[usize],
    run: &Run,
) -> Result<Option<Novelty>> {
    if !job.options.calibrate {
        return Ok(None);
    }
    let inputs = job.inputs();
    let groups = job.training_set.groups.as_deref();
    let examples = Examples {
        inputs,
        gram: &*problem.gram,
        has_weighted_columns: inputs.kind() == Kind::Vector && composite.is_supervised(),
        support,
        units: &groups.map_or_else(|| (0..inputs.len()).collect(), numbered),
    };
    Novelty::learn(&examples, run)
}
