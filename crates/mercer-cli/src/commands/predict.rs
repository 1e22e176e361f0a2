//! `mercer predict`.

use std::path::PathBuf;

use clap::Args;
use mercer::data::Task;
use mercer::metrics::Scores;
use mercer::{Error, Result, message};

use crate::args::{RunArgs, TableArgs};
use crate::output::{Table, ids};
use crate::reading::ReadArgs;
use crate::session::{Session, load_model};
use crate::show;

/// Predict for new examples, as CSV in their order
#[derive(Args)]
#[command(after_help = "Examples:
  mercer predict model.mercer new.csv
  mercer predict model.mercer new.csv --probabilities -o predictions.csv")]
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
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Predict {
    pub(super) fn run(self) -> Result<()> {
        let session = Session::new(
            &self.running,
            &[&self.model, &self.data],
            &[self.table.output.as_ref()],
        )?;
        let model = load_model(&self.model)?;
        let data = session.read_for(&self.data, &self.reading, &model)?;
        let prediction = session.work(&self.data, |context| {
            if self.intervals {
                model.predict_with_intervals(&data, context)
            } else {
                model.predict(&data, context)
            }
        })?;
        let (mut table, classes, scores) =
            (Table::default(), prediction.classes(), prediction.scores());
        let numbered = |name: &'static str| {
            move |k: usize| {
                if scores.columns() == 1 {
                    name.into()
                } else {
                    format!("{name}_{}", k + 1)
                }
            }
        };
        table.text("id", ids(&data));
        if classes.is_empty() {
            table.matrix(scores, numbered("prediction"));
        } else {
            table.text(
                "prediction",
                (0..scores.rows()).map(|i| prediction.label(i)).collect(),
            );
        }
        if let Some((levels, quantiles)) = prediction
            .quantiles()
            .filter(|(levels, _)| levels.len() > 1)
        {
            table.matrix(&quantiles, |k| format!("q_{}", levels[k]));
        }
        prediction
            .log_densities()
            .into_iter()
            .for_each(|logs| table.numbers("log_density", logs));
        prediction
            .novelties()
            .into_iter()
            .for_each(|novelties| table.numbers("novelty", novelties.to_vec()));
        if self.scores && classes.is_empty() {
            return Err(Error::usage(
                "--scores needs a model with classes; this one's prediction is its score",
            ));
        } else if self.scores {
            table.matrix(scores, |k| format!("score_{}", classes[k]));
        }
        if self.probabilities {
            table.matrix(&prediction.probabilities(&session.context)?, |k| {
                format!("p_{}", classes[k])
            });
        }
        if self.intervals {
            let (lower, upper) = prediction.intervals(self.level)?;
            table.matrix(&lower, numbered("lower"));
            table.matrix(&upper, numbered("upper"));
            prediction
                .deviations()
                .inspect(|deviations| table.matrix(deviations, numbered("deviation")));
        }
        session.table(&self.table, &table)?;
        if data.targets().is_some() && (model.task() != Task::Describe || !classes.is_empty()) {
            match Scores::new(&prediction, &data) {
                // A model that learnt without labels is scored only by those that it predicts, 1 and -1.
                Ok(scores)
                    if model.task() == Task::Describe && scores.classes.len() > classes.len() => {}
                Err(_) if model.task() == Task::Describe => {}
                Ok(scores) => {
                    scores.warn_of_new_classes(&session.context);
                    session.note(&show::scores_line(&scores));
                }
                Err(error) => session.context.warn(message![
                    "the predictions are not scored: ",
                    error.message().clone()
                ]),
            }
        }
        Ok(())
    }
}
