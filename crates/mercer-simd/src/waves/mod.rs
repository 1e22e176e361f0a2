//! Fourier features: sums of cos(ω·x) and sin(ω·x), for many frequencies ω and many points x.
//!
//! The phases ω·x are tiles of dot products, in turns and not radians, so that dropping whole turns
//! is one rounding. This file prepares frequencies and points, and `phases` sums over the tiles.

mod phases;
#[cfg(test)]
mod tests;

use std::f64::consts::TAU;

use crate::{Panels, Real};
use phases::{TILE_FREQUENCIES, TILE_POINTS, dense_row};

/// The most points that are summed in the tiles' precision before the sum passes to f64.
const BATCH_POINTS: usize = 16 * TILE_POINTS;
/// Beyond this many typical wavelengths from the origin, f32 no longer resolves a phase.
const SINGLE_REACH: f64 = 1e3;
/// Scaled frequencies and coordinates are held within these bounds, so that phases stay finite.
const LARGEST_FREQUENCY: f64 = 1e20;
const LARGEST_COORDINATE: f64 = 1e200;

/// A list of frequencies, packed for the tiles.
pub struct Waves {
    origin: Vec<f64>,
    /// Turns per unit of length at a typical frequency. Points are multiplied by it, and
    /// frequencies divided, which keeps both within the range of f32.
    scale: f64,
    /// Empty if f64 was asked for.
    single: Vec<Panels<f32>>,
    double: Vec<Panels<f64>>,
}

impl Waves {
    /// `frequencies` holds one vector after another, in radians. Phases count from `origin`. They
    /// are computed in f64 if `double` is set, and also for points that f32 cannot resolve.
    pub fn new(frequencies: &[f64], origin: &[f64], double: bool) -> Self {
        let scale = median_turns(frequencies);
        let single = if double {
            Vec::new()
        } else {
            pack(frequencies, origin.len(), scale)
        };
        Self {
            origin: origin.to_vec(),
            scale,
            single,
            double: pack(frequencies, origin.len(), scale),
        }
    }

    /// Adds Σᵢ `weights[i]`·cos(ωⱼ·xᵢ) to `cosines[j]`, and likewise to `sines[j]`. Weights are at
    /// most 1.
    pub fn add(&self, points: &[f64], weights: &[f64], cosines: &mut [f64], sines: &mut [f64]) {
        let batches = points.chunks(BATCH_POINTS * self.origin.len());
        for (points, weights) in batches.zip(weights.chunks(BATCH_POINTS)) {
            if let Some(points) = self.scaled_to_single(points) {
                phases::sum_over_points(&self.single, &points, weights, cosines, sines);
            } else {
                let points = self.scaled_to_double(points);
                phases::sum_over_points(&self.double, &points, weights, cosines, sines);
            }
        }
    }

    /// Adds Σⱼ `cosines[j]`·cos(ωⱼ·xᵢ) + `sines[j]`·sin(ωⱼ·xᵢ) to `totals[i]`.
    pub fn evaluate(&self, points: &[f64], cosines: &[f64], sines: &[f64], totals: &mut [f64]) {
        let batches = points.chunks(BATCH_POINTS * self.origin.len());
        for (points, totals) in batches.zip(totals.chunks_mut(BATCH_POINTS)) {
            if let Some(points) = self.scaled_to_single(points) {
                phases::sum_over_frequencies(&self.single, &points, cosines, sines, totals);
            } else {
                let points = self.scaled_to_double(points);
                phases::sum_over_frequencies(&self.double, &points, cosines, sines, totals);
            }
        }
    }

    /// The scaled points, if f32 is allowed and resolves their phases.
    fn scaled_to_single(&self, points: &[f64]) -> Option<Vec<f32>> {
        if self.single.is_empty() {
            return None;
        }
        self.scaled(points, SINGLE_REACH)
    }

    fn scaled_to_double(&self, points: &[f64]) -> Vec<f64> {
        self.scaled(points, f64::INFINITY).unwrap_or_default()
    }

    /// The points in typical wavelengths from the origin, unless one is further than `reach`.
    fn scaled<T: Real>(&self, points: &[f64], reach: f64) -> Option<Vec<T>> {
        let dimension = self.origin.len();
        let mut scaled = vec![T::default(); points.len()];
        let mut within_reach = true;
        let outs = scaled.chunks_exact_mut(dimension);
        for (out, point) in outs.zip(points.chunks_exact(dimension)) {
            for ((out, x), origin) in out.iter_mut().zip(point).zip(&self.origin) {
                let turns = (x - origin) * self.scale;
                *out = T::of(turns.clamp(-LARGEST_COORDINATE, LARGEST_COORDINATE));
                within_reach &= turns.abs() <= reach;
            }
        }
        within_reach.then_some(scaled)
    }
}

/// The median size, in turns, of the coordinates that are not 0; or 1 if there are none.
fn median_turns(frequencies: &[f64]) -> f64 {
    let mut sizes: Vec<f64> = frequencies.iter().map(|x| x.abs() / TAU).collect();
    sizes.retain(|size| size.is_normal());
    if sizes.is_empty() {
        return 1.0;
    }
    let middle = sizes.len() / 2;
    sizes.select_nth_unstable_by(middle, f64::total_cmp);
    sizes[middle]
}

/// Packs whole tiles, filling up the last with frequencies of 0.
fn pack<T: Real>(frequencies: &[f64], dimension: usize, scale: f64) -> Vec<Panels<T>> {
    let scaled = |x: &f64| T::of((x / TAU / scale).clamp(-LARGEST_FREQUENCY, LARGEST_FREQUENCY));
    let mut tiles = Vec::new();
    for tile in frequencies.chunks(TILE_FREQUENCIES * dimension) {
        let mut turns: Vec<T> = tile.iter().map(scaled).collect();
        turns.resize(TILE_FREQUENCIES * dimension, T::default());
        let frequency = |j: usize| dense_row(&turns[j * dimension..][..dimension]);
        tiles.push(Panels::new(
            TILE_FREQUENCIES,
            dimension,
            T::of(1.0),
            frequency,
        ));
    }
    tiles
}
