//! The embeddings of signals that compete when the user names a kernel and no embedding.

use super::axis::Span;
use super::channel_count;
use super::curve::Curve;
use crate::Spec;
use crate::data::Signals;
use crate::spec::tidy;
use crate::stats::moments;

/// The variance of `l2` in the default sum, where that of `windows` is 1. It is small, as windows
/// with a position see much the same, but it makes the sum injective.
const L2_VARIANCE: f64 = 0.1;
/// The variance only sets a weight, so about this many signals at this many places are enough.
const SAMPLE_SIZE: usize = 128;

/// `l2` and its derivatives suit aligned signals, and `windows` those that shift. The weights and
/// bandwidths within the sum are fixed, because sets of signals are often too small to choose among
/// many candidates.
pub(in crate::embedding) fn defaults(signals: &Signals) -> Vec<Spec> {
    let weight = L2_VARIANCE / l2_variance(signals);
    // Signals that are all alike have no variance to go by.
    let weight = if weight.is_normal() { weight } else { 1.0 };
    let light_l2 = Spec::new("l2")
        .with("derivative", 0)
        .with("weight", tidy(weight));
    vec![
        Spec::new("l2"),
        Spec::combine("sum", vec![Spec::new("windows"), light_l2]),
    ]
}

/// An estimate of the mean squared L2 distance of the signals from their mean.
fn l2_variance(signals: &Signals) -> f64 {
    let span = Span::of_all(signals);
    (0..channel_count(signals))
        .map(|channel| channel_variance(signals, channel, span))
        .sum()
}

/// The integral over `span` of one channel's variance among the signals, by the midpoint rule.
fn channel_variance(signals: &Signals, channel: usize, span: Span) -> f64 {
    let width = span.length() / SAMPLE_SIZE as f64;
    let places = (0..SAMPLE_SIZE).map(|k| span.first + width * (k as f64 + 0.5));
    let mut sampled: Vec<Vec<f64>> = Vec::new();
    for i in (0..signals.len()).step_by(1 + signals.len() / SAMPLE_SIZE) {
        let curve = Curve::of(signals, i, channel);
        sampled.push(curve.values_at(places.clone()).collect());
    }

    let mut integral = 0.0;
    for k in 0..SAMPLE_SIZE {
        let (_, deviation) = moments(sampled.iter().map(|values| (values[k], 1.0)));
        integral += width * deviation.powi(2);
    }
    integral
}
