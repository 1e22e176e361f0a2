//! The report on a two-sample test.

use mercer::data::{Dataset, Task};
use mercer::{Comparison, Context, Options, Result};

use super::silent;
use crate::Report;
use crate::draw::{Colour, Plot, extent};
use crate::markup::Markup;
use crate::page::{figure, or_why, paragraph, section, table};
use crate::sample::Labels;
use crate::sections::geometry::{SAMPLE, view};
use crate::words::{clip, count, name, short};

const BINS: usize = 30;

/// The statistics of the relabellings, with the observed one.
fn histogram(
    Comparison {
        null, statistic, ..
    }: &Comparison,
) -> Markup {
    let ([low, high], mut counts) = (extent(null.iter().copied()), [0.0; BINS]);
    let width = (high - low) / BINS as f64;
    null.iter()
        .for_each(|value| counts[(((value - low) / width) as usize).min(BINS - 1)] += 1.0);
    let top = 1.1 * extent(counts)[1];
    let corners = [[low, 0.0], [high, 0.0], [*statistic, top]];
    let mut plot = Plot::around([530.0, 280.0], ["squared MMD", "relabellings"], &corners);
    for (bin, count) in counts.into_iter().enumerate() {
        plot.block(
            [low + width * bin as f64, count],
            [low + width * (bin + 1) as f64, 0.0],
            Colour::class(4),
        );
    }
    plot.line([[*statistic, 0.0], [*statistic, top]], Colour::class(5));
    let caption =
        "The bars are what random labels give, and the orange line is what the true labels give.";
    figure("Observed against chance", [plot.finish()], caption)
}

impl Report {
    /// The report on a two-sample test.
    pub fn comparison(comparison: &Comparison) -> Self {
        let Comparison {
            labels,
            sizes,
            p_value,
            null,
            ..
        } = comparison;
        let ([first, second], p) = ([0, 1].map(|side| name(&labels[side])), short(*p_value));
        let (lead, caution) = if *p_value <= 0.05 {
            (
                format!(
                    "The samples {first} and {second} differ by more than chance explains (p = {p})."
                ),
                "how much they differ",
            )
        } else {
            (
                format!("The test finds no difference between {first} and {second} (p = {p})."),
                "that they are the same",
            )
        };
        let method = format!(
            "The distance between the samples, their maximum mean discrepancy (MMD), was set against {} of {}. The \
             sentence above takes p ≤ 0.05 as a difference. It does not say {caution}.",
            count(null.len(), "random relabelling"),
            comparison
                .groups
                .map_or("the examples".into(), |groups| count(groups, "group"))
        );
        let facts = [
            (first, count(sizes[0], "example")),
            (second, count(sizes[1], "example")),
            (
                "Squared MMD".into(),
                format!("{} (unbiased)", short(comparison.statistic)),
            ),
            (
                "Embedding".into(),
                clip(&comparison.embedding.to_string(), 2000),
            ),
            ("Kernel".into(), clip(&comparison.kernel.to_string(), 2000)),
            (
                "Approximation".into(),
                comparison
                    .approximation
                    .as_ref()
                    .map_or("none".into(), ToString::to_string),
            ),
        ];
        let figures = [
            histogram(comparison),
            table(&[], facts.map(|fact| vec![fact.0, fact.1])),
        ];
        Self::new("Two-sample test", lead)
            .and([paragraph(method), section("The test", "", figures)])
    }

    /// The report on a two-sample test of the two labels of `data`, with a map of the examples and their Gram matrix.
    pub fn comparison_with_data(
        comparison: &Comparison,
        data: &Dataset,
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        let (mut options, context, mut labels) = (
            options.clone(),
            &silent(context),
            Labels::of(data, Task::Classify),
        );
        (options.embedding, options.kernel) = (
            Some(comparison.embedding.clone()),
            Some(comparison.kernel.clone()),
        );
        if let Labels::Classes { names, .. } = &mut labels
            && names.len() == 2
        {
            names.clone_from_slice(&comparison.labels);
        }
        let rows = labels.sample(data, SAMPLE);
        let view = mercer::gram(&data.select(&rows), None, &options, context).and_then(|gram| {
            view(
                &gram.values,
                &labels.select(&rows),
                data.inputs().len(),
                context,
            )
        });
        Ok(Self::comparison(comparison).and([or_why("The kernel's view of the data", view)?]))
    }
}
