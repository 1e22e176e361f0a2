//! Exact inner products of curves on different grids, by walking along both at once.

use super::measure::Measure;
use crate::embedding::signals::curve::Curve;

/// A stretch of the domain on which both a function and the density are straight. It begins where the last one ends.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) end: f64,
    /// The function's value at the end, and its slope.
    line: (f64, f64),
    /// The same of the density.
    density: (f64, f64),
}

/// A piecewise straight function on the domain, which may jump between segments.
pub(super) struct Segments {
    from: f64,
    pub(super) list: Vec<Segment>,
}

impl Segments {
    /// `curve` or its `derivative`, cut at `places`, which must include its knots.
    pub(super) fn new(curve: &Curve, derivative: bool, places: &[f64], measure: &Measure) -> Self {
        let cuts = measure.cut(places);
        let ends = || cuts[1..].iter().copied();
        let lines = curve
            .along(ends())
            .map(|line| if derivative { (line.1, 0.0) } else { line });
        let segment = |((end, line), density)| Segment { end, line, density };
        Self {
            from: cuts[0],
            list: ends()
                .zip(lines)
                .zip(measure.density.along(ends()))
                .map(segment)
                .collect(),
        }
    }

    /// The constant 1, cut at `places`.
    pub(super) fn one(places: &[f64], measure: &Measure) -> Self {
        Self::new(
            &Curve {
                knots: [0.0][..].into(),
                values: [1.0][..].into(),
            },
            false,
            places,
            measure,
        )
    }

    /// Gives `visit` the integral of the product with `other` in parts, each with its segment of `self`.
    #[inline]
    pub(super) fn walk(&self, other: &Self, mut visit: impl FnMut(usize, f64)) {
        let (mut i, mut j, mut left) = (0, 0, self.from);
        while let (Some(a), Some(b)) = (self.list.get(i), other.list.get(j)) {
            let right = if a.end < b.end { a.end } else { b.end };
            let width = right - left;
            let middle = |end: f64, (value, slope): (f64, f64)| {
                (value - slope * (end - right + 0.5 * width), slope)
            };
            let ((f, df), (g, dg), (w, dw)) = (
                middle(a.end, a.line),
                middle(b.end, b.line),
                middle(a.end, a.density),
            );
            // The integrand is a cubic, and its odd powers about the middle cancel.
            visit(
                i,
                width
                    * (f * g * w
                        + width * width * (1.0 / 12.0) * (df * dg * w + dw * (f * dg + g * df))),
            );
            (i, j, left) = (
                i + usize::from(a.end <= b.end),
                j + usize::from(b.end <= a.end),
                right,
            );
        }
    }

    /// ∫ self · other dµ.
    pub(super) fn product(&self, other: &Self) -> f64 {
        let mut sum = 0.0;
        self.walk(other, |_, part| sum += part);
        sum
    }
}
