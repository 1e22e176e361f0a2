//! An evaluation as text.

use mercer::Evaluation;
use mercer::metrics::{Metric, Scores, title};

use crate::show::metric_value;
use crate::text::{Facts, aligned, short};

/// A wider confusion matrix is unreadable as text. JSON has it whole.
const MAX_CONFUSION_CLASSES: usize = 40;

pub(super) fn of(evaluation: &Evaluation, data_summary: &str) -> String {
    let scores = &evaluation.scores;
    let mut facts = Facts::default();
    facts.add("Read", data_summary);
    facts.add("Scored on", &evaluation.scheme);
    facts.add_if_some(
        "Positive class",
        scores.positive.map(|class| &scores.classes[class]),
    );
    // With several folds, each has made a choice of its own.
    if let [choice] = &evaluation.choices[..] {
        facts.add("Embedding", &choice.embedding);
        facts.add("Kernel", &choice.kernel);
        facts.add("Learner", &choice.learner);
    }
    facts.add_if_some("Approximation", evaluation.model.approximation());

    let mut paragraphs = vec![
        facts.to_text(),
        beside_strongest_baseline(evaluation),
        conclusions(evaluation),
    ];
    if (1..=MAX_CONFUSION_CLASSES).contains(&scores.classes.len()) {
        paragraphs.push(confusion_matrix(scores));
    }
    paragraphs.join("\n")
}

fn pooled(metric: &Metric) -> String {
    metric_value(metric.name, metric.pooled)
}

fn interval(metric: &Metric) -> String {
    let Some(ends) = metric.interval else {
        return "undefined".into();
    };
    ends.map(|end| metric_value(metric.name, end)).join(" to ")
}

fn beside_strongest_baseline(evaluation: &Evaluation) -> String {
    let strongest = &evaluation.baselines[0];
    let header = ["", "Mercer", "95% interval", &strongest.name];
    let mut rows = vec![header.map(String::from).to_vec()];
    for metric in &evaluation.scores.metrics {
        let theirs = strongest.scores.metric(metric.name).map(pooled);
        let name = title(metric.name).to_owned();
        rows.push(vec![
            name,
            pooled(metric),
            interval(metric),
            theirs.unwrap_or_default(),
        ]);
    }
    aligned(&rows, header.len())
}

/// A sentence a line.
fn conclusions(evaluation: &Evaluation) -> String {
    let mut text = evaluation.verdict() + "\n";
    if let Some(test) = &evaluation.permutation_test {
        let shuffles = test.null.len();
        text += &format!(
            "Against {shuffles} shuffles of the labels, p = {}.\n",
            short(test.p_value)
        );
    }
    if let Some(scores) = &evaluation.batches_left_out {
        let main = &scores.metrics[0];
        text += &format!(
            "With whole batches left out, {} is {} (95% interval {}).\n",
            title(main.name),
            pooled(main),
            interval(main)
        );
    }
    text
}

fn confusion_matrix(scores: &Scores) -> String {
    let mut header = vec!["true \\ predicted".to_owned()];
    header.extend_from_slice(&scores.classes);
    let mut rows = vec![header];
    for (class, counts) in scores.classes.iter().zip(&scores.confusion) {
        let mut row = vec![class.clone()];
        row.extend(counts.iter().map(usize::to_string));
        rows.push(row);
    }
    aligned(&rows, 1)
}
