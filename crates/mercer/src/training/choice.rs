//! The embedding stage: the chosen embedding, applied to all the training examples.

use super::job::Job;
use crate::data::{Inputs, Matrix};
use crate::embedding::{Applied, Composite, Images};
use crate::select::Winner;
use crate::{Result, Run, Spec, Trial};

/// What the model will be made of, and how that was decided.
pub(super) struct Choice {
    pub(super) composite: Composite,
    pub(super) kernel: Spec,
    /// `None` for the usual values, which depend on the kernel's.
    pub(super) learner: Option<Spec>,
    /// The score by which it was chosen, if anything was compared.
    pub(super) score: Option<f64>,
    pub(super) trials: Vec<Trial>,
    /// Those of [`Winner::held_out_scores`].
    pub(super) held_out_scores: Option<Matrix>,
}

impl Choice {
    /// The `winner` of the search, or else the usual values, with the examples' images.
    pub(super) fn embed<'j>(
        job: &'j Job,
        mut winner: Option<Winner<'j>>,
        run: &Run,
    ) -> Result<(Self, Images<'j>)> {
        let at_hand = winner.as_mut().and_then(|winner| winner.applied.take());
        let Applied { composite, images } = match at_hand {
            Some(applied) => applied,
            None => {
                let usual = job.embeddings[0].usual();
                let spec = winner
                    .as_ref()
                    .map_or(&usual, |winner| &winner.specs.embedding);
                job.options.catalogue().apply(spec, job.inputs(), run)?
            }
        };
        note_unused_inputs(job.inputs(), &composite, run);
        let choice = match winner {
            Some(winner) => Self {
                composite,
                kernel: winner.specs.kernel,
                learner: Some(winner.specs.learner),
                score: Some(winner.score),
                trials: winner.trials,
                held_out_scores: winner.held_out_scores,
            },
            None => Self {
                composite,
                kernel: images.usual_kernel(&job.kernel, &run.untracked())?.spec,
                learner: None,
                score: None,
                trials: Vec::new(),
                held_out_scores: None,
            },
        };
        Ok((choice, images))
    }
}

fn note_unused_inputs(inputs: &Inputs, composite: &Composite, run: &Run) {
    let Inputs::Named(parts) = inputs else {
        return;
    };
    for (name, _) in parts {
        let mut used = composite.terms.iter().map(|term| term.spec.get("input"));
        if !used.any(|input| input == Some(name)) {
            run.note(format!(
                "the input `{name}` is not used; \
                 to use it, give the embedding a term with input={name}"
            ));
        }
    }
}
