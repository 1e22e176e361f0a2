//! Examples as they are, and what is known about each.
//!
//! A [`Dataset`] is what a model is fitted to or applied to. It holds [`Inputs`], which are the
//! examples themselves, and for training their [`Targets`].
//!
//! | An example is | Type | Variant of [`Inputs`] |
//! |---|---|---|
//! | A bag of points | [`Bags`], or a [`Cohort`] that stays in files | `Bags`, `Cohort` |
//! | Counts in bins | [`Histograms`] | `Histograms` |
//! | Readings along an axis | [`Signals`] | `Signals` |
//! | A row of numbers | [`Matrix`] or [`Sparse`] | `Dense`, `Sparse` |
//! | Text or a sequence | [`String`] | `Strings` |
//! | A graph or a tree | [`Graph`], [`Tree`] | `Graphs`, `Trees` |
//! | A molecule | [`Molecule`] | `Molecules` |
//! | A row of kernel values | [`Precomputed`] | `Precomputed` |
//! | Several of these | | `Named` |
//!
//! ```
//! use mercer::data::{Dataset, Inputs, Kind, Matrix, Targets};
//!
//! let vectors = Matrix::from_rows(&[[1.0, 2.0], [3.0, 4.0]])?;
//! let labels = Targets::Text(vec!["low".into(), "high".into()]);
//! let data = Dataset::new(Inputs::Dense(vectors))?.with_targets(labels)?;
//! assert_eq!(data.inputs().kind(), Kind::Vector);
//! # Ok::<(), mercer::Error>(())
//! ```
//!
//! Every type here checks itself when it is made, so the rest of the library trusts it. A method
//! that takes the index of an example or a row panics if that is out of range, as indexing does.

mod bags;
mod chain;
mod cohort;
mod column_stats;
mod dataset;
mod graphs;
mod histograms;
mod inputs;
mod kind;
mod labels;
mod markers;
mod matrix;
pub(crate) mod molecules;
mod nucleic;
mod offsets;
mod precomputed;
mod profile;
mod sharing;
mod signals;
mod sparse;
mod summary;
mod targets;
mod trees;

pub use bags::Bags;
pub use cohort::{BagSource, ChunkSink, Cohort};
pub(crate) use column_stats::ColumnStats;
pub use dataset::Dataset;
pub(crate) use dataset::SOURCES;
pub use graphs::Graph;
pub use histograms::Histograms;
pub use inputs::Inputs;
pub use kind::Kind;
pub(crate) use labels::Labels;
#[doc(hidden)]
pub use markers::{Markers, markers_in};
pub use matrix::Matrix;
pub use molecules::Molecule;
#[doc(hidden)]
pub use nucleic::are_nucleic;
pub use precomputed::Precomputed;
pub(crate) use profile::{PROFILE_NUMBERS, Profiler};
pub use signals::Signals;
pub use sparse::Sparse;
pub use summary::Column;
pub(crate) use targets::class_key;
pub use targets::{Targets, Task};
pub use trees::Tree;

/// The largest magnitude of a value. Sums of squares of such values still fit an f64.
pub const LARGEST: f64 = 1e100;

/// The index of the first value that is NaN or too large.
fn first_unusable(values: &[f64]) -> Option<usize> {
    let usable = |value: &f64| value.abs() <= LARGEST;
    // A fold without an early exit vectorises, so the common case of no fault is quick.
    if values.iter().fold(true, |all, value| all & usable(value)) {
        None
    } else {
        values.iter().position(|value| !usable(value))
    }
}

/// Why `value` was refused, and the cure. It continues a sentence that names the value's place.
fn why_unusable(value: f64) -> String {
    if value.is_nan() {
        "is NaN; drop or fill in missing values".into()
    } else if value.is_infinite() {
        "is infinite (inf); drop or replace it".into()
    } else {
        format!("is {value:e}, beyond the limit of {LARGEST:e}; rescale the column")
    }
}

/// The items at these indices, in this order.
pub(crate) fn pick<T: Clone>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index].clone()).collect()
}

/// A number for each item, which equal items share: 0 for the first, and so on as new ones appear.
pub(crate) fn numbered<T: std::hash::Hash + Eq>(items: &[T]) -> Vec<usize> {
    let mut numbers = rustc_hash::FxHashMap::default();
    let number = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    items.iter().map(number).collect()
}
