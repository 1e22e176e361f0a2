//! A fitted model.

mod blocks;
mod covariance;
mod density;
mod encoder;
mod file;
mod importances;
mod intervals;
mod libsvm;
mod novelty;
mod prediction;
mod reference;
mod rkhs;
mod schema;
mod survival;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use blocks::Blocks;
pub(crate) use encoder::Encoder;
pub(crate) use prediction::Head;
pub use prediction::{Extras, Prediction};
pub(crate) use reference::Reference;
pub(crate) use schema::Schema;

use crate::audit::Fingerprints;
use crate::data::{Dataset, Inputs, Kind, Task};
use crate::learner::{self, Axes, Expansion};
use crate::novelty::Novelty;
use crate::scoring::Standardiser;
use crate::{Approximation, Claim, Context, Finding, Result, Run, Spec, Trial, select};

/// How a model came about. Prediction uses none of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    /// The number of training examples with a weight above 0.
    pub(crate) examples: usize,
    /// The rank of the low-rank route, if it was taken.
    pub(crate) rank: Option<usize>,
    /// Each support example's place in the training data.
    pub(crate) support: Vec<usize>,
    /// The score by which it was chosen, if anything was compared.
    pub(crate) score: Option<f64>,
    pub(crate) trials: Vec<Trial>,
    /// What puts a classifier's scores on the scale of other folds' models. No file holds it.
    pub(crate) standardiser: Option<Standardiser>,
    /// Whether no label had a part in choosing the embedding and the kernel. No file holds it.
    pub(crate) is_kernel_label_free: bool,
    /// What was wrong with the training data. No file holds it.
    pub(crate) findings: Vec<Finding>,
    /// A hash of the training examples, if the fit took one. No file holds it.
    pub(crate) digest: Option<u64>,
    /// For a default model of a table, each value column's share of what moves it.
    pub(crate) importances: Option<Vec<f64>>,
    /// The axes that the learner found, if it projects.
    pub(crate) axes: Option<Axes>,
    /// The mean training embedding, which explanations start from.
    pub(crate) reference: Reference,
}

/// An embedding, a kernel and a trained learner, with the scaling and the support examples that
/// prediction needs.
#[derive(Clone)]
pub struct Model {
    pub(crate) encoder: Encoder,
    pub(crate) learner: Spec,
    pub(crate) expansion: Expansion,
    pub(crate) head: Arc<Head>,
    /// What tells how unusual a new example is.
    pub(crate) novelty: Option<Novelty>,
    pub(crate) history: History,
}

impl Model {
    /// Predicts for each example of `data`. Columns are matched by name, and labels are ignored.
    ///
    /// The result holds every function's value at every example. If those are many, as with an SVM
    /// of many classes, use [`predict_blocks`](Self::predict_blocks).
    pub fn predict(&self, data: &Dataset, context: &Context) -> Result<Prediction> {
        self.predict_with(data, Extras::default(), context)
    }

    /// As [`predict`](Self::predict), with the further work that a Gaussian process needs for its
    /// [`deviations`](Prediction::deviations) and [`intervals`](Prediction::intervals). Other
    /// models need none.
    pub fn predict_with_intervals(&self, data: &Dataset, context: &Context) -> Result<Prediction> {
        let extras = Extras {
            intervals: true,
            ..Extras::default()
        };
        self.predict_with(data, extras, context)
    }

    /// As [`predict`](Self::predict), with the `extras` that take further work.
    pub fn predict_with(
        &self,
        data: &Dataset,
        extras: Extras,
        context: &Context,
    ) -> Result<Prediction> {
        let run = &self.encoder.run(context);
        let prediction = context.install(|| self.predict_with_extras(data, extras, run))?;
        run.report(prediction.findings());
        Ok(prediction)
    }

    /// The embedding, with every parameter.
    pub fn embedding(&self) -> Spec {
        self.encoder.composite.spec()
    }

