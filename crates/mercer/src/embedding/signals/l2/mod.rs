//! Signals as functions in L2(µ): t = ∫ g g′ dµ, summed over channels.
//!
//! Each signal is a function on the whole axis by itself, whatever it is compared with, which keeps t positive definite.

mod functions;
mod measure;
mod pieces;
mod quadrature;
mod segments;
mod shared;
mod smooth;

use std::sync::Arc;

use super::{axis, signals};
use crate::data::{Inputs, Kind};
use crate::embedding::Entry;
use crate::error::ensure;
use crate::spec::{Domain, Grid, Ladder};
use crate::{Claim, Result, Run, Spec, Verdict};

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
        ("weights", Domain::Vector),
    ],
    normalize: false,
    grids,
    build: |spec, origin| match spec.get("weights") {
        Some(_) => Ok(Arc::new(quadrature::Quadrature::new(spec)?)),
        None => Ok(Arc::new(functions::Functions::new(spec, origin)?)),
    },
    sweep: None,
};

/// A grid for each derivative, the plain signal's first.
fn grids(spec: &Spec, inputs: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    if spec.get("weights").is_some() {
        return Ok(vec![Grid::new(spec)]);
    }
    ensure!(
        inputs.kind() == Kind::Signal,
        usage: "`l2` needs an axis, which vectors lack; set --kind signal, or give quadrature weights as l2:weights=[...]"
    );
    let signals = signals(inputs)?;
    let (first, last) = axis::span(signals);
    // Readings that all lie at one place get a domain of length 1.
    let last = if first < last {
        last
    } else {
        (first + 1.0).max(first.next_up())
    };
    let domain = spec.value_or("to", last)? - spec.value_or("from", first)?;
    // The second bound keeps vectors in proportion to the readings when signals are short beside their domain.
    let spacing = axis::spacing(signals)
        .max(domain * signals.len() as f64 / (8.0 * signals.readings().rows() as f64));
    let unsmoothed = spec
        .values("smooth")
        .iter()
        .any(|text| text.parse() == Ok(0.0));
    let open = ["0", "1", "2"].map(String::from);
    let orders = match spec.values("derivative") {
        [] => &open[..if unsmoothed { 2 } else { 3 }],
        given => given,
    };
    let grid = |order: &String| {
        let grid = Grid::new(&spec.clone().with("derivative", order))
            .default("from", first)
            .default("to", last);
        // Smoothing over less than two spacings leaves the knots in a derivative, and ties the model to one grid.
        let widths = Ladder {
            unit: 4.0 * spacing,
            factor: 0.5,
            start: 0..=0,
            reach: -2..=1,
        };
        let order: f64 = order.parse().unwrap_or_default();
        let smoothed = order == 2.0 || (order == 1.0 && spec.get("derivative").is_none());
        if smoothed {
            grid.ladder("smooth", widths)
        } else {
            grid.default("smooth", 0)
        }
        .rougher(order)
    };
    Ok(orders.iter().map(grid).collect())
}

fn check_weights(key: &str, weights: &[f64]) -> Result<()> {
    ensure!(
        weights.iter().all(|&weight| weight >= 0.0) && weights.iter().any(|&weight| weight > 0.0),
        usage: "`{key}` of `l2` must hold numbers of 0 or more, and not only 0"
    );
    Ok(())
}

fn loses_size() -> Claim {
    Claim::new(Verdict::No, "normalising forgets a signal's size")
}

#[cfg(test)]
mod tests;
