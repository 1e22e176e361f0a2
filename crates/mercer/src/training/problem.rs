//! The fitting stages: the chosen kernel's Gram matrix, and the learner's solution on it.

use std::slice;
use std::sync::Arc;

use super::choice::Choice;
use super::density::Volume;
use super::job::Job;
use crate::data::{Kind, Task};
use crate::embedding::Images;
use crate::gram::{self, Gram};
use crate::kernel::Kernel;
use crate::learner::{Machine, Sample, Scales, Tuning, dense};
use crate::{Result, Run, Spec};

/// All that the learner needs, with every parameter fixed.
pub(super) struct Problem {
    pub(super) kernel: Kernel,
    /// The kernel among the training examples, in the form that is quickest to train on.
    pub(super) gram: Arc<dyn Gram>,
    pub(super) learner_spec: Spec,
    /// The rank of the low-rank route, or `None` for exact training.
    pub(super) rank: Option<usize>,
}

impl Problem {
    pub(super) fn new(job: &Job, choice: &Choice, images: &Images, run: &Run) -> Result<Self> {
        let learner = job.learner;
        let kernel = Kernel::new(&choice.kernel)?;
        let mut gram = images.gram(&kernel, job.tile_precision)?;

        // Nothing promises that the user's own inner products are positive definite, and a large
        // penalty would hide the fault.
        let is_users =
            job.inputs().kind() == Kind::Precomputed || job.options.custom_embedding.is_some();
        // Principal components see the eigenvalues themselves, and only those of the centred matrix
        // need be positive, as with −½ times squared distances.
        if learner.cubic && is_users && learner.task != Task::Describe {
            let jitters = [dense::ROUNDING];
            dense::factor_gram(&*gram, &job.tuning_rows, &[], &jitters, &run.untracked())?;
        }
        // A factorisation or a density reads each entry once, and the low-rank route keeps what it
        // needs.
        let is_read_once =
            learner.cubic || job.rank.is_some() || learner.tuning() == Tuning::Likelihood;
        // Choosing a penalty on all the examples reads the whole matrix a second time.
        let is_read_twice = job.tunes_penalty && job.tunes_on_all();
        if !is_read_once || is_read_twice {
            gram = gram::keep(gram, is_read_twice, run)?;
        }

        Self::on_gram(job, choice, gram, run)
    }

    /// The problem of a `gram` that is at hand.
    pub(super) fn on_gram(
        job: &Job,
        choice: &Choice,
        gram: Arc<dyn Gram>,
        run: &Run,
    ) -> Result<Self> {
        let learner = job.learner;
        let learner_spec = match &choice.learner {
            Some(spec) => spec.clone(),
            None => {
                let scales = Scales::of(&*gram, &job.sample(), &run.untracked())?;
                (learner.grid)(&job.learner_spec, &scales).usual()
            }
        };
        (learner.feasible)(&learner_spec, &job.sample())?;
        Ok(Self {
            kernel: Kernel::new(&choice.kernel)?,
            gram,
            learner_spec,
            rank: job.rank,
        })
    }

    /// Trains on all the examples.
    pub(super) fn solve(&self, job: &Job, choice: &Choice, run: &Run) -> Result<Machine> {
        let run = &run.less_memory(self.gram.traits().bytes);
        let specs = slice::from_ref(&self.learner_spec);
        let sample = Sample {
            rank: self.rank,
            ..job.sample()
        };
        let mut machine = (job.learner.fit)(specs, &*self.gram, &sample, run).remove(0)?;
        if job.learner.tuning() == Tuning::Likelihood {
            // The learner sees only kernel values, so it cannot know what they integrate to.
            machine.link = Volume::new(job, &choice.composite).link(&self.kernel.spec, run);
        }
        Ok(machine)
    }
}
