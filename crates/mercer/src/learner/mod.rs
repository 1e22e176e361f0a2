//! Learners. Each sees only a matrix of kernel values and a [`Sample`], and gives a [`Machine`].
//!
//! To add one, describe it as a [`Learner`] in a file of its own, and list it in [`LEARNERS`]. Most
//! are a few lines over one of three solvers:
//!
//! | Solver | Solves | Serves |
//! |---|---|---|
//! | [`svm`] | A quadratic over a box, by SMO | The five SVMs, quantiles |
//! | [`risk`] | Any convex loss, by L-BFGS | Logistic, Cox, a user's loss, low-rank SVMs |
//! | [`ridge`] | A linear system, by Cholesky | Ridge, Gaussian processes, discriminants |

mod advice;
pub(crate) mod basis;
mod calibration;
mod cox;
pub(crate) mod dense;
mod density;
mod discriminant;
mod expansion;
pub(crate) mod gp;
mod hazard;
pub(crate) mod leave_out;
mod link;
mod loss;
mod machine;
pub(crate) mod operator;
mod pca;
mod posterior;
mod quantile;
mod refinement;
mod ridge;
mod risk;
mod sample;
mod spectrum;
mod svm;
pub(crate) mod tails;
#[cfg(test)]
mod tests;

pub(crate) use calibration::{Calibration, Logits, nested, reconcile};
pub(crate) use cox::PartialLikelihood;
pub use expansion::{Expansion, Function};
pub(crate) use hazard::BaselineHazard;
pub(crate) use leave_out::RidgePath;
pub(crate) use link::{Link, pairs, softmax};
pub use loss::Loss;
pub(crate) use machine::{Axes, Machine};
pub(crate) use ridge::{Bias, ridge_link};
pub(crate) use sample::{Sample, Scales};

use crate::data::Task;
use crate::gram::Gram;
use crate::spec::{Grid, Key, unknown};
use crate::{Result, Run, Spec};

/// Every learner, in the order in which messages list them.
const LEARNERS: &[&Learner] = &[
    &svm::SVC,
    &svm::NU_SVC,
    &svm::SVR,
    &svm::NU_SVR,
    &svm::ONE_CLASS,
    &ridge::RIDGE,
    &ridge::RIDGE_CLASSIFIER,
    &gp::GP,
    &risk::LOGISTIC,
    &quantile::QUANTILE,
    &discriminant::DISCRIMINANT,
    &cox::COX,
    &density::DENSITY,
    &pca::PCA,
    &risk::RISK,
    &risk::RISK_CLASSIFIER,
];

/// Fits each spec in turn, so that one may start from the last one's solution.
type FitAll = fn(&[Spec], &dyn Gram, &Sample, &Run) -> Vec<Result<Machine>>;

/// Fits one spec from nothing.
type FitOne = fn(&Spec, &dyn Gram, &Sample, &Run) -> Result<Machine>;

/// A built-in learner.
pub(crate) struct Learner {
    pub(crate) name: &'static str,
    pub(crate) task: Task,
    /// The parameters that its spec may give, with their ranges.
    keys: &'static [Key],
    /// Whether it factorises the whole matrix. Such a learner needs a positive semi-definite
    /// kernel, gets f64 tiles for vectors, and is tuned on fewer examples.
    pub(crate) cubic: bool,
    tuning: Tuning,
    /// The candidates that a checked spec leaves open. Warm starts run along the last axis.
    pub(crate) grid: fn(&Spec, &Scales) -> Grid,
    /// Refuses, before any kernel work, a spec that has no solution on this sample.
    pub(crate) feasible: fn(&Spec, &Sample) -> Result<()>,
    pub(crate) fit: FitAll,
}

/// How a learner's candidates are judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tuning {
    /// By its predictions for held-out folds.
    Folds,
    /// By its exact predictions for each example or group left out; see [`leave_out`].
    LeaveOut,
    /// By the marginal likelihood of the labels; see [`gp::Evidence`].
    Evidence,
    /// By the likelihood of held-out examples, which needs no labels.
    Likelihood,
    /// Not at all.
    None,
}

impl Learner {
    /// How its candidates are judged.
    pub(crate) fn tuning(&self) -> Tuning {
        self.tuning
    }

    /// About the bytes that it allocates to train on, or be tuned on, this many examples.
    pub(crate) fn workspace(&self, examples: usize) -> usize {
        if self.cubic {
            // An eigendecomposition is the most that any of them needs.
            let entries = examples.saturating_pow(2);
            entries.saturating_mul(spectrum::BYTES_PER_ENTRY)
        } else {
            svm::workspace(examples)
        }
    }

    /// About the bytes that one of its machines for `sample` takes, if that is more than a few
    /// numbers an example.
    pub(crate) fn solution_bytes(&self, sample: &Sample) -> usize {
        let has_pairs = [svm::SVC.name, svm::NU_SVC.name].contains(&self.name);
        if has_pairs {
            svm::pairs_bytes(sample)
        } else {
            0
        }
    }

    /// Whether it minimises [`Sample::loss`].
    pub(crate) fn takes_loss(&self) -> bool {
        [risk::RISK.name, risk::RISK_CLASSIFIER.name].contains(&self.name)
    }
}

/// Every learner.
pub(crate) fn all() -> impl Iterator<Item = &'static Learner> {
    LEARNERS.iter().copied()
}

/// The learner that `spec` names, once its keys and ranges are checked.
pub(crate) fn find(spec: &Spec) -> Result<&'static Learner> {
    let Some(learner) = all().find(|learner| learner.name == spec.name()) else {
        let names = all().map(|learner| learner.name);
        return Err(unknown("learner", spec.name(), names));
    };
    spec.check(&[learner.keys])?;
    Ok(learner)
}

/// The learner for a task when the user names none. A sum of views takes ridge, which has one
/// parameter and finds it without folds.
pub(crate) fn default(task: Task, on_views: bool) -> Spec {
    Spec::new(match task {
        Task::Classify if on_views => ridge::RIDGE_CLASSIFIER.name,
        Task::Classify => svm::SVC.name,
        Task::Regress => ridge::RIDGE.name,
        Task::Survival => cox::COX.name,
        Task::Describe => svm::ONE_CLASS.name,
    })
}

/// A machine for each of `specs`, for a learner that has no warm start.
fn fit_each(
    fit: FitOne,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Vec<Result<Machine>> {
    let fit_one = |spec| fit(spec, gram, sample, run);
    specs.iter().map(fit_one).collect()
}

/// The results for `count` specs, which all fail if the work that they share does.
fn or_all_fail<T: Clone>(count: usize, results: Result<Vec<Result<T>>>) -> Vec<Result<T>> {
    results.unwrap_or_else(|error| vec![Err(error); count])
}
