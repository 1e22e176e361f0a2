//! What several commands say of data, models and scores, as text and as JSON.

use mercer::data::{Dataset, Kind};
use mercer::metrics::{self, Metric, Scores, title};
use mercer::{Approximation, Finding, Model};
use serde_json::{Value, json};

use crate::spelling::spelled;
use crate::text::{Facts, short, short_list};

/// The size and the columns of `data`, in a line.
pub(crate) fn data(data: &Dataset) -> String {
    let inputs = data.inputs();
    let kind = inputs.kind();
    let parts = match kind {
        Kind::Distribution => Some("points"),
        Kind::Histogram => Some("bins"),
        Kind::Signal => Some("readings"),
        Kind::String => Some("characters"),
        Kind::Graph | Kind::Tree => Some("nodes"),
        Kind::Molecule => Some("atoms"),
        _ => None,
    };
    let mut text = format!("{} examples of kind {kind}", inputs.len());
    if let Some(parts) = parts {
        text += &format!(", {} {parts}", inputs.points());
    }
    if data.markers().is_empty() {
        return text + &columns_clause(data.columns());
    }
    // A cytometrist knows a channel by what it is stained for.
    text + &columns_clause(Some(&data.column_titles()))
}

/// The end of a line that names the columns, or nothing if they have no names.
pub(crate) fn columns_clause(columns: Option<&[String]>) -> String {
    match columns {
        None | Some([]) => String::new(),
        Some(names) => format!(", columns {}", short_list(names)),
    }
}

pub(crate) fn approximation_json(approximation: Option<&Approximation>) -> Value {
    let Some(approximation) = approximation else {
        return Value::Null;
    };
    json!({
        "method": approximation.method,
        "size": approximation.size,
        "error": approximation.error,
    })
}

pub(crate) fn findings_json(findings: &[Finding]) -> Value {
    let object =
        |finding: &Finding| json!({"code": finding.code, "message": spelled(&finding.message)});
    findings.iter().map(object).collect()
}

pub(crate) fn model_json(model: &Model) -> Value {
    let universal = model.universal();
    let search = model.search_score().map(|score| {
        json!({
            "metric": model.search_metric(),
            "score": score,
            "candidates": model.trials().len(),
        })
    });
    let importance = |(column, share): (String, f64)| json!({"column": column, "share": share});
    json!({
        "embedding": model.embedding().to_string(),
        "kernel": model.kernel().to_string(),
        "learner": model.learner().to_string(),
        "universal": {"verdict": universal.verdict.to_string(), "reason": universal.reason},
        "approximation": approximation_json(model.approximation().as_ref()),
        "kind": model.kind().to_string(),
        "task": model.task().name(),
        "classes": model.classes(),
        "columns": model.columns(),
        "examples": model.examples(),
        "importances": model.importances().into_iter().map(importance).collect::<Vec<_>>(),
        "support": model.support().len(),
        "search": search,
    })
}

pub(crate) fn add_model_facts(facts: &mut Facts, model: &Model) {
    let task = model.task().name();
    match model.classes() {
        [] => facts.add("Task", task),
        classes => facts.add("Task", format!("{task} as {}", short_list(classes))),
    }
    facts.add("Embedding", model.embedding());
    facts.add("Kernel", model.kernel());
    facts.add("Learner", model.learner());
    let support = format!("{} of {} examples", model.support().len(), model.examples());
    facts.add("Support", support);
    let importances = model.importances();
    if !importances.is_empty() {
        let shown = |(column, share): &(String, f64)| format!("{column} {:.1}%", 100.0 * share);
        facts.add(
            "Importance",
            short_list(&importances.iter().map(shown).collect::<Vec<_>>()),
        );
    }
    let claim = model.universal();
    facts.add("Universal", format!("{}: {}", claim.verdict, claim.reason));
    facts.add_if_some("Approximation", model.approximation());
    if let Some(score) = model.search_score() {
        let metric = model.search_metric();
        let search = format!(
            "{} {}, the best of {} candidates; `mercer evaluate` gives an honest score",
            title(metric),
            metric_value(metric, score),
            model.trials().len()
        );
        facts.add("Search", search);
    }
}

/// A value as the metric of this name is usually written.
pub(crate) fn metric_value(name: &str, value: f64) -> String {
    metrics::figure(name, value).unwrap_or_else(|| short(value))
}

/// All metrics on one line.
pub(crate) fn scores_line(scores: &Scores) -> String {
    let titled = |entry: &Metric| {
        format!(
            "{} {}",
            title(entry.name),
            metric_value(entry.name, entry.pooled)
        )
    };
    let entries: Vec<String> = scores.metrics.iter().map(titled).collect();
    entries.join(", ")
}
