//! `intervals`: quantiles of a signal's values, slopes or spectrum over fixed intervals.
//!
//! The signal is first stretched to the typical length. The intervals are the whole, its halves, its
//! quarters and so on, each set overlapping by half. The idea is that of QUANT, by Dempster, Schmidt
//! and Webb.

use std::ops::Range;

use super::even::{EvenSignal, Sampler};
use super::fourier::Fourier;
use super::{Source, Transform, nearest_index};
use crate::data::Kind;
use crate::embedding::{Arrays, Entry};
use crate::spec::{Domain, Grid};
use crate::{Result, Spec};

/// The shortest intervals are 2⁵ to the whole.
const MAX_DEPTHS: usize = 6;
/// With many channels the short intervals are left out, so that all channels have about this many.
const MAX_INTERVALS: usize = 8192;
/// An interval has a quantile for each of this many readings, or more,
const MIN_READINGS_PER_QUANTILE: usize = 4;
/// so that the whole signal has at most about this many quantiles.
const MAX_QUANTILES: usize = 128;
/// A slope is taken from this many readings before a step to as many after it, which damps noise.
const SLOPE_REACH: usize = 2;

pub(in crate::embedding::signals) const INTERVALS: Entry = Entry {
    name: "intervals",
    kinds: &[Kind::Signal],
    keys: &[("of", Domain::Choice(&["values", "slopes", "spectrum"]))],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec).default("of", "values")]),
    build: |spec, origin| super::build(&INTERVALS, make, spec, origin),
    sweep: None,
};

/// What the quantiles are taken of.
enum Series {
    Values,
    Slopes,
    Spectrum(Fourier),
}

struct Interval {
    readings: Range<usize>,
    quantiles: usize,
}

struct Intervals {
    series: Series,
    /// The length that signals are stretched to.
    stretched_len: usize,
    channels: usize,
    intervals: Vec<Interval>,
}

fn make(spec: &Spec, sampler: &Sampler, _: Source) -> Result<Box<dyn Transform>> {
    // A slope needs two readings.
    let len = sampler.typical_len.max(2);
    let (series, stretched_len, series_len) = match spec.get("of") {
        Some("slopes") => (Series::Slopes, len, len - 1),
        Some("spectrum") => {
            // Stretching keeps the number of cycles in a signal, so it changes no frequency.
            let size = len.next_power_of_two();
            (Series::Spectrum(Fourier::new(size)), size, len / 2 + 1)
        }
        _ => (Series::Values, len, len),
    };
    Ok(Box::new(Intervals {
        series,
        stretched_len,
        channels: sampler.channels(),
        intervals: intervals(series_len, sampler.channels()),
    }))
}

fn intervals(len: usize, channels: usize) -> Vec<Interval> {
    let readings_per_quantile = (len * channels / MAX_QUANTILES).max(MIN_READINGS_PER_QUANTILE);
    let mut intervals = Vec::new();
    for depth in 0..MAX_DEPTHS.min(len.ilog2() as usize + 1) {
        let halves = 2 << depth;
        if depth > 0 && 2 * halves * channels > MAX_INTERVALS {
            break;
        }
        for half in 0..halves - 1 {
            let readings = half * len / halves..(half + 2) * len / halves;
            intervals.push(Interval {
                quantiles: readings.len().div_ceil(readings_per_quantile),
                readings,
            });
        }
    }
    intervals
}

fn slopes(values: &[f32]) -> Vec<f32> {
    let last = values.len() - 1;
    let slope = |step: usize| {
        let from = step.saturating_sub(SLOPE_REACH);
        let to = (step + 1 + SLOPE_REACH).min(last);
        (values[to] - values[from]) / (to - from) as f32
    };
    (0..last).map(slope).collect()
}

/// Adds `count` evenly spaced quantiles of `sorted`, or its median if that is 1. Every second one is
/// taken less the mean, so that it tells of the spread and not of the level.
fn push_quantiles(sorted: &[f32], count: usize, features: &mut Vec<f32>) {
    if count == 1 {
        return features.push(sorted[sorted.len() / 2]);
    }
    let mean = sorted.iter().sum::<f32>() / sorted.len() as f32;
    for level in 0..count {
        let quantile = sorted[nearest_index(level, count - 1, sorted.len() - 1)];
        features.push(quantile - if level % 2 == 1 { mean } else { 0.0 });
    }
}

impl Transform for Intervals {
    fn len(&self) -> usize {
        let quantiles = self.intervals.iter().map(|interval| interval.quantiles);
        self.channels * quantiles.sum::<usize>()
    }

    fn features(&self, signal: &EvenSignal) -> Vec<f32> {
        let mut features = Vec::new();
        let mut sorted = Vec::new();
        for channel in signal.stretched(self.stretched_len).channels() {
            let series = match &self.series {
                Series::Values => channel.to_vec(),
                Series::Slopes => slopes(channel),
                Series::Spectrum(fourier) => fourier.magnitudes(channel),
            };
            for interval in &self.intervals {
                series[interval.readings.clone()].clone_into(&mut sorted);
                mercer_simd::sort(&mut sorted);
                push_quantiles(&sorted, interval.quantiles, &mut features);
            }
        }
        features
    }

    /// The intervals follow from the sampler alone.
    fn save(&self, _: &mut Arrays) {}
}
