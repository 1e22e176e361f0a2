//! The quantiles and the mean of each column of a bag.
//!
//! The quantile at level p is the least value with at least that share of the weight at or below
//! it. If that share is exactly p, it is halfway to the next value. So a point that is listed twice
//! counts as one of twice the weight.

use super::sample::PointSample;
use crate::stats;

pub(crate) const LEVELS: [f64; 7] = [0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0];
/// The numbers that describe a column: its quantiles, and then its mean.
pub(crate) const PER_COLUMN: usize = LEVELS.len() + 1;
/// A mean is rounded to about this share of its column's range.
const MEAN_RESOLUTION: f64 = 1e-7;
/// Shares of the weight that differ by less than this are equal but for rounding.
const TIE: f64 = 1e-9;

/// For each column in turn, its quantile at each of the [`LEVELS`], and its mean.
pub(crate) fn of_sample(sample: &PointSample) -> Vec<f64> {
    let is_even = sample
        .weights
        .iter()
        .all(|&weight| weight == sample.weights[0]);
    let total: f64 = sample.weights.iter().sum();
    let mut quantiles = Vec::new();
    for column in 0..sample.points.columns() {
        let mut values: Vec<f64> = sample.points.iter().map(|point| point[column]).collect();
        let mean = stats::dot(&values, &sample.weights) / total;
        let at_levels = if is_even {
            by_selection(&mut values)
        } else {
            by_sorting(&values, &sample.weights)
        };
        quantiles.extend(at_levels);
        let [least, .., greatest] = at_levels;
        quantiles.push(rounded(mean, greatest - least).max(least).min(greatest));
    }
    quantiles
}

/// Ranks would magnify the rounding errors of a sum, which depend on the order of the points. In
/// bags that were each centred, those errors are all that the means differ by.
fn rounded(mean: f64, range: f64) -> f64 {
    let step = (MEAN_RESOLUTION * range).log2().floor().exp2();
    if step.is_normal() {
        // Adding 0 makes −0 positive.
        (mean / step).round() * step + 0.0
    } else {
        mean
    }
}

fn by_sorting(values: &[f64], weights: &[f64]) -> [f64; LEVELS.len()] {
    let mut sorted: Vec<(f64, f64)> = values
        .iter()
        .copied()
        .zip(weights.iter().copied())
        .collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = weights.iter().sum();
    let mut reached = 0.0;
    for (_, weight) in &mut sorted {
        reached += *weight / total;
        *weight = reached;
    }
    let first_beyond = |share: f64| {
        let place = sorted.partition_point(|&(_, reached)| reached <= share);
        sorted[place.min(sorted.len() - 1)].0
    };
    LEVELS.map(|level| first_beyond(level - TIE).midpoint(first_beyond(level + TIE)))
}

/// The same for equal weights, in linear time.
fn by_selection(values: &mut [f64]) -> [f64; LEVELS.len()] {
    let count = values.len();
    // All values before `settled` are in their sorted places or below those that follow.
    let mut settled = 0;
    let mut first_beyond = |share: f64| {
        let place = ((share * count as f64) as usize).min(count - 1);
        if place >= settled {
            values[settled..].select_nth_unstable_by(place - settled, f64::total_cmp);
            settled = place + 1;
        }
        values[place]
    };
    LEVELS.map(|level| first_beyond(level - TIE).midpoint(first_beyond(level + TIE)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn selection_gives_what_sorting_does() {
        let mut random = Random::new(0, "quantiles");
        for count in [1, 2, 3, 4, 7, 20, 100, 333] {
            let mut values: Vec<f64> = (0..count)
                .map(|_| (4.0 * random.normal()).round())
                .collect();
            let sorted = by_sorting(&values, &vec![0.3; count]);
            assert_eq!(by_selection(&mut values), sorted);
        }
    }

    #[test]
    fn a_mean_loses_only_its_rounding_error() {
        assert_eq!(rounded((0.1 + 0.2 - 0.3) / 3.0, 0.5), 0.0);
        assert!((rounded(0.02, 0.5) - 0.02).abs() < 1e-7);
        assert_eq!(rounded(0.3, 0.0), 0.3);
    }

    #[test]
    fn a_weight_counts_as_copies() {
        let weighted = by_sorting(&[4.0, 1.0, 2.0], &[2.0, 1.0, 1.0]);
        assert_eq!(weighted, [1.0, 1.0, 1.5, 3.0, 4.0, 4.0, 4.0]);
        assert_eq!(by_selection(&mut [4.0, 1.0, 4.0, 2.0]), weighted);
    }
}
