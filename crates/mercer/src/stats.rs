//! Small statistics that several parts need.

use crate::sort;

/// The median, or the upper of the two middle values. `None` if there are no values.
pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    if values.is_empty() {
        return None;
    }
    let middle = values.len() / 2;
    let (_, median, _) = values.select_nth_unstable_by(middle, f64::total_cmp);
    Some(*median)
}

/// The median of the positive values, if there are any. Zeros are left out so that repeated points
/// do not set a scale.
pub(crate) fn median_positive(mut values: Vec<f64>) -> Option<f64> {
    values.retain(|&value| value > 0.0);
    median(values)
}

/// The weighted mean and population standard deviation of (value, weight) pairs.
pub(crate) fn moments(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let total_weight: f64 = pairs.clone().map(|(_, weight)| weight).sum();
    let sum: f64 = pairs.clone().map(|(value, weight)| value * weight).sum();
    let mean = sum / total_weight;
    let squares = pairs.map(|(value, weight)| weight * (value - mean).powi(2));
    let variance = squares.sum::<f64>() / total_weight;
    (mean, variance.sqrt())
}

/// The index of the first largest value, or 0 if there is none.
pub(crate) fn argmax(values: &[f64]) -> usize {
    let mut best = 0;
    for (index, &value) in values.iter().enumerate() {
        if value > values[best] {
            best = index;
        }
    }
    best
}

/// Σ aₖbₖ, added in order.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(crate) fn squared_norm(values: &[f64]) -> f64 {
    dot(values, values)
}

/// Σ (aₖ − bₖ)², added in order.
pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The rank of each value. Equal values share the mean of their ranks.
pub(crate) fn ranks(values: &[f64]) -> Vec<f64> {
    let order = sort::order_of(values);
    let mut ranks = vec![0.0; values.len()];
    let mut below = 0;
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        for &place in tied {
            ranks[place] = below as f64 + tied.len() as f64 / 2.0;
        }
        below += tied.len();
    }
    ranks
}

/// The share of the variance of `values` that lies between their `categories`; NaN if there is none.
pub(crate) fn share_between(categories: &[usize], values: &[f64]) -> f64 {
    let (mean, deviation) = moments(values.iter().map(|&value| (value, 1.0)));
    let size = categories.iter().max().map_or(0, |last| last + 1);
    let mut sums = vec![0.0; size];
    let mut counts = vec![0.0_f64; size];
    for (&category, value) in categories.iter().zip(values) {
        sums[category] += value - mean;
        counts[category] += 1.0;
    }
    let between = sums
        .iter()
        .zip(counts)
        .map(|(sum, count)| sum * sum / count.max(1.0));
    between.sum::<f64>() / (values.len() as f64 * deviation.powi(2))
}
