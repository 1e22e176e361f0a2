//! Measuring the error of a feature map: the median relative error of the squared distances between
//! distributions.

use super::finite;
use super::pilot::{Pilot, Prefix, SHORT_SAMPLE};
use crate::data::{Inputs, Matrix};
use crate::distribution::atoms::{self, Atoms};
use crate::distribution::base::Base;
use crate::distribution::features::{FeatureMap, Method};
use crate::distribution::products;
use crate::random::Random;
use crate::{Result, Run, stats};

/// Random frequencies are drawn in this many independent groups, whose disagreement measures their
/// error.
pub(super) const GROUPS: usize = 16;
/// The median of |z| for a standard normal z, which turns a standard error into a median error.
pub(super) const NORMAL_QUARTILE: f64 = 0.6745;
/// The distributions among which the groups are compared. They make about 500 pairs.
const COMPARED_EXAMPLES: usize = 32;

/// The nanoseconds that the exact inner products of a [`Validation`] may take.
const EXACT_COST: f64 = 1.5e8;
/// The fewest distributions that give a useful median, whatever they cost.
const FEWEST_EXAMPLES: usize = 8;
/// The fewest atoms with which a sample resembles its distribution, whatever they cost.
const FEWEST_ATOMS: usize = 32;
/// A squared distance below this share of the squared norms is rounding, and has no relative error.
const NEGLIGIBLE_DISTANCE: f64 = 1e-12;

/// Each (i, j) with j < i < `count`.
fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|i| (0..i).map(move |j| (i, j)))
}

/// The error to expect of random Fourier `features`, a row a distribution, from how far their
/// groups disagree. It needs no exact values.
pub(super) fn expected_fourier_error(features: &Matrix, run: &Run) -> f64 {
    let sample = Random::new(run.seed, "errors").sample(features.rows(), COMPARED_EXAMPLES);
    let group_size = features.columns() / 2 / GROUPS;
    let mut errors = Vec::new();
    for (i, j) in pairs(sample.len()) {
        // A row holds the cosines of all groups and then their sines, so each group comes twice.
        let first = features.row(sample[i]).chunks(group_size);
        let second = features.row(sample[j]).chunks(group_size);
        let mut distances = [0.0; GROUPS];
        for (chunk, (a, b)) in first.zip(second).enumerate() {
            distances[chunk % GROUPS] += stats::squared_distance(a, b);
        }
        let (mean, deviation) = stats::moments(distances.iter().map(|&distance| (distance, 1.0)));
        if mean > 0.0 {
            // The standard error of the groups' mean, relative to that mean.
            errors.push(NORMAL_QUARTILE * deviation / mean / (GROUPS as f64 - 1.0).sqrt());
        }
    }
    // If all distributions are alike, a frequency's share is taken to deviate by its own mean.
    stats::median(errors).unwrap_or(NORMAL_QUARTILE / ((group_size * GROUPS) as f64).sqrt())
}

/// A feature map with its error on the full distributions.
pub(super) struct Measured {
    pub(super) map: FeatureMap,
    pub(super) error: f64,
    /// The error without the bad luck of one draw, which says how many features another draw needs.
    pub(super) expected_error: f64,
}

/// The pilot's validation distributions, with their exact inner products under one base.
pub(super) struct Validation {
    /// All atoms that the pilot has of them.
    long_samples: Inputs,
    /// For as many of them as can be compared exactly, a short sample. If any of those was cut
    /// short, the first half of each follows.
    short_samples: Inputs,
    /// For each distribution with a short sample, the share of its atoms that the sample lacks.
    unsampled: Vec<f64>,
    /// The exact inner products among `short_samples`.
    products: Matrix,
}

impl Validation {
    pub(super) fn new(pilot: &Pilot, base: &Base, run: &Run) -> Result<Self> {
        let sample = &pilot.sample;
        let available = atoms::sizes(sample)?;
        let full_sizes = &pilot.validation_sizes;

        // n atoms make n²/2 pairs.
        let pair_cost =
            products::pair_cost(base, sample.width(), products::has_boxes(sample, base));
        let affordable_atoms = (2.0 * EXACT_COST / pair_cost).sqrt() as usize;
        let count = (affordable_atoms / available[0].min(SHORT_SAMPLE))
            .max(FEWEST_EXAMPLES)
            .min(full_sizes.len());
        let most_atoms = (affordable_atoms / count).clamp(FEWEST_ATOMS, SHORT_SAMPLE);

        let mut prefixes = Vec::new();
        let mut unsampled = Vec::new();
        for example in 0..count {
            let atoms = available[example].min(most_atoms);
            prefixes.push(Prefix { example, atoms });
            unsampled.push(if available[example] > atoms {
                1.0 - atoms as f64 / full_sizes[example] as f64
            } else {
                0.0
            });
        }
        if unsampled.iter().any(|&share| share > 0.0) {
            for example in 0..count {
                let atoms = prefixes[example].atoms.div_ceil(2);
                prefixes.push(Prefix { example, atoms });
            }
        }

        let short_samples = pilot.prefixes(&prefixes)?;
        let products =
            products::matrix(&Atoms::of(&short_samples, base.binning)?, None, base, run)?;
        Ok(Self {
            long_samples: sample.select(&(0..full_sizes.len()).collect::<Vec<_>>()),
            short_samples,
            unsampled,
            products,
        })
    }

