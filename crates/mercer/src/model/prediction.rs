//! A model's answers for some examples.

use std::sync::Arc;

use crate::data::{Matrix, Task};
use crate::learner::{Calibration, Link, reconcile, softmax};
use crate::scoring::Goal;
use crate::stats::argmax;
use crate::{Context, Error, Finding, Result, parallel, sort};

/// Rows enough to be worth a task, when each takes only a few operations.
const ROWS_A_TASK: usize = 1024;

/// What turns the values of a model's functions into answers.
#[derive(Debug)]
pub(crate) struct Head {
    pub(crate) link: Link,
    pub(crate) classes: Vec<String>,
    pub(crate) calibration: Option<Calibration>,
    pub(crate) goal: Goal,
    /// What is added to each class's score, to move the decision threshold for the goal's metric or
    /// for class weights.
    pub(crate) offsets: Option<Vec<f64>>,
}

impl Head {
    pub(crate) fn new(link: Link, classes: Vec<String>) -> Self {
        Self {
            link,
            classes,
            calibration: None,
            goal: Goal::default(),
            offsets: None,
        }
    }

    /// Sets the `scores` of one example from its functions' `values`.
    fn scores(&self, values: &[f64], scores: &mut [f64]) {
        self.link.scores(values, scores);
        for (score, offset) in scores.iter_mut().zip(self.offsets.iter().flatten()) {
            *score += offset;
        }
    }

    pub(crate) fn task(&self) -> Task {
        match self.link {
            Link::Vote { .. } | Link::Highest | Link::Softmax => Task::Classify,
            Link::Value | Link::Quantiles { .. } => Task::Regress,
            Link::Risk => Task::Survival,
            Link::Inlier { .. } | Link::Density { .. } | Link::Novelty | Link::Coordinates => {
                Task::Describe
            }
        }
    }
}

/// What a prediction can hold at the price of further work. The default is none of it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Extras {
    /// A Gaussian process's [`deviations`](Prediction::deviations) and
    /// [`intervals`](Prediction::intervals). Other models' intervals take no further work.
    pub intervals: bool,
    /// Each example's [`novelty_p`](Prediction::novelty_p).
    pub novelty: bool,
}

/// A model's answers, a row an example.
#[derive(Clone, Debug)]
pub struct Prediction {
    head: Arc<Head>,
    decisions: Matrix,
    scores: Matrix,
    pub(super) deviations: Option<Matrix>,
    pub(super) novelty_p: Option<Vec<f64>>,
    pub(super) findings: Vec<Finding>,
    /// For a density, the logarithm of each decision, which may itself have underflowed.
    log_mixtures: Vec<f64>,
}

impl Prediction {
    pub(crate) fn new(head: Arc<Head>, decisions: Matrix) -> Self {
        let mut scores = Matrix::zeros(decisions.rows(), head.link.width(decisions.columns()));
        let width = scores.columns();
        parallel::for_each_row(scores.values_mut(), width, ROWS_A_TASK, &|i, scores| {
            head.scores(decisions.row(i), scores);
        });
        Self {
            head,
            decisions,
            scores,
            deviations: None,
            novelty_p: None,
            findings: Vec::new(),
            log_mixtures: Vec::new(),
        }
    }

    pub(super) fn with_log_mixtures(mut self, log_mixtures: Vec<f64>) -> Self {
        self.log_mixtures = log_mixtures;
        if let Some(log_densities) = self.log_densities() {
            for (score, log_density) in self.scores.values_mut().iter_mut().zip(log_densities) {
                *score = log_density.exp().min(f64::MAX);
            }
        }
        self
    }

    /// Adds the answers for `later` examples.
    pub(super) fn append(&mut self, later: Self) {
        self.decisions.append(&later.decisions);
        self.scores.append(&later.scores);
        if let Some((deviations, more)) = self.deviations.as_mut().zip(later.deviations) {
            deviations.append(&more);
        }
        if let Some((p_values, more)) = self.novelty_p.as_mut().zip(later.novelty_p) {
            p_values.extend(more);
        }
        self.findings.extend(later.findings);
        self.log_mixtures.extend(later.log_mixtures);
    }

    pub(crate) fn goal(&self) -> Goal {
        self.head.goal
    }

    /// The scores before any threshold has moved them.
    pub(crate) fn plain_scores(&self) -> Matrix {
        self.head.link.score_rows(&self.decisions)
    }

    pub(super) fn calibration(&self) -> Option<&Calibration> {
        self.head.calibration.as_ref()
    }

    /// The raw value of each of the model's [functions](crate::Model::expansion). For an SVM's pair
    /// of classes, a positive value favours the first.
    pub fn decisions(&self) -> &Matrix {
        &self.decisions
    }

    /// For a classifier a column a class, where the first of the highest is the prediction; for a
    /// regressor the predicted values, which for `quantile` are medians, or the quantile nearest to
    /// that. For `cox` it is the risk, for `density` the density or the novelty, and for `pca` the
    /// coordinates.
    pub fn scores(&self) -> &Matrix {
        &self.scores
    }

