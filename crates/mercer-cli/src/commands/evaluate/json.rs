//! An evaluation as JSON.

use mercer::metrics::Scores;
use mercer::{Baseline, Evaluation, Specs};
use serde_json::{Map, Value, json};

use crate::show;

pub(super) fn of(evaluation: &Evaluation) -> Value {
    let scores = &evaluation.scores;
    let of_batches = |scores: &Scores| json!({"score": scores.score(), "metrics": metrics(scores)});
    json!({
        "metric": scores.metrics[0].name,
        "score": scores.score(),
        "metrics": metrics(scores),
        "baseline": {
            "name": evaluation.baseline_name,
            "score": evaluation.baseline.score(),
            "metrics": metrics(&evaluation.baseline),
        },
        "baselines": evaluation.baselines.iter().map(baseline).collect::<Value>(),
        "p_value": evaluation.permutation_test.as_ref().map(|test| test.p_value),
        "batches_left_out": evaluation.batches_left_out.as_ref().map(of_batches),
        "findings": show::findings_json(&evaluation.findings),
        "classes": scores.classes,
        "positive": scores.positive.map(|class| &scores.classes[class]),
        "confusion": scores.confusion,
        "choices": evaluation.choices.iter().map(specs).collect::<Value>(),
        "approximation": show::approximation_json(evaluation.model.approximation().as_ref()),
    })
}

fn metrics(scores: &Scores) -> Value {
    let mut object = Map::new();
    for metric in &scores.metrics {
        let entry = json!({
            "value": metric.value,
            "spread": metric.spread,
            "pooled": metric.pooled,
            "interval": metric.interval,
        });
        object.insert(metric.name.to_owned(), entry);
    }
    object.into()
}

fn baseline(baseline: &Baseline) -> Value {
    json!({
        "name": baseline.name,
        "score": baseline.scores.score(),
        "metrics": metrics(&baseline.scores),
        "difference": baseline.difference,
    })
}

fn specs(specs: &Specs) -> Value {
    json!({
        "embedding": specs.embedding.to_string(),
        "kernel": specs.kernel.to_string(),
        "learner": specs.learner.to_string(),
    })
}
