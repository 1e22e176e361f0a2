//! How good predictions are.

use crate::data::{Dataset, Matrix, Targets, Task, class_key, pick};
use crate::error::ensure;
use crate::scoring::{Case, HeldOut, SCORERS, Scorer, Style};
use crate::stats::moments;
use crate::{Context, Error, Prediction, Result, message, setting};

/// The most labels that a warning lists.
const MOST_LISTED: usize = 10;

/// One figure of merit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// `accuracy`, `balanced_accuracy` or `auc`; or `r2`, `rmse` or `mae`.
    pub name: &'static str,
    /// Its value over all held-out predictions; NaN where it is not defined. AUC is the mean over
    /// folds, as their scores are on different scales.
    pub value: f64,
    /// Its standard deviation from fold to fold, if there are several.
    pub spread: Option<f64>,
}

/// What people call the metric of this `name`.
#[doc(hidden)]
pub fn title(name: &'static str) -> &'static str {
    Scorer::find(name).map_or(name, |scorer| scorer.title)
}

/// A `value` of the metric of this `name` as text, unless it is in the labels' units and so has no
/// usual form.
#[doc(hidden)]
pub fn figure(name: &str, value: f64) -> Option<String> {
    if value.is_nan() {
        return Some("undefined".into());
    }
    match Scorer::find(name)?.style {
        Style::Percent => Some(format!("{:.1}%", 100.0 * value)),
        Style::Fraction => Some(format!("{value:.3}").replace("-0.000", "0.000")),
        Style::Plain => None,
    }
}

/// Predictions for examples whose labels are known.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcomes {
    /// Each example's place in its dataset.
    pub examples: Vec<usize>,
    /// The true classes or values.
    pub truth: Targets,
    /// A score for each class, or the predicted values.
    pub scores: Matrix,
    /// The probability of each class, if the model gives them.
    pub probabilities: Option<Matrix>,
    /// What each example counts for in the figures.
    pub weights: Vec<f64>,
}

/// The quality of predictions on one or more folds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scores {
    /// The figures, the main one first.
    pub metrics: Vec<Metric>,
    /// The labels of the classes: the model's, and then any that only the test data has.
    pub classes: Vec<String>,
    /// The number of examples of each class (row) that were predicted as each class (column).
    pub confusion: Vec<Vec<usize>>,
    /// The predictions of each fold.
    pub folds: Vec<Outcomes>,
}

impl Outcomes {
    /// Pairs `scores`, whose columns are `classes` or else values, with the labels of `data`.
    pub(crate) fn new(data: &Dataset, classes: &[&str], scores: Matrix) -> Result<Self> {
        let Some(targets) = data.targets() else {
            return Err(Error::data(message![
                "the data has no labels to score against; name their column with ",
                setting("label")
            ]));
        };
        let task = if classes.is_empty() {
            Task::Regress
        } else {
            Task::Classify
        };
        let truth = match targets.for_task(task)? {
            Targets::Classes { names, codes } => recode(&names, &codes, classes),
            values => values,
        };
        if let Targets::Values(values) = &truth {
            ensure!(
                values.columns() == scores.columns(),
                "the data has {} targets, but the model predicts {}",
                values.columns(),
                scores.columns()
            );
        }
        Ok(Self {
            examples: (0..scores.rows()).collect(),
            weights: data.weights_or_ones(),
            truth,
            scores,
            probabilities: None,
        })
    }

    fn cases(&self) -> Vec<Case<'_>> {
        let rows = 0..self.scores.rows();
        Case::list(rows, &self.scores, Some(&self.truth), &self.weights)
    }
}

/// The labels that `codes` pick from `names`, numbered as the model numbers its `classes`. Labels
/// that the model lacks come after those.
fn recode(names: &[String], codes: &[usize], classes: &[&str]) -> Targets {
    let mut known: Vec<String> = classes.iter().map(|&name| name.to_owned()).collect();
    let mut places = Vec::new();
    for name in names {
        let is_alike = |class: &String| class_key(class) == class_key(name);
        let same = known.iter().position(|class| class == name);
        let place = same.or_else(|| known.iter().position(is_alike));
        places.push(place.unwrap_or(known.len()));
        if place.is_none() {
            known.push(name.clone());
        }
    }
    Targets::Classes {
        names: known,
        codes: pick(&places, codes),
    }
}