    /// The [`scores`](Self::scores), with ties of an SVM's votes broken by its margins whatever the
    /// model's own rule is. That is scikit-learn's `decision_function`.
    #[doc(hidden)]
    pub fn scores_without_ties(&self) -> Matrix {
        let mut scores = self.scores.clone();
        if let Link::Vote { classes, .. } = self.head.link {
            let first_wins = false;
            let link = Link::Vote {
                classes,
                first_wins,
            };
            for (i, values) in self.decisions.iter().enumerate() {
                // There a value of exactly 0 votes for the first class, unlike in LIBSVM.
                let nudged = |&value: &f64| {
                    if value == 0.0 {
                        f64::MIN_POSITIVE
                    } else {
                        value
                    }
                };
                link.scores(
                    &values.iter().map(nudged).collect::<Vec<_>>(),
                    scores.row_mut(i),
                );
            }
        }
        scores
    }

    /// The label of each column of [`scores`](Self::scores): a classifier's classes, or `-1` and
    /// `1` for `one-class`. Other models have none.
    pub fn classes(&self) -> Vec<&str> {
        match self.head.link {
            Link::Inlier { .. } => vec!["-1", "1"],
            _ => self.head.classes.iter().map(String::as_str).collect(),
        }
    }

    /// The place in [`classes`](Self::classes) of the prediction for example `i`. It means nothing
    /// if there are no classes.
    ///
    /// # Panics
    /// If `i` is out of range.
    pub fn class(&self, i: usize) -> usize {
        argmax(self.scores.row(i))
    }

    /// The prediction for example `i` as text: a label as spelled in training, or the first
    /// predicted value.
    ///
    /// # Panics
    /// If `i` is out of range.
    pub fn label(&self, i: usize) -> String {
        match self.head.link {
            Link::Inlier { .. } => self.classes()[self.class(i)].to_owned(),
            _ if self.head.task() == Task::Classify => self.head.classes[self.class(i)].clone(),
            _ => self.scores.row(i)[0].to_string(),
        }
    }

    /// The levels of a `quantile` model, ascending, and a column of quantiles for each. They never
    /// cross.
    pub fn quantiles(&self) -> Option<(&[f64], Matrix)> {
        let Link::Quantiles { levels } = &self.head.link else {
            return None;
        };
        let mut quantiles = self.decisions.clone();
        for i in 0..quantiles.rows() {
            sort::numbers(quantiles.row_mut(i));
        }
        Some((levels, quantiles))
    }

    /// The logarithm of a `density` model's density at each example, in the data's own units.
    pub fn log_densities(&self) -> Option<Vec<f64>> {
        let Link::Density { log_volume } = self.head.link else {
            return None;
        };
        let log_density = |log_mixture: &f64| log_mixture - log_volume;
        Some(self.log_mixtures.iter().map(log_density).collect())
    }

    /// What a `density` model gives where no density exists: 1 less each example's mean kernel
    /// value with the training examples. Higher is more unusual.
    pub fn novelties(&self) -> Option<&[f64]> {
        (self.head.link == Link::Novelty).then(|| self.scores.values())
    }

    /// The posterior deviation of a Gaussian process's function, without the noise, a column a
    /// target. Only [`Model::predict_with_intervals`](crate::Model::predict_with_intervals)
    /// computes it.
    pub fn deviations(&self) -> Option<&Matrix> {
        self.deviations.as_ref()
    }

    /// For each example, the chance that one from the training distribution is at least as unusual.
    /// Only [`Extras::novelty`] computes it.
    pub fn novelty_p(&self) -> Option<&[f64]> {
        self.novelty_p.as_deref()
    }

    /// Reasons to doubt the predictions: `drift`, or none.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The probability of each class. The predicted class has the largest, unless a
    /// [metric](crate::Options::metric) has moved the decision threshold.
    pub fn probabilities(&self, context: &Context) -> Result<Matrix> {
        let sigmoids = match (&self.head.calibration, &self.head.link) {
            (Some(Calibration::Pairs(sigmoids)), _) => Some(sigmoids),
            (_, Link::Softmax | Link::Highest) => None,
            _ => {
                return Err(Error::usage(
                    "this model gives no probabilities; \
                     they need a classifier that was fitted with calibration",
                ));
            }
        };
        let convert = |(i, row): (usize, &mut [f64])| {
            self.head.link.scores(self.decisions.row(i), row);
            // A metric's threshold changes what is done about a probability, and not the probability.
            let predicted = match self.head.goal.decision_metric() {
                Some(_) => argmax(row),
                None => self.class(i),
            };
            if let Some(sigmoids) = sigmoids {
                let margins = self.head.link.margins(self.decisions.row(i));
                Calibration::probabilities(sigmoids, &margins, predicted, row);
            } else {
                softmax(row);
            }
            if argmax(row) != predicted {
                reconcile(row, predicted);
            }
            context.check()
        };
        let mut probabilities = self.scores.clone();
        let rows = probabilities.values_mut().chunks_mut(self.scores.columns());
        context.install(|| parallel::try_each(rows.enumerate(), convert))?;
        Ok(probabilities)
    }
}
