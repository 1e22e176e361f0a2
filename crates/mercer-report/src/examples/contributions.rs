//! The contributions of an example's parts, as colours or as a chart.

use crate::draw::{Bar, Colour, bar_chart};
use crate::markup::Markup;
use crate::words::clip;

/// The most bars in a chart, and the most characters in the name of each.
const MAX_BARS: usize = 10;
const MAX_BAR_NAME: usize = 26;

/// The contribution of each part of one input of an example.
pub(super) struct Contributions<'a> {
    values: &'a [f64],
    /// The size that gets the strongest colour.
    full_scale: f64,
}

impl<'a> Contributions<'a> {
    pub(super) fn new(values: &'a [f64]) -> Self {
        let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
        sizes.sort_by(|a, b| b.total_cmp(a));
        // The 99th percentile, so that a few outliers among many parts do not wash out the rest.
        // Where nearly all parts contribute nothing, it is 0, and the largest has to serve.
        let positive_size = |rank: usize| sizes.get(rank).copied().filter(|&size| size > 0.0);
        let full_scale = positive_size(sizes.len() / 100).or(positive_size(0));
        Self {
            values,
            full_scale: full_scale.unwrap_or(1.0),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    pub(super) fn value(&self, part: usize) -> f64 {
        self.values.get(part).copied().unwrap_or(0.0)
    }

    pub(super) fn size(&self, part: usize) -> f64 {
        self.value(part).abs()
    }

    pub(super) fn colour(&self, part: usize) -> Colour {
        Colour::diverging(self.value(part) / self.full_scale)
    }

    /// The largest contributions as bars, for parts that have no picture.
    pub(super) fn chart_of_largest(&self, name: impl Fn(usize) -> String) -> Markup {
        let mut bars = Vec::new();
        for part in self.largest_first().into_iter().take(MAX_BARS) {
            bars.push(Bar {
                name: clip(&name(part), MAX_BAR_NAME),
                value: self.value(part),
                colour: self.colour(part),
            });
        }
        bar_chart("contribution", 150.0, &bars)
    }

    fn largest_first(&self) -> Vec<usize> {
        let mut parts: Vec<usize> = (0..self.len()).collect();
        parts.sort_by(|&a, &b| self.size(b).total_cmp(&self.size(a)));
        parts
    }
}