impl Metric {
    /// The metric of all folds together, and its spread over `each_fold` alone.
    fn new(scorer: &Scorer, pooled: &HeldOut, each_fold: &[HeldOut]) -> Self {
        let mut values = Vec::new();
        if each_fold.len() > 1 {
            values.extend(each_fold.iter().map(scorer.value));
            values.retain(|value| !value.is_nan());
        }
        let count = values.len() as f64;
        let (_, deviation) = moments(values.iter().map(|&value| (value, 1.0)));
        Self {
            name: scorer.name,
            value: (scorer.value)(pooled),
            // Bessel's correction makes it the sample deviation.
            spread: (count > 1.0).then(|| deviation * (count / (count - 1.0)).sqrt()),
        }
    }
}

impl Scores {
    /// Scores `prediction` against the labels of `data`, by its example weights.
    pub fn new(prediction: &Prediction, data: &Dataset) -> Result<Self> {
        let answers = prediction.scores().rows();
        let examples = data.inputs.len();
        ensure!(
            answers == examples,
            "there are {answers} predictions for {examples} examples"
        );
        let outcomes = Outcomes::new(data, &prediction.classes(), prediction.scores().clone())?;
        Ok(Self::of_folds(vec![outcomes]))
    }

    /// There is at least one fold, and all have the same classes.
    pub(crate) fn of_folds(folds: Vec<Outcomes>) -> Self {
        let (task, classes) = match &folds[0].truth {
            Targets::Classes { names, .. } => (Task::Classify, names.clone()),
            _ => (Task::Regress, Vec::new()),
        };
        let pooled = HeldOut::new(folds.iter().map(Outcomes::cases).collect());
        let alone = |fold| HeldOut::new(vec![Outcomes::cases(fold)]);
        let each_fold: Vec<HeldOut> = folds.iter().map(alone).collect();
        let metrics = SCORERS
            .iter()
            .filter(|scorer| scorer.reported_for == Some(task))
            .map(|scorer| Metric::new(scorer, &pooled, &each_fold))
            .collect();
        let mut confusion = vec![vec![0; classes.len()]; classes.len()];
        if task == Task::Classify {
            for case in pooled.cases().filter(|case| case.weight > 0.0) {
                confusion[case.class][case.predicted_class()] += 1;
            }
        }
        Self {
            metrics,
            classes,
            confusion,
            folds,
        }
    }

    /// Warns of labels that the model does not know, and so always gets wrong.
    #[doc(hidden)]
    pub fn warn_of_new_classes(&self, context: &Context) {
        let scored = self.folds[0].scores.columns().min(self.classes.len());
        let (known, new) = self.classes.split_at(scored);
        if new.is_empty() {
            return;
        }
        let list = |names: &[String]| {
            let quoted = names.iter().map(|name| format!("`{name}`"));
            quoted.take(MOST_LISTED).collect::<Vec<_>>().join(", ")
        };
        context.warn(format!(
            "labels that training did not have count as errors: {}; \
             if they stand for {}, spell them alike",
            list(new),
            list(known)
        ));
    }

    /// The main figure: accuracy or R², as a fraction.
    pub fn score(&self) -> f64 {
        self.metrics[0].value
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Inputs;

    /// The first three figures, which metrics that are added later come after.
    fn scores(labels: &[&str], classes: &[&str], scores: Matrix) -> Vec<f64> {
        let data = Dataset::new(Inputs::Dense(scores.clone())).unwrap();
        let data = data
            .with_targets(Targets::Text(
                labels.iter().map(|&label| label.into()).collect(),
            ))
            .unwrap();
        Scores::of_folds(vec![Outcomes::new(&data, classes, scores).unwrap()])
            .metrics
            .iter()
            .take(3)
            .map(|metric| metric.value)
            .collect()
    }

    #[test]
    fn figures_match_a_count_by_hand() {
        let margins = [2.0, 1.0, -0.5, 1.0, -3.0];
        let both = Matrix::from_fn(
            5,
            2,
            |i, class| if class == 0 { margins[i] } else { -margins[i] },
        );
        assert_eq!(
            scores(&["a", "a", "a", "b", "b"], &["a", "b"], both),
            [0.6, (2.0 / 3.0 + 0.5) / 2.0, 4.5 / 6.0]
        );
        let values = scores(
            &["1", "2", "6"],
            &[],
            Matrix::new(3, 1, vec![1.0, 3.0, 4.0]).unwrap(),
        );
        for (got, want) in values
            .iter()
            .zip([1.0 - 5.0 / 14.0, (5.0_f64 / 3.0).sqrt(), 1.0])
        {
            assert!((got - want).abs() < 1e-12);
        }
    }
}
