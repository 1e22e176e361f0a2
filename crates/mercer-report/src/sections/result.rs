//! The held-out score beside the baselines', and where the errors fall.

use std::cmp::Reverse;

use mercer::Evaluation;
use mercer::data::Task;
use mercer::metrics::{Scores, title};

use super::{curves, evidence, findings, methods, residuals, survival, worst};
use crate::draw::{Bar, Cell, Colour, Headings, bar_chart, heat_map};
use crate::markup::Markup;
use crate::page::{figure, paragraph, section, table};
use crate::words::{MAX_FACT, clip, metric_interval, metric_value, name};

/// The most classes whose confusion matrix is drawn whole.
const MAX_CONFUSION_CLASSES: usize = 30;
/// Beyond that, this many of the commonest errors are listed.
const MAX_ERRORS: usize = 15;
/// The most characters of a class's name, of which a bar's name holds two.
const MAX_CLASS_NAME: usize = 18;

/// The result in a sentence, beside the plainest baseline and the strongest.
pub(crate) fn lead(evaluation: &Evaluation) -> String {
    let main = evaluation.scores.metrics[0].name;
    let score = |scores: &Scores| metric_value(main, scores.score());
    let plainest = match evaluation.baseline_name {
        "bag means" => "a model that sees only each example's average",
        "commonest class" => "always guessing the commonest class",
        "training mean" => "always guessing the mean",
        name => name,
    };
    let mut against = format!("against {} for {plainest}", score(&evaluation.baseline));
    let strongest = &evaluation.baselines[0];
    if strongest.name != evaluation.baseline_name {
        against += &format!(
            " and {} for the strongest baseline",
            score(&strongest.scores)
        );
    }
    let ours = score(&evaluation.scores);
    if main == "accuracy" {
        format!("The model is right on {ours} of examples that it has not seen, {against}.")
    } else {
        let metric = title(main);
        format!("On examples that it has not seen, the model's {metric} is {ours}, {against}.")
    }
}

/// What follows the lead: reasons for doubt, all the metrics, the evidence, and the errors.
pub(crate) fn blocks(evaluation: &Evaluation) -> Vec<Markup> {
    let scores = &evaluation.scores;
    let mut figures = if evaluation.model.task() == Task::Survival {
        vec![survival::risk_groups(scores)]
    } else if scores.classes.is_empty() {
        residuals::figures(scores)
    } else {
        let mut figures = vec![
            confusion(scores),
            curves::roc(scores),
            curves::precision_recall(scores),
        ];
        figures.extend(curves::calibration(scores));
        figures
    };
    figures.extend(worst::examples(evaluation));
    vec![
        findings::list(&evaluation.findings),
        paragraph(clip(&evaluation.verdict(), MAX_FACT)),
        metrics_table(evaluation),
        evidence::section(evaluation),
        section("Where it is right and wrong", "", figures),
        methods::section(evaluation),
    ]
}

/// A column for the model and one for the strongest baseline, each with its intervals.
fn metrics_table(evaluation: &Evaluation) -> Markup {
    let strongest = &evaluation.baselines[0];
    let baseline_title = format!("Baseline: {}", name(&strongest.name));
    let mut columns = vec![
        ("Model (95% interval)", &evaluation.scores),
        (&baseline_title, &strongest.scores),
    ];
    if let Some(scores) = &evaluation.batches_left_out {
        columns.push(("Model, with whole batches left out", scores));
    }
    let mut header = vec![""];
    header.extend(columns.iter().map(|(heading, _)| heading));
    let mut rows = Vec::new();
    for metric in &evaluation.scores.metrics {
        let mut row = vec![title(metric.name).to_owned()];
        for (_, scores) in &columns {
            row.push(
                scores
                    .metric(metric.name)
                    .map_or_else(String::new, |metric| {
                        let value = metric_value(metric.name, metric.pooled);
                        format!(
                            "{value} ({})",
                            metric_interval(metric.name, metric.interval)
                        )
                    }),
            );
        }
        rows.push(row);
    }
    table(&header, rows)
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
