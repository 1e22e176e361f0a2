//! Random points of a bag, which do not depend on the order in which it lists them.

use super::atoms;
use crate::data::{Bags, Inputs, Matrix, pick};
use crate::error::ensure;
use crate::random::Random;
use crate::{Result, Run, parallel, stats};

/// Bags are held whole up to about this many coordinates, which is 16 MB, within these bounds on
/// their points.
const HELD_VALUES: usize = 1 << 21;
const FEWEST_HELD: usize = 1 << 10;
const MOST_HELD: usize = 1 << 16;

/// Points of one bag, whose weights are all above 0.
pub(crate) struct PointSample {
    pub(crate) points: Matrix,
    pub(crate) weights: Vec<f64>,
}

impl PointSample {
    /// All points of a bag that is small enough to hold, or has at most `wanted`. Of a larger one,
    /// each point is as likely to be kept, and only then does their order matter.
    pub(crate) fn of(inputs: &Inputs, bag: usize, wanted: usize, run: &Run) -> Result<Self> {
        let dim = inputs.width();
        let most = (HELD_VALUES / dim.max(1))
            .clamp(FEWEST_HELD, MOST_HELD)
            .max(wanted);
        let mut random = Random::new(0, "reservoir");
        let mut values = Vec::new();
        let mut weights = Vec::new();
        let mut seen = 0;
        atoms::stream(inputs, bag, &mut |chunk| {
            let weighted = chunk.points.iter().zip(&chunk.weights);
            for (point, &weight) in weighted.filter(|&(_, &weight)| weight > 0.0) {
                seen += 1;
                if seen <= most {
                    values.extend_from_slice(point);
                    weights.push(weight);
                    continue;
                }
                let place = random.below(seen);
                if place < most {
                    values[place * dim..][..dim].copy_from_slice(point);
                    weights[place] = weight;
                }
            }
            run.check()
        })?;
        ensure!(
            seen > 0,
            "bag {bag} has no points, or their weights are all zero; drop the bag"
        );
        let points = Matrix::new(weights.len(), dim, values)?;
        Ok(Self { points, weights })
    }

    pub(crate) fn len(&self) -> usize {
        self.weights.len()
    }

    /// The places of its points in a random order. They are sorted before they are shuffled, so the
    /// same points come out however they went in. They also seed the shuffle, or else all bags of
    /// one size would give the same quantiles of their first column.
    pub(crate) fn shuffled(&self, seed: u64) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_unstable_by(|&a, &b| {
            let key = |place: usize| (self.points.row(place), self.weights[place]);
            key(a).partial_cmp(&key(b)).unwrap_or(a.cmp(&b))
        });
        Random::new(seed ^ self.fingerprint(&order), "points").shuffle(&mut order);
        order
    }

    /// A hash of whether each step between the `sorted` points is longer than the one before. It
    /// differs from bag to bag, and yet stays the same if all points are moved or rounded.
    fn fingerprint(&self, sorted: &[usize]) -> u64 {
        // The multiplier of the FNV hash.
        const MULTIPLIER: u64 = 0x100_0000_01b3;
        let step = |pair: &[usize]| {
            stats::squared_distance(self.points.row(pair[0]), self.points.row(pair[1]))
        };
        let steps: Vec<f64> = sorted.windows(2).map(step).collect();
        let rises = steps.windows(2).map(|pair| u64::from(pair[1] > pair[0]));
        rises.fold(1, |hash: u64, rise| hash.wrapping_mul(MULTIPLIER) ^ rise)
    }

    pub(crate) fn select(&self, places: &[usize]) -> Self {
        Self {
            points: self.points.select(places),
            weights: pick(&self.weights, places),
        }
    }

    /// `count` of its points at random, or all if it has no more.
    pub(crate) fn thinned(&self, count: usize, seed: u64) -> Self {
        self.select(&self.shuffled(seed)[..count.min(self.len())])
    }
}

/// The bags of `inputs` in memory, each cut down at random to at most `count` points.
pub(crate) fn thinned_bags(inputs: &Inputs, count: usize, seed: u64, run: &Run) -> Result<Bags> {
    let thin = |bag| Ok(PointSample::of(inputs, bag, count, run)?.thinned(count, seed));
    let mut points = Vec::new();
    let mut weights = Vec::new();
    for sample in parallel::try_map(0..inputs.len(), thin)? {
        points.push(sample.points);
        weights.extend(sample.weights);
    }
    Bags::from_matrices(&points)?.with_weights(weights)
}
