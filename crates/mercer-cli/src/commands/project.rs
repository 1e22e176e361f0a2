//! `mercer project`, which puts examples on a few axes.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use mercer::data::Dataset;
use mercer::{Error, Model, Projection, Rank, Result, Spec};
use mercer_report::Report;

use super::report::ReportArgs;
use crate::args::{KernelArgs, RunArgs, TableArgs};
use crate::input::{Labels, load_model};
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::spelling::parsed;
use crate::table::Table;
use crate::text::short_list;

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// The directions of most variance
    Pca,
    /// The directions that best separate the labels
    Discriminant,
}

/// Give each example a few coordinates, for a map
///
/// The result is CSV. The axes come from kernel PCA or discriminant analysis.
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
    /// auto, exact, or the rank of the low-rank (Nyström) route for very many examples
    /// [default: auto]
    #[arg(long, value_parser = parsed::<Rank>)]
    rank: Option<Rank>,
    /// Save the axes as a model, to project new examples later
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Use the axes of a saved model
    #[arg(long, value_name = "MODEL", conflicts_with_all = [
        "method", "learner", "components", "rank", "save",
        "embedding", "kernel", "scale", "precision", "seed",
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

/// Examples on the axes of a model.
struct Projected {
    data: Dataset,
    model: Model,
    projection: Projection,
}

impl Project {
    pub(super) fn run(self) -> Result<()> {
        let inputs = [Some(&self.data), self.model.as_ref()];
        let outputs = [
            self.table.output.as_ref(),
            self.save.as_ref(),
            self.report.path.as_ref(),
        ];
        let session = Session::for_files(&self.running, &inputs, &outputs)?
            .with_cache(self.kernel.cache.as_ref());
        let Projected {
            data,
            model,
            projection,
        } = match &self.model {
            Some(path) => self.on_saved_axes(&session, path)?,
            None => self.on_new_axes(&session)?,
        };
        if let Some(path) = &self.save {
            session.save_model(path, &model)?;
        }
        let mut table = Table::of_examples(&data);
        table.add_matrix(&projection.coordinates, |k| format!("component_{}", k + 1));
        session.show_table(&self.table, &table)?;
        self.report.write(&session, "project", &self.data, |_| {
            Ok(Report::projection(&model, &data, &projection))
        })
    }

    fn on_saved_axes(&self, session: &Session, model_path: &Path) -> Result<Projected> {
        let model = load_model(model_path)?;
        let data = session.read_for_model(&self.data, &self.reading, &model)?;
        let projection = session.work(&self.data, |context| model.project(&data, context))?;
        Ok(Projected {
            data,
            model,
            projection,
        })
    }

    fn on_new_axes(&self, session: &Session) -> Result<Projected> {
        let mut options = self.kernel.options();
        options.learner = Some(self.learner_spec()?);
        options.rank = self.rank.unwrap_or(options.rank);
        // Only a saved discriminant can be asked for probabilities.
        options.calibrate = self.save.is_some();
        let labels = Labels::for_learner(&options);
        let data = session.read(&self.data, &self.reading, &options, labels)?;
        let (model, projection) = session.work(&self.data, |context| {
            mercer::project(&data, &options, context)
        })?;

        session.note(format!(
            "--embedding '{}' --kernel '{}' --learner '{}'",
            model.embedding(),
            model.kernel(),
            model.learner()
        ));
        if let Some(approximation) = model.approximation() {
            session.note(format!("approximated by {approximation}"));
        }
        let percent = |share: &f64| format!("{:.1}%", 100.0 * share);
        let shares: Vec<String> = projection.shares.iter().map(percent).collect();
        session.note(format!("the axes explain {}", short_list(&shares)));
        Ok(Projected {
            data,
            model,
            projection,
        })
    }

    /// The learner that `--method`, `--learner` and `--components` ask for together.
    fn learner_spec(&self) -> Result<Spec> {
        let learner = match (&self.learner, self.method) {
            (Some(learner), _) => learner.clone(),
            (None, Some(Method::Discriminant)) => Spec::new("discriminant"),
            (None, Some(Method::Pca) | None) => Spec::new("pca"),
        };
        match self.components {
            None => Ok(learner),
            Some(_) if learner.get("components").is_some() => Err(Error::usage(
                "--components and --learner both give the number of axes; leave one out",
            )),
            Some(count) => Ok(learner.with("components", count)),
        }
    }
}
