//! Plots as SVG. Nothing here knows about models.
//!
//! Lengths are in pixels, with y running downwards, except where a [`Plot`] takes the units of its
//! axes. The classes of the elements are styled in `style.css`.

mod axis;
mod bars;
mod colour;
mod contour;
mod heat;
mod intervals;
mod key;
mod plot;

pub(crate) use axis::{Axis, extent};
pub(crate) use bars::{Bar, bar_chart};
pub(crate) use colour::Colour;
pub(crate) use contour::contour;
pub(crate) use heat::{Cell, Headings, heat_map};
pub(crate) use intervals::{Estimate, interval_chart};
pub(crate) use key::{CLASS_STYLES, class_key, ramp_key};
pub(crate) use plot::Plot;

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::markup::{Markup, Tag, tag};

/// `[x, y]`, or `[width, height]`.
pub(crate) type Point = [f64; 2];

/// The mean width of a character of a label. A page has no script with which to measure text.
pub(crate) const CHARACTER_WIDTH: f64 = 6.6;

/// The number of characters in the longest of `labels`.
pub(crate) fn longest<'a>(labels: impl IntoIterator<Item = &'a String>) -> f64 {
    let lengths = labels.into_iter().map(|label| label.chars().count());
    lengths.max().unwrap_or(0) as f64
}

/// A picture, with a description for those who cannot see it.
pub(crate) fn svg(
    [width, height]: Point,
    description: &str,
    marks: impl IntoIterator<Item = Markup>,
) -> Markup {
    tag("svg")
        .pixels("width", width)
        .pixels("height", height)
        .set("role", "img")
        .set("aria-label", description)
        .with(marks)
}

pub(crate) fn label([x, y]: Point) -> Tag {
    tag("text").pixels("x", x).pixels("y", y)
}

/// A label that reads upwards.
fn vertical_label([x, y]: Point) -> Tag {
    tag("text").set("transform", format!("translate({x:.1} {y:.1}) rotate(-90)"))
}

pub(crate) fn rectangle([x, y]: Point, [width, height]: Point) -> Tag {
    tag("rect")
        .pixels("x", x)
        .pixels("y", y)
        .pixels("width", width)
        .pixels("height", height)
}

/// Separate straight lines, each given by its two ends.
pub(crate) fn segments(ends: impl IntoIterator<Item = [Point; 2]>) -> Tag {
    let mut path = String::new();
    for [[x1, y1], [x2, y2]] in ends {
        let _ = write!(path, "M{x1:.1} {y1:.1} {x2:.1} {y2:.1}");
    }
    tag("path").set("d", path)
}

/// An image of `side` by `side` cells, coloured by row and column.
pub(crate) fn raster(
    [x, y]: Point,
    size: Point,
    side: usize,
    colour: impl Fn(usize, usize) -> Colour,
) -> Markup {
    // The page may load no bitmap, and an element for each cell would be large. So each colour is
    // one path, of the runs of cells that have it.
    let mut paths = BTreeMap::<Colour, String>::new();
    for row in 0..side {
        let colours: Vec<Colour> = (0..side).map(|column| colour(row, column)).collect();
        let mut column = 0;
        for run in colours.chunk_by(|a, b| a == b) {
            let length = run.len();
            let path = paths.entry(run[0]).or_default();
            let _ = write!(path, "M{column} {row}h{length}v1h-{length}z");
            column += length;
        }
    }
    let [cell_width, cell_height] = size.map(|length| length / side as f64);
    let transform = format!("translate({x} {y}) scale({cell_width:.5} {cell_height:.5})");
    let filled = |(colour, path)| tag("path").set("fill", colour).set("d", path).empty();
    tag("g")
        .set("transform", transform)
        .set("shape-rendering", "crispEdges")
        .with(paths.into_iter().map(filled))
}
