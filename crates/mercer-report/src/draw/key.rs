//! The mark of each class, and the keys that explain marks and ramps.

use std::fmt::Write;

use super::{Colour, Point, rectangle, svg};
use crate::markup::{Markup, tag, text};
use crate::words::clip;

/// SVG paths, each drawn from its centre.
const SHAPES: [&str; 5] = [
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", // disc
    "m-2.6-2.6h5.2v5.2h-5.2z",           // square
    "m0-3.8l3.5 6.3h-7z",                // triangle, pointing up
    "m0-3.8l3.4 3.8-3.4 3.8-3.4-3.8z",   // diamond
    "m0 3.8l3.5-6.3h-7z",                // triangle, pointing down
];
/// The number of classes that differ in colour or shape. The two counts share no factor, so every
/// combination comes before any repeats.
pub(crate) const CLASS_STYLES: usize = Colour::CLASSES.len() * SHAPES.len();
const MAX_CLASS_NAME: usize = 40;

/// The mark of a class at each of these pixels.
pub(super) fn class_marks(class: usize, pixels: impl IntoIterator<Item = Point>) -> Markup {
    let shape = SHAPES[class % SHAPES.len()];
    let mut path = String::new();
    for [x, y] in pixels {
        let _ = write!(path, "M{x:.0} {y:.0}{shape}");
    }
    tag("path")
        .set("d", path)
        .set("fill", Colour::of_class(class))
        .set("fill-opacity", 0.8)
        .empty()
}

/// Which mark is which class.
pub(crate) fn class_key(names: &[String]) -> Markup {
    let mut entries = Vec::new();
    for (class, name) in names.iter().enumerate().take(CLASS_STYLES) {
        let mark = svg([9.0; 2], "mark", [class_marks(class, [[4.0; 2]])]);
        entries.push(tag("span").with([mark, text(clip(name, MAX_CLASS_NAME))]));
    }
    if names.len() > CLASS_STYLES {
        let more = names.len() - CLASS_STYLES;
        entries.push(tag("span").text(format!("{more} more reuse these marks")));
    }
    tag("div").class("key").with(entries)
}

/// What the ends of a ramp from 0 to 1 stand for.
pub(crate) fn ramp_key(low: &str, high: &str, colour: impl Fn(f64) -> Colour) -> Markup {
    // An odd count shows the ramp's middle.
    const SWATCHES: u8 = 17;
    const WIDTH: f64 = 6.0;
    const HEIGHT: f64 = 10.0;
    let swatch = |k: u8| {
        let fill = colour(f64::from(k) / f64::from(SWATCHES - 1));
        let shape = rectangle([WIDTH * f64::from(k), 0.0], [WIDTH, HEIGHT]);
        shape.set("fill", fill).empty()
    };
    let size = [WIDTH * f64::from(SWATCHES), HEIGHT];
    let ramp = svg(size, "to", (0..SWATCHES).map(swatch));
    let entry = tag("span").with([text(low), ramp, text(high)]);
    tag("div").class("key").with([entry])
}
