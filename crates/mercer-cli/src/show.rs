//! Data, models and scores, as text and as JSON.

use mercer::data::{Dataset, Kind};
use mercer::metrics::{self, Metric, Scores, title};
use mercer::{Approximation, Model};
use serde_json::{Value, json};

/// Rows of cells in aligned columns. The first `left` columns are text, and the others numbers.
pub(crate) fn aligned(rows: &[Vec<String>], left: usize) -> String {
    let width = |k: usize| {
        rows.iter()
            .filter_map(|row| row.get(k))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    let cell = |(k, (cell, &width)): (usize, (&String, &usize))| {
        if k < left {
            format!("{cell:width$}")
        } else {
            format!("{cell:>width$}")
        }
    };
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .enumerate()
            .map(cell)
            .collect::<Vec<_>>()
            .join("  ")
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}

/// Names and values, a line each.
pub(crate) fn facts(facts: Vec<(&str, String)>) -> String {
    aligned(
        &facts
            .into_iter()
            .map(|(name, value)| vec![name.to_owned(), value])
            .collect::<Vec<_>>(),
        2,
    )
}

/// A number to four digits.
pub(crate) fn short(value: f64) -> String {
    crate::output::number(format!("{value:.3e}").parse().unwrap_or(value))
}

/// Up to a dozen names.
pub(crate) fn some(names: &[String]) -> String {
    let more = if names.len() > 12 {
        format!(", ... ({} in all)", names.len())
    } else {
        String::new()
    };
    names[..names.len().min(12)].join(", ") + &more
}

pub(crate) fn data(data: &Dataset) -> String {
    let (inputs, kind) = (data.inputs(), data.inputs().kind());
    let parts = match kind {
        Kind::Distribution => "points",
        Kind::Histogram => "bins",
        Kind::Signal => "readings",
        Kind::String => "characters",
        Kind::Graph | Kind::Tree => "nodes",
        _ => "",
    };
    let size = if parts.is_empty() {
        String::new()
    } else {
        format!(", {} {parts}", inputs.points())
    };
    let columns = data
        .columns()
        .filter(|names| !names.is_empty())
        .map(|names| format!(", columns {}", some(names)));
    format!(
        "{} examples of kind {kind}{size}{}",
        inputs.len(),
        columns.unwrap_or_default()
    )
}

pub(crate) fn approximation_json(approximation: Option<Approximation>) -> Value {
    approximation.map_or(
        Value::Null,
        |own| json!({"method": own.method, "size": own.size, "error": own.error}),
    )
}

pub(crate) fn model_json(model: &Model) -> Value {
    let universal = model.universal();
    json!({
        "embedding": model.embedding().to_string(),
        "kernel": model.kernel().to_string(),
        "learner": model.learner().to_string(),
        "universal": {"verdict": universal.verdict.to_string(), "reason": universal.reason},
        "approximation": approximation_json(model.approximation()),
        "kind": model.kind().to_string(),
        "task": model.task().name(),
        "classes": model.classes(),
        "columns": model.columns(),
        "examples": model.examples(),
        "support": model.support().len(),
        "search": model.search_score().map(|score| json!({"metric": model.search_metric(), "score": score, "candidates": model.trials().len()})),
    })
}

pub(crate) fn model(model: &Model) -> Vec<(&'static str, String)> {
    let classes = if model.classes().is_empty() {
        String::new()
    } else {
        format!(" as {}", some(model.classes()))
    };
    let mut facts = vec![
        ("Task", format!("{}{classes}", model.task().name())),
        ("Embedding", model.embedding().to_string()),
        ("Kernel", model.kernel().to_string()),
        ("Learner", model.learner().to_string()),
        (
            "Support",
            format!("{} of {} examples", model.support().len(), model.examples()),
        ),
        (
            "Universal",
            format!(
                "{}: {}",
                model.universal().verdict,
                model.universal().reason
            ),
        ),
    ];
    facts.extend(
        model
            .approximation()
            .map(|approximation| ("Approximation", approximation.to_string())),
    );
    facts.extend(model.search_score().map(|score| {
        let score = format!(
            "{} {}",
            title(model.search_metric()),
            value(model.search_metric(), score)
        );
        (
            "Search",
            format!(
                "{score}, the best of {} candidates; `mercer evaluate` gives an honest score",
                model.trials().len()
            ),
        )
    }));
    facts
}

fn value(name: &str, value: f64) -> String {
    metrics::figure(name, value).unwrap_or_else(|| short(value))
}

fn figure(metric: &Metric) -> String {
    let format = |own| value(metric.name, own);
    format(metric.value)
        + &metric
            .spread
            .map(|spread| format!(" ± {}", format(spread)))
            .unwrap_or_default()
}

/// All figures on one line.
pub(crate) fn scores_line(scores: &Scores) -> String {
    scores
        .metrics
        .iter()
        .map(|metric| format!("{} {}", title(metric.name), figure(metric)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The figures of each named set of scores, side by side.
pub(crate) fn scores(sets: [(&str, &Scores); 2]) -> String {
    let row = |k: usize| {
        [title(sets[0].1.metrics[k].name).to_owned()]
            .into_iter()
            .chain(sets.map(|set| figure(&set.1.metrics[k])))
            .collect()
    };
    let header = vec![String::new(), sets[0].0.to_owned(), sets[1].0.to_owned()];
    aligned(
        &[header]
            .into_iter()
            .chain((0..sets[0].1.metrics.len()).map(row))
            .collect::<Vec<_>>(),
        3,
    )
}

pub(crate) fn confusion(scores: &Scores) -> String {
    let header = ["true \\ predicted".to_owned()]
        .into_iter()
        .chain(scores.classes.iter().cloned())
        .collect();
    let row = |(name, counts): (&String, &Vec<usize>)| {
        [name.clone()]
            .into_iter()
            .chain(counts.iter().map(usize::to_string))
            .collect()
    };
    aligned(
        &[header]
            .into_iter()
            .chain(scores.classes.iter().zip(&scores.confusion).map(row))
            .collect::<Vec<_>>(),
        1,
    )
}

pub(crate) fn metrics_json(scores: &Scores) -> Value {
    scores
        .metrics
        .iter()
        .map(|metric| {
            (
                metric.name,
                json!({"value": metric.value, "spread": metric.spread}),
            )
        })
        .collect()
}
