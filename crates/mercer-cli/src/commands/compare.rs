//! `mercer compare`, which tests whether two samples differ.

use std::path::PathBuf;

use clap::Args;
use mercer::{Comparison, Rank, Result};
use mercer_report::Report;
use serde_json::{Value, json};

use super::report::ReportArgs;
use crate::args::{KernelArgs, RunArgs};
use crate::input::Labels;
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;
use crate::spelling::parsed;
use crate::text::{Facts, short};

/// Test whether two samples differ
///
/// The statistic is the maximum mean discrepancy, and the p-value comes from permutations.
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
    /// auto, exact, or the rank of the low-rank (Nyström) route for very many examples
    /// [default: auto]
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
        let inputs = [Some(&self.data), self.other.as_ref()];
        let outputs = [self.output.as_ref(), self.report.path.as_ref()];
        let session = Session::for_files(&self.running, &inputs, &outputs)?
            .with_cache(self.kernel.cache.as_ref());
        let mut options = self.kernel.options();
        options.rank = self.rank.unwrap_or(options.rank);
        // In a single file, only the labels can tell the samples apart.
        let labels = match self.other {
            Some(_) => Labels::Optional,
            None => Labels::Needed,
        };
        let data = session.read(&self.data, &self.reading, &options, labels)?;
        let other = session.read_second(
            self.other.as_deref(),
            &self.reading,
            &data,
            Labels::Optional,
        )?;
        let mut comparison = session.work(&self.data, |context| match &other {
            Some(other) => mercer::compare_sets(&data, other, &options, self.permutations, context),
            None => mercer::compare(&data, &options, self.permutations, context),
        })?;
        if let Some(other) = &self.other {
            comparison.labels = [&self.data, other].map(|path| path.display().to_string());
        }

        session.show(
            self.output.as_deref(),
            || to_json(&comparison),
            || to_text(&comparison),
        )?;
        self.report
            .write(&session, "compare", &self.data, |context| {
                let both_samples = match &other {
                    Some(other) => &mercer::pool(&data, other)?,
                    None => &data,
                };
                Report::comparison_with_data(&comparison, both_samples, &options, context)
            })
    }
}

fn to_json(comparison: &Comparison) -> Value {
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
        "findings": show::findings_json(&comparison.findings),
        "approximation": show::approximation_json(comparison.approximation.as_ref()),
    })
}

fn to_text(comparison: &Comparison) -> String {
    let [first, second] = &comparison.labels;
    let [first_size, second_size] = comparison.sizes;
    let samples = format!("{first} ({first_size} examples) and {second} ({second_size})");
    let statistic = format!("{} (unbiased)", short(comparison.statistic));
    let permuted = match comparison.groups {
        Some(groups) => format!("{groups} groups"),
        None => "the examples".to_owned(),
    };
    let p_value = format!(
        "{}, from {} permutations of {permuted}",
        short(comparison.p_value),
        comparison.null.len()
    );

    let mut facts = Facts::default();
    facts.add("Samples", samples);
    facts.add("Embedding", &comparison.embedding);
    facts.add("Kernel", &comparison.kernel);
    facts.add("MMD²", statistic);
    facts.add("p-value", p_value);
    facts.add_if_some("Approximation", comparison.approximation.as_ref());
    facts.to_text()
}
