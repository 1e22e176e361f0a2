//! Examples as they are, and what is known about each.
//!
//! Every type here checks itself when it is made, so the rest of the library trusts it. A method that takes the place
//! of an example or a row panics if that is out of range, as indexing does.

mod bags;
mod chain;
mod cohort;
mod dataset;
mod graphs;
mod histograms;
mod inputs;
mod matrix;
mod signals;
mod sparse;
mod summary;
mod targets;
mod trees;

pub use bags::Bags;
pub use cohort::{BagSource, ChunkSink, Cohort};
pub use dataset::Dataset;
pub use graphs::Graph;
pub use histograms::Histograms;
pub use inputs::{Inputs, Kind, Precomputed};
pub use matrix::Matrix;
pub use signals::Signals;
pub use sparse::Sparse;
pub use summary::Column;
pub(crate) use summary::Tally;
pub(crate) use targets::class_key;
pub use targets::{Targets, Task};
pub use trees::Tree;

use crate::Result;
use crate::error::ensure;

/// The largest magnitude of a value. Sums of squares of such values still fit an f64.
pub const LARGEST: f64 = 1e100;

/// The place of the first value that is NaN or too large.
fn first_unusable(values: &[f64]) -> Option<usize> {
    let usable = |value: &f64| value.abs() <= LARGEST;
    // A fold without an early exit vectorises, so the common case of no fault is quick.
    if values.iter().fold(true, |all, value| all & usable(value)) {
        None
    } else {
        values.iter().position(|value| !usable(value))
    }
}

/// Why `value` was refused, and the cure.
fn unusable(value: f64) -> String {
    match value {
        value if value.is_nan() => "is NaN; drop or fill in missing values".into(),
        value if value.is_infinite() => "is infinite (inf); drop or replace it".into(),
        value => format!("is {value:e}, beyond the limit of {LARGEST:e}; rescale the column"),
    }
}

/// Checks that `offsets` cut `total` items into consecutive runs.
fn check_offsets(offsets: &[usize], total: usize) -> Result<()> {
    ensure!(
        offsets.first() == Some(&0) && offsets.last() == Some(&total) && offsets.is_sorted(),
        "offsets must rise from 0 to {total}, the number of entries"
    );
    Ok(())
}

/// The items at these places.
pub(crate) fn pick<T: Clone>(items: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| items[place].clone()).collect()
}
