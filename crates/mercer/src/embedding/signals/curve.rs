//! One channel of one signal, as a function on the whole axis.
//!
//! Its readings are joined by straight lines, and its first and last values are held beyond its
//! ends. A reading that lacks this channel is left out, so the line bridges the gap.

use std::borrow::Cow;

use super::channel_count;
use crate::data::Signals;

/// A straight line, as seen from one place.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) value: f64,
    pub(super) slope: f64,
}

#[derive(Clone)]
pub(super) struct Curve<'a> {
    /// Ascending, and at least one.
    pub(super) knots: Cow<'a, [f64]>,
    /// The value at each knot.
    pub(super) values: Cow<'a, [f64]>,
}

impl<'a> Curve<'a> {
    /// One channel of signal `i`.
    pub(super) fn of(signals: &'a Signals, i: usize, channel: usize) -> Self {
        let grid = signals.grid(i);
        let rows = signals.range(i);
        let channels = channel_count(signals);
        let readings = &signals.readings().values()[rows.start * channels..rows.end * channels];
        // The usual case needs no copy.
        if channels == 1 && !has_gaps(readings) {
            return Self {
                knots: grid.into(),
                values: readings.into(),
            };
        }
        let column = readings[channel..].iter().step_by(channels);
        let known = grid.iter().zip(column).filter(|(_, value)| !value.is_nan());
        let (knots, values): (Vec<f64>, Vec<f64>) = known.unzip();
        Self {
            knots: knots.into(),
            values: values.into(),
        }
    }

    /// The slope from the knot before `next_knot` to that one. Beyond the ends it is 0.
    pub(super) fn slope(&self, next_knot: usize) -> f64 {
        if next_knot == 0 || next_knot == self.knots.len() {
            return 0.0;
        }
        let rise = self.values[next_knot] - self.values[next_knot - 1];
        rise / (self.knots[next_knot] - self.knots[next_knot - 1])
    }

    /// The curve at `at`, where `next_knot` is the number of knots before that place.
    pub(super) fn line(&self, next_knot: usize, at: f64) -> Line {
        let knot = next_knot.min(self.knots.len() - 1);
        let slope = self.slope(next_knot);
        let value = self.values[knot] + slope * (at - self.knots[knot]);
        Line { value, slope }
    }

    /// The curve at each of the ascending `places`. At a knot, the slope is the one before it.
    pub(super) fn lines_at(&self, places: impl Iterator<Item = f64>) -> impl Iterator<Item = Line> {
        let located = self.locate(places);
        located.map(|(next_knot, at)| self.line(next_knot, at))
    }

    /// The value at each of the ascending `places`.
    pub(super) fn values_at(&self, places: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
        self.lines_at(places).map(|line| line.value)
    }

    /// Pairs the number of knots before each of the ascending `places` with that place. Only the
    /// first takes a binary search; the others walk on from the one before.
    fn locate(&self, places: impl Iterator<Item = f64>) -> impl Iterator<Item = (usize, f64)> {
        let mut cursor = None;
        places.map(move |at| {
            let search = || self.knots.partition_point(|&knot| knot < at);
            let mut next_knot = cursor.unwrap_or_else(search);
            while self.knots.get(next_knot).is_some_and(|&knot| knot < at) {
                next_knot += 1;
            }
            cursor = Some(next_knot);
            (next_knot, at)
        })
    }
}

/// Unlike `any`, this has no early exit, so the compiler can vectorise it.
fn has_gaps(values: &[f64]) -> bool {
    values.iter().fold(false, |gap, value| gap | value.is_nan())
}

/// A curve with its running integral, which gives its mean over any interval in constant time.
pub(super) struct IntegratedCurve<'a> {
    pub(super) curve: Curve<'a>,
    /// The integral from the first knot to each. What is integrated is the rise above the first
    /// value, so that a high level costs no digits.
    integrals: Vec<f64>,
}

impl<'a> IntegratedCurve<'a> {
    pub(super) fn new(curve: Curve<'a>) -> Self {
        let mut integral = 0.0;
        let mut integrals = vec![integral];
        // The trapezoid rule is exact for straight lines.
        for (ends, values) in curve.knots.windows(2).zip(curve.values.windows(2)) {
            let mean_rise = values[0].midpoint(values[1]) - curve.values[0];
            integral += (ends[1] - ends[0]) * mean_rise;
            integrals.push(integral);
        }
        Self { curve, integrals }
    }

    /// The integral from the first knot to each of the ascending `places`.
    fn integrals_at(&self, places: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
        let Curve { knots, values } = &self.curve;
        self.curve.locate(places).map(|(next_knot, at)| {
            // One more trapezoid leads from a knot to the place, backwards if the knot comes later.
            let knot = next_knot.min(knots.len() - 1);
            let value = self.curve.line(next_knot, at).value;
            let mean_rise = 0.5 * (values[knot] + value) - values[0];
            self.integrals[knot] + (at - knots[knot]) * mean_rise
        })
    }

    /// The mean over an interval of this `width` around each of the ascending `places`.
    pub(super) fn means_at(
        &self,
        places: impl Iterator<Item = f64> + Clone,
        width: f64,
    ) -> impl Iterator<Item = f64> {
        let shifted = |offset: f64| self.integrals_at(places.clone().map(move |at| at + offset));
        let ends = shifted(-0.5 * width).zip(shifted(0.5 * width));
        ends.map(move |(left, right)| self.curve.values[0] + (right - left) / width)
    }
}
