//! Where the heavy arithmetic runs: on a Dask cluster, on a GPU or on this machine's threads.
//!
//! There are four kinds of job: the pair sums of distributions, their feature means, their summaries, and blocks of
//! a Gram matrix, whole or as an operator. Each is offered to the backends in turn. One may decline
//! it, because it cannot do it or would not gain, and the threads come last and decline nothing. So
//! a caller never knows who did the work, and the threads are the twin that tests hold the others
//! to.

pub(crate) mod dask;
#[cfg(feature = "gpu")]
mod gpu;
mod jobs;
mod threads;

pub(crate) use jobs::{Block, FeatureMeans, Operator, PairSums, Summaries, Terms, Usage};

use crate::data::Matrix;
use crate::distribution::pairs::InnerProducts;
use crate::{Result, Run};

/// A place where jobs can run. Each method gives `None` to decline.
trait Backend: Sync {
    /// The inner products of the job's distributions, for each of its bases.
    fn pair_sums(&self, job: &PairSums, run: &Run) -> Result<Option<Vec<InnerProducts>>>;

    /// Computes as many of the job's missing means as it can.
    fn feature_means(&self, job: &FeatureMeans, run: &Run) -> Result<()>;

    /// Computes as many of the job's missing summaries as it can.
    fn summaries(&self, _job: &Summaries, _run: &Run) -> Result<()> {
        Ok(())
    }

    /// The entries of `block`.
    fn entries(&self, _block: Block, _run: &Run) -> Result<Option<Matrix>> {
        Ok(None)
    }

    /// `block`, ready to multiply by without being stored.
    fn operator<'a>(
        &self,
        _block: Block<'a>,
        _usage: Usage,
        _run: &Run,
    ) -> Result<Option<Box<dyn Operator + 'a>>> {
        Ok(None)
    }
}

/// The backends, in the order in which they are offered a job.
const BACKENDS: &[&dyn Backend] = &[
    &dask::Dask,
    #[cfg(feature = "gpu")]
    &gpu::GpuBackend,
    &threads::Threads,
];

/// The result of the first backend that takes a job.
fn offer<T>(job: impl Fn(&dyn Backend) -> Result<Option<T>>) -> Result<T> {
    let mut outcomes = BACKENDS
        .iter()
        .filter_map(|&backend| job(backend).transpose());
    outcomes.next().expect("the threads decline nothing")
}

/// The inner products of the job's distributions, for each of its bases.
pub(crate) fn pair_sums(job: &PairSums, run: &Run) -> Result<Vec<InnerProducts>> {
    offer(|backend| backend.pair_sums(job, run))
}

/// The means under each of the job's maps, a row a distribution.
pub(crate) fn feature_means(job: FeatureMeans, run: &Run) -> Result<Vec<Matrix>> {
    for backend in BACKENDS {
        if !job.unfinished_bags().is_empty() {
            backend.feature_means(&job, run)?;
        }
    }
    job.into_matrices()
}

/// For each of the job's bags, a row for each of its pieces.
pub(crate) fn summaries(job: Summaries, run: &Run) -> Result<Vec<Matrix>> {
    for backend in BACKENDS {
        if !job.unfinished_bags().is_empty() {
            backend.summaries(&job, run)?;
        }
    }
    Ok(job.into_list())
}

/// The entries of `block`.
pub(crate) fn entries(block: Block, run: &Run) -> Result<Matrix> {
    offer(|backend| backend.entries(block, run))
}

/// `block`, ready to multiply by without being stored.
pub(crate) fn operator<'a>(
    block: Block<'a>,
    usage: Usage,
    run: &Run,
) -> Result<Box<dyn Operator + 'a>> {
    offer(|backend| backend.operator(block, usage, run))
}
