//! Cutting a signal into a bag of windows.
//!
//! A window looks at each channel through a few evenly spaced taps around its centre. As a point in
//! the bag, it is the taps of the first channel, those of each further channel, and last its
//! position in the signal, from 0 to 1. Taps that reach past an end of the signal see the value
//! that the curve holds there.

use crate::data::Signals;
use crate::embedding::signals::axis::Span;
use crate::embedding::signals::channel_count;
use crate::embedding::signals::curve::{Curve, IntegratedCurve};

/// Neighbouring windows lie this share of the distance between taps apart, but at least one step.
/// Closer ones would be much alike.
const STRIDE: f64 = 0.25;
/// About the most windows in one bag. A signal with room for more gets them further apart.
const MAX_WINDOWS: f64 = 65536.0;
/// A last window may lie this share of a stride past the end, so that rounding does not lose it.
const OVERSHOOT: f64 = 0.01;
/// The position of the middle of a signal.
pub(super) const MIDDLE: f64 = 0.5;

/// The curves of one signal, ready to be cut.
pub(super) struct Curves<'a> {
    channels: Vec<IntegratedCurve<'a>>,
    pub(super) span: Span,
}

impl<'a> Curves<'a> {
    /// Those of signal `i`.
    pub(super) fn of(signals: &'a Signals, i: usize) -> Self {
        let curve = |channel| IntegratedCurve::new(Curve::of(signals, i, channel));
        Self {
            channels: (0..channel_count(signals)).map(curve).collect(),
            span: Span::of(signals, i),
        }
    }
}

/// What a tap reads.
#[derive(Clone, Copy)]
enum Tap {
    /// The value at its place, which keeps noise and fine texture.
    Value,
    /// The mean up to halfway to the next taps, which damps them.
    Mean,
}

/// One way to cut a signal into windows.
pub(super) struct Cutter {
    /// The number of taps on each channel.
    pub(super) length: usize,
    /// The distance between taps at the finest scale.
    step: f64,
    /// The distance between taps at this scale.
    tap_spacing: f64,
    tap: Tap,
}

impl Cutter {
    /// Both kinds of tap at each scale. A saved model's frequencies are in this order.
    pub(super) fn all(length: usize, step: f64, scales: usize) -> Vec<Self> {
        let mut cutters = Vec::new();
        for scale in 0..scales {
            for tap in [Tap::Value, Tap::Mean] {
                cutters.push(Self {
                    length,
                    step,
                    tap_spacing: step * 2_f64.powi(scale as i32),
                    tap,
                });
            }
        }
        cutters
    }

    /// The centres of the windows of `signal`. They lie whole steps from its first reading, so on
    /// an even grid the taps fall on readings.
    pub(super) fn centres(&self, signal: &Curves) -> Vec<f64> {
        let first = signal.span.first;
        let duration = signal.span.length();
        let finest_stride = self.step.max(STRIDE * self.tap_spacing);
        let thinning = (duration / finest_stride / MAX_WINDOWS).ceil().max(1.0);
        let stride = finest_stride * thinning;
        let strides = (duration / stride + OVERSHOOT) as usize;
        let later = (1..=strides).map(|k| first + stride * k as f64);
        std::iter::once(first).chain(later).collect()
    }

    /// The windows of `signal` at the ascending `centres`, one after another.
    pub(super) fn cut(&self, signal: &Curves, centres: &[f64]) -> Vec<f64> {
        let dimension = signal.channels.len() * self.length + 1;
        let mut windows = vec![0.0; centres.len() * dimension];
        // One tap of all the windows at a time, as its places ascend along the curve.
        for (channel, integrated) in signal.channels.iter().enumerate() {
            for tap in 0..self.length {
                let offset = self.tap_spacing * (tap as f64 - (self.length / 2) as f64);
                let places = centres.iter().map(|centre| centre + offset);
                let coordinate = channel * self.length + tap;
                let column = &mut windows[coordinate..];
                match self.tap {
                    Tap::Value => scatter(integrated.curve.values_at(places), column, dimension),
                    Tap::Mean => {
                        let means = integrated.means_at(places, self.tap_spacing);
                        scatter(means, column, dimension);
                    }
                }
            }
        }

        let duration = signal.span.length();
        for (window, centre) in windows.chunks_mut(dimension).zip(centres) {
            window[dimension - 1] = if duration > 0.0 {
                (centre - signal.span.first) / duration
            } else {
                MIDDLE
            };
        }
        windows
    }
}

/// Writes `values` to every `stride`-th entry of `out`.
#[inline]
fn scatter(values: impl Iterator<Item = f64>, out: &mut [f64], stride: usize) {
    for (out, value) in out.iter_mut().step_by(stride).zip(values) {
        *out = value;
    }
}
