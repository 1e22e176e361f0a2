//! `mercer fit`.

use std::path::PathBuf;

use clap::Args;
use mercer::{Error, Result};
use mercer_report::Report;

use super::report::ReportArgs;
use crate::args::{LearnArgs, RunArgs};
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;

/// Tune, train and save a model
#[derive(Args)]
#[command(after_help = "Examples:
  mercer fit cells.csv -o model.mercer
  mercer fit cells.csv -o model.mercer --group donor --embedding mean:gamma=0.5 --learner svc:c=1,10,100")]
pub(crate) struct Fit {
    /// The labelled examples
    data: PathBuf,
    /// Where to save the model
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// The folds that tune and calibrate [default: 5]
    #[arg(long, value_name = "N")]
    folds: Option<usize>,
    /// Skip the cross-validation that learns probabilities or intervals
    #[arg(long)]
    no_calibration: bool,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    learning: LearnArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Fit {
    pub(super) fn run(self) -> Result<()> {
        let session = Session::new(
            &self.running,
            &[&self.data],
            &[Some(&self.output), self.report.path.as_ref()],
        )?
        .with_cache(self.learning.kernel.cache.as_ref());
        let mut options = self.learning.options();
        (options.folds, options.calibrate) =
            (self.folds.unwrap_or(options.folds), !self.no_calibration);
        let data = session.read(&self.data, &self.reading, &options, options.needs_labels())?;
        let (folds, calibration) = options.uses_folds_and_calibration(data.inputs().kind());
        for (flag, idle) in [
            ("folds", self.folds.is_some() && !folds),
            ("no-calibration", self.no_calibration && !calibration),
        ] {
            if idle {
                return Err(Error::usage(format!(
                    "--{flag} has no effect on this learner; leave it out"
                )));
            }
        }
        let model = session.work(&self.data, |context| mercer::fit(&data, &options, context))?;
        let bytes = model.to_bytes()?;
        session.write(Some(&self.output), |out| out.write_all(&bytes))?;
        let mut object = show::model_json(&model);
        object["device"] = session.context.device_used().into();
        let mut facts = vec![("Read", show::data(&data))];
        facts.extend(show::model(&model));
        facts.extend(session.gpu_used().map(|adapter| ("Device", adapter)));
        facts.push(("Saved", self.output.display().to_string()));
        session.show(None, || object, || show::facts(facts))?;
        self.report.write(&session, ("fit", &self.data), |context| {
            session.note("cross-validating for the report's score, which repeats the fit 5 times");
            Report::fit(&model, &data, &options, context)
        })
    }
}
