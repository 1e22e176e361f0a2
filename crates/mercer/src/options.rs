//! What the user asks of a fit.

use std::str::FromStr;
use std::sync::Arc;

use crate::data::{Dataset, Kind, Targets, Task};
use crate::embedding::{Catalogue, Embedding};
use crate::error::ensure;
use crate::learner::{self, Learner, Tuning};
use crate::scoring::Goal;
use crate::{Context, Error, Loss, Precision, Rank, Result, Run, Spec, kernel, message, setting};

/// How columns or channels are put on a common scale. It is learned from training data and kept in
/// the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// To mean 0 and deviation 1.
    Standard,
    /// To the range from 0 to 1.
    Range,
    /// Not at all.
    None,
}

impl Scale {
    /// The name by which users choose it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Range => "range",
            Self::None => "none",
        }
    }
}

impl FromStr for Scale {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "standard" => Ok(Self::Standard),
            "range" => Ok(Self::Range),
            "none" => Ok(Self::None),
            _ => Err(Error::usage(format!(
                "unknown scale `{text}`; use standard, range or none"
            ))),
        }
    }
}

/// Weights that multiply each example's own, by its class. They count in tuning too.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClassWeights {
    /// Every class gets the same total weight.
    Balanced,
    /// These labels get these weights, and the others 1.
    Given(Vec<(String, f64)>),
}

impl FromStr for ClassWeights {
    type Err = Error;

    /// Reads `balanced`, or `LABEL=WEIGHT,...`.
    fn from_str(text: &str) -> Result<Self> {
        if text == "balanced" {
            return Ok(Self::Balanced);
        }
        let pair = |part: &str| {
            let (label, weight) = part.rsplit_once('=')?;
            Some((label.trim().to_owned(), weight.trim().parse().ok()?))
        };
        let pairs = text.split(',').map(pair).collect::<Option<_>>();
        pairs.map(Self::Given).ok_or_else(|| {
            Error::usage(format!(
                "cannot read the class weights `{text}`; write balanced, or LABEL=WEIGHT,..."
            ))
        })
    }
}

impl FromStr for Rank {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.parse()) {
            ("auto", _) => Ok(Self::Auto),
            ("exact", _) => Ok(Self::Exact),
            (_, Ok(rank @ 1..)) => Ok(Self::Fixed(rank)),
            _ => Err(Error::usage(format!(
                "unknown rank `{text}`; use auto, exact or a whole number above 0"
            ))),
        }
    }
}

/// The choices behind a model. Start from the default, in which everything is chosen from the data.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The embedding, or `None` for the views that suit the data.
    pub embedding: Option<Spec>,
    /// An embedding of your own. It is used if `embedding` is `None` or names it.
    pub custom_embedding: Option<Arc<dyn Embedding>>,
    /// The kernel, or `None` for a sum over the default views, and `gaussian` on any other embedding.
    /// Precomputed values are the kernel already, and take none.
    pub kernel: Option<Spec>,
    /// The learner, or `None` for `ridge` on numbers, and on classes `ridge-classifier` over a sum of
    /// views and `svc` otherwise.
    pub learner: Option<Spec>,
    /// A loss of your own, for the learners `risk` (numbers) and `risk-classifier` (classes).
    pub loss: Option<Arc<dyn Loss>>,
    /// Whether to train exactly.
    pub rank: Rank,
    /// The task, or `None` to take it from the learner or guess it from the labels.
    pub task: Option<Task>,
    /// The scaling, or `None` for `standard`; sparse vectors and histograms are then left as they
    /// are.
    pub scale: Option<Scale>,
    /// Weights by class.
    pub class_weights: Option<ClassWeights>,
    /// What to tune for and report first: `accuracy`, `balanced_accuracy`, `auc`,
    /// `average_precision`, `f1`, `log_loss`, `r2`, `rmse` or `mae`. It sets a classifier's
    /// decision threshold too.
    pub metric: Option<String>,
    /// The label of the class of interest, or `None` for the rarer of two.
    pub positive: Option<String>,
    /// Whether to search open parameters, and to check the data for [`Finding`](crate::Finding)s.
    /// If not, the parameters take their usual values, and a list is refused.
    pub search: bool,
    /// The folds of the cross-validation that tunes and calibrates.
    pub folds: usize,
    /// Whether to learn probabilities or prediction intervals, which takes one more
    /// cross-validation, and p-values of novelty.
    pub calibrate: bool,
    /// The arithmetic of kernel tiles.
    pub precision: Precision,
    /// The seed of every random choice.
    pub seed: u64,
    /// Whether a learner without labels takes the default sum of views too.
    #[doc(hidden)]
    pub describes_by_views: bool,
}

impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Options")
            .field("embedding", &self.embedding)
            .field(
                "custom_embedding",
                &self.custom_embedding.as_ref().map(|custom| custom.spec()),
            )
            .field("kernel", &self.kernel)
            .field("learner", &self.learner)
            .field("rank", &self.rank)
            .field("task", &self.task)
            .field("scale", &self.scale)
            .field("class_weights", &self.class_weights)
            .field("metric", &self.metric)
            .field("positive", &self.positive)
            .field("search", &self.search)
            .field("folds", &self.folds)
            .field("calibrate", &self.calibrate)
            .field("precision", &self.precision)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            embedding: None,
            custom_embedding: None,
            kernel: None,
            learner: None,
            loss: None,
            rank: Rank::Auto,
            task: None,
            scale: None,
            class_weights: None,
            metric: None,
            positive: None,
            search: true,
            folds: 5,
            calibrate: true,
            precision: Precision::Single,
            seed: 0,
            describes_by_views: false,
        }
    }
}

