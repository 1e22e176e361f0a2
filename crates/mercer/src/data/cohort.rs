//! Bags that stay in their files until they are needed.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Bags, Inputs, Matrix};
use crate::Result;

/// Takes a chunk of points, with their weights if they have any.
pub type ChunkSink<'a> = dyn FnMut(Matrix, Option<&[f64]>) -> Result<()> + 'a;
use crate::error::ensure;

/// Bags that can be read one at a time, in chunks, again and again, from several threads.
pub trait BagSource: Send + Sync {
    /// The number of points in each bag.
    fn sizes(&self) -> &[usize];

    /// The number of coordinates of a point.
    fn dim(&self) -> usize;

    /// Passes the points of bag `i` to `take` in order, a few thousand at a time, with their weights if they have
    /// any. Values are finite and weights are not negative. The chunks are the same on every call.
    fn stream(&self, i: usize, take: &mut ChunkSink<'_>) -> Result<()>;

    /// Text that changes whenever the points of bag `i` do. Without it, embeddings of the bag are not cached.
    fn fingerprint(&self, _i: usize) -> Option<String> {
        None
    }

    /// Text from which another process can open bag `i`. This serves the Python package and is not stable.
    #[doc(hidden)]
    fn address(&self, _i: usize) -> Option<String> {
        None
    }
}

/// A selection of the bags of a [`BagSource`].
#[derive(Clone)]
pub struct Cohort {
    source: Arc<dyn BagSource>,
    members: Vec<usize>,
    /// Each coordinate x becomes (x − shift)·factor as it is read.
    scaling: Option<Vec<(f64, f64)>>,
    /// The same for all selections of one source under one scaling, and for no others.
    serial: u64,
    sample: Arc<Mutex<Option<Sample>>>,
}

/// Some points of some bags, with the seed that drew them.
type Sample = (u64, Arc<Inputs>);

fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Cohort {
    /// All the bags of `source`.
    pub fn new(source: Arc<dyn BagSource>) -> Self {
        let members = (0..source.sizes().len()).collect();
        Self {
            members,
            source,
            scaling: None,
            serial: serial(),
            sample: Arc::default(),
        }
    }

    /// The number of points in each bag.
    pub fn sizes(&self) -> impl ExactSizeIterator<Item = usize> {
        self.members.iter().map(|&i| self.source.sizes()[i])
    }

    /// The number of coordinates of a point.
    pub fn dim(&self) -> usize {
        self.source.dim()
    }

    /// Reads bag `i`, as [`BagSource::stream`] does.
    pub fn stream(&self, i: usize, take: &mut ChunkSink<'_>) -> Result<()> {
        self.source.stream(self.members[i], &mut |mut points, weights| {
            let (rows, columns, dim) = (points.rows(), points.columns(), self.dim());
            ensure!(
                columns == dim && dim > 0 && weights.is_none_or(|weights| weights.len() == rows),
                "the source gave a malformed chunk of bag {i}; each point needs {dim} coordinates, and one weight or none"
            );
            if let Some(scaling) = &self.scaling {
                for row in points.values_mut().chunks_exact_mut(scaling.len()) {
                    row.iter_mut().zip(scaling).for_each(|(x, (shift, factor))| *x = (*x - shift) * factor);
                }
            }
            take(points, weights)
        })
    }

    /// Reads every bag into memory.
    pub fn load(&self) -> Result<Bags> {
        self.load_unless(&|| Ok(()))
    }

    /// As [`load`](Self::load), but stops once `check` fails.
    pub(crate) fn load_unless(&self, check: &dyn Fn() -> Result<()>) -> Result<Bags> {
        ensure!(
            self.dim() > 0,
            "the points have no coordinates; give at least one value column"
        );
        let (mut values, mut weights, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
        values.reserve_exact(self.sizes().sum::<usize>() * self.dim());
        for i in 0..self.members.len() {
            self.stream(i, &mut |points, own| {
                values.extend_from_slice(points.values());
                weights.extend_from_slice(own.unwrap_or_default());
                check()
            })?;
            offsets.push(values.len() / self.dim());
        }
        let bags = Bags::new(
            Matrix::new(values.len() / self.dim(), self.dim(), values)?,
            offsets,
        )?;
        if weights.is_empty() {
            Ok(bags)
        } else {
            bags.with_weights(weights)
        }
    }

    /// Text that changes whenever the points of bag `i` do, as scaled.
    pub(crate) fn fingerprint(&self, i: usize) -> Option<String> {
        self.source
            .fingerprint(self.members[i])
            .map(|own| format!("{own} {:?}", self.scaling))
    }

    /// Where another process finds the bags, before their scaling, if it can.
    pub(crate) fn addresses(&self) -> Option<Vec<String>> {
        self.members
            .iter()
            .map(|&i| self.source.address(i))
            .collect()
    }

    pub(crate) fn scaling(&self) -> Option<&[(f64, f64)]> {
        self.scaling.as_deref()
    }

    /// Tells bag `i` from every other bag in this process, and is the same in every selection that has it.
    pub(crate) fn identity(&self, i: usize) -> (u64, usize) {
        (self.serial, self.members[i])
    }

    /// The sample that `draw` makes for this seed. It is kept, so that the steps of a search read its files once.
    pub(crate) fn sample(
        &self,
        seed: u64,
        draw: impl FnOnce() -> Result<Inputs>,
    ) -> Result<Arc<Inputs>> {
        let slot = || self.sample.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, sample)) = slot().as_ref().filter(|sample| sample.0 == seed) {
            return Ok(sample.clone());
        }
        let sample = Arc::new(draw()?);
        *slot() = Some((seed, sample.clone()));
        Ok(sample)
    }

    pub(crate) fn scaled(&self, scaling: Vec<(f64, f64)>) -> Self {
        Self {
            scaling: Some(scaling),
            serial: serial(),
            sample: Arc::default(),
            ..self.clone()
        }
    }

    pub(crate) fn select(&self, bags: &[usize]) -> Self {
        Self {
            members: bags.iter().map(|&i| self.members[i]).collect(),
            sample: Arc::default(),
            ..self.clone()
        }
    }
}

impl fmt::Debug for Cohort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cohort")
            .field("members", &self.members)
            .finish_non_exhaustive()
    }
}
