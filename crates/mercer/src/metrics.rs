//! How good predictions are.

use crate::data::{Dataset, Matrix, Targets, Task, class_key, pick};
use crate::error::ensure;
use crate::scoring::{
    Case, Goal, HeldOut, Jackknife, SCORERS, Sampling, Scorer, Standardiser, Style, log_loss,
};
use crate::stats::moments;
use crate::{Context, Error, Prediction, Result, message, setting, sort};

/// The most labels that a warning lists.
const MOST_LISTED: usize = 10;

/// One figure of merit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// Its name as [`Options::metric`](crate::Options::metric) takes it, such as `accuracy`.
    pub name: &'static str,
    /// Its value over all held-out predictions; NaN where it is not defined. AUC is the mean over
    /// folds, as their scores are on different scales.
    pub value: f64,
    /// Its standard deviation from fold to fold, if there are several.
    pub spread: Option<f64>,
    /// Its value with all held-out predictions ranked together, each fold's scores standardised
    /// first. Only a metric of ranks differs from `value`.
    pub pooled: f64,
    /// From an evaluation, the 95% interval `[low, high]` around `pooled` for the true score of the
    /// model that is fitted to all the examples. `None` where the examples are too few.
    pub interval: Option<[f64; 2]>,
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

/// 1 if a higher value of the metric of this `name` is better, and otherwise −1.
#[doc(hidden)]
pub fn sign(name: &str) -> f64 {
    Scorer::find(name).map_or(1.0, Scorer::sign)
}

/// As [`figure`], and otherwise to three significant digits.
pub(crate) fn written(name: &str, value: f64) -> String {
    let rounded = || format!("{value:.2e}").parse().unwrap_or(value).to_string();
    figure(name, value).unwrap_or_else(rounded)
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
    /// The scores on a scale that all folds share, so that they can be ranked together.
    pub ranking: Matrix,
    /// Each example's id.
    pub ids: Vec<String>,
    /// Which time the folds were cut, from 1.
    pub repeat: usize,
    /// The fold's name: the user's own, or else its number within the repeat, from 1.
    pub fold: String,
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
    /// The place in `classes` of the class of interest. Without one, F1, AUC and average precision
    /// are means over the classes.
    pub positive: Option<usize>,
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
        Self::of_targets(targets, data.weights_or_ones(), classes, scores)
    }

    fn of_targets(
        targets: &Targets,
        weights: Vec<f64>,
        classes: &[&str],
        scores: Matrix,
    ) -> Result<Self> {
        let task = match targets {
            _ if !classes.is_empty() => Task::Classify,
            Targets::Survival { .. } => Task::Survival,
            _ => Task::Regress,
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
            weights,
            truth,
            ranking: scores.clone(),
            scores,
            probabilities: None,
            ids: Vec::new(),
            repeat: 1,
            fold: "1".into(),
        })
    }

    /// A model's `prediction` for examples with these `targets` and `weights`. Its `standardiser`
    /// lets them be ranked beside those of other models.
    pub(crate) fn of_prediction(
        prediction: &Prediction,
        standardiser: Option<&Standardiser>,
        targets: &Targets,
        weights: Vec<f64>,
        context: &Context,
    ) -> Result<Self> {
        let scores = prediction.scores().clone();
        let mut outcomes = Self::of_targets(targets, weights, &prediction.classes(), scores)?;
        outcomes.probabilities = prediction.probabilities(context).ok();
        if let Some(standardiser) = standardiser {
            outcomes.ranking = standardiser.apply(&prediction.plain_scores());
        }
        Ok(outcomes)
    }

    pub(crate) fn cases(&self) -> Vec<Case<'_>> {
        let rows = 0..self.scores.rows();
        let mut cases = Case::list(rows, &self.scores, Some(&self.truth), &self.weights);
        for (row, case) in cases.iter_mut().enumerate() {
            case.example = self.examples[row];
            case.ranking = self.ranking.row(row);
            case.probabilities = self.probabilities.as_ref().map(|all| all.row(row));
        }
        cases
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

/// The predictions of `folds`, as a metric sees them.
pub(crate) fn held_out(folds: &[Outcomes], positive: Option<usize>) -> HeldOut<'_> {
    HeldOut {
        positive,
        ..HeldOut::new(folds.iter().map(Outcomes::cases).collect())
    }
}

