//! Running the core without the GIL, while the calling thread attends to Ctrl-C, progress and
//! warnings.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mercer::{Context, Message, Observer, RemarkKind};
use pyo3::prelude::*;

use crate::messages::{Caller, raise};
use crate::remote::Workers;

/// How often the calling thread looks for signals and events. A person does not notice this delay.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The stack of a main thread on Linux, so that what works in the command works here too.
const STACK_BYTES: usize = 8 << 20;

/// A context for each thread count, so that calls share a pool. It is locked only under the GIL,
/// which a fork holds too, so no child inherits it locked.
static CONTEXTS: Mutex<BTreeMap<Option<usize>, Context>> = Mutex::new(BTreeMap::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The context whose pool has this many threads, or one for each core.
fn shared_context(threads: Option<usize>) -> Context {
    let create = || match threads {
        Some(threads) => Context::default().with_threads(threads),
        None => Context::default(),
    };
    lock(&CONTEXTS)
        .entry(threads)
        .or_insert_with(create)
        .clone()
}

/// The bytes of a size such as `2G`.
#[pyfunction]
pub(crate) fn parse_memory(size: &str) -> PyResult<usize> {
    mercer::parse_memory(size).map_err(raise)
}

/// The memory budget in bytes of a call that sets none.
#[pyfunction]
pub(crate) fn default_memory() -> usize {
    shared_context(None).memory()
}

struct Progress {
    stage: String,
    fraction: f64,
}

struct Remark {
    kind: RemarkKind,
    message: Message,
}

/// What the core has said since the calling thread last looked. The core's threads never call
/// Python themselves, because they would wait for the GIL.
#[derive(Default)]
struct Events {
    progress: Mutex<Option<Progress>>,
    remarks: Mutex<Vec<Remark>>,
}

impl Observer for Events {
    fn progress(&self, stage: &str, fraction: f64) {
        // One report for each poll is enough, so no thread waits or allocates for a further one.
        if let Ok(mut pending) = self.progress.try_lock() {
            pending.get_or_insert_with(|| Progress {
                stage: stage.to_owned(),
                fraction,
            });
        }
    }

    fn note(&self, message: &str) {
        self.remark(RemarkKind::Note, &message.into());
    }

    fn warn(&self, message: &str) {
        self.remark(RemarkKind::Warning, &message.into());
    }

    fn remark(&self, kind: RemarkKind, message: &Message) {
        let message = message.clone();
        lock(&self.remarks).push(Remark { kind, message });
    }
}

impl Events {
    /// Hands what is pending to a `mercer._session.Listener`.
    fn deliver(&self, listener: &Bound<'_, PyAny>, caller: Caller) -> PyResult<()> {
        let remarks = std::mem::take(&mut *lock(&self.remarks));
        let progress = lock(&self.progress).take();
        for Remark { kind, message } in remarks {
            let method = match kind {
                RemarkKind::Note => "note",
                RemarkKind::Stall => "stall",
                _ => "warn",
            };
            listener.call_method1(method, (caller.word(&message),))?;
        }
        if let Some(Progress { stage, fraction }) = progress {
            listener.call_method1("progress", (stage, fraction))?;
        }
        Ok(())
    }
}

/// Calls `poll` at intervals until the sender of `finished` is dropped, or `poll` fails.
fn poll_until(
    py: Python<'_>,
    finished: Receiver<()>,
    poll: impl Fn() -> PyResult<()>,
) -> PyResult<()> {
    // `detach` wants what it borrows to be `Sync`, which a receiver is not.
    let finished = Mutex::new(finished);
    let wait = || lock(&finished).recv_timeout(POLL_INTERVAL);
    while py.detach(wait) == Err(RecvTimeoutError::Timeout) {
        poll()?;
    }
    Ok(())
}

/// The threads, memory and device that calls may use, and the listener that hears how they go.
#[pyclass(frozen, module = "mercer._core")]
pub(crate) struct Session {
    context: Context,
    listener: Py<PyAny>,
    device_used: Mutex<Option<String>>,
}

#[pymethods]
impl Session {
    #[new]
    fn new(
        threads: Option<usize>,
        memory: Option<usize>,
        device: &str,
        listener: Py<PyAny>,
        run_jobs: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let mut context = shared_context(threads).with_device(device.parse().map_err(raise)?);
        if let Some(memory) = memory {
            context = context.with_memory(memory);
        }
        if let Some(run_jobs) = run_jobs {
            context = context.with_executor(Arc::new(Workers(run_jobs)));
        }
        Ok(Self {
            context,
            listener,
            device_used: Mutex::default(),
        })
    }

    /// Where the last call computed: `cpu`, or the name of a GPU adapter.
    #[getter]
    fn device_used(&self) -> Option<String> {
        lock(&self.device_used).clone()
    }
}

impl Session {
    /// Runs `work` for an estimator, or for a function that takes an estimator's arguments.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Context) -> mercer::Result<T> + Send,
    ) -> PyResult<T> {
        self.run_for(Caller::Estimator, py, work)
    }

    /// Runs `work` on another thread. An exception from a signal handler or from the listener
    /// cancels it.
    pub(crate) fn run_for<T: Send>(
        &self,
        caller: Caller,
        py: Python<'_>,
        work: impl FnOnce(&Context) -> mercer::Result<T> + Send,
    ) -> PyResult<T> {
        let events = Arc::new(Events::default());
        let listener = self.listener.bind(py);
        let context = &self.context.detached().with_observer(events.clone());
        let result = std::thread::scope(|scope| -> PyResult<_> {
            let (running, finished) = mpsc::channel::<()>();
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let worker = thread.spawn_scoped(scope, move || {
                // Dropping the sender wakes the calling thread, after a panic too.
                let _running = running;
                mercer::catch_faults(|| work(context))
            })?;
            let polled = poll_until(py, finished, || {
                py.check_signals()?;
                events.deliver(listener, caller)
            });
            if polled.is_err() {
                context.cancel();
            }
            let joined = py.detach(|| worker.join());
            let result = joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            polled.map(|()| result)
        })?;
        *lock(&self.device_used) = Some(context.device_used());
        events.deliver(listener, caller)?;
        result.map_err(|error| caller.exception(&error))
    }

    /// Runs a short parallel loop on the session's threads.
    pub(crate) fn install<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> T + Send,
    ) -> PyResult<T> {
        py.detach(|| self.context.install(|| Ok(work())))
            .map_err(raise)
    }
}
