//! What a metric sees: each example's scores from a model that did not train on it, and its label.

use super::mean_of_defined;
use crate::data::{Matrix, Targets};
use crate::learner::Sample;
use crate::stats::{argmax, moments};

/// One prediction for a held-out example.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    /// The example's place among the labels. Repeated folds hold it out more than once.
    pub(crate) example: usize,
    /// A score for each class, or else the predicted values or ascending quantiles.
    pub(crate) scores: &'a [f64],
    /// What ranks the examples: the scores, on a scale that all folds share if there is one.
    pub(crate) ranking: &'a [f64],
    /// The probability of each class, if the model has been calibrated.
    pub(crate) probabilities: Option<&'a [f64]>,
    /// The predicted class, which is that of the first of the highest scores unless a threshold
    /// has moved it.
    pub(crate) predicted: usize,
    /// The true class, or 0 if there are no classes. It may be one that has no score. For a time to
    /// an event it is 1 if the event was seen.
    pub(crate) class: usize,
    /// The true values, if the labels are numbers or times.
    pub(crate) values: &'a [f64],
    /// What it counts for, which may be 0.
    pub(crate) weight: f64,
}

impl<'a> Case<'a> {
    /// Pairs each row of `scores` with the label and the weight of one of `examples`.
    pub(crate) fn list(
        examples: impl Iterator<Item = usize>,
        scores: &'a Matrix,
        labels: Option<&'a Targets>,
        weights: &[f64],
    ) -> Vec<Self> {
        let case = |(example, scores): (usize, &'a [f64])| Self {
            example,
            scores,
            ranking: scores,
            probabilities: None,
            predicted: argmax(scores),
            class: match labels {
                Some(Targets::Classes { codes, .. }) => codes[example],
                Some(Targets::Survival { events, .. }) => events[example].into(),
                _ => 0,
            },
            values: match labels {
                Some(Targets::Values(values)) => values.row(example),
                Some(Targets::Survival { times, .. }) => &times[example..=example],
                _ => &[],
            },
            weight: weights[example],
        };
        examples.zip(scores.iter()).map(case).collect()
    }
}

/// The held-out predictions of one candidate or procedure.
pub(crate) struct HeldOut<'a> {
    /// Each fold has its own model, so scores from two folds need not be on one scale.
    pub(crate) folds: Vec<Vec<Case<'a>>>,
    /// The levels of the quantiles, if the scores are quantiles.
    pub(crate) levels: &'a [f64],
    /// In a search, all the examples, including those that no fold has held out yet.
    pub(crate) sample: Option<&'a Sample<'a>>,
    /// The class of interest. Without one, a metric is the mean over the classes.
    pub(crate) positive: Option<usize>,
}

/// The weights of the examples that share one score, by whether they are of some class.
pub(super) struct Tie {
    pub(super) positives: f64,
    pub(super) negatives: f64,
}

/// The ties among `cases` by their ranking for `class`, the highest first.
pub(super) fn ties<'c>(cases: impl Iterator<Item = &'c Case<'c>>, class: usize) -> Vec<Tie> {
    let entry = |case: &Case| (case.ranking[class], case.class == class, case.weight);
    let mut ranked: Vec<(f64, bool, f64)> = cases.map(entry).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut ties = Vec::new();
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let weight_of = |wanted: bool| {
            let members = tied
                .iter()
                .filter(|&&(_, is_positive, _)| is_positive == wanted);
            members.map(|&(_, _, weight)| weight).sum()
        };
        ties.push(Tie {
            positives: weight_of(true),
            negatives: weight_of(false),
        });
    }
    ties
}

/// The weight of the held-out examples of each class, and of those that were predicted correctly.
pub(super) struct ClassTotals {
    pub(super) all: Vec<f64>,
    pub(super) correct: Vec<f64>,
    /// The weight of the examples that were predicted as each class.
    pub(super) predicted: Vec<f64>,
}

impl<'a> HeldOut<'a> {
    pub(crate) fn new(folds: Vec<Vec<Case<'a>>>) -> Self {
        Self {
            folds,
            levels: &[],
            sample: None,
            positive: None,
        }
    }

    /// The same cases as one fold, so that a metric of ranks compares all of them.
    pub(crate) fn pooled(&self) -> Self {
        Self {
            folds: vec![self.cases().copied().collect()],
            ..*self
        }
    }

    /// The cases but for one of so many `blocks`, among which the examples are dealt in turn.
    pub(super) fn without_block(&self, block: usize, blocks: usize) -> Self {
        let mut folds = self.folds.clone();
        for fold in &mut folds {
            fold.retain(|case| case.example % blocks != block);
        }
        Self { folds, ..*self }
    }

    /// `of_class` for the class of interest, or else its mean over the classes that have a value.
    pub(super) fn over_classes(&self, of_class: &dyn Fn(usize) -> f64) -> f64 {
        match self.positive {
            Some(class) => of_class(class),
            None => mean_of_defined(&(0..self.width()).map(of_class).collect::<Vec<_>>()),
        }
    }

    /// The cases of all folds together.
    pub(crate) fn cases(&self) -> impl Iterator<Item = &Case<'a>> + Clone {
        self.folds.iter().flatten()
    }

    /// The number of scores in a case: one for each class, target or quantile.
    pub(super) fn width(&self) -> usize {
        self.cases().next().map_or(0, |case| case.scores.len())
    }

    /// The weighted mean of `quantity` over all cases.
    pub(crate) fn mean(&self, quantity: &dyn Fn(&Case) -> f64) -> f64 {
        let (mean, _) = moments(self.cases().map(|case| (quantity(case), case.weight)));
        mean
    }

    /// For each target, the weighted mean of |prediction − truth| to this `power`.
    pub(super) fn mean_errors(&self, power: i32) -> Vec<f64> {
        let mean_error = |target: usize| {
            self.mean(&|case| {
                (case.scores[target] - case.values[target])
                    .abs()
                    .powi(power)
            })
        };
        (0..self.width()).map(mean_error).collect()
    }

    pub(super) fn class_totals(&self) -> ClassTotals {
        let classes = self
            .cases()
            .map(|case| case.class + 1)
            .fold(self.width(), usize::max);
        let mut all = vec![0.0; classes];
        let mut correct = vec![0.0; classes];
        let mut predicted = vec![0.0; classes];
        for case in self.cases() {
            all[case.class] += case.weight;
            correct[case.class] += case.weight * f64::from(case.predicted == case.class);
            predicted[case.predicted] += case.weight;
        }
        ClassTotals {
            all,
            correct,
            predicted,
        }
    }

    /// Each (value, weight) of one target, from which the loss of a constant prediction is found.
    /// A search takes all of its examples, so that one fold's loss is on the same scale as all.
    pub(super) fn labels(&self, target: usize) -> Vec<(f64, f64)> {
        if let Some(sample) = self.sample
            && let Some(Targets::Values(values)) = sample.targets
        {
            let label = |&row: &usize| (values.row(row)[target], sample.weights[row]);
            return sample.rows.iter().map(label).collect();
        }
        let label = |case: &Case| (case.values[target], case.weight);
        self.cases().map(label).collect()
    }

    /// The variance of a target, or 1 if it is constant, so that a loss can be divided by it.
    pub(super) fn variance(&self, target: usize) -> f64 {
        let (_, deviation) = moments(self.labels(target).into_iter());
        let variance = deviation.powi(2);
        if variance > 0.0 { variance } else { 1.0 }
    }
}
