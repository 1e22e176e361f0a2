//! `mercer compare`.

use std::path::PathBuf;

use clap::Args;
use mercer::{Comparison, Rank, Result};
use mercer_report::Report;
use serde_json::{Value, json};

use super::report::ReportArgs;
use crate::args::{KernelArgs, RunArgs};
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;
use crate::spelling::parsed;

/// Test whether two samples come from one distribution, by maximum mean discrepancy
#[derive(Args)]
#[command(after_help = "Examples:
  mercer compare before.csv after.csv
  mercer compare cells.csv --group donor --permutations 9999")]
pub(crate) struct Compare {
    /// The first sample, or examples with two labels
    data: PathBuf,
    /// The second sample
    other: Option<PathBuf>,
    /// The number of random relabellings; the least p-value is 1/(N + 1)
    #[arg(long, value_name = "N", default_value_t = 999)]
    permutations: usize,
    /// auto, exact, or the rank of the low-rank (Nyström) route for very many examples [default: auto]
    #[arg(long, value_parser = parsed::<Rank>)]
    rank: Option<Rank>,
    /// Write the result to this file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    kernel: KernelArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Compare {
    pub(super) fn run(self) -> Result<()> {
        let inputs: Vec<_> = [&self.data]
            .into_iter()
            .chain(&self.other)
            .map(PathBuf::as_path)
            .collect();
        let session = Session::new(
            &self.running,
            &inputs,
            &[self.output.as_ref(), self.report.path.as_ref()],
        )?
        .with_cache(self.kernel.cache.as_ref());
        let mut options = self.kernel.options();
        options.rank = self.rank.unwrap_or(options.rank);
        let data = session.read(&self.data, &self.reading, &options, self.other.is_none())?;
        let other = self
            .other
            .as_ref()
            .map(|path| session.read_like(path, &self.reading, &data))
            .transpose()?;
        let mut comparison = session.work(&self.data, |context| match &other {
            Some(other) => mercer::compare_sets(&data, other, &options, self.permutations, context),
            None => mercer::compare(&data, &options, self.permutations, context),
        })?;
        if let [first, second] = inputs[..] {
            comparison.labels = [first, second].map(|path| path.display().to_string());
        }
        session.show(
            self.output.as_deref(),
            || object(&comparison),
            || text(&comparison),
        )?;
        self.report
            .write(&session, ("compare", &self.data), |context| match &other {
                Some(other) => Report::comparison_with_data(
                    &comparison,
                    &mercer::pool(&data, other)?,
                    &options,
                    context,
                ),
                None => Report::comparison_with_data(&comparison, &data, &options, context),
            })
    }
}

fn object(comparison: &Comparison) -> Value {
    json!({
        "statistic": comparison.statistic,
        "p_value": comparison.p_value,
        "biased": comparison.biased,
        "permutations": comparison.null.len(),
        "labels": comparison.labels,
        "sizes": comparison.sizes,
        "groups": comparison.groups,
        "embedding": comparison.embedding.to_string(),
        "kernel": comparison.kernel.to_string(),
        "approximation": show::approximation_json(comparison.approximation.clone()),
    })
}

fn text(comparison: &Comparison) -> String {
    let Comparison { labels, sizes, .. } = comparison;
    let units = comparison
        .groups
        .map_or("the examples".into(), |groups| format!("{groups} groups"));
    let mut facts = vec![
        (
            "Samples",
            format!(
                "{} ({} examples) and {} ({})",
                labels[0], sizes[0], labels[1], sizes[1]
            ),
        ),
        ("Embedding", comparison.embedding.to_string()),
        ("Kernel", comparison.kernel.to_string()),
        (
            "MMD²",
            format!("{} (unbiased)", show::short(comparison.statistic)),
        ),
        (
            "p-value",
            format!(
                "{}, from {} permutations of {units}",
                show::short(comparison.p_value),
                comparison.null.len()
            ),
        ),
    ];
    facts.extend(
        comparison
            .approximation
            .as_ref()
            .map(|approximation| ("Approximation", approximation.to_string())),
    );
    show::facts(facts)
}
