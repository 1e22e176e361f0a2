//! The mean logarithm of the density at each held-out example.
//!
//! A Gaussian process reports its marginal likelihood under the same name, and holds nothing out.

use super::{Bounds, HeldOut, Scorer, Style};

pub(crate) const SCORER: Scorer = Scorer {
    name: "log_likelihood",
    title: "mean log-likelihood",
    reported_for: None,
    style: Style::Plain,
    bounds: Bounds::None,
    higher_is_better: true,
    ranks: false,
    value,
    estimate: None,
};

/// Keeps an example at which the density underflows from making the mean infinite.
const LEAST_DENSITY: f64 = 1e-300;

fn value(held_out: &HeldOut) -> f64 {
    held_out.mean(&|case| case.scores[0].max(LEAST_DENSITY).ln())
}
