//! A fit with its choices resolved, and its steps.

use std::sync::Arc;

use super::Examples;
use crate::data::{Inputs, Kind, Task};
use crate::embedding::{Composite, Images};
use crate::error::ensure;
use crate::gram::{self, Gram};
use crate::kernel::{self, Kernel};
use crate::learner::{Learner, Sample, Scales, Tuning, dense};
use crate::random::Random;
use crate::select::{self, Choice, Search, Split};
use crate::spec::Grid;
use crate::{Options, Precision, Result, Run, Spec};

/// A small data set is cut into folds again and again, up to this many held-out predictions or [`REPEATS`] times, so
/// that the luck of one cut does not choose the model.
const PREDICTIONS: usize = 1200;
const REPEATS: usize = 8;

pub(super) struct Job<'a> {
    pub(super) options: &'a Options,
    pub(super) learner: (&'static Learner, Spec),
    pub(super) kernel: Spec,
    embeddings: Vec<Grid>,
    /// The precision of explicit vectors' tiles.
    pub(super) precision: Precision,
    /// Whether the inner products are the user's, so that nothing promises that they are positive definite.
    unproved: bool,
}

impl<'a> Job<'a> {
    pub(super) fn new(
        options: &'a Options,
        learner: (&'static Learner, Spec),
        inputs: &Inputs,
        run: &Run,
    ) -> Result<Self> {
        let (kernel, weigh) = (
            options.kernel_for(inputs.kind())?,
            options.search && learner.0.task != Task::Describe,
        );
        let embeddings =
            options
                .catalogue()
                .grids(options.embedding.as_ref(), inputs, weigh, run)?;
        // The tails of a density underflow in f32.
        let double = learner.0.cubic || learner.0.tuning() == Tuning::Likelihood;
        let precision = if double {
            Precision::Double
        } else {
            run.precision
        };
        let unproved = inputs.kind() == Kind::Precomputed || options.custom_embedding.is_some();
        Ok(Self {
            options,
            learner,
            kernel,
            embeddings,
            precision,
            unproved,
        })
    }

    /// Refuses what cannot work before any kernel value is computed, and says whether there is anything to search.
    pub(super) fn check(&self, sample: &Sample) -> Result<bool> {
        let ((learner, spec), name) = (&self.learner, self.learner.0.name);
        let (kernels, learners) = (
            kernel::outline(&self.kernel)?,
            (learner.grid)(
                spec,
                &Scales {
                    spread: 1.0,
                    target: 1.0,
                },
            ),
        );
        ensure!(
            !learner.cubic || Kernel::new(&kernels.usual())?.is_definite(),
            usage: "`{name}` needs a positive definite kernel, which `{}` is not; use another kernel, or an SVM learner",
            self.kernel
        );
        ensure!(
            sample.loss.is_none() || learner.takes_loss(),
            usage: "`{name}` has a loss of its own; to use yours, set the learner to `risk` or `risk-classifier`"
        );
        if learners.is_fixed() {
            (learner.feasible)(&learners.usual(), sample)?;
        }
        if learner.task == Task::Describe || !self.options.search {
            let kernel = (learner.tuning() != Tuning::Likelihood || !self.options.search)
                .then_some(&self.kernel);
            let listed = [self.options.embedding.as_ref(), kernel, Some(spec)]
                .into_iter()
                .flatten()
                .find_map(Spec::listed);
            ensure!(listed.is_none(), usage: "`{name}` is fitted without a search, which needs labels and a self-tuning fit; give `{}` one value", listed.unwrap_or_default());
            return Ok(false);
        }
        Ok(self.embeddings.len() > 1
            || !(self.embeddings[0].is_fixed() && kernels.is_fixed() && learners.is_fixed()))
    }

    pub(super) fn folds(
        &self,
        sample: &Sample,
        repeats: usize,
        purpose: &str,
        run: &Run,
    ) -> Vec<Split> {
        let mut random = Random::new(run.seed, purpose);
        let cut = |_| {
            select::splits(
                sample.rows,
                sample.targets,
                sample.groups,
                self.options.folds,
                &mut random,
            )
        };
        (0..repeats).flat_map(cut).collect()
    }

    /// The splits whose held-out predictions give probabilities or intervals.
    pub(super) fn calibration_splits(&self, sample: &Sample, run: &Run) -> Vec<Split> {
        match self.folds(sample, 1, "calibration", run) {
            folds if folds.is_empty() || self.learner.0.tuning() != Tuning::LeaveOut => folds,
            _ => vec![Split::whole(sample.rows)],
        }
    }

    /// Searches on `inputs`, the scaled form of `examples`, unless they are too few for folds.
    pub(super) fn search<'i>(
        &self,
        inputs: &'i Inputs,
        examples: &Examples,
        run: &Run,
    ) -> Result<Option<Choice<'i>>> {
        let rows: Vec<usize> = (0..inputs.len()).collect();
        let sample = examples.sample(&rows, self.options);
        let folds = self.folds(
            &sample,
            (PREDICTIONS / rows.len()).clamp(1, REPEATS),
            "tuning",
            run,
        );
        let splits = match self.learner.0.tuning() {
            Tuning::Evidence => vec![Split::whole(&rows)],
            // One ordinary fold screens out the hopeless candidates, which are then spared the exact computation.
            Tuning::LeaveOut => folds
                .into_iter()
                .take(1)
                .flat_map(|fold| [fold, Split::whole(&rows)])
                .collect(),
            _ => folds,
        };
        if splits.is_empty() || rows.len() < 4 {
            return Ok(None);
        }
        let search = Search {
            catalogue: &self.options.catalogue(),
            embeddings: &self.embeddings,
            kernel: &self.kernel,
            learner: (self.learner.0, &self.learner.1),
            sample,
            splits: &splits,
            precision: self.precision,
        };
        search.run(inputs, run).map(Some)
    }

    /// Applies the `chosen` embedding, or else the usual one.
    pub(super) fn embed<'i>(
        &self,
        chosen: Option<&Spec>,
        inputs: &'i Inputs,
        run: &Run,
    ) -> Result<(Composite, Images<'i>)> {
        let spec = chosen
            .cloned()
            .unwrap_or_else(|| self.embeddings[0].usual());
        Ok(self
            .options
            .catalogue()
            .sweep(&[spec], inputs, run)?
            .remove(0))
    }

    /// The kernel of `spec`, with its matrix in the form that is quickest to train on. A matrix that must be positive
    /// definite, and might not be, is tested on `some` examples, as a large penalty would hide the fault.
    pub(super) fn gram(
        &self,
        spec: &Spec,
        images: &Images,
        some: &Sample,
        rank: Option<usize>,
        run: &Run,
    ) -> Result<(Kernel, Arc<dyn Gram>)> {
        let (kernel, learner) = (Kernel::new(spec)?, self.learner.0);
        let gram = images.gram(&kernel, self.precision)?;
        if learner.cubic && self.unproved {
            dense::factor_gram(&*gram, some.rows, &[], &[dense::ROUNDING], &run.untracked())?;
        }
        // A factorisation reads each entry once, into memory of its own, and the low-rank route keeps what it needs.
        let once = learner.cubic || rank.is_some() || learner.tuning() == Tuning::Likelihood;
        Ok((
            kernel,
            if once {
                gram
            } else {
                gram::keep(gram, false, run)?
            },
        ))
    }
}
