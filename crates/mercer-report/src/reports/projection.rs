//! The report on a projection.

use mercer::data::Dataset;
use mercer::{Model, Projection};

use crate::draw::{Bar, Colour, Point, bar_chart};
use crate::markup::Markup;
use crate::page::{Report, figure, section};
use crate::sample::Labels;
use crate::sections::{model::facts, scatter};
use crate::words::{count, examples_shown, percent};

/// The most examples on a map.
const MAX_EXAMPLES: usize = 5000;
/// The most axes in the chart of their shares.
const MAX_AXES: usize = 20;

impl Report {
    /// The report on the `projection` of `data` on the axes of `model`.
    ///
    /// # Panics
    /// If the projection is of other data.
    pub fn projection(model: &Model, data: &Dataset, projection: &Projection) -> Self {
        let shares = &projection.shares;
        let quantity = match model.learner().name() {
            "pca" => "variance",
            _ => "separation of the classes",
        };
        let subject = match shares.len() {
            1 => "One axis holds",
            _ => "The first two axes hold",
        };
        let lead = format!(
            "{subject} {} of the {quantity} in {}.",
            percent(shares.iter().take(2).sum()),
            count(model.examples(), "training example")
        );

        let labels = Labels::of(data, model.task());
        let rows = labels.sample(data, MAX_EXAMPLES);
        let labels = labels.select(&rows);
        let mut figures = vec![map(projection, 0, &rows, &labels)];
        if shares.len() >= 4 {
            figures.push(map(projection, 2, &rows, &labels));
        }
        figures.push(share_chart(shares, quantity));
        Self::new("Projection", lead).and([section("The map", "", figures), facts(model)])
    }
}

/// The examples at `rows`, which have these `labels`, on the axis `first` and the next.
fn map(projection: &Projection, first: usize, rows: &[usize], labels: &Labels) -> Markup {
    let axes = [first, first + 1];
    // Where there is no second axis, the example's row stands in, so that marks do not hide each
    // other.
    let coordinate = |row: usize, axis: usize| {
        let coordinates = projection.coordinates.row(row);
        coordinates.get(axis).copied().unwrap_or(row as f64)
    };
    let [x_title, y_title] = axes.map(|axis| match projection.shares.get(axis) {
        Some(&share) => format!("component {} ({})", axis + 1, percent(share)),
        None => "example".to_owned(),
    });
    let points: Vec<Point> = rows
        .iter()
        .map(|&row| axes.map(|axis| coordinate(row, axis)))
        .collect();
    let title = if first + 1 < projection.shares.len() {
        format!("Components {} and {}", first + 1, first + 2)
    } else {
        "Component 1".to_owned()
    };
    let shown = examples_shown(rows.len(), projection.coordinates.rows());
    let content = scatter::map([&x_title, &y_title], &points, labels);
    figure(&title, content, &format!("{shown}. Close marks are alike."))
}

fn share_chart(shares: &[f64], quantity: &str) -> Markup {
    let mut bars = Vec::new();
    for (axis, share) in shares.iter().enumerate().take(MAX_AXES) {
        bars.push(Bar {
            name: format!("component {}", axis + 1),
            value: 100.0 * share,
            colour: Colour::BLUE,
        });
    }
    let chart = bar_chart(&format!("% of the {quantity}"), 240.0, &bars);
    figure("What each axis holds", [chart], "")
}
