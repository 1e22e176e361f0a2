//! How good predictions are.

use crate::data::{Dataset, Matrix, Targets, Task, class_key};
use crate::stats::{argmax, moments};
use crate::{Context, Error, Prediction, Result};

/// One figure of merit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// `accuracy`, `balanced_accuracy` or `auc`; or `r2`, `rmse` or `mae`.
    pub name: &'static str,
    /// Its value over all held-out predictions; NaN where it is not defined. AUC is the mean over folds, as their
    /// scores are on different scales.
    pub value: f64,
    /// Its standard deviation from fold to fold, if there are several.
    pub spread: Option<f64>,
}

/// What people call the metric of this `name`.
#[doc(hidden)]
pub fn title(name: &'static str) -> &'static str {
    match name {
        "balanced_accuracy" => "balanced accuracy",
        "auc" => "AUC",
        "r2" => "R²",
        "rmse" => "RMSE",
        "mae" => "MAE",
        "log_likelihood" => "mean log-likelihood",
        "one_minus_brier" => "1 − Brier score",
        "pinball_d2" => "pinball D²",
        "one_minus_loss" => "1 − loss",
        name => name,
    }
}

/// A `value` of the metric of this `name` as text, unless it is in the labels' units and so has no usual form.
#[doc(hidden)]
pub fn figure(name: &str, value: f64) -> Option<String> {
    match name {
        _ if value.is_nan() => Some("undefined".into()),
        "accuracy" | "balanced_accuracy" => Some(format!("{:.1}%", 100.0 * value)),
        "auc" | "r2" => Some(format!("{value:.3}").replace("-0.000", "0.000")),
        _ => None,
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
        let targets = data.targets().ok_or_else(|| {
            Error::data("the data has no labels to score against; name their column with --label")
        })?;
        let truth = match targets.for_task(if classes.is_empty() {
            Task::Regress
        } else {
            Task::Classify
        })? {
            Targets::Classes { names: own, codes } => {
                let mut names: Vec<String> = classes.iter().map(|&name| name.to_owned()).collect();
                let place = |name: &String| {
                    let known = names.iter().position(|known| known == name).or_else(|| {
                        names
                            .iter()
                            .position(|known| class_key(known) == class_key(name))
                    });
                    known.unwrap_or_else(|| {
                        names.push(name.clone());
                        names.len() - 1
                    })
                };
                let places: Vec<usize> = own.iter().map(place).collect();
                Targets::Classes {
                    names,
                    codes: crate::data::pick(&places, &codes),
                }
            }
            Targets::Values(values) if values.columns() != scores.columns() => {
                return Err(Error::data(format!(
                    "the data has {} targets, but the model predicts {}",
                    values.columns(),
                    scores.columns()
                )));
            }
            values => values,
        };
        let weights = data
            .weights
            .clone()
            .unwrap_or_else(|| vec![1.0; scores.rows()]);
        Ok(Self {
            examples: (0..scores.rows()).collect(),
            truth,
            scores,
            probabilities: None,
            weights,
        })
    }

    /// The area under the ROC curve of each class against the rest, averaged over the classes that have one.
    fn auc(&self, codes: &[usize]) -> f64 {
        let one = |class: usize| {
            let (mut order, score): (Vec<usize>, _) = ((0..codes.len()).collect(), |row: usize| {
                self.scores.row(row)[class]
            });
            order.sort_by(|&a, &b| score(a).total_cmp(&score(b)));
            let (mut area, mut positives, mut negatives) = (0.0, 0.0, 0.0);
            for tied in order.chunk_by(|&a, &b| score(a) == score(b)) {
                let weight = |side: bool| {
                    tied.iter()
                        .filter(|&&row| (codes[row] == class) == side)
                        .map(|&row| self.weights[row])
                        .sum::<f64>()
                };
                area += weight(true) * (negatives + weight(false) / 2.0);
                (positives, negatives) = (positives + weight(true), negatives + weight(false));
            }
            area / (positives * negatives)
        };
        mean((0..self.scores.columns()).map(one))
    }
}

/// The mean of the values that are not NaN.
fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    moments(
        values
            .filter(|value| !value.is_nan())
            .map(|value| (value, 1.0)),
    )
    .0
}

