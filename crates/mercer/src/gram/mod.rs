//! Matrices of values between examples, computed block by block. A [`Gram`] is all that a learner
//! sees.
//!
//! Rows are the anchors, such as training or support examples, and columns are the examples being
//! asked about. In a square matrix they are the same examples.

mod anchors;
mod assemble;
mod bands;
mod cached;
mod derived;
mod inverted;
mod pairwise;
pub(crate) mod points;
mod sparse;
mod stored;
mod support;
mod vectors;

use std::sync::Arc;

pub(crate) use anchors::Anchors;
pub(crate) use assemble::{Plan, assemble, block, entries, materialise, mirror};
pub(crate) use bands::Bands;
pub(crate) use derived::{Combined, Entrywise, Function, Mapped};
use mercer_simd::{Float, Real, Shape};
pub(crate) use pairwise::Pairwise;
pub(crate) use stored::Stored;
pub(crate) use support::{places_of, rows_used};
pub(crate) use vectors::{Side, of_dense, of_sparse};

use crate::{Result, Run};

/// The [width](Traits::width) of a source that makes an index of each strip. Others are narrower.
pub(crate) const INDEXED_WIDTH: usize = 1024;

/// What a kernel needs to know of two embedded examples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Measure {
    /// The inner product.
    Dot,
    /// The squared distance, accurate enough that an error in it times `rate` is negligible.
    Distance { rate: f64 },
    /// The squared distance, with a small relative error even near 0, as its square root needs.
    FineDistance { rate: f64 },
}

impl Measure {
    /// The measure to ask of a term that will be multiplied by `weight`.
    pub(crate) fn scaled(self, weight: f64) -> Self {
        match self {
            Self::Dot => Self::Dot,
            Self::Distance { rate } => Self::Distance {
                rate: rate * weight,
            },
            Self::FineDistance { rate } => Self::FineDistance {
                rate: rate * weight,
            },
        }
    }
}

/// A source of blocks.
pub(crate) trait Gram: Send + Sync {
    /// The numbers of rows and columns.
    fn shape(&self) -> (usize, usize);

    /// Prepares these columns, so that any rows against them are quick.
    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a>;

    /// Entry (i, i) of a square matrix.
    fn diagonal(&self, i: usize) -> f64;

    /// How to use this source well.
    fn traits(&self) -> Traits;

    /// Says that these rows are about to be read.
    fn prefetch(&self, _rows: &[usize]) {}

    /// What its entries are made from, if that is the distances of dense vectors. A backend with
    /// tiles of its own can then compute them.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    fn dense_distances(&self) -> Option<DenseDistances<'_>> {
        None
    }
}

/// A matrix whose entries are `shape` of the squared distance between two dense vectors.
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(crate) struct DenseDistances<'a> {
    /// The vectors, centred on the mean of the rows.
    pub(crate) rows: &'a dyn Coordinates,
    pub(crate) columns: &'a dyn Coordinates,
    pub(crate) dim: usize,
    /// The largest squared norm among the rows.
    pub(crate) reach: f64,
    pub(crate) shape: Shape,
}

/// Dense vectors in any float type.
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(crate) trait Coordinates {
    /// Sets `out` to vector `i`.
    fn copy_to(&self, i: usize, out: &mut [f64]);
}

/// Facts about a source that its users plan by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    /// About how many nanoseconds an entry takes on one core.
    pub(crate) cost: f64,
    /// The number of columns that makes a good strip.
    pub(crate) width: usize,
    /// Whether further arithmetic on the entries should be in f64.
    pub(crate) double: bool,
    /// The memory that the source holds, in bytes.
    pub(crate) bytes: usize,
}

impl Traits {
    /// Whether each strip is an index. A row then costs a lookup for each of its features, however
    /// few columns the strip has.
    pub(crate) fn is_indexed(&self) -> bool {
        self.width >= INDEXED_WIDTH
    }

