//! The report on a two-sample test.

use mercer::data::{Dataset, Task};
use mercer::{Comparison, Context, Options, Result};

use super::{KERNEL_VIEW, silent};
use crate::draw::{Colour, Plot, extent};
use crate::markup::Markup;
use crate::page::{Report, figure, or_reason, paragraph, section, table};
use crate::sample::Labels;
use crate::sections::geometry;
use crate::sections::model::approximation_or_none;
use crate::words::{MAX_FACT, clip, count, name, short};

/// The largest p-value that the first sentence calls a difference.
const SIGNIFICANCE: f64 = 0.05;
/// The bins of the histogram of the null distribution.
const BINS: usize = 30;

impl Report {
    /// The report on a two-sample test.
    pub fn comparison(comparison: &Comparison) -> Self {
        let figures = [null_histogram(comparison), facts(comparison)];
        Self::new("Two-sample test", lead(comparison)).and([
            paragraph(method(comparison)),
            section("The test", "", figures),
        ])
    }

    /// The report on a two-sample test of the two labels of `data`, with a map of the examples and
    /// their Gram matrix.
    pub fn comparison_with_data(
        comparison: &Comparison,
        data: &Dataset,
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        let context = &silent(context);
        let mut options = options.clone();
        options.embedding = Some(comparison.embedding.clone());
        options.kernel = Some(comparison.kernel.clone());
        let mut labels = Labels::of(data, Task::Classify);
        // The caller may have renamed the samples, as after their files.
        if let Labels::Classes { names, .. } = &mut labels
            && names.len() == 2
        {
            names.clone_from_slice(&comparison.labels);
        }
        let rows = labels.sample(data, geometry::MAX_SAMPLE);
        let labels = labels.select(&rows);
        let view = mercer::gram(&data.select(&rows), None, &options, context)
            .and_then(|gram| geometry::view(&gram.values, &labels, data.inputs().len(), context));
        Ok(Self::comparison(comparison).and([or_reason(KERNEL_VIEW, view)?]))
    }
}

fn lead(comparison: &Comparison) -> String {
    let [first, second] = comparison.labels.each_ref().map(|label| name(label));
    let p = short(comparison.p_value);
    if comparison.p_value <= SIGNIFICANCE {
        format!("The samples {first} and {second} differ by more than chance explains (p = {p}).")
    } else {
        format!("The test finds no difference between {first} and {second} (p = {p}).")
    }
}

fn method(comparison: &Comparison) -> String {
    let relabellings = count(comparison.null.len(), "random relabelling");
    let relabelled = match comparison.groups {
        Some(groups) => count(groups, "group"),
        None => "the examples".to_owned(),
    };
    let caution = if comparison.p_value <= SIGNIFICANCE {
        "how much they differ"
    } else {
        "that they are the same"
    };
    format!(
        "The distance between the samples, their maximum mean discrepancy (MMD), was set against \
         {relabellings} of {relabelled}. The sentence above takes p ≤ {SIGNIFICANCE} as a \
         difference. It does not say {caution}."
    )
}

fn facts(comparison: &Comparison) -> Markup {
    let mut rows = Vec::new();
    let mut add = |title: &str, value: String| rows.push(vec![title.to_owned(), value]);
    for (label, size) in comparison.labels.iter().zip(comparison.sizes) {
        add(&name(label), count(size, "example"));
    }
    add(
        "Squared MMD",
        format!("{} (unbiased)", short(comparison.statistic)),
    );
    add(
        "Embedding",
        clip(&comparison.embedding.to_string(), MAX_FACT),
    );
    add("Kernel", clip(&comparison.kernel.to_string(), MAX_FACT));
    add(
        "Approximation",
        approximation_or_none(comparison.approximation.as_ref()),
    );
    table(&[], rows)
}

/// The statistics of the relabellings, with a line at the observed one.
fn null_histogram(comparison: &Comparison) -> Markup {
    let [low, high] = extent(comparison.null.iter().copied());
    let width = (high - low) / BINS as f64;
    let mut counts = [0.0; BINS];
    for statistic in &comparison.null {
        let bin = ((statistic - low) / width) as usize;
        counts[bin.min(BINS - 1)] += 1.0;
    }
    let observed = comparison.statistic;
    let [_, tallest] = extent(counts);
    // The line stands out above the bars.
    let line_top = [observed, 1.1 * tallest];

    let titles = ["squared MMD", "relabellings"];
    let mut plot = Plot::around([530.0, 280.0], titles, &[[low, 0.0], [high, 0.0], line_top]);
    let edge = |bin: usize| low + width * bin as f64;
    for (bin, count) in counts.into_iter().enumerate() {
        plot.block([edge(bin), count], [edge(bin + 1), 0.0], Colour::SKY_BLUE);
    }
    plot.line(&[[observed, 0.0], line_top], Colour::VERMILION);
    let caption =
        "The bars are what random labels give, and the orange line is what the true labels give.";
    figure("Observed against chance", [plot.finish()], caption)
}
