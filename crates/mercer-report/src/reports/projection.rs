//! The report on a projection.

use mercer::data::Dataset;
use mercer::{Model, Projection};

use crate::Report;
use crate::draw::{Colour, Point, bars};
use crate::page::{figure, section};
use crate::sample::Labels;
use crate::sections::{geometry, model::facts};
use crate::words::{count, percent, shown};

/// The most examples on a map.
const MOST: usize = 5000;

impl Report {
    /// The report on the `projection` of `data` on the axes of `model`.
    ///
    /// # Panics
    /// If the projection is of other data.
    pub fn projection(model: &Model, data: &Dataset, projection: &Projection) -> Self {
        let Projection {
            coordinates,
            shares,
            ..
        } = projection;
        let what = if model.learner().name() == "pca" {
            "variance"
        } else {
            "separation of the classes"
        };
        let lead = format!(
            "{} {} of the {what} in {}.",
            if shares.len() == 1 {
                "One axis holds"
            } else {
                "The first two axes hold"
            },
            percent(shares.iter().take(2).sum()),
            count(model.examples(), "training example")
        );
        let labels = Labels::of(data, model.task());
        let rows = labels.sample(data, MOST);
        let title = |k: usize| {
            shares.get(k).map_or("example".into(), |&own| {
                format!("component {} ({})", k + 1, percent(own))
            })
        };
        let caption = format!(
            "{}. Close marks are alike.",
            shown(rows.len(), coordinates.rows())
        );
        // An axis that is not there is the example's place, which keeps marks from hiding each other.
        let map = |k: usize| {
            let at = |&row: &usize| {
                [k, k + 1].map(|k| coordinates.row(row).get(k).copied().unwrap_or(row as f64))
            };
            let points: Vec<Point> = rows.iter().map(at).collect();
            let name = if k + 1 < shares.len() {
                format!("Components {} and {}", k + 1, k + 2)
            } else {
                "Component 1".into()
            };
            figure(
                &name,
                geometry::map([&title(k), &title(k + 1)], &points, &labels.select(&rows)),
                &caption,
            )
        };
        let maps = (0..shares.len().saturating_sub(1).clamp(1, 3))
            .step_by(2)
            .map(map);
        let bar = |(k, share): (usize, &f64)| {
            (
                format!("component {}", k + 1),
                100.0 * share,
                Colour::class(0),
            )
        };
        let chart = bars(
            &format!("% of the {what}"),
            240.0,
            &shares
                .iter()
                .enumerate()
                .take(20)
                .map(bar)
                .collect::<Vec<_>>(),
        );
        let figures = maps.chain([figure("What each axis holds", [chart], "")]);
        Self::new("Projection", lead).and([section("The map", "", figures), facts(model)])
    }
}
