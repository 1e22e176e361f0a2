//! `mercer evaluate`.

use std::path::PathBuf;

use clap::Args;
use mercer::{Evaluation, Result, Specs};
use mercer_report::Report;
use serde_json::{Value, json};

use super::report::ReportArgs;
use crate::args::{LearnArgs, RunArgs};
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;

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
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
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
        let inputs: Vec<_> = [&self.data]
            .into_iter()
            .chain(&self.test)
            .map(PathBuf::as_path)
            .collect();
        let session = Session::new(
            &self.running,
            &inputs,
            &[self.output.as_ref(), self.report.path.as_ref()],
        )?
        .with_cache(self.learning.kernel.cache.as_ref());
        let mut options = self.learning.options();
        (options.folds, options.calibrate) = (
            self.inner_folds.unwrap_or(options.folds),
            self.report.path.is_some(),
        );
        let data = session.read(&self.data, &self.reading, &options, true)?;
        let test = self
            .test
            .as_ref()
            .map(|path| session.read_like(path, &self.reading, &data))
            .transpose()?;
        let evaluation = session.work(&self.data, |context| match &test {
            Some(test) => mercer::evaluate_on(&data, test, &options, context),
            None => mercer::evaluate(&data, &options, self.folds, self.repeats.into(), context),
        })?;
        let method = match &self.test {
            Some(path) => {
                format!(
                    "{} held-out examples of {}",
                    test.map_or(0, |test| test.inputs().len()),
                    path.display()
                )
            }
            None => format!(
                "{} folds of nested cross-validation; ± is the deviation between folds",
                evaluation.choices.len()
            ),
        };
        session.show(
            self.output.as_deref(),
            || object(&evaluation),
            || text(&evaluation, show::data(&data), method),
        )?;
        let report = |context: &_| Report::evaluation(&evaluation, &data, &options, context);
        self.report
            .write(&session, ("evaluate", &self.data), report)
    }
}

fn texts(specs: &Specs) -> [String; 3] {
    [&specs.embedding, &specs.kernel, &specs.learner].map(ToString::to_string)
}

fn object(evaluation: &Evaluation) -> Value {
    let Evaluation {
        scores, baseline, ..
    } = evaluation;
    let choice = |specs: &Specs| {
        ["embedding", "kernel", "learner"]
            .into_iter()
            .zip(texts(specs))
            .collect::<Value>()
    };
    json!({
        "metric": scores.metrics[0].name,
        "score": scores.score(),
        "metrics": show::metrics_json(scores),
        "baseline": {"name": evaluation.baseline_name, "score": baseline.score(), "metrics": show::metrics_json(baseline)},
        "classes": scores.classes,
        "confusion": scores.confusion,
        "choices": evaluation.choices.iter().map(choice).collect::<Vec<_>>(),
        "approximation": show::approximation_json(evaluation.model.approximation()),
    })
}

fn text(evaluation: &Evaluation, read: String, method: String) -> String {
    let Evaluation {
        scores,
        baseline,
        choices,
        ..
    } = evaluation;
    let mut facts = vec![("Read", read), ("Scored on", method)];
    if let [choice] = &choices[..] {
        facts.extend(
            ["Embedding", "Kernel", "Learner"]
                .into_iter()
                .zip(texts(choice)),
        );
    }
    facts.extend(
        evaluation
            .model
            .approximation()
            .map(|approximation| ("Approximation", approximation.to_string())),
    );
    let mut parts = vec![
        show::facts(facts),
        show::scores([("Mercer", scores), (evaluation.baseline_name, baseline)]),
    ];
    // A wider matrix is unreadable as text; --json has it whole.
    parts.extend(
        (1..=40)
            .contains(&scores.classes.len())
            .then(|| show::confusion(scores)),
    );
    parts.join("\n")
}
