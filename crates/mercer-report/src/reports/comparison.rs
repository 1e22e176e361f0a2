//! The report on a two-sample test.

use mercer::data::{Dataset, Task};
use mercer::{Comparison, Context, Options, Result};

use super::{KERNEL_VIEW, silent};
use crate::markup::Markup;
use crate::page::{Report, or_reason, paragraph, section, table};
use crate::sample::Labels;
use crate::sections::evidence::null_histogram;
use crate::sections::model::approximation_or_none;
use crate::sections::{findings, geometry};
use crate::words::{MAX_FACT, clip, count, name, short};

/// The largest p-value that the first sentence calls a difference.
const SIGNIFICANCE: f64 = 0.05;

impl Report {
    /// The report on a two-sample test.
    pub fn comparison(comparison: &Comparison) -> Self {
        let histogram = null_histogram("squared MMD", &comparison.null, comparison.statistic);
        let figures = [histogram, facts(comparison)];
        Self::new("Two-sample test", lead(comparison)).and([
            findings::list(&comparison.findings),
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