/// Each figure over these folds together.
fn figures(folds: &[Outcomes]) -> [(&'static str, f64); 3] {
    let rows = || {
        folds
            .iter()
            .flat_map(|fold| (0..fold.scores.rows()).map(move |row| (fold, row)))
    };
    if let Targets::Classes { names, .. } = &folds[0].truth {
        let (mut totals, mut hits, mut areas) =
            (vec![0.0; names.len()], vec![0.0; names.len()], Vec::new());
        for fold in folds {
            let Targets::Classes { codes, .. } = &fold.truth else {
                continue;
            };
            for (row, &code) in codes.iter().enumerate() {
                totals[code] += fold.weights[row];
                hits[code] += fold.weights[row] * f64::from(argmax(fold.scores.row(row)) == code);
            }
            areas.push(fold.auc(codes));
        }
        let (accuracy, recalls) = (
            hits.iter().sum::<f64>() / totals.iter().sum::<f64>(),
            hits.iter().zip(&totals).map(|(hit, total)| hit / total),
        );
        return [
            ("accuracy", accuracy),
            ("balanced_accuracy", mean(recalls)),
            ("auc", mean(areas.into_iter())),
        ];
    }
    let truth = |fold: &Outcomes, row: usize, target: usize| match &fold.truth {
        Targets::Values(values) => values.row(row)[target],
        _ => f64::NAN,
    };
    let error = |target: usize, power: i32| {
        moments(rows().map(|(fold, row)| {
            (
                (fold.scores.row(row)[target] - truth(fold, row, target))
                    .abs()
                    .powi(power),
                fold.weights[row],
            )
        }))
        .0
    };
    let explained = |target: usize| {
        let (mean, deviation) =
            moments(rows().map(|(fold, row)| (truth(fold, row, target), fold.weights[row])));
        // Targets that vary by rounding alone are constant.
        if deviation > 1e-13 * mean.abs() {
            1.0 - error(target, 2) / deviation.powi(2)
        } else {
            f64::NAN
        }
    };
    let targets = || 0..folds[0].scores.columns();
    [
        ("r2", mean(targets().map(explained))),
        ("rmse", mean(targets().map(|k| error(k, 2))).sqrt()),
        ("mae", mean(targets().map(|k| error(k, 1)))),
    ]
}

impl Scores {
    /// Scores `prediction` against the labels of `data`, by its example weights.
    pub fn new(prediction: &Prediction, data: &Dataset) -> Result<Self> {
        let (answers, examples) = (prediction.scores().rows(), data.inputs.len());
        crate::error::ensure!(
            answers == examples,
            "there are {answers} predictions for {examples} examples"
        );
        Ok(Self::of_folds(vec![Outcomes::new(
            data,
            &prediction.classes(),
            prediction.scores().clone(),
        )?]))
    }

    /// There is at least one fold, and all have the same classes.
    pub(crate) fn of_folds(folds: Vec<Outcomes>) -> Self {
        let each: Vec<_> = folds.chunks(1).map(figures).collect();
        let metric = |(place, (name, value)): (usize, (&'static str, f64))| {
            let values: Vec<f64> = each
                .iter()
                .map(|fold| fold[place].1)
                .filter(|value| !value.is_nan())
                .collect();
            let (count, deviation) = (
                values.len() as f64,
                moments(values.iter().map(|&value| (value, 1.0))).1,
            );
            Metric {
                name,
                value,
                spread: (count > 1.0).then(|| deviation * (count / (count - 1.0)).sqrt()),
            }
        };
        let metrics = figures(&folds)
            .into_iter()
            .enumerate()
            .map(metric)
            .collect();
        let (mut classes, mut confusion) = (Vec::new(), Vec::new());
        for fold in &folds {
            let Targets::Classes { names, codes } = &fold.truth else {
                continue;
            };
            classes.clone_from(names);
            confusion.resize(names.len(), vec![0; names.len()]);
            let counted = codes
                .iter()
                .zip(fold.scores.iter())
                .zip(&fold.weights)
                .filter(|entry| *entry.1 > 0.0);
            counted.for_each(|((&code, scores), _)| confusion[code][argmax(scores)] += 1);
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
        let (known, new) = self
            .classes
            .split_at(self.folds[0].scores.columns().min(self.classes.len()));
        if !new.is_empty() {
            let list = |names: &[String]| {
                names
                    .iter()
                    .take(10)
                    .map(|name| format!("`{name}`"))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let (known, new) = (list(known), list(new));
            context.warn(format!(
                "labels that training did not have count as errors: {new}; if they stand for {known}, spell them alike"
            ));
        }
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