impl Options {
    /// Checks every name, key and range that can be checked without data. Whatever takes options
    /// does this too.
    pub fn check(&self) -> Result<()> {
        if let Some(embedding) = &self.embedding {
            self.catalogue().check(embedding)?;
        }
        if let Some(kernel) = &self.kernel {
            kernel::check(kernel)?;
        }
        if let Some(metric) = &self.metric {
            Goal::find_metric(metric)?;
        }
        let folds = self.folds;
        ensure!(folds >= 2, usage: "cross-validation needs at least 2 folds, not {folds}");
        if let Some(spec) = &self.learner {
            let learner = learner::find(spec)?;
            let task = self.task.unwrap_or(learner.task);
            ensure!(
                learner.task == task,
                usage: "`{}` is a learner for the task `{}`, but the task is `{}`; change one of them",
                learner.name,
                learner.task.name(),
                task.name()
            );
        }
        Ok(())
    }

    /// Warns if the user asked for a scaling that the embedding cannot see.
    pub(crate) fn warn_of_idle_scale(&self, run: &Run) {
        let is_blind = |term: &Spec| matches!(term.name(), "hellinger" | "chi-squared");
        if let Some(embedding) = &self.embedding
            && embedding.leaves().iter().all(is_blind)
            && self.scale.is_some_and(|scale| scale != Scale::None)
        {
            run.warn(message![
                setting("scale"),
                " has no effect on `{embedding}`, which sees the bins' shares and not their places; \
                 leave it out"
            ]);
        }
    }

    /// Whether fitting needs labels.
    #[doc(hidden)]
    pub fn needs_labels(&self) -> bool {
        self.given_task() != Some(Task::Describe)
    }

    /// Whether `folds` and whether `calibrate` can change a fit to data of this `kind`.
    #[doc(hidden)]
    pub fn uses_folds_and_calibration(&self, kind: Kind) -> (bool, bool) {
        let Some(learner) = self.given_learner() else {
            return (self.needs_labels(), self.needs_labels());
        };
        // These have probabilities or variances already; a precomputed kernel gives no variance.
        let is_probabilistic = learner.name == "logistic"
            || (learner.tuning() == Tuning::Evidence && kind != Kind::Precomputed);
        let calibrates = learner.task != Task::Describe && !is_probabilistic;
        let tunes_on_folds = !matches!(learner.tuning(), Tuning::Evidence | Tuning::None);
        (calibrates || tunes_on_folds, calibrates)
    }

    /// The learner that the user named, if its spec is sound.
    fn given_learner(&self) -> Option<&'static Learner> {
        learner::find(self.learner.as_ref()?).ok()
    }

    /// The task that the user named, directly or through the learner.
    fn given_task(&self) -> Option<Task> {
        self.task.or_else(|| Some(self.given_learner()?.task))
    }

    /// The metric and the class of interest, for `targets` that each count `weights` times.
    pub(crate) fn goal(
        &self,
        task: Task,
        targets: Option<&Targets>,
        weights: &[f64],
    ) -> Result<Goal> {
        Goal::new(
            self.metric.as_deref(),
            self.positive.as_deref(),
            task,
            targets,
            weights,
        )
    }

    pub(crate) fn catalogue(&self) -> Catalogue {
        Catalogue(self.custom_embedding.clone())
    }

    pub(crate) fn run(&self, context: &Context) -> Run {
        Run::new(context, self.precision, self.seed)
    }

    /// The kernel for this kind of data.
    pub(crate) fn kernel_for(&self, kind: Kind) -> Result<Spec> {
        let is_precomputed = kind == Kind::Precomputed;
        let usual = || Spec::new(if is_precomputed { "linear" } else { "gaussian" });
        let spec = self.kernel.clone().unwrap_or_else(usual);
        ensure!(
            !is_precomputed || spec.name() == "linear",
            usage: ["precomputed values are the kernel already; leave out ", setting("kernel")]
        );
        Ok(spec)
    }

    /// The learner for this `task`, with its spec. Its kernel may be a sum `on_views`.
    pub(crate) fn learner_for(
        &self,
        task: Task,
        on_views: bool,
    ) -> Result<(&'static Learner, Spec)> {
        let usual = || learner::default(task, on_views);
        let spec = self.learner.clone().unwrap_or_else(usual);
        Ok((learner::find(&spec)?, spec))
    }

    /// Whether the embedding and the kernel are both left to the data.
    pub(crate) fn leaves_space_open(&self) -> bool {
        let is_given = self.embedding.is_some() || self.custom_embedding.is_some();
        // A Gaussian process chooses its own space, by marginal likelihood.
        let has_evidence = self
            .given_learner()
            .is_some_and(|it| it.tuning() == Tuning::Evidence);
        self.search && !is_given && self.kernel.is_none() && !has_evidence
    }

    pub(crate) fn task_for(&self, data: &Dataset, run: &Run) -> Result<Task> {
        match (self.given_task(), data.targets()) {
            (Some(task @ Task::Describe), _) | (Some(task), Some(_)) => Ok(task),
            (None, Some(targets)) => {
                let task = targets.guess_task();
                // Only text leaves it in doubt whether labels are classes or numbers.
                if matches!(targets, Targets::Text(_)) {
                    let name = task.name();
                    run.note(message![
                        "task: {name} (guessed from the labels; set ",
                        setting("task"),
                        " to change)"
                    ]);
                }
                if let Some(label) = targets.word_among_measurements() {
                    return Err(Error::data(message![
                        "most labels are numbers that seldom repeat, but `{label}` is no plain \
                         number; mend it or empty its cell, or if the labels are classes, give ",
                        setting("task").to("classify")
                    ]));
                }
                Ok(task)
            }
            (_, None) => Err(Error::data(message![
                "the data has no labels; name their column with ",
                setting("label")
            ])),
        }
    }
}
