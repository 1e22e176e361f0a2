//! From a dataset to a model: scale, search, train, calibrate.

mod examples;

use std::sync::Arc;

pub(crate) use examples::Examples;

use crate::data::{Dataset, Inputs, Targets, Task};
use crate::embedding::{Composite, Images};
use crate::error::ensure;
use crate::gram::{self, Gram};
use crate::kernel::{self, Kernel};
use crate::learner::{Learner, Sample, Scales};
use crate::model::{Encoder, Head, History, Schema};
use crate::random::Random;
use crate::scaler::Scaler;
use crate::select::{self, Choice, Search, Split};
use crate::spec::Grid;
use crate::{Context, Model, Options, Precision, Result, Run, Spec};

/// The most examples that a search or a calibration uses, for an SVM and for a learner of cubic cost.
const SEARCHED: [usize; 2] = [6000, 1500];
/// A small data set is cut into folds again and again, up to this many held-out predictions or [`REPEATS`] times, so
/// that the luck of one cut does not choose the model.
const PREDICTIONS: usize = 600;
const REPEATS: usize = 4;

/// Tunes whatever `options` leave open, and trains on all of `data`.
pub fn fit(data: &Dataset, options: &Options, context: &Context) -> Result<Model> {
    options.check()?;
    context.install(|| train(data, options, &options.run(context)))
}

/// A fit with its choices resolved.
struct Job<'a> {
    options: &'a Options,
    learner: (&'static Learner, Spec),
    kernel: Spec,
    embeddings: Vec<Grid>,
    /// The precision of explicit vectors' tiles.
    precision: Precision,
}

pub(crate) fn train(data: &Dataset, options: &Options, run: &Run) -> Result<Model> {
    let (learner, kernel) = (options.learner_for(data, run)?, options.kernel_for(data.inputs.kind())?);
    let (task, examples) = (learner.0.task, Examples::new(data, learner.0.task, options)?);
    let rows: Vec<usize> = (0..examples.origins.len()).collect();
    let (rank, loss) = (options.rank.resolve(rows.len(), learner.0.cubic, run), options.loss.as_deref());
    let sample = Sample { rows: &rows, targets: examples.targets.as_ref(), weights: &examples.weights, rank, loss };
    let scaler = Scaler::learn(&examples.inputs, &examples.counts, options.scale, &run.part(0.0, 0.02))?;
    let inputs = &*scaler.apply(&examples.inputs)?;
    let embeddings = options.catalogue().grids(
        options.embedding.as_ref(),
        inputs,
        options.search && task != Task::Describe,
        &run.part(0.0, 0.0),
    )?;
    let precision = if learner.0.cubic { Precision::Double } else { run.precision };
    let job = Job { options, learner, kernel, embeddings, precision };
    let open = job.check(&sample)?;
    examples.check_classes(open || options.calibrate, run)?;

    let most = SEARCHED[usize::from(job.learner.0.cubic)];
    let some = select::subsample(rows.len(), most, sample.targets, &mut Random::new(run.seed, "subsample"));
    let (whole, searching) = (some.len() == rows.len(), run.part(0.02, if open { 0.85 } else { 0.02 }));
    let choice = match open {
        false => None,
        true if whole => job.search(inputs, &examples, &searching)?,
        true => {
            run.note(&format!("tuning on {} of the {} examples", some.len(), rows.len()));
            let inputs = inputs.select(&some);
            job.search(&inputs, &examples.select(&some), &searching)?
                .map(|Choice { specs, score, trials, .. }| Choice { specs, score, trials, embedded: None })
        }
    };
    if open && choice.is_none() {
        run.warn("there are too few examples or groups to cross-validate, so open parameters take their usual values");
    }

    let run = &run.part(if open { 0.85 } else { 0.02 }, 1.0);
    let mut history = History { examples: rows.len(), rank, ..History::default() };
    let (specs, embedded) = choice.map_or((None, None), |choice| {
        (history.score, history.trials) = (Some(choice.score), choice.trials);
        (Some(choice.specs), choice.embedded)
    });
    let (composite, images) = match embedded {
        Some(embedded) => embedded,
        None => job.embed(specs.as_ref().map(|specs| &specs[0]), inputs, &run.part(0.0, 0.4))?,
    };
    let (kernel, gram) = job.gram(specs.as_ref().map(|specs| &specs[1]), &images, rank, &run.part(0.4, 0.5))?;
    drop(images);
    let (learner, given) = &job.learner;
    let spec = match specs {
        Some([_, _, spec]) => spec,
        None => (learner.grid)(given, &Scales::of(&*gram, &sample, run)?).usual(),
    };
    (learner.feasible)(&spec, &sample)?;
    let calibrating = options.calibrate && task != Task::Describe;
    let solving = run.part(0.5, if calibrating { 0.75 } else { 1.0 }).less_memory(gram.traits().bytes);
    let mut machine = (learner.fit)(std::slice::from_ref(&spec), &*gram, &sample, &solving).remove(0)?;
    let splits = if calibrating { job.splits(&some, &examples, 1, "calibration", run) } else { Vec::new() };
    let calibration = select::calibrate(
        learner,
        &spec,
        &*gram,
        &Sample { rows: &some, rank: None, ..sample },
        &splits,
        &run.part(0.75, 1.0),
    )?;

    // A constant function needs no example, but an embedding needs one to compare with.
    let support = Some(machine.expansion.support()).filter(|support| !support.is_empty()).unwrap_or_else(|| vec![0]);
    machine.expansion.renumber(&support);
    history.support = crate::data::pick(&examples.origins, &support);
    let kept = composite.keep(inputs, &support, &run.part(0.0, 0.0))?;
    let encoder = Encoder {
        schema: Schema::of(data),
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
        head: Arc::new(Head { link: machine.link, classes, calibration }),
        history,
    })
}

