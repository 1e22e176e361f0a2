//! The backend of a GPU: when it is asked, and what happens when it fails.
//!
//! It serves radial kernels between points or dense vectors. `mercer-gpu` has the tiles, and the
//! files beside this one turn each kind of job into its terms.

mod features;
mod pairs;
mod vectors;

use std::sync::Arc;

use mercer_gpu::{Float, Gpu, Radial};
use mercer_simd::Shape;

use super::Backend;
use super::jobs::{Block, FeatureMeans, Operator, PairSums, Usage};
use crate::data::Matrix;
use crate::distribution::pairs::InnerProducts;
use crate::distribution::tiled::Tiled;
use crate::{Device, Error, Result, Run, device};

/// `auto` leaves alone a job of fewer nanoseconds of one core, as loading the driver and compiling
/// a shader can take a second.
const LARGE_JOB: f64 = 4e9;
/// The cores that the GPU has to beat.
const RIVAL_CORES: f64 = 8.0;
/// The multiply-adds of a modest GPU in a nanosecond.
const GPU_SPEED: f64 = 1000.0;
/// The nanoseconds that the host spends on a number that it sends or fetches.
const TRANSFER_COST: f64 = 2.0;

pub(super) struct GpuBackend;

impl Backend for GpuBackend {
    fn pair_sums(&self, job: &PairSums, run: &Run) -> Result<Option<Vec<InnerProducts>>> {
        pairs::pair_sums(job, run)
    }

    fn feature_means(&self, job: &FeatureMeans, run: &Run) -> Result<()> {
        features::feature_means(job, run)
    }

    fn entries(&self, block: Block, run: &Run) -> Result<Option<Matrix>> {
        vectors::entries(block, run)
    }

    fn operator<'a>(
        &self,
        block: Block<'a>,
        usage: Usage,
        run: &Run,
    ) -> Result<Option<Box<dyn Operator + 'a>>> {
        vectors::operator(block, usage, run)
    }
}

/// The size of a job. It alone decides whether `auto` asks the GPU: neither the clock nor the
/// number of threads does, so that a job's rounding is the same each time.
struct Workload {
    /// Nanoseconds of one core.
    cpu_time: f64,
    multiply_adds: f64,
    /// The numbers that go to the GPU or come back.
    transfers: f64,
}

impl Workload {
    fn pays(&self) -> bool {
        let gpu_time = self.multiply_adds / GPU_SPEED + self.transfers * TRANSFER_COST;
        self.cpu_time >= LARGE_JOB && gpu_time <= self.cpu_time / RIVAL_CORES
    }
}

/// The GPU, if it is to be asked for a job of this size. Nothing before this loads the driver.
fn engage(workload: &Workload, run: &Run) -> Result<Option<Arc<Gpu>>> {
    let state = run.context.device();
    let pays = workload.pays();
    #[cfg(test)]
    let pays = pays || state.stand_in.is_some();
    let wanted = match state.choice {
        Device::Cpu => false,
        Device::Auto => pays && state.abandoned.get().is_none(),
        Device::Gpu => true,
    };
    if !wanted {
        return Ok(None);
    }
    state
        .open()
        .map(Some)
        .or_else(|fault| give_up(&fault, run).map(|()| None))
}

/// Whether `gpu` may work in `float`. Most cards are no faster than a CPU in f64, so `auto` does
/// not.
fn allows(gpu: &Gpu, float: Float, run: &Run) -> bool {
    float == Float::Single || (gpu.supports(float) && run.context.device().choice == Device::Gpu)
}

/// The least float type of a job that is in `double` precision or not, or `None` if the choice of
/// device allows it on no GPU.
fn least_float(double: bool, run: &Run) -> Option<Float> {
    match (double, run.context.device().choice) {
        (_, Device::Cpu) | (true, Device::Auto) => None,
        (true, Device::Gpu) => Some(Float::Double),
        (false, _) => Some(Float::Single),
    }
}

/// Why work on the GPU ended early.
enum Halt {
    /// The GPU failed, and the CPU might not.
    Fault(mercer_gpu::Error),
    /// The job failed, as it would anywhere.
    Failure(Error),
    /// The data needs more digits than the GPU was set up for. The CPU has them.
    Unresolved,
}

impl From<mercer_gpu::Error> for Halt {
    fn from(fault: mercer_gpu::Error) -> Self {
        Self::Fault(fault)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failure(error)
    }
}

/// The result of work on the GPU.
type Attempt<T> = std::result::Result<T, Halt>;

impl Halt {
    /// Fails unless the CPU is to take over.
    fn settle(self, run: &Run) -> Result<()> {
        run.check()?;
        match self {
            Self::Fault(fault) => give_up(&fault, run),
            Self::Failure(error) => Err(error),
            Self::Unresolved => Ok(()),
        }
    }
}

/// Does `work` on `gpu`, unless that has been given up. `None` means that the CPU is to do it.
fn settle<T>(work: impl FnOnce() -> Attempt<T>, gpu: &Gpu, run: &Run) -> Result<Option<T>> {
    let state = run.context.device();
    if state.abandoned.get().is_some() {
        return Ok(None);
    }
    match work() {
        Ok(result) => {
            state.used.get_or_init(|| gpu.name().to_owned());
            Ok(Some(result))
        }
        Err(halt) => halt.settle(run).map(|()| None),
    }
}

/// Under `gpu` a fault is an error. Under `auto` the user is told, and the CPU does all that is
/// left.
fn give_up(fault: &mercer_gpu::Error, run: &Run) -> Result<()> {
    let state = run.context.device();
    if state.choice == Device::Gpu {
        return Err(device::failure(fault));
    }
    if state.abandoned.set(()).is_ok() {
        // It goes to the context, as the run may be a search's trial, whose remarks are dropped.
        match fault {
            mercer_gpu::Error::NoAdapter | mercer_gpu::Error::Forked => {
                run.context
                    .note(format!("{fault}, so the work runs on the CPU"));
            }
            _ => run
                .context
                .warn(format!("{fault}, so the work is finished on the CPU")),
        }
    }
    Ok(())
}

/// Reports the progress of work on the GPU, and stops that when the job is cancelled.
fn watch(stage: &str, run: &Run) -> impl Fn(f64) -> bool {
    move |done| {
        run.progress(stage, done);
        !run.cancelled()
    }
}

/// `shape` of a squared distance as the GPU knows it, if it is a radial kernel.
fn radial(shape: Shape) -> Option<Radial> {
    match shape {
        Shape::Gaussian(gamma) => Some(Radial::Gaussian { gamma }),
        Shape::Laplace(gamma) => Some(Radial::Laplace { gamma }),
        Shape::Student(gamma, alpha) => Some(Radial::Student { gamma, alpha }),
        _ => None,
    }
}

/// A base's kernel without its factor, if it is a function of the Euclidean distance.
fn radial_base(tiled: &Tiled) -> Option<Radial> {
    radial(tiled.shape).filter(|_| tiled.metric.is_none())
}

#[cfg(test)]
mod tests;
