//! Exact inner products of curves on different grids, by walking along both at once.
//!
//! Between two neighbouring knots of either curve, the functions f and g and the density w are all
//! straight, so their product is a cubic. About the middle of that interval its odd powers
//! integrate to 0. With h for the width, and the values and slopes at the middle, that leaves
//!
//! ```text
//! ∫ f·g·w = h·(f·g·w + h²/12·(f′·g′·w + w′·(f·g′ + g·f′)))
//! ```

use super::measure::Measure;
use crate::embedding::signals::curve::{Curve, Line};

/// A part of the domain on which both a function and the density are straight. It begins where the
/// one before it ends.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    end: f64,
    /// The function, as seen from the end.
    function: Line,
    /// The density, as seen from the end.
    density: Line,
}

/// A function on the domain that is straight on each segment, and may jump between them.
pub(super) struct Segments {
    /// Where the first segment begins.
    start: f64,
    segments: Vec<Segment>,
}

impl Segments {
    /// `curve` or its `derivative`, cut at the ascending `places`, which must include its knots.
    pub(super) fn new(curve: &Curve, derivative: bool, places: &[f64], measure: &Measure) -> Self {
        let cuts = measure.cuts(places);
        let ends = || cuts[1..].iter().copied();
        let lines = curve.lines_at(ends()).zip(measure.density.lines_at(ends()));
        let mut segments = Vec::with_capacity(cuts.len() - 1);
        for (end, (mut function, density)) in ends().zip(lines) {
            if derivative {
                function = Line {
                    value: function.slope,
                    slope: 0.0,
                };
            }
            segments.push(Segment {
                end,
                function,
                density,
            });
        }
        Self {
            start: cuts[0],
            segments,
        }
    }

    /// The constant 1, cut at the ascending `places`.
    pub(super) fn one(places: &[f64], measure: &Measure) -> Self {
        let one = Curve {
            knots: [0.0][..].into(),
            values: [1.0][..].into(),
        };
        Self::new(&one, false, places, measure)
    }

    /// Where each segment ends.
    pub(super) fn ends(&self) -> impl Iterator<Item = f64> {
        self.segments.iter().map(|segment| segment.end)
    }

    /// ∫ self·other dµ.
    pub(super) fn product(&self, other: &Self) -> f64 {
        let mut sum = 0.0;
        self.integrate_with(other, |_, integral| sum += integral);
        sum
    }

    /// ∫ self·other dµ, one interval at a time. `visit` gets the index of the segment of `self`
    /// that holds the interval, and the integral over the interval.
    #[inline]
    pub(super) fn integrate_with(&self, other: &Self, mut visit: impl FnMut(usize, f64)) {
        let mut i = 0;
        let mut j = 0;
        let mut left = self.start;
        while let (Some(a), Some(b)) = (self.segments.get(i), other.segments.get(j)) {
            // `f64::min` would spend time on NaN, which cannot occur.
            let right = if a.end < b.end { a.end } else { b.end };
            let width = right - left;
            let at_middle = |line: Line, end: f64| Line {
                value: line.value - line.slope * (end - right + 0.5 * width),
                slope: line.slope,
            };
            let f = at_middle(a.function, a.end);
            let g = at_middle(b.function, b.end);
            let w = at_middle(a.density, a.end);

            let constant = f.value * g.value * w.value;
            let quadratic =
                f.slope * g.slope * w.value + w.slope * (f.value * g.slope + g.value * f.slope);
            let mean = constant + width * width * (1.0 / 12.0) * quadratic;
            visit(i, width * mean);

            // Whichever segment ends here is done. Adding the comparisons avoids a branch that
            // could not be predicted.
            i += usize::from(a.end <= b.end);
            j += usize::from(b.end <= a.end);
            left = right;
        }
    }
}
