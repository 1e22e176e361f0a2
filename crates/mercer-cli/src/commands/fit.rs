//! `mercer fit`, which tunes, trains and saves a model.

use std::path::PathBuf;

use clap::Args;
use mercer::data::Kind;
use mercer::{Error, Model, Options, Result};
use mercer_report::Report;

use super::report::ReportArgs;
use crate::args::{LearnArgs, RunArgs};
use crate::input::Labels;
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;
use crate::text::Facts;

/// Tune, train and save a model
#[derive(Args)]
#[command(after_help = "Examples:
  mercer fit cells.csv --label diagnosis -o model.mercer
  mercer fit cells.csv -o model.mercer --group donor --embedding mean:gamma=0.5 \
    --learner svc:c=1,10,100")]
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
        let outputs = [Some(&self.output), self.report.path.as_ref()];
        let session = Session::for_files(&self.running, &[Some(&self.data)], &outputs)?
            .with_cache(self.learning.kernel.cache.as_ref());
        let mut options = self.learning.options();
        options.folds = self.folds.unwrap_or(options.folds);
        options.calibrate = !self.no_calibration;
        let labels = Labels::for_learner(&options);
        let data = session.read(&self.data, &self.reading, &options, labels)?;
        self.refuse_idle_flags(&options, data.inputs().kind())?;

        let model = session.work(&self.data, |context| mercer::fit(&data, &options, context))?;
        session.save_model(&self.output, &model)?;
        self.show(&session, &show::data(&data), &model)?;
        self.report.write(&session, "fit", &self.data, |context| {
            session.note("cross-validating for the report's score");
            Report::fit(&model, &data, &options, context)
        })
    }

    /// A flag that changes nothing is most likely a mistake.
    fn refuse_idle_flags(&self, options: &Options, kind: Kind) -> Result<()> {
        let (uses_folds, uses_calibration) = options.uses_folds_and_calibration(kind);
        let flag = if self.folds.is_some() && !uses_folds {
            "--folds"
        } else if self.no_calibration && !uses_calibration {
            "--no-calibration"
        } else {
            return Ok(());
        };
        Err(Error::usage(format!(
            "{flag} has no effect on this learner; leave it out"
        )))
    }

    fn show(&self, session: &Session, data_summary: &str, model: &Model) -> Result<()> {
        let json = || {
            let mut object = show::model_json(model);
            object["findings"] = show::findings_json(model.findings());
            object["device"] = session.context.device_used().into();
            object
        };
        let text = || {
            let mut facts = Facts::default();
            facts.add("Read", data_summary);
            show::add_model_facts(&mut facts, model);
            facts.add_if_some("Device", session.gpu_used());
            facts.add("Saved", self.output.display());
            facts.to_text()
        };
        session.show(None, json, text)
    }
}
