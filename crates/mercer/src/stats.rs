//! Small statistics that several parts need.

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

/// Σ (aₖ − bₖ)², added in order.
pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