    /// The kernel, with every parameter.
    pub fn kernel(&self) -> &Spec {
        &self.encoder.kernel.spec
    }

    /// The learner, with every parameter.
    pub fn learner(&self) -> &Spec {
        &self.learner
    }

    /// Whether the kernel, over the exact embedding, can approximate every continuous function of
    /// the input.
    pub fn universal(&self) -> Claim {
        self.encoder
            .composite
            .universal(&self.encoder.kernel, &self.encoder.schema.inputs)
    }

    /// What stands in for the exact computation, if anything does.
    pub fn approximation(&self) -> Option<Approximation> {
        Approximation::with_rank(self.encoder.composite.approximation(), self.history.rank)
    }

    /// The rank of the low-rank route, or `None` if it was trained exactly.
    #[doc(hidden)]
    pub fn rank(&self) -> Option<usize> {
        self.history.rank
    }

    /// The sort of answer that it gives.
    pub fn task(&self) -> Task {
        self.head.task()
    }

    /// The labels of the classes, in the order of their scores. Only a classifier has any.
    pub fn classes(&self) -> &[String] {
        &self.head.classes
    }

    /// The kind of data that it was trained on.
    pub fn kind(&self) -> Kind {
        self.encoder.schema.kind
    }

    /// The number of value columns that it takes; 0 for sparse vectors and for data that has none.
    pub fn width(&self) -> usize {
        self.encoder.schema.width
    }

    /// The names of the value columns, if the training data had names.
    pub fn columns(&self) -> Option<&[String]> {
        self.encoder.schema.columns.as_deref()
    }

    /// How the training data was read; see [`Dataset::with_recipe`].
    pub fn recipe(&self) -> &BTreeMap<String, String> {
        &self.encoder.schema.recipe
    }

    /// The number of training examples with a weight above 0.
    pub fn examples(&self) -> usize {
        self.history.examples
    }

    /// Each support example's place in the training data, ascending.
    pub fn support(&self) -> &[usize] {
        &self.history.support
    }

    /// What each term of the embedding keeps of the support examples, after scaling.
    #[doc(hidden)]
    pub fn kept(&self) -> &[Inputs] {
        &self.encoder.kept
    }

    /// The fitted functions, over the support examples.
    pub fn expansion(&self) -> &Expansion {
        &self.expansion
    }

    /// What [`search_score`](Self::search_score) and the scores of the [`trials`](Self::trials)
    /// measure: the [metric](crate::Options::metric) that was asked for, or else `accuracy`, `r2`,
    /// `concordance`, `log_likelihood`, `one_minus_brier`, `pinball_d2` or `one_minus_loss`. Higher
    /// is better, but for `log_loss`, `rmse` and `mae`.
    pub fn search_metric(&self) -> &'static str {
        match learner::find(&self.learner) {
            Ok(learner) => select::metric_for(self.head.goal, learner, &self.head.link).name,
            Err(_) => "score",
        }
    }

    /// The score by which a search chose this model. It is optimistic; for an honest score,
    /// use [`evaluate`](crate::evaluate).
    pub fn search_score(&self) -> Option<f64> {
        self.history.score
    }

    /// What [`fit`](crate::fit) found wrong with the training data. A model file does not keep them.
    pub fn findings(&self) -> &[Finding] {
        &self.history.findings
    }

    /// Whether the examples of `data` are known to be those that it was trained on, in their order.
    pub(crate) fn was_trained_on(&self, data: &Dataset, run: &Run) -> Result<bool> {
        match self.history.digest {
            Some(digest) => Ok(Fingerprints::of(data, run)?.digest() == digest),
            None => Ok(false),
        }
    }

    /// Every candidate that the search scored.
    pub fn trials(&self) -> &[Trial] {
        &self.history.trials
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Model({}, {}, {})",
            self.embedding(),
            self.kernel(),
            self.learner
        )
    }
}
