//! Embeddings of distributions.
//!
//! Bags of points and histograms are embedded by name: `mean`, `fourier`, `hellinger` and
//! `chi-squared`. Bags also have the views `cells`, `nearest`, `quantiles` and `screened`. For distributions on any other space, [`mean`] takes a kernel on points of any
//! type.

mod accuracy;
mod bins;
mod blurred;
mod budget;
mod cache;
mod exact;
mod finite;
mod fourier;
mod generic;
pub(crate) mod kmeans;
mod landmarks;
mod mean;
mod pilot;
mod plan;
mod spread;
mod views;

pub use generic::mean;

use super::Entry;
use crate::data::Inputs;
use crate::distribution::base;
use crate::error::ensure;
use crate::kernel::Kernel;
use crate::{Result, Run, Spec};

pub(super) const ENTRIES: &[&Entry] = &[
    &mean::MEAN,
    &fourier::FOURIER,
    &bins::HELLINGER,
    &bins::CHI_SQUARED,
    &views::CELLS,
    &views::NEAREST,
    &views::QUANTILES,
    &views::SCREENED,
];

/// The median squared distance between two points of these distributions, from a sample.
pub(crate) fn median_squared_distance(inputs: &Inputs, run: &Run) -> Result<f64> {
    Ok(spread::geometry(inputs, run)?.distance)
}

/// Whether an embedding's complete `spec` gives true inner products, which only `mean` with some
/// bases does not.
pub(super) fn is_definite(spec: &Spec) -> bool {
    let base = spec.get("base").filter(|_| spec.name() == mean::MEAN.name);
    base.is_none_or(|name| {
        Kernel::new(&base::kernel_of(spec, name)).is_ok_and(|kernel| kernel.is_definite())
    })
}

/// Checks that the points of `inputs` have the `expected` number of coordinates.
fn check_width(expected: usize, inputs: &Inputs) -> Result<()> {
    let width = inputs.width();
    ensure!(
        width == expected,
        "the points have {width} coordinates, but the embedding was made for {expected}"
    );
    Ok(())
}

#[cfg(test)]
mod tests;
