//! `mercer evaluate`, which scores the whole of `fit` on held-out examples.

mod json;
mod text;

use std::path::PathBuf;

use clap::Args;
use mercer::{Answers, Evaluation, Folds, Protocol, Result};
use mercer_report::Report;

use super::report::ReportArgs;
use crate::args::{LearnArgs, RunArgs, TableArgs};
use crate::input::Labels;
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;
use crate::spelling::parsed;
use crate::table::Table;

/// Score `fit` on held-out examples, beside simpler methods
///
/// Scaling, tuning and training are repeated in each fold, and never see its test examples.
#[derive(Args)]
#[command(after_help = "Examples:
  mercer evaluate cells.csv --label status --group donor --report scores.html
  mercer evaluate cells.csv --metric auc --permutations 999 --predictions held-out.csv
  mercer evaluate train.csv --test test.csv --json")]
pub(crate) struct Evaluate {
    /// The labelled examples
    data: PathBuf,
    /// Score on these examples, and train on all of DATA
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with_all = ["folds", "repeats", "fold_column", "order"]
    )]
    test: Option<PathBuf>,
    /// The outer folds, or loo to leave out one group or example at a time [default: 5]
    #[arg(long, value_name = "N|loo", value_parser = parsed::<Folds>)]
    folds: Option<Folds>,
    /// The column that names the fold in which each example is held out
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["folds", "order"])]
    fold_column: Option<String>,
    /// The column with each example's time or date; each fold then trains on the past only
    #[arg(long, value_name = "COLUMN")]
    order: Option<String>,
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
    /// Give a p-value from this many shuffles of the labels; the least is 1/(N + 1)
    #[arg(long, value_name = "N")]
    permutations: Option<usize>,
    /// Write each held-out prediction to this CSV file
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Leave ids and labels that a spreadsheet would run as formulas without a leading apostrophe
    #[arg(long, requires = "predictions")]
    raw_csv: bool,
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
    pub(super) fn run(mut self) -> Result<()> {
        let inputs = [Some(&self.data), self.test.as_ref()];
        let outputs = [&self.output, &self.predictions, &self.report.path].map(Option::as_ref);
        let session = Session::for_files(&self.running, &inputs, &outputs)?
            .with_cache(self.learning.kernel.cache.as_ref());
        let mut options = self.learning.options();
        options.folds = self.inner_folds.unwrap_or(options.folds);
        self.reading.folds_by = self.fold_column.take();
        self.reading.ordered_by = self.order.take();
        let data = session.read(&self.data, &self.reading, &options, Labels::Needed)?;
        let test =
            session.read_second(self.test.as_deref(), &self.reading, &data, Labels::Needed)?;

        let mut protocol = Protocol::default();
        protocol.folds = match test {
            Some(test) => Folds::TestSet(Box::new(test)),
            None => self.folds.take().unwrap_or(Folds::Usual),
        };
        protocol.repeats = self.repeats.into();
        protocol.permutations = self.permutations.unwrap_or(0);
        let evaluation = session.work(&self.data, |context| {
            mercer::evaluate_with(&data, &options, &protocol, context)
        })?;

        session.show(
            self.output.as_deref(),
            || json::of(&evaluation),
            || text::of(&evaluation, &show::data(&data)),
        )?;
        if self.predictions.is_some() {
            let destination = TableArgs {
                output: self.predictions,
                raw_csv: self.raw_csv,
            };
            session.write_csv(&destination, |csv| predictions(&evaluation).write(csv))?;
        }
        self.report
            .write(&session, "evaluate", &self.data, |context| {
                Report::evaluation(&evaluation, &data, &options, context)
            })
    }
}

fn predictions(evaluation: &Evaluation) -> Table {
    let classes = &evaluation.scores.classes;
    let held_out = evaluation.predictions();
    let mut table = Table::of_ids(held_out.ids);
    table.add_text(
        "repeat",
        held_out.repeats.iter().map(usize::to_string).collect(),
    );
    table.add_text("fold", held_out.folds);
    for (name, answers) in [
        ("label", held_out.labels),
        ("prediction", held_out.predictions),
    ] {
        match answers {
            Answers::Classes(codes) => {
                table.add_text(
                    name,
                    codes.iter().map(|&code| classes[code].clone()).collect(),
                );
            }
            Answers::Values(values) => table.add_by_target(name, &values),
        }
    }
    if let Some(probabilities) = &held_out.probabilities {
        table.add_matrix(probabilities, |class| format!("p_{}", classes[class]));
    }
    table
}
