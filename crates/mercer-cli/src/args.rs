//! The groups of flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use mercer::data::Task;
use mercer::{ClassWeights, Device, Options, Precision, Rank, Scale, Spec};

use crate::spelling::parsed;

/// More threads than this is most likely a slip, and might exhaust the machine.
const MAX_THREADS: usize = 1024;
/// A smaller budget is most likely a size that lacks its unit.
const MIN_MEMORY: usize = 1024;

/// What makes a kernel matrix.
#[derive(Args, Clone)]
#[command(next_help_heading = "Kernel", about = None, long_about = None)]
pub(crate) struct KernelArgs {
    /// How to place each example in a Hilbert space, as NAME[:KEY=VALUE]...
    /// [default: chosen from the data]
    #[arg(long, value_name = "SPEC", value_parser = parsed::<Spec>)]
    embedding: Option<Spec>,
    /// How to compare two embedded examples, such as gaussian:gamma=0.5
    /// [default: chosen with the embedding; gaussian if you name that]
    #[arg(long, value_name = "SPEC", value_parser = parsed::<Spec>)]
    kernel: Option<Spec>,
    /// How to put columns on one scale: standard, range or none
    /// [default: standard; none for sparse data and histograms]
    #[arg(long, value_parser = parsed::<Scale>)]
    scale: Option<Scale>,
    /// The precision of kernel values: single (f32 tiles, f64 sums) or double [default: single]
    #[arg(long, value_parser = parsed::<Precision>)]
    precision: Option<Precision>,
    /// The seed of every random choice [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// A folder for the embeddings of large bags, so that a stopped run can resume
    #[arg(long, value_name = "FOLDER")]
    pub(crate) cache: Option<PathBuf>,
}

impl KernelArgs {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.embedding = self.embedding.clone();
        options.kernel = self.kernel.clone();
        options.scale = self.scale;
        options.precision = self.precision.unwrap_or(options.precision);
        options.seed = self.seed.unwrap_or(options.seed);
        options
    }
}

/// What makes a model, beyond its kernel.
#[derive(Args, Clone)]
#[command(next_help_heading = "Learning", about = None, long_about = None)]
pub(crate) struct LearnArgs {
    /// What to train, such as svc:c=1,10,100; a list is searched [default: chosen from the data]
    #[arg(long, value_name = "SPEC", value_parser = parsed::<Spec>)]
    learner: Option<Spec>,
    /// classify, regress, survival, or describe, which needs no labels [default: guessed from the labels]
    #[arg(long, value_parser = parsed::<Task>)]
    task: Option<Task>,
    /// What to tune for, set the decision threshold by, and report first: accuracy,
    /// balanced_accuracy, auc, average_precision, f1, log_loss, r2, rmse, mae or concordance
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// The class of interest [default: the rarer of two]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// How much each class counts: balanced, or LABEL=WEIGHT,...
    #[arg(
        long,
        value_name = "WEIGHTS",
        allow_hyphen_values = true,
        value_parser = parsed::<ClassWeights>
    )]
    class_weight: Option<ClassWeights>,
    /// auto, exact, or the rank of the low-rank (Nyström) route for very many examples
    /// [default: auto]
    #[arg(long, value_parser = parsed::<Rank>)]
    rank: Option<Rank>,
    #[command(flatten)]
    pub(crate) kernel: KernelArgs,
}

impl LearnArgs {
    pub(crate) fn options(&self) -> Options {
        let mut options = self.kernel.options();
        options.rank = self.rank.unwrap_or(options.rank);
        options.learner = self.learner.clone();
        options.task = self.task;
        options.metric = self.metric.clone();
        options.positive = self.positive.clone();
        options.class_weights = self.class_weight.clone();
        options
    }
}

/// How a command runs and speaks.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Running", about = None, long_about = None)]
pub(crate) struct RunArgs {
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// Print no notes and no progress
    #[arg(long, short)]
    pub(crate) quiet: bool,
    /// The number of threads, which does not change results [default: all cores]
    #[arg(long, value_name = "N", value_parser = parse_threads)]
    pub(crate) threads: Option<usize>,
    /// The budget for matrices and caches, such as 500M or 2G [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub(crate) memory: Option<usize>,
    /// auto takes a hardware GPU where it pays; gpu takes any adapter, or fails [default: auto]
    #[arg(long, value_name = "auto|cpu|gpu", value_parser = parsed::<Device>)]
    pub(crate) device: Option<Device>,
}

/// Where a table goes.
#[derive(Args, Clone)]
#[command(about = None, long_about = None)]
pub(crate) struct TableArgs {
    /// Write to this file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Leave ids and labels that a spreadsheet would run as formulas without a leading apostrophe
    #[arg(long)]
    pub(crate) raw_csv: bool,
}

fn parse_threads(text: &str) -> Result<usize, String> {
    match text.parse() {
        Ok(count @ 1..=MAX_THREADS) => Ok(count),
        _ => Err(format!("give a whole number from 1 to {MAX_THREADS}")),
    }
}

fn parse_memory(text: &str) -> Result<usize, &'static str> {
    match mercer::parse_memory(text) {
        Ok(bytes) if bytes >= MIN_MEMORY => Ok(bytes),
        _ => Err("give a size such as 500M or 2G"),
    }
}
