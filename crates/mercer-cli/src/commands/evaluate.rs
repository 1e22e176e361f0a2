//! `mercer evaluate`, which scores the whole of `fit` on held-out examples.

use std::path::PathBuf;

use clap::Args;
use mercer::metrics::{Scores, title};
use mercer::{Evaluation, Result, Specs};
use mercer_report::Report;
use serde_json::{Map, Value, json};

use super::report::ReportArgs;
use crate::args::{LearnArgs, RunArgs};
use crate::input::Labels;
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;
use crate::text::{Facts, aligned};

/// A wider confusion matrix is unreadable as text. JSON has it whole.
const MAX_CONFUSION_CLASSES: usize = 40;

/// Score the whole of `fit` honestly, beside a simple baseline
///
/// Scaling, tuning and training are repeated in each fold, and never see its test examples.
#[derive(Args)]
#[command(after_help = "Examples:
  mercer evaluate cells.csv --group donor
  mercer evaluate train.csv --test test.csv --json")]
pub(crate) struct Evaluate {
    /// The labelled examples
    data: PathBuf,
    /// Score on these examples, and train on all of DATA
    #[arg(long, value_name = "FILE", conflicts_with_all = ["folds", "repeats"])]
    test: Option<PathBuf>,
    /// The outer folds
    #[arg(long, value_name = "N", default_value_t = 5)]
    folds: usize,
    /// How many times to cut the folds anew
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        value_parser = clap::value_parser!(u16).range(1..=1000)
    )]
    repeats: u16,
    /// The folds that tune, inside each outer fold [default: 5]
    #[arg(long, value_name = "N")]
    inner_folds: Option<usize>,
    /// Write the result to this file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    learning: LearnArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Evaluate {
    pub(super) fn run(self) -> Result<()> {
        let inputs = [Some(&self.data), self.test.as_ref()];
        let outputs = [self.output.as_ref(), self.report.path.as_ref()];
        let session = Session::for_files(&self.running, &inputs, &outputs)?
            .with_cache(self.learning.kernel.cache.as_ref());
        let mut options = self.learning.options();
        options.folds = self.inner_folds.unwrap_or(options.folds);
        // Only the report's curves use probabilities.
        options.calibrate = self.report.path.is_some();
        let data = session.read(&self.data, &self.reading, &options, Labels::Needed)?;
        let test = session.read_second(self.test.as_deref(), &self.reading, &data)?;
        let evaluation = session.work(&self.data, |context| match &test {
            Some(test) => mercer::evaluate_on(&data, test, &options, context),
            None => mercer::evaluate(&data, &options, self.folds, self.repeats.into(), context),
        })?;

        let method = match (test, &self.test) {
            (Some(test), Some(path)) => {
                let count = test.inputs().len();
                format!("{count} held-out examples of {}", path.display())
            }
            _ => format!(
                "{} folds of nested cross-validation; ± is the deviation between folds",
                evaluation.choices.len()
            ),
        };
        session.show(
            self.output.as_deref(),
            || to_json(&evaluation),
            || to_text(&evaluation, &show::data(&data), &method),
        )?;
        self.report
            .write(&session, "evaluate", &self.data, |context| {
                Report::evaluation(&evaluation, &data, &options, context)
            })
    }
}

fn to_json(evaluation: &Evaluation) -> Value {
    let scores = &evaluation.scores;
    json!({
        "metric": scores.metrics[0].name,
        "score": scores.score(),
        "metrics": metrics_json(scores),
        "baseline": {
            "name": evaluation.baseline_name,
            "score": evaluation.baseline.score(),
            "metrics": metrics_json(&evaluation.baseline),
        },
        "classes": scores.classes,
        "confusion": scores.confusion,
        "choices": evaluation.choices.iter().map(specs_json).collect::<Value>(),
        "approximation": show::approximation_json(evaluation.model.approximation().as_ref()),
    })
}

fn metrics_json(scores: &Scores) -> Value {
    let mut object = Map::new();
    for metric in &scores.metrics {
        let entry = json!({"value": metric.value, "spread": metric.spread});
        object.insert(metric.name.to_owned(), entry);
    }
    object.into()
}

fn specs_json(specs: &Specs) -> Value {
    json!({
        "embedding": specs.embedding.to_string(),
        "kernel": specs.kernel.to_string(),
        "learner": specs.learner.to_string(),
    })
}

fn to_text(evaluation: &Evaluation, data_summary: &str, method: &str) -> String {
    let mut facts = Facts::default();
    facts.add("Read", data_summary);
    facts.add("Scored on", method);
    // With several folds, each has made a choice of its own.
    if let [choice] = &evaluation.choices[..] {
        facts.add("Embedding", &choice.embedding);
        facts.add("Kernel", &choice.kernel);
        facts.add("Learner", &choice.learner);
    }
    facts.add_if_some("Approximation", evaluation.model.approximation());

    let mut paragraphs = vec![facts.to_text(), scores_beside_baseline(evaluation)];
    if (1..=MAX_CONFUSION_CLASSES).contains(&evaluation.scores.classes.len()) {
        paragraphs.push(confusion_matrix(&evaluation.scores));
    }
    paragraphs.join("\n")
}

fn scores_beside_baseline(evaluation: &Evaluation) -> String {
    let header = ["", "Mercer", evaluation.baseline_name];
    let mut rows = vec![header.map(String::from).to_vec()];
    for (metric, baseline) in evaluation
        .scores
        .metrics
        .iter()
        .zip(&evaluation.baseline.metrics)
    {
        let name = title(metric.name).to_owned();
        rows.push(vec![name, show::metric(metric), show::metric(baseline)]);
    }
    aligned(&rows, header.len())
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
