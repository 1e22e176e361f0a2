//! A bag's profile: for each column, its mean and the means of its lowest and of its highest values.

use super::Bags;

/// The numbers of a profile for each column.
pub(crate) const PROFILE_NUMBERS: usize = 3;
/// The share of a bag's weight that makes a tail.
const TAIL: f64 = 0.02;
/// A profile takes at most so many evenly spaced points, which leaves 40 in a tail.
const MOST_POINTS: usize = 2000;

/// Gathers the profile of one bag from its chunks.
pub(crate) struct Profiler {
    dim: usize,
    stride: usize,
    /// The points so far that have a weight above 0.
    seen: usize,
    /// Those that are kept, one after another, and their weights.
    values: Vec<f64>,
    weights: Vec<f64>,
}

impl Profiler {
    /// For a bag of `size` points with `dim` coordinates.
    pub(super) fn new(size: usize, dim: usize) -> Self {
        Self {
            dim,
            stride: size.div_ceil(MOST_POINTS).max(1),
            seen: 0,
            values: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// The profile of bag `i`, which is in memory.
    pub(crate) fn of_bag(bags: &Bags, i: usize) -> Vec<f64> {
        let mut profiler = Self::new(bags.range(i).len(), bags.dim());
        profiler.add(bags.bag(i), bags.weights().map(|all| &all[bags.range(i)]));
        profiler.finish()
    }

    /// Takes the next `points`, one after another.
    pub(super) fn add(&mut self, points: &[f64], weights: Option<&[f64]>) {
        for (row, point) in points.chunks_exact(self.dim).enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[row]);
            if weight > 0.0 {
                if self.seen.is_multiple_of(self.stride) {
                    self.values.extend_from_slice(point);
                    self.weights.push(weight);
                }
                self.seen += 1;
            }
        }
    }

    /// For each column in turn, its mean and those of its lower and its upper tail.
    pub(super) fn finish(self) -> Vec<f64> {
        let total: f64 = self.weights.iter().sum();
        let mut profile = Vec::new();
        for column in 0..self.dim {
            let values = self.values.iter().skip(column).step_by(self.dim).copied();
            let mut sorted: Vec<(f64, f64)> = values.zip(self.weights.iter().copied()).collect();
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            profile.push(mean_of_first(total, &mut sorted.iter()));
            profile.push(mean_of_first(TAIL * total, &mut sorted.iter()));
            profile.push(mean_of_first(TAIL * total, &mut sorted.iter().rev()));
        }
        profile
    }
}

/// The mean of as many of the (value, weight) pairs as make up this `weight`.
fn mean_of_first(weight: f64, pairs: &mut dyn Iterator<Item = &(f64, f64)>) -> f64 {
    let mut sum = 0.0;
    let mut wanted = weight;
    while wanted > 0.0
        && let Some(&(value, available)) = pairs.next()
    {
        sum += value * available.min(wanted);
        wanted -= available;
    }
    sum / weight
}
