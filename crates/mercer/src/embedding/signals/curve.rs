//! One channel of one signal, as a function on the whole axis.

use std::borrow::Cow;

use crate::data::Signals;

/// Values at ascending knots, joined by straight lines and held beyond the ends.
#[derive(Clone)]
pub(super) struct Curve<'a> {
    pub(super) knots: Cow<'a, [f64]>,
    pub(super) values: Cow<'a, [f64]>,
}

impl<'a> Curve<'a> {
    /// One channel of signal `i`. Gaps are bridged.
    pub(super) fn of(signals: &'a Signals, i: usize, channel: usize) -> Self {
        let (grid, rows, channels) = (
            signals.grid(i),
            signals.range(i),
            signals.readings().columns(),
        );
        let readings = &signals.readings().values()[rows.start * channels..rows.end * channels];
        if channels == 1
            && !readings
                .iter()
                .fold(false, |gap, value| gap | value.is_nan())
        {
            return Self {
                knots: grid.into(),
                values: readings.into(),
            };
        }
        let column = readings[channel..].iter().step_by(channels);
        let (knots, values): (Vec<f64>, Vec<f64>) = grid
            .iter()
            .zip(column)
            .filter(|pair| !pair.1.is_nan())
            .unzip();
        Self {
            knots: knots.into(),
            values: values.into(),
        }
    }

    /// The slope between knot `next` and the one before, which is 0 beyond the ends.
    pub(super) fn slope(&self, next: usize) -> f64 {
        if next == 0 || next == self.knots.len() {
            return 0.0;
        }
        (self.values[next] - self.values[next - 1]) / (self.knots[next] - self.knots[next - 1])
    }

    /// The value and the slope at `at`, where `next` is the first knot that is not before it.
    pub(super) fn line(&self, next: usize, at: f64) -> (f64, f64) {
        let (knot, slope) = (next.min(self.knots.len() - 1), self.slope(next));
        (self.values[knot] + slope * (at - self.knots[knot]), slope)
    }

    /// Each of the ascending `places`, after the first knot that is not before it.
    fn seek(&self, places: impl Iterator<Item = f64>) -> impl Iterator<Item = (usize, f64)> {
        let mut last = None;
        places.map(move |at| {
            let mut next = last.unwrap_or_else(|| self.knots.partition_point(|&knot| knot < at));
            while self.knots.get(next).is_some_and(|&knot| knot < at) {
                next += 1;
            }
            last = Some(next);
            (next, at)
        })
    }

    /// The value and the slope at each of the ascending `places`. At a knot, the slope is the one before it.
    pub(super) fn along(
        &self,
        places: impl Iterator<Item = f64>,
    ) -> impl Iterator<Item = (f64, f64)> {
        self.seek(places).map(|(next, at)| self.line(next, at))
    }
}

/// A curve with its running integral, which gives its mean over any stretch at once.
pub(super) struct Integrated<'a> {
    pub(super) curve: Curve<'a>,
    /// From the first knot to each. They integrate the rise above the first value, so that a high level costs no digits.
    areas: Vec<f64>,
}

impl<'a> Integrated<'a> {
    pub(super) fn new(curve: Curve<'a>) -> Self {
        let mut areas = vec![0.0];
        for (k, (ends, values)) in curve
            .knots
            .windows(2)
            .zip(curve.values.windows(2))
            .enumerate()
        {
            areas.push(
                areas[k] + (ends[1] - ends[0]) * (values[0].midpoint(values[1]) - curve.values[0]),
            );
        }
        Self { curve, areas }
    }

    fn areas(&self, places: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
        let Curve { knots, values } = &self.curve;
        self.curve.seek(places).map(|(next, at)| {
            let knot = next.min(knots.len() - 1);
            self.areas[knot]
                + (at - knots[knot])
                    * (0.5 * (values[knot] + self.curve.line(next, at).0) - values[0])
        })
    }

    /// The mean over a stretch of this `width` around each of the ascending `places`.
    pub(super) fn means(
        &self,
        places: impl Iterator<Item = f64> + Clone,
        width: f64,
    ) -> impl Iterator<Item = f64> {
        let side = |offset: f64| self.areas(places.clone().map(move |at| at + offset));
        side(-0.5 * width)
            .zip(side(0.5 * width))
            .map(move |(left, right)| self.curve.values[0] + (right - left) / width)
    }
}
