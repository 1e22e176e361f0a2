//! Measuring the median relative error of squared distances under a feature map.

use super::atoms::{self, Atoms};
use super::base::Base;
use super::features::{FeatureMap, Method};
use super::pilot::{HEAD, Pilot};
use super::{exact, finite};
use crate::data::{Inputs, Matrix};
use crate::random::Random;
use crate::{Result, Run};

/// Random frequencies are drawn in this many independent groups, whose disagreement measures their error.
pub(super) const GROUPS: usize = 16;
/// The median of |z| for a standard normal z.
pub(super) const QUARTILE: f64 = 0.6745;
/// The nanoseconds that exact inner products of the pilot may take.
const BUDGET: f64 = 1.5e8;

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|i| (0..i).map(move |j| (i, j)))
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The error to expect of random Fourier `features`, a row a distribution, from how far their groups disagree.
pub(super) fn of_waves(features: &Matrix, run: &Run) -> f64 {
    let (sample, size) = (
        Random::new(run.seed, "errors").sample(features.rows(), 32),
        features.columns() / 2 / GROUPS,
    );
    let error = |(i, j): (usize, usize)| {
        let (a, b, mut groups) = (
            features.row(sample[i]),
            features.row(sample[j]),
            [0.0; GROUPS],
        );
        for (k, (a, b)) in a.chunks(size).zip(b.chunks(size)).enumerate() {
            groups[k % GROUPS] += a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
        }
        let (mean, deviation) = crate::stats::moments(groups.iter().map(|&group| (group, 1.0)));
        (mean > 0.0).then(|| QUARTILE * deviation / mean / (GROUPS as f64 - 1.0).sqrt())
    };
    median(pairs(sample.len()).filter_map(error).collect())
        .unwrap_or(QUARTILE / ((size * GROUPS) as f64).sqrt())
}

/// A feature map with its error on the full distributions.
pub(super) struct Measured {
    pub(super) map: FeatureMap,
    pub(super) error: f64,
    /// The error without the bad luck of one draw, which says how many features another draw needs.
    pub(super) expected: f64,
}

/// The pilot's judges, with their exact inner products under one base.
pub(super) struct Judges {
    /// All that the pilot has of them.
    whole: Inputs,
    /// A short sample of each; and then, if any was cut short, the first half of each sample.
    short: Inputs,
    /// The share of each judge's atoms that its short sample lacks.
    lacking: Vec<f64>,
    products: Matrix,
}

impl Judges {
    pub(super) fn new(pilot: &Pilot, base: &Base, run: &Run) -> Result<Self> {
        let (sample, held) = (&*pilot.sample, atoms::sizes(&pilot.sample)?);
        let room = (2.0 * BUDGET
            / exact::pair_cost(base, sample.width(), exact::has_boxes(sample, base)))
        .sqrt() as usize;
        let count = (room / held[0].min(HEAD)).max(8).min(pilot.sizes.len());
        let most = (room / count).clamp(32, HEAD);
        let mut heads: Vec<_> = (0..count).map(|i| (i, held[i].min(most))).collect();
        let lacks = |&(i, kept): &(usize, usize)| {
            if held[i] > kept {
                1.0 - kept as f64 / pilot.sizes[i] as f64
            } else {
                0.0
            }
        };
        let lacking: Vec<f64> = heads.iter().map(lacks).collect();
        if lacking.iter().any(|&share| share > 0.0) {
            heads.extend(
                heads
                    .clone()
                    .into_iter()
                    .map(|(i, kept)| (i, kept.div_ceil(2))),
            );
        }
        let short = pilot.heads(&heads)?;
        let products = exact::product(&Atoms::of(&short, base.binning)?, None, base, run)?;
        Ok(Self {
            whole: sample.select(&(0..pilot.sizes.len()).collect::<Vec<_>>()),
            short,
            lacking,
            products,
        })
    }

    pub(super) fn measure(&self, map: FeatureMap, run: &Run) -> Result<Measured> {
        let (features, count) = (
            finite::pass(&self.short, &[&map], run)?.remove(0),
            self.lacking.len(),
        );
        let t = |i: usize, j: usize| self.products.row(i)[j];
        let exact = |i: usize, j: usize| t(i, i) + t(j, j) - 2.0 * t(i, j);
        let lost = |i: usize, j: usize| {
            exact(i, j)
                - features
                    .row(i)
                    .iter()
                    .zip(features.row(j))
                    .map(|(a, b)| (a - b) * (a - b))
                    .sum::<f64>()
        };
        let distinct = pairs(count).filter(|&(i, j)| exact(i, j) > 1e-12 * (t(i, i) + t(j, j)));
        if let Method::Waves { .. } = map.method {
            // The short samples show the luck of this draw, and the long ones how its error grows as their noise fades.
            let drawn = median(
                distinct
                    .map(|(i, j)| lost(i, j).abs() / exact(i, j))
                    .collect(),
            )
            .unwrap_or(0.0);
            let expected = of_waves(&finite::pass(&self.whole, &[&map], run)?[0], run);
            return Ok(Measured {
                map,
                error: drawn.max(expected),
                expected,
            });
        }
        // Sampling adds noise to a distance, about as much as lies between a sample and its half. Landmarks miss most of
        // it, but full distributions have little, so it is taken off: twice in the divisor, to be on the safe side.
        let noise = |of: &dyn Fn(usize, usize) -> f64, i: usize, share: fn(f64) -> f64| {
            if self.lacking[i] > 0.0 {
                share(self.lacking[i]) * of(i, count + i)
            } else {
                0.0
            }
        };
        let error = |(i, j): (usize, usize)| {
            let both =
                |of: &dyn Fn(usize, usize) -> f64, share| noise(of, i, share) + noise(of, j, share);
            let least = (exact(i, j) - 2.0 * both(&exact, |lacking| lacking))
                .max(both(&exact, |lacking| 1.0 - lacking));
            (lost(i, j) - both(&lost, |lacking| lacking)).abs() / least
        };
        let error = median(distinct.map(error).collect()).unwrap_or(f64::INFINITY);
        Ok(Measured {
            map,
            error,
            expected: error,
        })
    }
}
