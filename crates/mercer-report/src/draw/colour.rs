//! Colours that stay apart under the common kinds of colour blindness.

use std::fmt;

/// The steps of a ramp. There are few, so that the marks of one shade can share a path.
const RAMP_STEPS: f64 = 32.0;
/// Text on a colour that is darker than this, out of 255, is white.
const DARK_LUMA: f64 = 135.0;

/// `0xRRGGBB`.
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
    pub(crate) const BLUE: Self = Self(0x0072b2);
    pub(crate) const SKY_BLUE: Self = Self(0x56b4e9);
    pub(crate) const VERMILION: Self = Self(0xd55e00);

    /// From the palette of Okabe and Ito.
    pub(super) const CLASSES: [Self; 7] = [
        Self::BLUE,
        Self(0xe69f00), // orange
        Self(0x009e73), // bluish green
        Self(0xcc79a7), // reddish purple
        Self::SKY_BLUE,
        Self::VERMILION,
        Self(0x333333), // near black
    ];

    pub(crate) fn of_class(class: usize) -> Self {
        Self::CLASSES[class % Self::CLASSES.len()]
    }

    /// From light at 0 to dark blue at 1.
    pub(crate) fn sequential(fraction: f64) -> Self {
        Self::ramp(&[0xf6f9fc, 0x93c4e4, 0x2179b5, 0x0a2a55], fraction)
    }

    /// From blue at -1, through light grey, to vermilion at 1.
    pub(crate) fn diverging(value: f64) -> Self {
        let stops = [0x0b62a4, 0x74b3dd, 0xe9e9e9, 0xf3a564, 0xc24700];
        Self::ramp(&stops, (value + 1.0) / 2.0)
    }

    /// Interpolates between evenly spaced `stops`.
    fn ramp(stops: &[u32], fraction: f64) -> Self {
        // Values that are all equal come here as 0/0.
        let fraction = if fraction.is_nan() {
            0.5
        } else {
            (fraction.clamp(0.0, 1.0) * RAMP_STEPS).round() / RAMP_STEPS
        };
        let position = fraction * (stops.len() - 1) as f64;
        let before = (position as usize).min(stops.len() - 2);
        Self(stops[before]).towards(Self(stops[before + 1]), position - before as f64)
    }

    fn channels(self) -> [f64; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue].map(f64::from)
    }

    /// This colour, moved `fraction` of the way to `other`.
    pub(crate) fn towards(self, other: Self, fraction: f64) -> Self {
        let mut mixed = 0;
        for (from, to) in self.channels().into_iter().zip(other.channels()) {
            mixed = mixed << 8 | (from + fraction * (to - from)).round() as u32;
        }
        Self(mixed)
    }

    /// The colour of text on this one.
    pub(crate) fn text_colour(self) -> Self {
        let [red, green, blue] = self.channels();
        let luma = 0.3 * red + 0.59 * green + 0.11 * blue;
        if luma < DARK_LUMA {
            Self::WHITE
        } else {
            Self::INK
        }
    }
}
