//! Choosing open parameters by cross-validation.
//!
//! A candidate is an embedding, a kernel and a learner with every parameter fixed. `search` decides
//! which to try, `spaces` embeds the examples for them, `race` scores them on the `folds`, and the
//! `leaderboard` picks the winner.

mod candidate;
mod folds;
mod leaderboard;
mod on_gram;
mod penalty;
mod race;
mod search;
mod spaces;
#[cfg(test)]
mod tests;
mod validation;

pub use candidate::{Specs, Trial};
pub(crate) use folds::{Split, splits, subsample};
pub(crate) use penalty::{PenaltySearch, squared_error};
pub(crate) use search::Winner;
pub(crate) use validation::{OutOfFold, out_of_fold};

use crate::embedding::Catalogue;
use crate::learner::{Learner, Link, Sample, Tuning};
use crate::scoring::{self, Goal, Scorer};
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
    pub(crate) goal: Goal,
    /// The precision of explicit vectors' tiles.
    pub(crate) precision: Precision,
}

/// The metric that judges a learner whose functions are read through `link`: that of the `goal`,
/// unless the learner is for more than one predicted value.
pub(crate) fn metric_for(goal: Goal, learner: &Learner, link: &Link) -> &'static Scorer {
    if matches!(learner.tuning(), Tuning::Evidence | Tuning::Likelihood) {
        return &scoring::log_likelihood::SCORER;
    }
    match (link, goal.metric) {
        (Link::Quantiles { .. }, _) => &scoring::pinball::SCORER,
        (_, Some(metric)) => metric,
        (Link::Softmax, _) if learner.tuning() == Tuning::Folds => &scoring::brier::SCORER,
        (Link::Value, _) if learner.takes_loss() => &scoring::custom_loss::SCORER,
        (Link::Value, _) => &scoring::r2::SCORER,
        (Link::Risk, _) => &scoring::concordance::SCORER,
        _ => &scoring::accuracy::SCORER,
    }
}
