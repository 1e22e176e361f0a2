//! `l2`: signals as functions in L2(µ).
//!
//! ```text
//! t = Σ ∫ g·g′ dµ, summed over the channels
//! ```
//!
//! Here g and g′ are the [curves](super::curve) of the two signals in one channel, perhaps smoothed
//! or differentiated, and µ is a [`measure`] on the axis. Each curve is a function on the whole
//! axis, whatever it is compared with. Integrating over just the overlap of two signals would not
//! give a positive definite t.
//!
//! [`functions`] is the embedding. It takes one of three routes to the integral:
//!
//! | Signals | Route | Images |
//! |---|---|---|
//! | smoothed | [`smooth`] | dense vectors |
//! | unsmoothed, on one grid or on parts of one | [`common_grid`] | dense vectors |
//! | unsmoothed, each on a grid of its own | [`segments`] | only their inner products |
//!
//! With `features`, [`finite`] stands in for it. With `weights`, the examples are vectors instead, and [`quadrature`] is the embedding.

mod bridge;
mod common_grid;
mod explain;
mod finite;
mod functions;
mod measure;
mod quadrature;
mod segments;
mod smooth;
mod space;

use std::sync::Arc;

use super::as_signals;
use super::axis::{self, Span};
use crate::data::{Inputs, Kind, Signals};
use crate::embedding::{Embedding, Entry, Origin};
use crate::error::ensure;
use crate::spec::{Domain, Grid, Ladder, tidy};
use crate::{Claim, Result, Run, Spec, Verdict, setting};
use finite::Finite;
use functions::Functions;
use quadrature::Quadrature;

/// The default smoothing takes the domain to be at most this many mean signals long. That keeps
/// images in proportion to the readings where signals are short beside their domain.
const MAX_DOMAIN_IN_SIGNALS: f64 = 8.0;
/// Its places take a few hundred megabytes.
const MAX_FEATURES: usize = 1 << 23;

pub(super) const L2: Entry = Entry {
    name: "l2",
    kinds: &[Kind::Signal, Kind::Vector],
    keys: &[
        ("derivative", Domain::Count(0, 2)),
        ("smooth", Domain::NonNegative),
        ("from", Domain::Real),
        ("to", Domain::Real),
        ("density", Domain::Vector),
        ("snv", Domain::Flag),
        ("features", Domain::Count(2, MAX_FEATURES)),
        ("cubic", Domain::Flag),
        ("weights", Domain::Vector),
    ],
    normalize: false,
    grids,
    build,
    sweep: None,
};

/// A grid for each order of derivative, the plain signal's first.
fn grids(spec: &Spec, inputs: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    if spec.get("weights").is_some() {
        return Ok(vec![Grid::new(spec)]);
    }
    ensure!(
        inputs.kind() == Kind::Signal,
        usage: [
            "`l2` needs an axis, which vectors lack; set ",
            setting("kind").to("signal"),
            ", or give quadrature weights as l2:weights=[...]"
        ]
    );
    let signals = as_signals(inputs)?;
    let domain = default_domain(signals);
    let length = spec.value_or("to", domain.last)? - spec.value_or("from", domain.first)?;
    let spacing = spacing_over(length, signals);

    let mut grids = Vec::new();
    for derivative in derivatives(spec) {
        let grid = Grid::new(&spec.clone().with("derivative", derivative))
            .default("from", domain.first)
            .default("to", domain.last);
        let order: f64 = derivative.parse().unwrap_or_default();
        // A second derivative needs smoothing. A first that the user asked for is taken as it is.
        let is_smoothed = order == 2.0 || (order == 1.0 && spec.get("derivative").is_none());
        let grid = if is_smoothed {
            grid.ladder("smooth", deviations(spacing))
        } else {
            grid.default("smooth", 0)
        };
        grids.push(grid.rougher(order));
    }
    Ok(grids)
}

/// The spacing of the readings of `signals`, or more if that would cut a domain of this `length`
/// into too many steps.
fn spacing_over(length: f64, signals: &Signals) -> f64 {
    let readings: usize = (0..signals.len()).map(|i| signals.unpadded(i).len()).sum();
    let least = length * signals.len() as f64 / (MAX_DOMAIN_IN_SIGNALS * readings as f64);
    axis::spacing(signals).max(least)
}

/// Even steps over the whole span of some signals, about as fine as their readings. It gives the
/// specs of [`finite`] views on that span.
pub(crate) struct EvenGrid {
    domain: Span,
    steps: usize,
}

impl EvenGrid {
    pub(crate) fn of(signals: &Signals) -> Self {
        let domain = default_domain(signals);
        let steps = (domain.length() / spacing_over(domain.length(), signals)).round() as usize;
        let steps = steps.clamp(1, MAX_FEATURES - 1);
        Self { domain, steps }
    }

    /// The curve itself.
    pub(crate) fn curve(&self) -> Spec {
        Spec::new(L2.name)
            .with("derivative", 0)
            .with("smooth", 0)
            .with("from", self.domain.first)
            .with("to", self.domain.last)
            .with("features", self.steps + 1)
    }

    /// A derivative of this `order`, smoothed with a deviation of so many `steps`.
    pub(crate) fn derivative(&self, order: usize, steps: f64) -> Spec {
        let deviations = self.steps as f64 / steps;
        self.curve()
            .with("derivative", order)
            .with("smooth", tidy(self.domain.length() / deviations))
            .with("features", deviations.ceil().max(2.0))
            .with("cubic", true)
    }
}

/// The whole span of `signals`. Readings that all lie at one place get a domain of length 1.
fn default_domain(signals: &Signals) -> Span {
    let mut span = Span::of_all(signals);
    if span.first >= span.last {
        // Far from 0, adding 1 may change nothing.
        span.last = (span.first + 1.0).max(span.first.next_up());
    }
    span
}

/// The orders of derivative that compete, as a spec writes them.
fn derivatives(spec: &Spec) -> Vec<&str> {
    let is_zero = |text: &String| text.parse() == Ok(0.0);
    match spec.values("derivative") {
        [] if spec.values("smooth").iter().any(is_zero) => vec!["0", "1"],
        [] => vec!["0", "1", "2"],
        given => given.iter().map(String::as_str).collect(),
    }
}

/// The values of `smooth` that are searched: from 16 spacings of the readings down to 2. Any less
/// would leave the knots visible in a derivative, which ties a model to one grid.
fn deviations(spacing: f64) -> Ladder {
    Ladder {
        unit: 4.0 * spacing,
        factor: 0.5,
        start: 0..=0,
        reach: -2..=1,
    }
}

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    Ok(if spec.get("weights").is_some() {
        Arc::new(Quadrature::new(spec)?)
    } else if spec.get("features").is_some() {
        Arc::new(Finite::new(spec, origin)?)
    } else {
        Arc::new(Functions::new(spec, origin)?)
    })
}

/// Checks that the values of the parameter `key` describe a measure.
fn check_weights(key: &str, weights: &[f64]) -> Result<()> {
    ensure!(
        weights.iter().all(|&weight| weight >= 0.0) && weights.iter().any(|&weight| weight > 0.0),
        usage: "`{key}` of `l2` must hold numbers of 0 or more, and not only 0"
    );
    Ok(())
}

/// Why `l2` is not injective once its images are normalised.
fn normalising_forgets_size() -> Claim {
    Claim::new(Verdict::No, "normalising forgets a signal's size")
}

#[cfg(test)]
mod tests;
