//! Cutting a signal into windows.

use crate::data::Signals;
use crate::embedding::signals::axis;
use crate::embedding::signals::curve::{Curve, Integrated};

/// Neighbouring windows are this share of their taps' distance apart, but at least one step.
const STRIDE: f64 = 0.25;
/// The most windows in one bag. A signal with room for more gets them further apart.
const MOST: f64 = 65536.0;

/// One signal, ready to be cut.
pub(super) struct Source<'a> {
    channels: Vec<Integrated<'a>>,
    pub(super) first: f64,
    pub(super) last: f64,
}

impl<'a> Source<'a> {
    pub(super) fn new(signals: &'a Signals, i: usize) -> Self {
        let (first, last) = axis::ends(signals, i);
        let channel = |channel| Integrated::new(Curve::of(signals, i, channel));
        Self {
            channels: (0..signals.readings().columns()).map(channel).collect(),
            first,
            last,
        }
    }
}

/// How one of a signal's bags of windows is made.
pub(super) struct Cutter {
    /// The taps in a window.
    pub(super) length: usize,
    /// The finest distance between taps, and between windows.
    step: f64,
    /// The distance between taps at this scale.
    gap: f64,
    /// Whether a tap is the mean over its whole gap, which damps noise, or the value at its place, which keeps it.
    averaged: bool,
}

impl Cutter {
    /// Both kinds of tap at each scale.
    pub(super) fn all(length: usize, step: f64, scales: usize) -> Vec<Self> {
        let cutter = |k: usize| Self {
            length,
            step,
            gap: step * 2_f64.powi(k as i32 / 2),
            averaged: k % 2 == 1,
        };
        (0..2 * scales).map(cutter).collect()
    }

    /// The middles of the windows of `source`. They count whole steps from its first reading.
    pub(super) fn centres(&self, source: &Source) -> Vec<f64> {
        let (duration, stride) = (source.last - source.first, self.step.max(STRIDE * self.gap));
        let stride = stride * (duration / stride / MOST).ceil().max(1.0);
        // The allowance keeps a last window that rounding would lose.
        let further =
            (1..=(duration / stride + 0.01) as usize).map(|k| source.first + stride * k as f64);
        std::iter::once(source.first).chain(further).collect()
    }

    /// The windows at the ascending `centres`, one after another. Each holds the taps of every channel, and then its
    /// position in the signal from 0 to 1.
    pub(super) fn cut(&self, source: &Source, centres: &[f64]) -> Vec<f64> {
        let dim = source.channels.len() * self.length + 1;
        let mut windows = vec![0.0; centres.len() * dim];
        for coordinate in 0..dim - 1 {
            let (channel, tap) = (
                &source.channels[coordinate / self.length],
                coordinate % self.length,
            );
            let offset = self.gap * (tap as f64 - (self.length / 2) as f64);
            let (places, out) = (
                centres.iter().map(|at| at + offset),
                windows[coordinate..].iter_mut().step_by(dim),
            );
            if self.averaged {
                out.zip(channel.means(places, self.gap))
                    .for_each(|(out, mean)| *out = mean);
            } else {
                out.zip(channel.curve.along(places))
                    .for_each(|(out, line)| *out = line.0);
            }
        }
        let duration = source.last - source.first;
        for (window, at) in windows.chunks_mut(dim).zip(centres) {
            window[dim - 1] = if duration > 0.0 {
                (at - source.first) / duration
            } else {
                0.5
            };
        }
        windows
    }
}
