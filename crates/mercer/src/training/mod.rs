//! From a dataset to a model: scale, search, train, calibrate.

mod examples;
mod job;
mod likelihood;
mod preparation;

use std::sync::Arc;

pub(crate) use examples::{Examples, Examples as TrainingSet};
use job::Job;
pub(crate) use preparation::Preparation;

use crate::data::{Dataset, Inputs, Kind, Targets, Task};
use crate::learner::{Calibration, Link, Sample, Scales, Tuning};
use crate::model::{Encoder, Head, History, Reference, Schema};
use crate::random::Random;
use crate::scaler::Scaler;
use crate::select::{self, Choice};
use crate::{Context, Model, Options, Result, Run};

/// The most examples that a search or a calibration uses, for an SVM and for a learner of cubic cost.
const SEARCHED: [usize; 2] = [6000, 1500];

/// Tunes whatever `options` leave open, and trains on all of `data`.
pub fn fit(data: &Dataset, options: &Options, context: &Context) -> Result<Model> {
    options.check()?;
    context.install(|| train(data, options, &options.run(context)))
}

pub(crate) fn train(data: &Dataset, options: &Options, run: &Run) -> Result<Model> {
    let (learner, given) = options.learner_for(data, run)?;
    let examples = Examples::new(data, learner.task, options)?;
    let rows: Vec<usize> = (0..examples.origins.len()).collect();
    let rank = options.rank.resolve(rows.len(), learner.cubic, run);
    let sample = Sample {
        rank,
        ..examples.sample(&rows, options)
    };
    let scaler = Scaler::learn(
        &examples.inputs,
        &examples.counts,
        options.scale,
        &run.part(0.0, 0.02),
    )?;
    let inputs = &*scaler.apply(&examples.inputs)?;
    let job = Job::new(options, (learner, given), inputs, &run.untracked())?;
    let open = job.check(&sample)?;
    examples.check_classes(open || options.calibrate, run)?;

    let most = SEARCHED[usize::from(learner.cubic)];
    let some = select::subsample(
        rows.len(),
        most,
        sample.targets,
        &mut Random::new(run.seed, "subsample"),
    );
    let (whole, searching) = (
        some.len() == rows.len(),
        run.part(0.02, if open { 0.85 } else { 0.02 }),
    );
    let choice = match open {
        false => None,
        true if whole => job.search(inputs, &examples, &searching)?,
        true => {
            run.note(format!(
                "tuning on {} of the {} examples",
                some.len(),
                rows.len()
            ));
            let inputs = inputs.select(&some);
            job.search(&inputs, &examples.select(&some), &searching)?
                .map(
                    |Choice {
                         specs,
                         score,
                         trials,
                         ..
                     }| Choice {
                        specs,
                        score,
                        trials,
                        embedded: None,
                    },
                )
        }
    };
    if open && choice.is_none() {
        run.warn("there are too few examples or groups to cross-validate, so open parameters take their usual values");
    }

    let run = &run.part(if open { 0.85 } else { 0.02 }, 1.0);
    let mut history = History {
        examples: rows.len(),
        rank,
        ..History::default()
    };
    let (specs, embedded) = choice.map_or((None, None), |choice| {
        (history.score, history.trials) = (Some(choice.score), choice.trials);
        (Some(choice.specs), choice.embedded)
    });
    let (composite, images) = match embedded {
        Some(embedded) => embedded,
        None => job.embed(
            specs.as_ref().map(|specs| &specs[0]),
            inputs,
            &run.part(0.0, 0.4),
        )?,
    };
    if let Inputs::Named(parts) = inputs {
        let is_used = |name: &str| {
            composite
                .terms
                .iter()
                .any(|term| term.spec.get("input") == Some(name))
        };
        for (name, _) in parts.iter().filter(|part| !is_used(&part.0)) {
            run.note(format!(
                "the input `{name}` is not used; to use it, give the embedding a term with input={name}"
            ));
        }
    }
    let (mut kernel, mut spec) = match specs {
        Some([_, kernel, spec]) => (kernel, Some(spec)),
        None => (images.usual_kernel(&job.kernel, run)?.spec, None),
    };
    let (trial, volume) = (
        examples.sample(&some, options),
        likelihood::Volume::new(inputs, &scaler, &composite),
    );
    let tuned = job.maximise_likelihood(
        (&kernel, spec.as_ref()),
        (inputs, &images),
        &volume,
        &trial,
        &run.part(0.4, 0.4),
    )?;
    if let Some((best, trials)) = tuned.map(|tuned| tuned.into_trials(&composite.spec())) {
        (kernel, spec, history.score) = (best.kernel, Some(best.learner), Some(best.score));
        history.trials.extend(trials);
    }
    let (kernel, gram) = job.gram(&kernel, &images, &trial, rank, &run.part(0.4, 0.5))?;
    drop(images);
    let spec = match spec {
        Some(spec) => spec,
        None => (learner.grid)(&job.learner.1, &Scales::of(&*gram, &sample, run)?).usual(),
    };
    (learner.feasible)(&spec, &sample)?;
    let calibrating = options.calibrate && learner.task != Task::Describe;
    let solving = run
        .part(0.5, if calibrating { 0.75 } else { 1.0 })
        .less_memory(gram.traits().bytes);
    let mut machine =
        (learner.fit)(std::slice::from_ref(&spec), &*gram, &sample, &solving).remove(0)?;
    if learner.tuning() == Tuning::Likelihood {
        machine.link = volume.link(&kernel.spec, run);
    }
    let support = machine.support();
    // A variance needs a new example's kernel value with itself, which precomputed data does not give.
    let calibration = match machine
        .posterior
        .filter(|_| inputs.kind() != Kind::Precomputed)
    {
        Some((posterior, _)) => Some(Calibration::Posterior(posterior)),
        None if !calibrating || machine.link == Link::Softmax => None,
        None => {
            let splits = job.calibration_splits(&trial, run);
            select::calibrate(
                (learner, &spec),
                &*gram,
                &trial,
                &splits,
                &run.part(0.75, 1.0),
            )?
        }
    };

    machine.expansion.renumber(&support);
    (history.support, history.axes) =
        (crate::data::pick(&examples.origins, &support), machine.axes);
    let id = |row: usize| data.id(examples.origins[row]);
    history.reference = Reference::new(
        &composite,
        inputs,
        &support,
        &examples.counts,
        &id,
        &run.untracked(),
    )?;
    let kept = composite.keep(inputs, &support, &run.untracked())?;
    let mut schema = Schema::of(data);
    // The scaler's numbers do not say which option made them.
    schema.recipe.extend(
        options
            .scale
            .map(|scale| ("scale".to_owned(), scale.name().to_owned())),
    );
    let encoder = Encoder {
        schema,
        scaler,
        composite,
        kernel,
        kept,
        precision: (run.precision, job.precision),
        seed: run.seed,
    };
    let classes = match examples.targets {
        Some(Targets::Classes { names, .. }) => names,
        _ => Vec::new(),
    };
    Ok(Model {
        encoder,
        learner: spec,
        expansion: machine.expansion,
        head: Arc::new(Head {
            link: machine.link,
            classes,
            calibration,
        }),
        history,
    })
}