    /// The number of rows that makes a good block: many while they are cheap, few when each takes
    /// long.
    pub(crate) fn height(&self) -> usize {
        // Cheap entries are bound by memory, so their block should fit the first-level cache. A
        // block of costly ones should end within 20 ms, when the job next looks for Ctrl-C.
        let is_cheap = self.cost < 4.0;
        let entries = if is_cheap {
            6144.0
        } else {
            (2e7 / self.cost).min(24576.0)
        };
        let most_rows = if is_cheap { 48 } else { 96 };
        let rows = (entries / self.width as f64) as usize;
        // The register tile has six rows.
        if rows >= 6 {
            rows.min(most_rows) / 6 * 6
        } else {
            rows.max(1)
        }
    }
}

/// Some columns of a [`Gram`]. Each method fills `out`, row after row, with these rows against
/// them.
///
/// A cancelled job may leave `out` unfinished; whoever asked checks the flag before using it.
pub(crate) trait Strip: Send + Sync {
    fn single(&self, rows: &[usize], out: &mut [f32]);
    fn double(&self, rows: &[usize], out: &mut [f64]);
}

/// A float type that strips fill.
pub(crate) trait Value: Real {
    fn fill(strip: &dyn Strip, rows: &[usize], out: &mut [Self]);
}

impl Value for f32 {
    fn fill(strip: &dyn Strip, rows: &[usize], out: &mut [Self]) {
        strip.single(rows, out);
    }
}

impl Value for f64 {
    fn fill(strip: &dyn Strip, rows: &[usize], out: &mut [Self]) {
        strip.double(rows, out);
    }
}

/// A strip that computes in one float type, and is converted when the other is wanted.
pub(crate) trait Fill: Send + Sync {
    type Native: Real;

    fn fill(&self, rows: &[usize], out: &mut [Self::Native]);
}

fn fill_as<F: Fill, T: Real>(strip: &F, rows: &[usize], out: &mut [T]) {
    if size_of::<T>() == size_of::<F::Native>() {
        return strip.fill(rows, bytemuck::cast_slice_mut(out));
    }
    let mut native = vec![F::Native::default(); out.len()];
    strip.fill(rows, &mut native);
    for (out, value) in out.iter_mut().zip(native) {
        *out = T::of(value.wide());
    }
}

impl<F: Fill> Strip for F {
    fn single(&self, rows: &[usize], out: &mut [f32]) {
        fill_as(self, rows, out);
    }

    fn double(&self, rows: &[usize], out: &mut [f64]) {
        fill_as(self, rows, out);
    }
}

/// Entries cheaper than this many nanoseconds are computed again as fast as they are fetched from
/// memory.
const WORTH_KEEPING: f64 = 2.5;
/// One SVM on more examples than this reads few of their rows, so a cache beats computing them all.
const MOST_STORED: usize = 8192;

/// Whether so many `entries` in f64 leave room in the budget for what is derived from them.
pub(crate) fn is_storable(entries: f64, run: &Run) -> bool {
    entries * size_of::<f64>() as f64 <= run.memory() as f64 / 3.0
}

/// The form of a square matrix that is quickest to read again and again within the memory budget:
/// itself, stored whole, or behind a cache of rows. With `often`, most of it will be read many
/// times.
pub(crate) fn keep(gram: Arc<dyn Gram>, often: bool, run: &Run) -> Result<Arc<dyn Gram>> {
    let traits = gram.traits();
    let (size, _) = gram.shape();
    // The other half of what is left is the solver's.
    let room = run.memory().saturating_sub(traits.bytes) / 2;
    let entry_bytes = if traits.double { 8 } else { 4 };
    let bytes = size.saturating_mul(size).saturating_mul(entry_bytes);
    Ok(if traits.cost < WORTH_KEEPING {
        gram
    } else if bytes > room || (size > MOST_STORED && !often) {
        cached::wrap(gram, room, run)
    } else if traits.double {
        Arc::new(materialise::<f64>(&*gram, true, run)?)
    } else {
        Arc::new(materialise::<f32>(&*gram, true, run)?)
    })
}

#[cfg(test)]
mod tests;
