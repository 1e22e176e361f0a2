//! Fitting again and again on one Gram matrix, with other training rows or other labels.
//!
//! The scaling, the views and the kernel are learned once, from all the examples. That is sound
//! only if no label had a part in choosing them. Each fit then repeats what does read labels: the
//! supervised views, the learner with the tuning of its parameters, and the calibration.

use std::sync::Arc;

use super::calibrate::calibrate;
use super::choice::Choice;
use super::compose::compose;
use super::job::Job;
use super::package::standardiser;
use super::problem::Problem;
use super::search::search_learner;
use super::{penalty, relabel};
use crate::data::Dataset;
use crate::embedding::{Composite, Images, Relabelling};
use crate::kernel::Kernel;
use crate::scoring::Standardiser;
use crate::{Error, Model, Options, Prediction, Result, Run, Spec, Specs, gram};

/// The examples of a job under one kernel.
pub(crate) struct Refitter<'a> {
    job: &'a Job<'a>,
    composite: &'a Composite,
    kernel: &'a Spec,
    relabelling: Relabelling<'a>,
}

/// What came of one fit.
pub(crate) struct Refit {
    pub(crate) specs: Specs,
    /// For the test examples.
    pub(crate) prediction: Prediction,
    pub(crate) standardiser: Option<Standardiser>,
}

/// The work that is done with a [`Refitter`], in a run that shares what the views computed.
type Work<'w, T> = &'w dyn Fn(&Refitter, &Run) -> Result<T>;

impl Refitter<'_> {
    /// `work` on the kernel that `options` give for `data`, or `None` if labels would choose that.
    pub(crate) fn with_new_kernel<T>(
        data: &Dataset,
        options: &Options,
        run: &Run,
        work: Work<T>,
    ) -> Result<Option<T>> {
        let quiet = &run.untracked().quietly();
        let mut job = Job::prepare_unmerged(data, options, quiet)?;
        if job.searches_kernel() {
            return Ok(None);
        }
        let run = &run.sharing(job.inputs());
        let quiet = &run.untracked().quietly();
        let views = compose(&mut job, quiet)?;
        let (choice, images) = Choice::embed(&job, views, None, quiet)?;
        if !choice.is_label_free {
            return Ok(None);
        }
        Self::work_on(&job, &choice.composite, &choice.kernel, &images, run, work).map(Some)
    }

    /// The same on the kernel of a `model` that was fitted to `data` with `options`.
    pub(crate) fn with_kernel_of<T>(
        model: &Model,
        data: &Dataset,
        options: &Options,
        run: &Run,
        work: Work<T>,
    ) -> Result<Option<T>> {
        if !model.history.is_kernel_label_free || !model.was_trained_on(data, run)? {
            return Ok(None);
        }
        let job = Job::prepare_unmerged(data, options, &run.untracked().quietly())?;
        // The caller may have changed the options or the weights since the fit.
        let is_same_fit = !job.searches_kernel()
            && job.learner.name == model.learner().name()
            && job.scaler == model.encoder.scaler
            && job.inputs().len() == model.examples();
        if !is_same_fit {
            return Ok(None);
        }
        let run = &run.sharing(job.inputs());
        let composite = &model.encoder.composite;
        let images = if model.support().len() == model.examples() {
            composite.embed_kept(&model.encoder.kept, &run.untracked())?
        } else {
            composite.embed(job.inputs(), &run.untracked())?
        };
        Self::work_on(&job, composite, model.kernel(), &images, run, work).map(Some)
    }

    fn work_on<T>(
        job: &Job,
        composite: &Composite,
        kernel: &Spec,
        images: &Images,
        run: &Run,
        work: Work<T>,
    ) -> Result<T> {
        let relabelling =
            Relabelling::new(composite, images, &Kernel::new(kernel)?, &run.untracked())?;
        work(
            &Refitter {
                job,
                composite,
                kernel,
                relabelling,
            },
            run,
        )
    }

    /// About the bytes that one fit takes.
    pub(crate) fn workspace(&self) -> usize {
        let size = self.job.inputs().len();
        self.job.learner.workspace(size) + size_of::<f64>() * size * size
    }

    /// Trains on the examples `train` and predicts for `test`. Each example has the label of its
    /// entry in `sources`. All three are places in the data, of examples that have a weight.
    pub(crate) fn fit(
        &self,
        train: &[usize],
        test: &[usize],
        sources: &[usize],
        run: &Run,
    ) -> Result<Refit> {
        let origins = &self.job.training_set.origins;
        let row_of = |example: &usize| origins.partition_point(|origin| origin < example);
        let sources: Vec<usize> = origins
            .iter()
            .map(|&example| row_of(&sources[example]))
            .collect();
        let mut rows: Vec<usize> = train.iter().map(row_of).collect();
        rows.sort_unstable();
        rows.dedup();
        let job = &self.job.on_rows(rows, &sources, run);
        let labels = job
            .sample()
            .labels()
            .ok_or_else(|| Error::data("the data has no labels"))?;
        let gram = gram::keep(self.relabelling.gram(job.inputs(), labels, run)?, true, run)?;

        let mut choice = Choice::new(self.composite.clone(), self.kernel.clone());
        let embedding = self.composite.spec();
        choice.learner = search_learner(job, &embedding, &gram, run)?;
        let mut problem = Problem::on_gram(job, &choice, gram, run)?;
        penalty::tune(job, &mut choice, &mut problem, run)?;
        if job.needs_calibration() && relabel::is_needed(job, &choice) {
            choice.held_out = relabel::held_out_scores(job, &problem, &self.relabelling, run)?;
        }
        let mut machine = problem.solve(job, &choice, run)?;
        let head = calibrate(job, &mut choice, &problem, &mut machine, run)?;
        let columns: Vec<usize> = test.iter().map(row_of).collect();
        let decisions = machine.expansion.evaluate(&*problem.gram, &columns, run)?;
        Ok(Refit {
            prediction: Prediction::new(Arc::new(head), decisions),
            standardiser: standardiser(job, &problem, &machine, run)?,
            specs: Specs {
                embedding,
                kernel: choice.kernel,
                learner: problem.learner_spec,
            },
        })
    }
}
