//! The held-out score beside the baseline's, and where the errors fall.

use mercer::Evaluation;
use mercer::metrics::{self, Metric, Scores};

use super::curves;
use crate::draw::{Cell, Colour, bars, heat_map};
use crate::markup::Markup;
use crate::page::{figure, paragraph, section, table};
use crate::words::{clip, count, name, percent, short};

/// The most classes whose confusion matrix is drawn whole.
const WHOLE: usize = 30;

fn figure_of(metric: &Metric, value: f64) -> String {
    metrics::figure(metric.name, value).unwrap_or_else(|| short(value))
}

fn baseline(evaluation: &Evaluation) -> &'static str {
    match evaluation.baseline_name {
        "bag means" => "a model that sees only each example's average",
        "commonest class" => "always guessing the commonest class",
        "training mean" => "always guessing the mean",
        name => name,
    }
}

/// The result in a sentence.
pub(crate) fn lead(evaluation: &Evaluation) -> String {
    let (own, other, baseline) = (
        evaluation.scores.score(),
        evaluation.baseline.score(),
        baseline(evaluation),
    );
    if evaluation.scores.classes.is_empty() {
        let [own, other] =
            [own, other].map(|score| figure_of(&evaluation.scores.metrics[0], score));
        format!(
            "On examples that it has not seen, the model reaches an R² of {own}, against {other} for {baseline}."
        )
    } else {
        let [own, other] = [own, other].map(percent);
        format!(
            "The model is right on {own} of examples that it has not seen, against {other} for {baseline}."
        )
    }
}

/// How the score was measured, and whether the gap is more than noise.
fn method(
    Evaluation {
        scores, baseline, ..
    }: &Evaluation,
) -> String {
    let gap = scores.score() - baseline.score();
    let spread = scores.metrics[0]
        .spread
        .zip(baseline.metrics[0].spread)
        .map(|(a, b)| a.max(b));
    let judgement = match spread {
        _ if gap <= 0.0 => "The model does no better than the baseline. ",
        Some(spread) if gap <= spread => {
            "The gain is within the variation between folds, so it may be luck. "
        }
        _ => "",
    };
    let unit = if scores.classes.is_empty() {
        "R² is the share of the variance explained; 1 is perfect. "
    } else {
        ""
    };
    let method = match &scores.folds[..] {
        [only] => format!(
            "The scores are on a test set of {}.",
            count(only.examples.len(), "example")
        ),
        folds => format!(
            "The scores are from {} folds of nested cross-validation: scaling, tuning and training never saw the \
             examples they were scored on. ± is the deviation between folds.",
            folds.len()
        ),
    };
    [judgement, unit, &method].concat()
}

fn confusion(
    Scores {
        classes, confusion, ..
    }: &Scores,
) -> Markup {
    if classes.len() > WHOLE {
        let pairs = (0..classes.len()).flat_map(|i| (0..classes.len()).map(move |j| (i, j)));
        let mut errors: Vec<_> = pairs
            .filter(|&(i, j)| i != j && confusion[i][j] > 0)
            .collect();
        errors.sort_by_key(|&(i, j)| std::cmp::Reverse(confusion[i][j]));
        let bar = |&(i, j): &(usize, usize)| {
            let words = format!(
                "{} taken for {}",
                clip(&classes[i], 18),
                clip(&classes[j], 18)
            );
            (words, confusion[i][j] as f64, Colour::class(0))
        };
        let chart = bars(
            "predictions",
            140.0,
            &errors.iter().take(15).map(bar).collect::<Vec<_>>(),
        );
        return figure(
            "Commonest errors",
            [chart],
            "There are too many classes to draw the whole confusion matrix.",
        );
    }
    let cell = |i: usize, j: usize| {
        let (own, all) = (confusion[i][j], confusion[i].iter().sum::<usize>().max(1));
        let words = if own == 0 {
            String::new()
        } else {
            own.to_string()
        };
        Some(Cell {
            colour: Colour::amount(own as f64 / all as f64),
            words,
            chosen: false,
        })
    };
    let map = heat_map(("true class", classes), ("predicted class", classes), cell);
    figure(
        "Confusion matrix",
        [map],
        "Counts of predictions. The diagonal is right; darker is more of that row.",
    )
}

pub(crate) fn blocks(evaluation: &Evaluation) -> [Markup; 3] {
    let Evaluation {
        scores, baseline, ..
    } = evaluation;
    let titles = |metric: &Metric| metrics::title(metric.name).to_owned();
    let cell = |metric: &Metric| {
        let spread = metric
            .spread
            .map(|spread| format!(" ± {}", figure_of(metric, spread)));
        figure_of(metric, metric.value) + &spread.unwrap_or_default()
    };
    let row = |title: String, scores: &Scores| {
        [title]
            .into_iter()
            .chain(scores.metrics.iter().map(cell))
            .collect()
    };
    let header: Vec<String> = [String::new()]
        .into_iter()
        .chain(scores.metrics.iter().map(titles))
        .collect();
    let rows = [
        row("Model".into(), scores),
        row(
            format!("Baseline: {}", name(evaluation.baseline_name)),
            baseline,
        ),
    ];
    let figures = if scores.classes.is_empty() {
        curves::against_truth(scores)
    } else {
        [confusion(scores), curves::roc(scores)]
            .into_iter()
            .chain(curves::calibration(scores))
            .collect()
    };
    [
        paragraph(method(evaluation)),
        table(&header.iter().map(String::as_str).collect::<Vec<_>>(), rows),
        section("Where it is right and wrong", "", figures),
    ]
}
