//! Threads, the memory budget, progress and cancellation.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::device::DeviceState;
use crate::executor::Executor;
use crate::fault::catch_faults;
use crate::observer::Silent;
use crate::{Device, Error, ErrorKind, Message, Observer, RemarkKind, Result};

/// A pool, with the process that made it.
#[derive(Default)]
struct Pool(Mutex<Option<(u32, Arc<ThreadPool>)>>);

impl Pool {
    fn get(&self, threads: usize) -> Result<Arc<ThreadPool>> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match slot.take() {
            Some((process, pool)) if process == std::process::id() => {
                return Ok(slot.insert((process, pool)).1.clone());
            }
            // Its threads did not survive the fork, so it can be neither used nor shut down.
            inherited => std::mem::forget(inherited),
        }
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(16 << 20)
            .build()
            .map_err(|error| {
                Error::usage(format!(
                    "cannot start {threads} threads ({error}); ask for fewer"
                ))
            })?;
        Ok(slot.insert((std::process::id(), Arc::new(pool))).1.clone())
    }
}

/// The resources that work may use. Results never depend on the thread count.
///
/// Clones share the threads and the cancel flag.
#[derive(Clone)]
pub struct Context {
    threads: usize,
    memory: usize,
    cache: Option<PathBuf>,
    device: Arc<DeviceState>,
    executor: Option<Arc<dyn Executor>>,
    pool: Arc<Pool>,
    observer: Arc<dyn Observer>,
    cancelled: Arc<AtomicBool>,
}

impl Default for Context {
    /// All cores, a budget of 4 GiB, and no output.
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            memory: usize::try_from(4_u64 << 30).unwrap_or(1 << 30),
            cache: None,
            device: Arc::default(),
            executor: None,
            pool: Arc::default(),
            observer: Arc::new(Silent),
            cancelled: Arc::default(),
        }
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Context");
        fields
            .field("threads", &self.threads)
            .field("memory", &self.memory)
            .field("cache", &self.cache);
        fields.finish_non_exhaustive()
    }
}

impl Context {
    /// Uses this many threads, at least one.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self {
            threads: threads.max(1),
            pool: Arc::default(),
            ..self
        }
    }

    /// Keeps matrices and caches within this many bytes.
    #[must_use]
    pub fn with_memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Keeps the embeddings of large bags in this folder, so that a stopped run can resume.
    #[must_use]
    pub fn with_cache(self, folder: PathBuf) -> Self {
        Self {
            cache: Some(folder),
            ..self
        }
    }

    pub(crate) fn cache(&self) -> Option<&Path> {
        self.cache.as_deref()
    }

    /// Computes on this device.
    #[must_use]
    pub fn with_device(self, device: Device) -> Self {
        self.with_device_state(DeviceState::new(device))
    }

    pub(crate) fn with_device_state(self, state: DeviceState) -> Self {
        Self {
            device: Arc::new(state),
            ..self
        }
    }

    /// Fails if the device is [`Device::Gpu`] and there is none, as all work then would.
    #[doc(hidden)]
    pub fn check_device(&self) -> Result<()> {
        self.device.check()
    }

    /// The name of the GPU adapter if it has done work for this context or a clone, or else `cpu`.
    pub fn device_used(&self) -> String {
        let used = self.device.used.get();
        used.map_or("cpu", String::as_str).to_owned()
    }

    #[cfg(feature = "gpu")]
    pub(crate) fn device(&self) -> &DeviceState {
        &self.device
    }

    /// Has `executor` embed files and compare distributions. This serves the Python package and is
    /// not stable.
    #[doc(hidden)]
    #[must_use]
    pub fn with_executor(self, executor: Arc<dyn Executor>) -> Self {
        Self {
            executor: Some(executor),
            ..self
        }
    }

    pub(crate) fn executor(&self) -> Option<&dyn Executor> {
        self.executor.as_deref()
    }

    /// Sends progress, notes and warnings to `observer`.
    #[must_use]
    pub fn with_observer(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer, ..self }
    }

    /// A context on the same threads that is cancelled on its own, and has not yet used a device.
    #[must_use]
    #[doc(hidden)]
    pub fn detached(&self) -> Self {
        Self {
            cancelled: Arc::default(),
            device: Arc::new(DeviceState::new(self.device.choice)),
            ..self.clone()
        }
    }

    /// The memory budget in bytes.
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// Where progress, notes and warnings go.
    pub fn observer(&self) -> &dyn Observer {
        &*self.observer
    }

    /// Tells the user that something was guessed or chosen for them.
    #[doc(hidden)]
    pub fn note(&self, message: impl Into<Message>) {
        self.observer.remark(RemarkKind::Note, &message.into());
    }

    /// Tells the user that the result may not be what they want.
    #[doc(hidden)]
    pub fn warn(&self, message: impl Into<Message>) {
        self.observer.remark(RemarkKind::Warning, &message.into());
    }

    /// Makes running and later work end with [`ErrorKind::Interrupted`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails once the context is cancelled. Long loops call it every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Interrupted, "interrupted"));
        }
        Ok(())
    }

    /// Runs `work` so that the rayon calls inside it use this context's threads.
    #[doc(hidden)]
    pub fn install<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let mut result = None;
        self.run_in_pool(Box::new(|| result = Some(work())))?;
        result.expect("the pool has run the work")
    }

    /// This is not generic, so that rayon's hand-over to the pool is compiled once.
    fn run_in_pool(&self, work: Box<dyn FnOnce() + Send + '_>) -> Result<()> {
        self.check_device()?;
        let pool = self.pool.get(self.threads)?;
        let outcome = catch_faults(|| {
            pool.install(work);
            Ok(())
        });
        // Inner loops stop early when cancelled and leave their output unfinished.
        self.check()?;
        outcome
    }
}
