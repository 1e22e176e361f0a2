//! Small statistics that several parts need.

/// The median of the positive values, if there are any. Zeros are left out so that repeated points do not set a scale.
pub(crate) fn median_positive(mut values: Vec<f64>) -> Option<f64> {
    values.retain(|&value| value > 0.0);
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The weighted mean and population deviation of (value, weight) pairs.
pub(crate) fn moments(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let total: f64 = pairs.clone().map(|pair| pair.1).sum();
    let mean = pairs
        .clone()
        .map(|(value, weight)| value * weight)
        .sum::<f64>()
        / total;
    (
        mean,
        (pairs
            .map(|(value, weight)| weight * (value - mean).powi(2))
            .sum::<f64>()
            / total)
            .sqrt(),
    )
}

/// The place of the first largest value.
pub(crate) fn argmax(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, place| {
        if values[place] > values[best] {
            place
        } else {
            best
        }
    })
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
