//! One channel of one signal, as a function on the whole axis.

use std::borrow::Cow;

use super::axis;
use crate::data::Signals;

/// Values at ascending knots, joined by straight lines and held beyond the ends.
pub(super) struct Curve<'a> {
    pub(super) knots: Cow<'a, [f64]>,
    pub(super) values: Cow<'a, [f64]>,
}

impl<'a> Curve<'a> {
    /// One channel of signal `i`. Gaps are bridged.
    pub(super) fn of(signals: &'a Signals, i: usize, channel: usize) -> Self {
        let (grid, rows, channels) = (axis::grid(signals, i), signals.range(i), signals.readings().columns());
        let readings = &signals.readings().values()[rows.start * channels..rows.end * channels];
        if channels == 1 && !readings.iter().fold(false, |gap, value| gap | value.is_nan()) {
            return Self { knots: grid.into(), values: readings.into() };
        }
        let column = readings[channel..].iter().step_by(channels);
        let (knots, values): (Vec<f64>, Vec<f64>) = grid.iter().zip(column).filter(|pair| !pair.1.is_nan()).unzip();
        Self { knots: knots.into(), values: values.into() }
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

    /// The value and the slope at each of the ascending `places`. At a knot, the slope is the one before it.
    pub(super) fn along(&self, places: impl Iterator<Item = f64>) -> impl Iterator<Item = (f64, f64)> {
        let mut next = 0;
        places.map(move |at| {
            next += self.knots[next..].iter().take_while(|&&knot| knot < at).count();
            self.line(next, at)
        })
    }
}
