//! Choosing open parameters by cross-validation.
//!
//! A candidate is an embedding, a kernel and a learner with every parameter fixed. `search` decides
//! which to try, `spaces` embeds the examples for them, `race` scores them on the `folds`, and the
//! `leaderboard` picks the winner.

mod candidate;
mod folds;
mod leaderboard;
mod race;
mod search;
mod spaces;
#[cfg(test)]
mod tests;
mod validation;

pub use candidate::{Specs, Trial};
pub(crate) use folds::{Split, splits, subsample};
pub(crate) use search::Winner;
pub(crate) use validation::{OutOfFold, out_of_fold};

use crate::embedding::Catalogue;
use crate::learner::{Learner, Link, Sample, Tuning};
use crate::scoring::{self, Scorer};
use crate::spec::Grid;
use crate::{Precision, Spec};

/// What is to be searched, on what, and by which metric.
pub(crate) struct Search<'a> {
    pub(crate) catalogue: &'a Catalogue,
    /// The grids of the embeddings that compete.
    pub(crate) embeddings: &'a [Grid],
    /// The kernel, with what the user left open still open.
    pub(crate) kernel: &'a Spec,
    pub(crate) learner: &'static Learner,
    /// The learner's parameters, likewise.
    pub(crate) learner_spec: &'a Spec,
    pub(crate) sample: Sample<'a>,
    pub(crate) splits: &'a [Split],
    /// Gives the metric, such as [`usual_metric`].
    pub(crate) metric: fn(&Learner, &Link) -> &'static Scorer,
    /// The precision of explicit vectors' tiles.
    pub(crate) precision: Precision,
}

/// The metric that suits a learner whose functions are read through `link`.
pub(crate) fn usual_metric(learner: &Learner, link: &Link) -> &'static Scorer {
    if matches!(learner.tuning(), Tuning::Evidence | Tuning::Likelihood) {
        return &scoring::log_likelihood::SCORER;
    }
    match link {
        Link::Softmax => &scoring::brier::SCORER,
        Link::Quantiles { .. } => &scoring::pinball::SCORER,
        Link::Value if learner.takes_loss() => &scoring::custom_loss::SCORER,
        Link::Value => &scoring::r2::SCORER,
        _ => &scoring::accuracy::SCORER,
    }
}
