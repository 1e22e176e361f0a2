//! Colours that stay apart under the common kinds of colour blindness, and the keys to them.

use std::fmt;

use super::{Point, rectangle, svg};
use crate::markup::{Markup, tag, text};
use crate::words::clip;

/// From the palette of Okabe and Ito.
const CLASSES: [u32; 7] = [
    0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x333333,
];
/// A disc, a square, two triangles and a diamond, each drawn from its centre.
const SHAPES: [&str; 5] = [
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-2.6-2.6h5.2v5.2h-5.2z",
    "m0-3.8l3.5 6.3h-7z",
    "m0-3.8l3.4 3.8-3.4 3.8-3.4-3.8z",
    "m0 3.8l3.5-6.3h-7z",
];
/// The number of classes that differ in colour or shape.
pub(crate) const STYLES: usize = CLASSES.len() * SHAPES.len();

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Colour(u32);

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

impl Colour {
    pub(crate) const INK: Self = Self(0x1b1f24);
    pub(crate) const GREY: Self = Self(0x8c959f);
    pub(crate) const WHITE: Self = Self(0xffffff);

    pub(crate) fn class(class: usize) -> Self {
        Self(CLASSES[class % CLASSES.len()])
    }

    /// From light at 0 to dark blue at 1.
    pub(crate) fn amount(fraction: f64) -> Self {
        Self::ramp(&[0xf6f9fc, 0x93c4e4, 0x2179b5, 0x0a2a55], fraction)
    }

    /// From blue at -1, through light grey, to vermilion at 1.
    pub(crate) fn signed(fraction: f64) -> Self {
        Self::ramp(
            &[0x0b62a4, 0x74b3dd, 0xe9e9e9, 0xf3a564, 0xc24700],
            (fraction + 1.0) / 2.0,
        )
    }

    /// There are few shades, so that marks of one shade can share a path.
    fn ramp(stops: &[u32], fraction: f64) -> Self {
        let fraction = if fraction.is_nan() {
            0.5
        } else {
            (fraction.clamp(0.0, 1.0) * 32.0).round() / 32.0
        };
        let place = fraction * (stops.len() - 1) as f64;
        let before = (place as usize).min(stops.len() - 2);
        Self(stops[before]).towards(Self(stops[before + 1]), place - before as f64)
    }

    pub(crate) fn towards(self, other: Self, fraction: f64) -> Self {
        let mix = |(a, b): (u8, u8)| {
            (f64::from(a) + fraction * (f64::from(b) - f64::from(a))).round() as u32
        };
        Self(
            self.0
                .to_be_bytes()
                .into_iter()
                .zip(other.0.to_be_bytes())
                .fold(0, |all, pair| all << 8 | mix(pair)),
        )
    }

    /// The colour of text on this one.
    pub(crate) fn ink(self) -> Self {
        let [_, red, green, blue] = self.0.to_be_bytes().map(f64::from);
        if 0.3 * red + 0.59 * green + 0.11 * blue < 135.0 {
            Self::WHITE
        } else {
            Self::INK
        }
    }
}

/// The mark of a class at each of these pixels.
pub(super) fn marks(class: usize, pixels: impl IntoIterator<Item = Point>) -> Markup {
    let path: String = pixels
        .into_iter()
        .map(|[x, y]| format!("M{x:.0} {y:.0}{}", SHAPES[class % SHAPES.len()]))
        .collect();
    tag("path")
        .set("d", path)
        .set("fill", Colour::class(class))
        .set("fill-opacity", 0.8)
        .empty()
}

/// Which mark is which class.
pub(crate) fn class_key(names: &[String]) -> Markup {
    let entry = |(class, name): (usize, &String)| {
        tag("span").with([
            svg([9.0; 2], "mark", [marks(class, [[4.0; 2]])]),
            text(clip(name, 40)),
        ])
    };
    let more = (names.len() > STYLES)
        .then(|| tag("span").text(format!("{} more reuse these marks", names.len() - STYLES)));
    tag("div")
        .class("key")
        .with(names.iter().take(STYLES).enumerate().map(entry).chain(more))
}

/// What the ends of a ramp from 0 to 1 stand for.
pub(crate) fn ramp_key(low: &str, high: &str, colour: impl Fn(f64) -> Colour) -> Markup {
    let step = |k: u8| {
        rectangle([6.0 * f64::from(k), 0.0], [6.0, 10.0])
            .set("fill", colour(f64::from(k) / 16.0))
            .empty()
    };
    tag("div").class("key").with([tag("span").with([
        text(low),
        svg([102.0, 10.0], "to", (0..17).map(step)),
        text(high),
    ])])
}
