//! `mercer predict`, which applies a saved model to new examples.

use std::path::PathBuf;

use clap::Args;
use mercer::{Context, Error, Extras, Prediction, Result};

use crate::args::{RunArgs, TableArgs};
use crate::input::load_model;
use crate::reading::ReadArgs;
use crate::scoring::Scoring;
use crate::session::{Session, placed};
use crate::table::Table;

/// Predict for new examples, as CSV in their order
#[derive(Args)]
#[command(after_help = "Examples:
  mercer predict model.mercer new.csv --probabilities -o predictions.csv
  mercer predict model.mercer new.csv --intervals --novelty")]
pub(crate) struct Predict {
    /// A model saved by `mercer fit`
    model: PathBuf,
    /// The examples. If they have labels, the predictions are scored
    data: PathBuf,
    /// Add a score for each class; higher favours it
    #[arg(long)]
    scores: bool,
    /// Add the probability of each class
    #[arg(long)]
    probabilities: bool,
    /// Add the ends of an interval for a regressor's true value
    #[arg(long)]
    intervals: bool,
    /// The probability that an interval holds the true value
    #[arg(long, default_value_t = 0.9, requires = "intervals")]
    level: f64,
    /// Add a survival model's probability of no event up to each of these times
    #[arg(long, value_name = "TIMES", value_delimiter = ',')]
    survival: Vec<f64>,
    /// Add novelty_p, which is small for an example unlike the training data
    #[arg(long)]
    novelty: bool,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Predict {
    pub(super) fn run(self) -> Result<()> {
        let inputs = [Some(&self.model), Some(&self.data)];
        let session = Session::for_files(&self.running, &inputs, &[self.table.output.as_ref()])?;
        let model = load_model(&self.model)?;
        let data = session.read_for_model(&self.data, &self.reading, &model)?;
        let context = &session.context;
        let count = data.inputs().len();
        let mut extras = Extras::default();
        extras.intervals = self.intervals;
        extras.novelty = self.novelty;
        let blocks = model.predict_blocks(&data, extras, context)?;

        let mut scoring = Scoring::new(&data);
        let mut tables = blocks.map(|block| {
            // The bar must be gone before the last rows, or an error, are printed.
            if !block
                .as_ref()
                .is_ok_and(|(examples, _)| examples.end < count)
            {
                session.end_progress();
            }
            let (examples, prediction) = block.map_err(|error| placed(error, &self.data))?;
            let mut table = Table::of_block(&data, examples.clone());
            add_predictions(&mut table, &prediction);
            self.add_requested_columns(&mut table, &prediction, context)?;
            table.findings = Some(prediction.findings().to_vec());
            scoring.add(examples, prediction);
            Ok(table)
        });
        session.show_blocks(&self.table, &mut tables)?;
        scoring.note(&session, model.task());
        Ok(())
    }

    fn add_requested_columns(
        &self,
        table: &mut Table,
        prediction: &Prediction,
        context: &Context,
    ) -> Result<()> {
        let classes = prediction.classes();
        if self.scores {
            if classes.is_empty() {
                return Err(Error::usage(
                    "--scores needs a model with classes; this one's prediction is its score",
                ));
            }
            table.add_matrix(prediction.scores(), |k| format!("score_{}", classes[k]));
        }
        if self.probabilities {
            let probabilities = prediction.probabilities(context)?;
            table.add_matrix(&probabilities, |k| format!("p_{}", classes[k]));
        }
        if self.intervals {
            let (lower, upper) = prediction.intervals(self.level)?;
            table.add_by_target("lower", &lower);
            table.add_by_target("upper", &upper);
            if let Some(deviations) = prediction.deviations() {
                table.add_by_target("deviation", deviations);
            }
        }
        if !self.survival.is_empty() {
            let curves = prediction.survival(&self.survival)?;
            table.add_matrix(&curves, |k| format!("survival_{}", self.survival[k]));
        }
        if let Some(p_values) = prediction.novelty_p() {
            table.add_numbers("novelty_p", p_values.to_vec());
        }
        Ok(())
    }
}

/// The columns that a model gives unasked.
fn add_predictions(table: &mut Table, prediction: &Prediction) {
    if prediction.classes().is_empty() {
        table.add_by_target("prediction", prediction.scores());
    } else {
        let labels = (0..prediction.scores().rows()).map(|i| prediction.label(i));
        table.add_text("prediction", labels.collect());
    }
    // A single quantile is the prediction itself.
    if let Some((levels, quantiles)) = prediction.quantiles()
        && levels.len() > 1
    {
        table.add_matrix(&quantiles, |k| format!("q_{}", levels[k]));
    }
    if let Some(log_densities) = prediction.log_densities() {
        table.add_numbers("log_density", log_densities);
    }
    if let Some(novelties) = prediction.novelties() {
        table.add_numbers("novelty", novelties.to_vec());
    }
}
