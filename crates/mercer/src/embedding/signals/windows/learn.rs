//! Fitting the features to the training signals: their frequencies, origin and amplitudes.
//!
//! No labels are used. The names of the random streams are part of what a seed means, so they must
//! not change.

use super::cutter::{Curves, Cutter, MIDDLE};
use super::features::Features;
use super::frequencies::{self, BASE_KERNELS};
use crate::data::{Matrix, Signals};
use crate::embedding::signals::channel_count;
use crate::random::Random;
use crate::stats::{median_positive, moments};
use crate::{Result, Run, parallel};

/// This many training signals give steady bandwidths and variances.
const SAMPLE_SIZE: usize = 64;
/// The estimate of the error needs a frequency in each half of a block.
const MIN_FREQUENCIES_PER_BLOCK: usize = 2;
/// A block with less variance may hold only rounding, so it is magnified as if it had this much.
const MIN_VARIANCE: f64 = 1e-5;
/// The memory of one coordinate of one frequency, with the copies that are made of it.
const COORDINATE_BYTES: f64 = 28.0;

/// Draws about `size` features for signals like these.
pub(super) fn features(
    cutters: Vec<Cutter>,
    signals: &Signals,
    gamma: f64,
    size: usize,
    run: &Run,
) -> Result<Features> {
    let chosen = Random::new(run.seed(), "windows").sample(signals.len(), SAMPLE_SIZE);
    let sample = signals.select(&chosen);
    let length = cutters[0].length;
    let dimension = channel_count(signals) * length + 1;
    let blocks = cutters.len() * BASE_KERNELS;
    // Each frequency gives two features.
    let per_block = (size / 2 / blocks).max(MIN_FREQUENCIES_PER_BLOCK);
    run.afford(
        COORDINATE_BYTES * (blocks * per_block) as f64 * dimension as f64,
        "`windows`",
        "lower `features` or `length`",
    )?;

    let frequencies = draw_frequencies(&cutters, &sample, gamma, per_block, run)?;
    let mut features = Features {
        cutters,
        frequencies: Matrix::new(blocks * per_block, dimension, frequencies)?,
        // With these, a block's part of a dot product is a mean over its frequencies.
        amplitudes: vec![(per_block as f64).sqrt().recip(); blocks],
        origin: typical_window(&sample, length),
        error: None,
    };

    let images = features.images(&sample, &run.untracked())?;
    let weights = block_weights(&features, &images);
    features.error = relative_error(&features, &images, &weights);
    for (amplitude, weight) in features.amplitudes.iter_mut().zip(&weights) {
        *amplitude *= weight.sqrt();
    }
    Ok(features)
}

/// The frequencies of one cutter after another. Each cutter has a random stream of its own, so the
/// draws do not depend on the number of threads.
fn draw_frequencies(
    cutters: &[Cutter],
    sample: &Signals,
    gamma: f64,
    per_block: usize,
    run: &Run,
) -> Result<Vec<f64>> {
    let signals: Vec<Curves> = (0..sample.len()).map(|i| Curves::of(sample, i)).collect();
    let by_cutter = parallel::try_map(cutters.iter().enumerate(), |(k, cutter)| {
        run.check()?;
        let random = &mut Random::new(run.seed(), &format!("windows {k}"));
        Ok(frequencies::draw(
            cutter, &signals, gamma, per_block, random,
        ))
    })?;
    Ok(by_cutter.concat())
}

/// The window in the middle of a signal whose channels all stay at their mean.
fn typical_window(sample: &Signals, length: usize) -> Vec<f64> {
    let mut window = Vec::new();
    for channel in 0..channel_count(sample) {
        let values = sample.readings().iter().map(|reading| reading[channel]);
        let known = values.filter(|value| !value.is_nan());
        let (mean, _) = moments(known.map(|value| (value, 1.0)));
        window.extend(std::iter::repeat_n(mean, length));
    }
    window.push(MIDDLE);
    window
}

/// The weights that give each block an equal share of a total variance of 1 among `images`.
fn block_weights(features: &Features, images: &Matrix) -> Vec<f64> {
    let blocks = features.amplitudes.len();
    let mut variances = vec![0.0; blocks];
    for (feature, values) in images.transposed().iter().enumerate() {
        let (_, deviation) = moments(values.iter().map(|&value| (value, 1.0)));
        variances[features.block_of(feature)] += deviation.powi(2);
    }
    let weight = |variance: f64| 1.0 / (variance.max(MIN_VARIANCE) * blocks as f64);
    variances.into_iter().map(weight).collect()
}

/// The median relative error of the squared distance from each of `images` to the next, once the
/// blocks have these weights.
///
/// The two halves of each block are independent draws. So the difference between their parts of a
/// squared distance is 0 on average, and it errs as much as their sum does.
fn relative_error(features: &Features, images: &Matrix, block_weights: &[f64]) -> Option<f64> {
    let weights: Vec<f64> = (0..features.len())
        .map(|feature| block_weights[features.block_of(feature)])
        .collect();
    let per_block = features.frequencies_per_block();
    let mut errors = Vec::new();
    for i in 1..images.rows() {
        let mut sum = 0.0;
        let mut difference: f64 = 0.0;
        for (feature, (a, b)) in images.row(i - 1).iter().zip(images.row(i)).enumerate() {
            let term = weights[feature] * (a - b) * (a - b);
            sum += term;
            let half = feature % per_block / (per_block / 2);
            match half {
                0 => difference += term,
                1 => difference -= term,
                // The last of an odd number of frequencies is in neither half.
                _ => {}
            }
        }
        errors.push((difference / sum).abs());
    }
    median_positive(errors)
}
