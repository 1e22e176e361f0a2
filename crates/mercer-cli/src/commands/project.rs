//! `mercer project`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mercer::data::Dataset;
use mercer::{Error, Model, Projection, Rank, Result, Spec};
use mercer_report::Report;

use super::report::ReportArgs;
use crate::args::{KernelArgs, RunArgs, TableArgs};
use crate::output::{Table, ids};
use crate::reading::ReadArgs;
use crate::session::{Session, load_model};
use crate::spelling::parsed;

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// The directions of most variance
    Pca,
    /// The directions that best separate the labels
    Discriminant,
}

/// Give each example a few coordinates, by kernel PCA or discriminant analysis, as CSV
#[derive(Args)]
#[command(after_help = "Examples:
  mercer project cells.csv --components 3 -o map.csv --save axes.mercer
  mercer project --model axes.mercer new.csv
  mercer project cells.csv --method discriminant")]
pub(crate) struct Project {
    /// The examples
    data: PathBuf,
    /// How to find the axes [default: pca]
    #[arg(long)]
    method: Option<Method>,
    /// The method with its parameters, such as pca:whiten=true or discriminant:alpha=0.1
    #[arg(long, value_name = "SPEC", conflicts_with = "method", value_parser = parsed::<Spec>)]
    learner: Option<Spec>,
    /// The number of axes [default: 2 for pca, one less than the classes for discriminant]
    #[arg(long, value_name = "N")]
    components: Option<usize>,
    /// auto, exact, or the rank of the low-rank (Nyström) route for very many examples [default: auto]
    #[arg(long, value_parser = parsed::<Rank>)]
    rank: Option<Rank>,
    /// Save the axes as a model, to project new examples later
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Use the axes of a saved model
    #[arg(long, value_name = "MODEL", conflicts_with_all = [
        "method", "learner", "components", "rank", "save", "embedding", "kernel", "scale", "precision", "seed",
    ])]
    model: Option<PathBuf>,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    kernel: KernelArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Project {
    fn find_axes(&self, session: &Session) -> Result<(Dataset, Model, Projection)> {
        let mut options = self.kernel.options();
        let method = if matches!(self.method, Some(Method::Discriminant)) {
            "discriminant"
        } else {
            "pca"
        };
        let learner = self.learner.clone().unwrap_or_else(|| Spec::new(method));
        if self.components.is_some() && learner.get("components").is_some() {
            return Err(Error::usage(
                "--components and --learner both give the number of axes; leave one out",
            ));
        }
        options.learner = Some(
            self.components
                .into_iter()
                .fold(learner, |spec, count| spec.with("components", count)),
        );
        (options.rank, options.calibrate) =
            (self.rank.unwrap_or(options.rank), self.save.is_some());
        let data = session.read(&self.data, &self.reading, &options, options.needs_labels())?;
        let (model, projection) = session.work(&self.data, |context| {
            mercer::project(&data, &options, context)
        })?;
        let (embedding, kernel, learner) = (model.embedding(), model.kernel(), model.learner());
        session.note(&format!(
            "--embedding '{embedding}' --kernel '{kernel}' --learner '{learner}'"
        ));
        model
            .approximation()
            .inspect(|approximation| session.note(&format!("approximated by {approximation}")));
        let shares: Vec<String> = projection
            .shares
            .iter()
            .map(|share| format!("{:.1}%", 100.0 * share))
            .collect();
        session.note(&format!("the axes explain {}", crate::show::some(&shares)));
        Ok((data, model, projection))
    }

    pub(super) fn run(self) -> Result<()> {
        let inputs: Vec<_> = [&self.data]
            .into_iter()
            .chain(&self.model)
            .map(PathBuf::as_path)
            .collect();
        let outputs = [
            self.table.output.as_ref(),
            self.save.as_ref(),
            self.report.path.as_ref(),
        ];
        let session =
            Session::new(&self.running, &inputs, &outputs)?.with_cache(self.kernel.cache.as_ref());
        let (data, model, projection) = match &self.model {
            None => self.find_axes(&session)?,
            Some(path) => {
                let model = load_model(path)?;
                let data = session.read_for(&self.data, &self.reading, &model)?;
                let projection =
                    session.work(&self.data, |context| model.project(&data, context))?;
                (data, model, projection)
            }
        };
        if let Some(path) = &self.save {
            let bytes = model.to_bytes()?;
            session.write(Some(path), |out| out.write_all(&bytes))?;
        }
        let mut table = Table::default();
        table.text("id", ids(&data));
        table.matrix(&projection.coordinates, |k| format!("component_{}", k + 1));
        session.table(&self.table, &table)?;
        self.report.write(&session, ("project", &self.data), |_| {
            Ok(Report::projection(&model, &data, &projection))
        })
    }
}
