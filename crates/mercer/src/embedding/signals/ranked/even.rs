//! Reading a signal at even steps, with each channel standardised, as the transforms need it.

use super::{get_singles, malformed, put_singles};
use crate::Result;
use crate::data::Signals;
use crate::embedding::Arrays;
use crate::embedding::signals::axis::{self, Span};
use crate::embedding::signals::channel_count;
use crate::embedding::signals::curve::Curve;
use crate::stats::{median, moments};

/// An even signal has at most this many times the readings that it, or a typical signal, came with.
/// That keeps the cost linear where readings come in bursts with long pauses between.
const MAX_GROWTH: usize = 4;
/// Values are held within this many deviations, so that their squares stay far inside f32.
const MAX_DEVIATIONS: f64 = 1e9;
/// A channel whose deviation is below this share of its level varies by rounding alone.
const ROUNDING: f64 = 1e-14;
/// No signal that fits in memory is longer. A saved length beyond it is damage.
const MAX_LENGTH: usize = 1 << 30;

/// A signal whose readings lie at even steps from its first to its last.
#[derive(Clone)]
pub(super) struct EvenSignal {
    /// The number of readings, which is at least 1.
    pub(super) len: usize,
    /// One channel after another.
    pub(super) values: Vec<f32>,
}

impl EvenSignal {
    pub(super) fn channels(&self) -> std::slice::Chunks<'_, f32> {
        self.values.chunks(self.len)
    }

    pub(super) fn bits(&self) -> &[u32] {
        bytemuck::cast_slice(&self.values)
    }

    /// The same curve, read `len` times from end to end.
    pub(super) fn stretched(&self, len: usize) -> Self {
        if len == self.len {
            return self.clone();
        }
        let step = (self.len - 1) as f64 / (len - 1).max(1) as f64;
        let mut values = Vec::new();
        for channel in self.channels() {
            values.extend((0..len).map(|k| {
                let at = step * k as f64;
                let before = (at as usize).min(self.len - 1);
                let after = (before + 1).min(self.len - 1);
                let fraction = (at - before as f64) as f32;
                channel[before] + fraction * (channel[after] - channel[before])
            }));
        }
        Self { len, values }
    }

    pub(super) fn save_all(signals: &[Self], state: &mut Arrays) {
        state.put_counts("reference-lengths", signals.iter().map(|it| it.len));
        let values: Vec<f32> = signals.iter().flat_map(|it| &it.values).copied().collect();
        put_singles(state, "references", &values);
    }

    pub(super) fn restore_all(state: &Arrays, channels: usize) -> Result<Vec<Self>> {
        let lengths: Vec<usize> = state.counts("reference-lengths")?;
        if lengths.is_empty() || !lengths.iter().all(|len| (1..MAX_LENGTH).contains(len)) {
            return Err(malformed("reference-lengths"));
        }
        let total = lengths.iter().sum::<usize>().saturating_mul(channels);
        let mut values = get_singles(state, "references", total)?.into_iter();
        let signal = |len: usize| Self {
            len,
            values: values.by_ref().take(len * channels).collect(),
        };
        Ok(lengths.into_iter().map(signal).collect())
    }
}

/// How signals are read, as learned from the training signals.
pub(super) struct Sampler {
    /// The distance between readings, in units of the axis.
    step: f64,
    /// The number of readings in an even signal of median duration.
    pub(super) typical_len: usize,
    /// Each channel's mean over all readings, and the inverse of its deviation.
    means: Vec<f64>,
    factors: Vec<f64>,
}

impl Sampler {
    pub(super) fn learn(signals: &Signals) -> Self {
        let median_of = |measure: &dyn Fn(usize) -> f64| {
            median((0..signals.len()).map(measure).collect()).unwrap_or_default()
        };
        let duration = median_of(&|i| Span::of(signals, i).length());
        let readings = median_of(&|i| signals.unpadded(i).len() as f64);
        let step = axis::spacing(signals).max(duration / (MAX_GROWTH as f64 * readings));

        let channels = channel_count(signals);
        let mut means = Vec::new();
        let mut factors = Vec::new();
        for channel in 0..channels {
            let values = signals.readings().values().iter().skip(channel);
            let known = values.step_by(channels).filter(|value| !value.is_nan());
            let (mean, deviation) = moments(known.map(|&value| (value, 1.0)));
            let varies = deviation.is_normal() && deviation > ROUNDING * mean.abs();
            means.push(mean);
            factors.push(if varies { 1.0 / deviation } else { 1.0 });
        }
        Self {
            step,
            typical_len: 1 + (duration / step).round() as usize,
            means,
            factors,
        }
    }

    pub(super) fn save(&self, state: &mut Arrays) {
        state.put_numbers("step", &[self.step]);
        state.put_counts("length", [self.typical_len]);
        state.put_numbers("means", &self.means);
        state.put_numbers("factors", &self.factors);
    }

    pub(super) fn restore(state: &Arrays) -> Result<Self> {
        let &[step] = state.numbers("step")? else {
            return Err(malformed("step"));
        };
        let [typical_len @ 1..MAX_LENGTH] = state.counts::<usize>("length")?[..] else {
            return Err(malformed("length"));
        };
        let means = state.numbers("means")?.to_vec();
        let factors = state.numbers("factors")?.to_vec();
        if means.is_empty() || means.len() != factors.len() {
            return Err(malformed("factors"));
        }
        Ok(Self {
            step,
            typical_len,
            means,
            factors,
        })
    }

    pub(super) fn channels(&self) -> usize {
        self.means.len()
    }

    /// Signal `i` at the step nearest to the sampler's that divides its duration.
    pub(super) fn read(&self, signals: &Signals, i: usize) -> EvenSignal {
        let span = Span::of(signals, i);
        let most_steps = MAX_GROWTH * signals.unpadded(i).len().max(self.typical_len);
        let steps = ((span.length() / self.step).round() as usize).min(most_steps);
        let step = span.length() / steps.max(1) as f64;
        let mut values = Vec::with_capacity((steps + 1) * self.channels());
        for (channel, (mean, factor)) in self.means.iter().zip(&self.factors).enumerate() {
            let standardise = |value: f64| {
                ((value - mean) * factor).clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS) as f32
            };
            let places = (0..steps + 1).map(|k| span.first + step * k as f64);
            let curve = Curve::of(signals, i, channel);
            values.extend(curve.values_at(places).map(standardise));
        }
        EvenSignal {
            len: steps + 1,
            values,
        }
    }
}
