//! The embedding stage: the chosen embedding, applied to all the training examples.

use super::job::Job;
use crate::data::Inputs;
use crate::defaults::ViewSum;
use crate::embedding::{Applied, Composite, Images};
use crate::learner::{Tuning, ridge_link};
use crate::select::{OutOfFold, Winner};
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
    /// Scores of held-out examples that are fit to calibrate on, if some stage had them at hand.
    pub(super) held_out: Option<OutOfFold>,
    /// Those of [`ViewSum::held_out`].
    pub(super) unflattered: Option<OutOfFold>,
    /// Whether no label had a part in choosing the embedding and the kernel.
    pub(super) is_label_free: bool,
}

impl Choice {
    /// An embedding and a kernel that nothing was compared with.
    pub(super) fn new(composite: Composite, kernel: Spec) -> Self {
        Self {
            composite,
            kernel,
            learner: None,
            score: None,
            trials: Vec::new(),
            held_out: None,
            unflattered: None,
            is_label_free: true,
        }
    }

    /// The default's `views` and the `winner` of the search, or else the usual values, with the examples' images.
    pub(super) fn embed<'j>(
        job: &'j Job,
        mut views: Option<ViewSum>,
        mut winner: Option<Winner<'j>>,
        run: &Run,
    ) -> Result<(Self, Images<'j>)> {
        // Those scores are ridge's, so they say nothing of another learner.
        let unflattered = views.as_mut().and_then(|views| views.held_out.take());
        let unflattered = unflattered.filter(|_| job.tunes_penalty);
        let is_label_free =
            !job.searches_kernel() && views.as_ref().is_none_or(|views| views.is_label_free);
        let searched = winner.as_mut().and_then(|winner| winner.applied.take());
        let at_hand = views.map(ViewSum::into_applied).or(searched);
        let Applied { composite, images } = match at_hand {
            Some(applied) => applied,
            None => {
                let usual = job.embeddings[0].usual();
                let spec = winner
                    .as_ref()
                    .map_or(&usual, |winner| &winner.specs.embedding);
                let labels = job.sample().labels();
                job.options
                    .catalogue()
                    .apply(spec, job.inputs(), labels, run)?
            }
        };
        note_unused_inputs(job.inputs(), &composite, run);
        // There is only one way to leave each example out, and the search has done it. Other learners
        // get new folds, as the winner's scores on the search's were picked for being good.
        let leaves_out = job.learner.tuning() == Tuning::LeaveOut;
        let left_out = |values| OutOfFold {
            link: ridge_link(job.sample().targets),
            rows: job.tuning_rows.clone(),
            values,
        };
        let choice = match winner {
            Some(winner) => Self {
                composite,
                kernel: winner.specs.kernel,
                learner: Some(winner.specs.learner),
                score: Some(winner.score),
                trials: winner.trials,
                held_out: winner.held_out_scores.filter(|_| leaves_out).map(left_out),
                unflattered,
                is_label_free,
            },
            None => Self {
                unflattered,
                is_label_free,
                ..Self::new(
                    composite,
                    images.usual_kernel(&job.kernel, &run.untracked())?.spec,
                )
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