    /// Estimates the error that `map` will have on the full distributions.
    pub(super) fn measure(&self, map: FeatureMap, run: &Run) -> Result<Measured> {
        let features = finite::pass(&self.short_samples, &[&map], run)?.remove(0);
        if !matches!(map.method, Method::Fourier { .. }) {
            let error = self.nystrom_error(&features);
            return Ok(Measured {
                map,
                error,
                expected_error: error,
            });
        }
        // The short samples show the luck of this draw, and the long ones how its error grows as
        // their sampling noise fades.
        let long_features = finite::pass(&self.long_samples, &[&map], run)?.remove(0);
        let expected_error = expected_fourier_error(&long_features, run);
        Ok(Measured {
            map,
            error: self.observed_error(&features).max(expected_error),
            expected_error,
        })
    }

    /// The exact squared distance between two short samples.
    fn distance(&self, i: usize, j: usize) -> f64 {
        self.squared_norms(i, j) - 2.0 * self.products.row(i)[j]
    }

    fn squared_norms(&self, i: usize, j: usize) -> f64 {
        self.products.row(i)[i] + self.products.row(j)[j]
    }

    /// How much of the squared distance between two short samples their `features` miss.
    fn shortfall(&self, features: &Matrix, i: usize, j: usize) -> f64 {
        self.distance(i, j) - stats::squared_distance(features.row(i), features.row(j))
    }

    /// The pairs of distributions whose short samples differ.
    fn distinct_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        pairs(self.unsampled.len())
            .filter(|&(i, j)| self.distance(i, j) > NEGLIGIBLE_DISTANCE * self.squared_norms(i, j))
    }

    /// The error of `features` on the short samples themselves.
    fn observed_error(&self, features: &Matrix) -> f64 {
        let errors = self
            .distinct_pairs()
            .map(|(i, j)| self.shortfall(features, i, j).abs() / self.distance(i, j));
        stats::median(errors.collect()).unwrap_or(0.0)
    }

    /// The error of Nyström `features` of the short samples, carried over to full distributions.
    ///
    /// Sampling adds noise to a distance. Landmarks miss most of it, but full distributions have
    /// little, so it is taken off: twice in the divisor, to be on the safe side.
    fn nystrom_error(&self, features: &Matrix) -> f64 {
        let count = self.unsampled.len();
        let noise: Vec<Noise> = (0..count).map(|i| self.noise(features, i)).collect();
        let mut errors = Vec::new();
        for (i, j) in self.distinct_pairs() {
            let a = &noise[i];
            let b = &noise[j];
            let shortfall = self.shortfall(features, i, j) - (a.missed + b.missed);
            let distance = self.distance(i, j) - 2.0 * (a.added + b.added);
            // Full distributions are no closer than their own noise makes them.
            errors.push(shortfall.abs() / distance.max(a.inherent + b.inherent));
        }
        stats::median(errors).unwrap_or(f64::INFINITY)
    }

    /// The noise of short sample `i`, which is about its squared distance from its first half.
    fn noise(&self, features: &Matrix, i: usize) -> Noise {
        let unsampled = self.unsampled[i];
        if unsampled <= 0.0 {
            return Noise::default();
        }
        let half = self.unsampled.len() + i;
        Noise {
            added: unsampled * self.distance(i, half),
            inherent: (1.0 - unsampled) * self.distance(i, half),
            missed: unsampled * self.shortfall(features, i, half),
        }
    }
}

/// What the randomness of one short sample contributes to its squared distances.
#[derive(Default)]
struct Noise {
    /// The part that comes from leaving atoms out.
    added: f64,
    /// The part that the full distribution has too, being a finite sample itself.
    inherent: f64,
    /// How much of the added part the features miss.
    missed: f64,
}
