//! Bags that stay in their files until they are needed.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Bags, Matrix, PROFILE_NUMBERS, Profiler, pick};
use crate::error::ensure;
use crate::{Result, Run};

/// Takes a chunk of points, a row each, with their weights if they have any.
pub type ChunkSink<'a> = dyn FnMut(Matrix, Option<&[f64]>) -> Result<()> + 'a;

/// Bags that can be read one at a time, in chunks, again and again, from several threads.
///
/// Implement this to train on more points than fit in memory, and wrap it in a [`Cohort`].
pub trait BagSource: Send + Sync {
    /// The number of points in each bag.
    fn sizes(&self) -> &[usize];

    /// The number of coordinates of a point.
    fn dim(&self) -> usize;

    /// Passes the points of bag `i` to `take` in order, a few thousand at a time, with their
    /// weights if they have any, and stops at the first error.
    ///
    /// Values must be finite, weights must not be negative, and the chunks must be the same on
    /// every call.
    fn stream(&self, i: usize, take: &mut ChunkSink<'_>) -> Result<()>;

    /// Text that changes whenever the points of bag `i` do, such as a file's path, size and time.
    /// Without it, embeddings of the bag are not cached.
    fn fingerprint(&self, _i: usize) -> Option<String> {
        None
    }

    /// A number that is equal for bags with equal points, and as good as never for others, such as
    /// a hash of their first few thousand. Without it, copies of the bag are not noticed.
    fn digest(&self, _i: usize) -> Option<u64> {
        None
    }

    /// Text from which another process can open bag `i`. This serves the Python package and is not
    /// stable.
    #[doc(hidden)]
    fn address(&self, _i: usize) -> Option<String> {
        None
    }
}

/// Bags that are read from a [`BagSource`] when they are needed.
///
/// It serves wherever [`Bags`] do. An approximate embedding streams it in constant memory, and an
/// exact one loads it.
#[derive(Clone)]
pub struct Cohort {
    source: Arc<dyn BagSource>,
    /// The bags of the source that are in this selection.
    members: Vec<usize>,
    /// A (shift, factor) for each coordinate x, which becomes (x − shift)·factor as it is read.
    scaling: Option<Vec<(f64, f64)>>,
    /// The same for all selections of one source under one scaling, and for no others.
    serial: u64,
    sample: Arc<Mutex<Option<Sample>>>,
    /// The unscaled profile of each bag of the source. It is taken in passing when the bag is first
    /// read, so that novelty needs no pass of its own.
    profiles: Arc<[OnceLock<Vec<f64>>]>,
}

/// Some points of some bags, with the seed that drew them.
struct Sample {
    seed: u64,
    bags: Bags,
}

fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Cohort {
    /// All the bags of `source`.
    pub fn new(source: Arc<dyn BagSource>) -> Self {
        let count = source.sizes().len();
        Self {
            members: (0..count).collect(),
            profiles: (0..count).map(|_| OnceLock::new()).collect(),
            source,
            scaling: None,
            serial: next_serial(),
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
        let dim = self.dim();
        let member = self.members[i];
        let profile = &self.profiles[member];
        let size = self.source.sizes()[member];
        let mut profiler = profile.get().is_none().then(|| Profiler::new(size, dim));
        let mut check_and_scale = |mut points: Matrix, weights: Option<&[f64]>| {
            let weights_fit = weights.is_none_or(|weights| weights.len() == points.rows());
            ensure!(
                points.columns() == dim && dim > 0 && weights_fit,
                "the source gave a malformed chunk of bag {i}; each point needs {dim} coordinates, \
                 and one weight or none"
            );
            if let Some(profiler) = &mut profiler {
                profiler.add(points.values(), weights);
            }
            if let Some(scaling) = &self.scaling {
                for point in points.values_mut().chunks_exact_mut(scaling.len()) {
                    for (x, (shift, factor)) in point.iter_mut().zip(scaling) {
                        *x = (*x - shift) * factor;
                    }
                }
            }
            take(points, weights)
        };
        self.source.stream(member, &mut check_and_scale)?;
        if let Some(profiler) = profiler {
            profile.get_or_init(|| profiler.finish());
        }
        Ok(())
    }

    /// The [profile](super::profile) of bag `i`, as scaled. The bag is read only if it never was.
    pub(crate) fn profile(&self, i: usize, run: &Run) -> Result<Vec<f64>> {
        let known = &self.profiles[self.members[i]];
        if known.get().is_none() {
            self.stream(i, &mut |_, _| run.check())?;
        }
        let mut profile = known.get().cloned().unwrap_or_default();
        // Factors are positive, so scaling a column's means gives those of the scaled column.
        let columns = profile.chunks_mut(PROFILE_NUMBERS);
        for (means, (shift, factor)) in columns.zip(self.scaling().unwrap_or_default()) {
            for mean in means {
                *mean = (*mean - shift) * factor;
            }
        }
        Ok(profile)
    }

    /// The [digest](BagSource::digest) of bag `i`, before its scaling.
    pub(crate) fn digest(&self, i: usize) -> Option<u64> {
        self.source.digest(self.members[i])
    }

    /// Reads every bag into memory.
    ///
    /// # Errors
    /// If the source fails, or gives what [`Bags::new`] refuses.
    pub fn load(&self) -> Result<Bags> {
        self.load_unless(&|| Ok(()))
    }

    /// As [`load`](Self::load), but stops once `check` fails.
    pub(crate) fn load_unless(&self, check: &dyn Fn() -> Result<()>) -> Result<Bags> {
        let dim = self.dim();
        ensure!(
            dim > 0,
            "the points have no coordinates; give at least one value column"
        );
        let mut values = Vec::with_capacity(self.sizes().sum::<usize>() * dim);
        let mut weights = Vec::new();
        let mut offsets = vec![0];
        for i in 0..self.members.len() {
            self.stream(i, &mut |points, chunk_weights| {
                values.extend_from_slice(points.values());
                weights.extend_from_slice(chunk_weights.unwrap_or_default());
                check()
            })?;
            offsets.push(values.len() / dim);
        }
        let bags = Bags::new(Matrix::new(values.len() / dim, dim, values)?, offsets)?;
        if weights.is_empty() {
            Ok(bags)
        } else {
            bags.with_weights(weights)
        }
    }

    /// Text that changes whenever the points of bag `i` do, as scaled.
    pub(crate) fn fingerprint(&self, i: usize) -> Option<String> {
        let unscaled = self.source.fingerprint(self.members[i])?;
        Some(format!("{unscaled} {:?}", self.scaling))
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

    /// Tells bag `i` from every other bag in this process, and is the same in every selection that
    /// has it.
    pub(crate) fn identity(&self, i: usize) -> (u64, usize) {
        (self.serial, self.members[i])
    }

    /// The sample that `draw` makes for this seed. It is kept, so that the steps of a search read
    /// its files once.
    pub(crate) fn sample(&self, seed: u64, draw: &dyn Fn() -> Result<Bags>) -> Result<Bags> {
        let slot = || self.sample.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kept) = slot().as_ref().filter(|kept| kept.seed == seed) {
            return Ok(kept.bags.clone());
        }
        // The lock is not held meanwhile: `draw` runs in parallel, and a thread that waits for it
        // may take up a task that asks for this sample too.
        let bags = draw()?;
        *slot() = Some(Sample {
            seed,
            bags: bags.clone(),
        });
        Ok(bags)
    }

    /// The same bags, with a (shift, factor) applied to each coordinate as it is read.
    pub(crate) fn scaled(&self, scaling: Vec<(f64, f64)>) -> Self {
        Self {
            scaling: Some(scaling),
            serial: next_serial(),
            sample: Arc::default(),
            ..self.clone()
        }
    }

    pub(crate) fn select(&self, bags: &[usize]) -> Self {
        Self {
            members: pick(&self.members, bags),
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
