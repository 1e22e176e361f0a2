//! Plots as SVG. Nothing here knows about models.

mod axis;
mod bars;
mod colour;
mod contour;
mod heat;
mod plot;

pub(crate) use axis::{Axis, extent};
pub(crate) use bars::bars;
pub(crate) use colour::{Colour, STYLES, class_key, ramp_key};
pub(crate) use contour::contour;
pub(crate) use heat::{Cell, heat_map};
pub(crate) use plot::Plot;

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::markup::{Markup, Tag, tag};

pub(crate) type Point = [f64; 2];

/// The width of a character of a label, in pixels.
pub(crate) const CHARACTER: f64 = 6.6;

/// A picture, with a description for those who cannot see it.
pub(crate) fn svg(
    [width, height]: Point,
    description: &str,
    marks: impl IntoIterator<Item = Markup>,
) -> Markup {
    tag("svg")
        .at(["width", "height"], [width, height])
        .set("role", "img")
        .set("aria-label", description)
        .with(marks)
}

pub(crate) fn label(at: Point) -> Tag {
    tag("text").at(["x", "y"], at)
}

/// A label that reads upwards.
fn upright([x, y]: Point) -> Tag {
    tag("text").set(
        "transform",
        format_args!("translate({x:.1} {y:.1}) rotate(-90)"),
    )
}

pub(crate) fn rectangle([x, y]: Point, [width, height]: Point) -> Tag {
    tag("rect").at(["x", "y", "width", "height"], [x, y, width, height])
}

/// Separate straight lines, in pixels.
pub(crate) fn segments(segments: impl IntoIterator<Item = [Point; 2]>) -> Tag {
    let segment = |[[a, b], [c, d]]: [Point; 2]| format!("M{a:.1} {b:.1} {c:.1} {d:.1}");
    tag("path").set("d", segments.into_iter().map(segment).collect::<String>())
}

/// A square image of `count` cells a side, coloured by row and column. Each colour is one path of runs.
pub(crate) fn raster(
    [x, y]: Point,
    size: Point,
    count: usize,
    colour: impl Fn(usize, usize) -> Colour,
) -> Markup {
    let mut paths = BTreeMap::<Colour, String>::new();
    for row in 0..count {
        let (colours, mut column): (Vec<Colour>, _) =
            ((0..count).map(|column| colour(row, column)).collect(), 0);
        for run in colours.chunk_by(|a, b| a == b) {
            let _ = write!(
                paths.entry(run[0]).or_default(),
                "M{column} {row}h{0}v1h-{0}z",
                run.len()
            );
            column += run.len();
        }
    }
    let [across, down] = size.map(|length| length / count as f64);
    let group = tag("g").set(
        "transform",
        format_args!("translate({x} {y}) scale({across:.5} {down:.5})"),
    );
    let path = |(colour, path)| tag("path").set("fill", colour).set("d", path).empty();
    group
        .set("shape-rendering", "crispEdges")
        .with(paths.into_iter().map(path))
}