impl Metric {
    /// The metric of `all` folds together, and its spread over `each_fold` alone.
    fn new(scorer: &Scorer, all: &HeldOut, each_fold: &[HeldOut]) -> Self {
        let mut values = Vec::new();
        if each_fold.len() > 1 {
            values.extend(each_fold.iter().map(scorer.value));
            values.retain(|value| !value.is_nan());
        }
        let count = values.len() as f64;
        let (_, deviation) = moments(values.iter().map(|&value| (value, 1.0)));
        let value = (scorer.value)(all);
        let pooled = if each_fold.len() > 1 {
            (scorer.value)(&all.pooled())
        } else {
            value
        };
        Self {
            name: scorer.name,
            // Folds of one example have nothing to rank.
            value: if value.is_nan() { pooled } else { value },
            pooled,
            interval: None,
            // Bessel's correction makes it the sample deviation.
            spread: (count > 1.0).then(|| deviation * (count / (count - 1.0)).sqrt()),
        }
    }
}

impl Scores {
    /// Scores `prediction` against the labels of `data`, by its example weights.
    pub fn new(prediction: &Prediction, data: &Dataset) -> Result<Self> {
        Self::of_matrix(prediction.scores().clone(), prediction, data)
    }

    /// As [`new`](Self::new), for `scores` from the model that gave the prediction `like`.
    #[doc(hidden)]
    pub fn of_matrix(scores: Matrix, like: &Prediction, data: &Dataset) -> Result<Self> {
        let answers = scores.rows();
        let examples = data.inputs.len();
        ensure!(
            answers == examples,
            "there are {answers} predictions for {examples} examples"
        );
        let outcomes = Outcomes::new(data, &like.classes(), scores)?;
        Ok(Self::of_folds(vec![outcomes], like.goal()))
    }

    /// There is at least one fold, and all have the same classes.
    pub(crate) fn of_folds(folds: Vec<Outcomes>, goal: Goal) -> Self {
        let (task, classes) = match &folds[0].truth {
            Targets::Classes { names, .. } => (Task::Classify, names.clone()),
            Targets::Survival { .. } => (Task::Survival, Vec::new()),
            _ => (Task::Regress, Vec::new()),
        };
        let all = held_out(&folds, goal.positive);
        let each_fold: Vec<HeldOut> = folds
            .chunks(1)
            .map(|fold| held_out(fold, goal.positive))
            .collect();
        let mut scorers = SCORERS.to_vec();
        scorers.retain(|scorer| scorer.reported_for == Some(task));
        if folds.iter().any(|fold| fold.probabilities.is_none()) {
            scorers.retain(|scorer| scorer.name != log_loss::SCORER.name);
        }
        // The sort is stable, so it only moves the metric that was asked for to the front.
        sort::by_key(&mut scorers, |scorer| {
            goal.metric.is_none_or(|asked| asked.name != scorer.name)
        });
        let metrics = scorers
            .iter()
            .map(|scorer| Metric::new(scorer, &all, &each_fold))
            .collect();
        let mut confusion = vec![vec![0; classes.len()]; classes.len()];
        if task == Task::Classify {
            for case in all.cases().filter(|case| case.weight > 0.0) {
                confusion[case.class][case.predicted] += 1;
            }
        }
        Self {
            metrics,
            classes,
            confusion,
            folds,
            positive: goal.positive,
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

    /// Gives each metric its interval. `units` numbers each example's group, as [`Jackknife`] needs.
    pub(crate) fn add_intervals(&mut self, units: &[usize], sampling: Sampling) {
        let interval = |metric: &Metric| self.jackknife(metric.name, units)?.interval(sampling);
        let intervals: Vec<_> = self.metrics.iter().map(interval).collect();
        for (metric, interval) in self.metrics.iter_mut().zip(intervals) {
            metric.interval = interval;
        }
    }

    /// The jackknife over `units` of the pooled metric of this `name`.
    pub(crate) fn jackknife(&self, name: &str, units: &[usize]) -> Option<Jackknife<'static>> {
        let mut pooled = held_out(&self.folds, self.positive).pooled();
        for case in pooled.folds.iter_mut().flatten() {
            case.example = units[case.example];
        }
        Some(Jackknife::new(Scorer::find(name)?, &pooled))
    }

    /// The metric of this `name`, if it is among the figures.
    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    /// The main figure, pooled: that of the metric that was asked for, or else accuracy or R².
    pub fn score(&self) -> f64 {
        self.metrics[0].pooled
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
        Scores::of_folds(
            vec![Outcomes::new(&data, classes, scores).unwrap()],
            Goal::default(),
        )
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