impl Job<'_> {
    /// Refuses what cannot work before any kernel value is computed, and says whether there is anything to search.
    fn check(&self, sample: &Sample) -> Result<bool> {
        let (learner, spec) = &self.learner;
        let (kernels, learners) =
            (kernel::outline(&self.kernel)?, (learner.grid)(spec, &Scales { spread: 1.0, target: 1.0 }));
        ensure!(
            !learner.cubic || Kernel::new(&kernels.usual())?.is_definite(),
            usage: "`{}` needs a positive definite kernel, which `{}` is not; use another kernel, or an SVM learner",
            learner.name, self.kernel
        );
        if learners.is_fixed() {
            (learner.feasible)(&learners.usual(), sample)?;
        }
        if learner.task == Task::Describe || !self.options.search {
            let listed = [self.options.embedding.as_ref(), Some(&self.kernel), Some(spec)]
                .into_iter()
                .flatten()
                .find_map(Spec::listed);
            ensure!(listed.is_none(), usage: "`{}` is fitted without a search, which needs labels and a self-tuning fit; give `{}` one value", learner.name, listed.unwrap_or_default());
            return Ok(false);
        }
        Ok(self.embeddings.len() > 1 || !(self.embeddings[0].is_fixed() && kernels.is_fixed() && learners.is_fixed()))
    }

    fn splits(&self, rows: &[usize], examples: &Examples, repeats: usize, purpose: &str, run: &Run) -> Vec<Split> {
        let (mut random, groups) = (Random::new(run.seed, purpose), examples.groups.as_deref());
        (0..repeats)
            .flat_map(|_| select::splits(rows, examples.targets.as_ref(), groups, self.options.folds, &mut random))
            .collect()
    }

    /// Searches on `inputs`, the scaled form of `examples`, unless they are too few for folds.
    fn search<'a>(&self, inputs: &'a Inputs, examples: &Examples, run: &Run) -> Result<Option<Choice<'a>>> {
        let rows: Vec<usize> = (0..inputs.len()).collect();
        let splits = self.splits(&rows, examples, (PREDICTIONS / rows.len()).clamp(1, REPEATS), "tuning", run);
        if splits.is_empty() || rows.len() < 4 {
            return Ok(None);
        }
        let search = Search {
            catalogue: &self.options.catalogue(),
            embeddings: &self.embeddings,
            kernel: &self.kernel,
            learner: (self.learner.0, &self.learner.1),
            sample: Sample {
                rows: &rows,
                targets: examples.targets.as_ref(),
                weights: &examples.weights,
                rank: None,
                loss: self.options.loss.as_deref(),
            },
            splits: &splits,
            precision: self.precision,
        };
        search.run(inputs, run).map(Some)
    }

    /// Applies the `chosen` embedding, or else the usual one.
    fn embed<'a>(&self, chosen: Option<&Spec>, inputs: &'a Inputs, run: &Run) -> Result<(Composite, Images<'a>)> {
        let spec = chosen.cloned().unwrap_or_else(|| self.embeddings[0].usual());
        Ok(self.options.catalogue().sweep(&[spec], inputs, run)?.remove(0))
    }

    /// The `chosen` kernel, or else the usual one, with its matrix in the form that is quickest to train on.
    fn gram(
        &self,
        chosen: Option<&Spec>,
        images: &Images,
        rank: Option<usize>,
        run: &Run,
    ) -> Result<(Kernel, Arc<dyn Gram>)> {
        let kernel = chosen.map_or_else(|| images.usual_kernel(&self.kernel, run), Kernel::new)?;
        let gram = images.gram(&kernel, self.precision)?;
        // A factorisation reads each entry once, into memory of its own, and the low-rank route keeps what it needs.
        Ok((kernel, if self.learner.0.cubic || rank.is_some() { gram } else { gram::keep(gram, false, run)? }))
    }
}
