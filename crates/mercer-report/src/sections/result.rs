//! The held-out score beside the baseline's, and where the errors fall.

use std::cmp::Reverse;

use mercer::Evaluation;
use mercer::data::Task;
use mercer::metrics::{self, Metric, Scores};

use super::{curves, residuals, survival};
use crate::draw::{Bar, Cell, Colour, Headings, bar_chart, heat_map};
use crate::markup::Markup;
use crate::page::{figure, paragraph, section, table};
use crate::words::{clip, count, name, percent, short};

/// The most classes whose confusion matrix is drawn whole.
const MAX_CONFUSION_CLASSES: usize = 30;
/// Beyond that, this many of the commonest errors are listed.
const MAX_ERRORS: usize = 15;
/// The most characters of a class's name, of which a bar's name holds two.
const MAX_CLASS_NAME: usize = 18;

/// `value` as `metric` is usually written.
fn written_as(metric: &Metric, value: f64) -> String {
    metrics::figure(metric.name, value).unwrap_or_else(|| short(value))
}

/// The result in a sentence.
pub(crate) fn lead(evaluation: &Evaluation) -> String {
    let scores = &evaluation.scores;
    let both_scores = [scores.score(), evaluation.baseline.score()];
    let baseline = match evaluation.baseline_name {
        "bag means" => "a model that sees only each example's average",
        "commonest class" => "always guessing the commonest class",
        "training mean" => "always guessing the mean",
        name => name,
    };
    if evaluation.model.task() == Task::Survival {
        let [score, baseline_score] = both_scores.map(percent);
        format!(
            "Of two examples that it has not seen, the model tells which has its event first in \
             {score} of pairs, against {baseline_score} for {baseline}."
        )
    } else if scores.classes.is_empty() {
        let [score, baseline_score] =
            both_scores.map(|score| written_as(&scores.metrics[0], score));
        format!(
            "On examples that it has not seen, the model reaches an R² of {score}, \
             against {baseline_score} for {baseline}."
        )
    } else {
        let [score, baseline_score] = both_scores.map(percent);
        format!(
            "The model is right on {score} of examples that it has not seen, \
             against {baseline_score} for {baseline}."
        )
    }
}

/// What follows the lead: the method, all the metrics, and the figures of the errors.
pub(crate) fn blocks(evaluation: &Evaluation) -> [Markup; 3] {
    let scores = &evaluation.scores;
    let figures = if evaluation.model.task() == Task::Survival {
        vec![survival::risk_groups(scores)]
    } else if scores.classes.is_empty() {
        residuals::figures(scores)
    } else {
        let mut figures = vec![confusion(scores), curves::roc(scores)];
        figures.extend(curves::calibration(scores));
        figures
    };
    [
        paragraph(method(evaluation)),
        metrics_table(evaluation),
        section("Where it is right and wrong", "", figures),
    ]
}

/// Whether the gain over the baseline is more than noise, and how the score was measured.
fn method(evaluation: &Evaluation) -> String {
    let Evaluation {
        scores, baseline, ..
    } = evaluation;
    let mut text = String::new();
    let gain = scores.score() - baseline.score();
    let spreads = scores.metrics[0].spread.zip(baseline.metrics[0].spread);
    if gain <= 0.0 {
        text += "The model does no better than the baseline. ";
    } else if spreads.is_some_and(|(a, b)| gain <= a.max(b)) {
        text += "The gain is within the variation between folds, so it may be luck. ";
    }
    if evaluation.model.task() == Task::Regress {
        text += "R² is the share of the variance explained; 1 is perfect. ";
    }
    text + &match &scores.folds[..] {
        [test_set] => format!(
            "The scores are on a test set of {}.",
            count(test_set.examples.len(), "example")
        ),
        folds => format!(
            "The scores are from {} folds of nested cross-validation: scaling, tuning and \
             training never saw the examples they were scored on. ± is the deviation between \
             folds.",
            folds.len()
        ),
    }
}

fn metrics_table(evaluation: &Evaluation) -> Markup {
    let mut header = vec![""];
    for metric in &evaluation.scores.metrics {
        header.push(metrics::title(metric.name));
    }
    let baseline_title = format!("Baseline: {}", name(evaluation.baseline_name));
    let rows = vec![
        metrics_row("Model".to_owned(), &evaluation.scores),
        metrics_row(baseline_title, &evaluation.baseline),
    ];
    table(&header, rows)
}

fn metrics_row(title: String, scores: &Scores) -> Vec<String> {
    let mut row = vec![title];
    for metric in &scores.metrics {
        let mut cell = written_as(metric, metric.value);
        if let Some(spread) = metric.spread {
            cell += &format!(" ± {}", written_as(metric, spread));
        }
        row.push(cell);
    }
    row
}

fn confusion(scores: &Scores) -> Markup {
    if scores.classes.len() > MAX_CONFUSION_CLASSES {
        return commonest_errors(scores);
    }
    let cell = |truth: usize, predicted: usize| {
        let row = &scores.confusion[truth];
        let count = row[predicted];
        let row_total = row.iter().sum::<usize>().max(1);
        Some(Cell {
            colour: Colour::sequential(count as f64 / row_total as f64),
            text: if count == 0 {
                String::new()
            } else {
                count.to_string()
            },
            chosen: false,
        })
    };
    let headings = |title: &str| Headings {
        title: title.to_owned(),
        names: scores.classes.clone(),
    };
    let map = heat_map(&headings("true class"), &headings("predicted class"), cell);
    let caption = "Counts of predictions. The diagonal is right; darker is more of that row.";
    figure("Confusion matrix", [map], caption)
}

fn commonest_errors(scores: &Scores) -> Markup {
    let mut errors = Vec::new();
    for (truth, row) in scores.confusion.iter().enumerate() {
        for (predicted, &count) in row.iter().enumerate() {
            if predicted != truth && count > 0 {
                errors.push((truth, predicted));
            }
        }
    }
    errors.sort_by_key(|&(truth, predicted)| Reverse(scores.confusion[truth][predicted]));
    let class_name = |class: usize| clip(&scores.classes[class], MAX_CLASS_NAME);
    let mut bars = Vec::new();
    for &(truth, predicted) in errors.iter().take(MAX_ERRORS) {
        bars.push(Bar {
            name: format!("{} taken for {}", class_name(truth), class_name(predicted)),
            value: scores.confusion[truth][predicted] as f64,
            colour: Colour::BLUE,
        });
    }
    let chart = bar_chart("predictions", 140.0, &bars);
    let caption = "There are too many classes to draw the whole confusion matrix.";
    figure("Commonest errors", [chart], caption)
}
