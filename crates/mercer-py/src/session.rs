//! Running the core without the GIL, while the calling thread attends to Ctrl-C, progress and warnings.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mercer::{Context, Error, ErrorKind, Observer};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::remote::Workers;

/// How often the calling thread looks for signals and news.
const TICK: Duration = Duration::from_millis(50);

/// A context for each thread count, so that calls share a pool. It is locked only under the GIL, as a fork is made.
static CONTEXTS: Mutex<BTreeMap<Option<usize>, Context>> = Mutex::new(BTreeMap::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The exception for a failure of the core.
pub(crate) fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Memory => PyMemoryError::new_err(message),
        ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// What the workers have said since the calling thread last looked. They never call Python themselves.
#[derive(Default)]
struct News {
    progress: Mutex<Option<(String, f64)>>,
    /// The listener's method, and the text for it.
    messages: Mutex<Vec<(&'static str, String)>>,
}

impl Observer for News {
    fn progress(&self, stage: &str, fraction: f64) {
        if let Ok(mut latest) = self.progress.try_lock() {
            latest.get_or_insert_with(|| (stage.to_owned(), fraction));
        }
    }

    fn note(&self, message: &str) {
        lock(&self.messages).push(("note", message.to_owned()));
    }

    fn warn(&self, message: &str) {
        lock(&self.messages).push(("warn", message.to_owned()));
    }
}

impl News {
    fn deliver(&self, listener: &Bound<'_, PyAny>) -> PyResult<()> {
        let (messages, progress) = (
            std::mem::take(&mut *lock(&self.messages)),
            lock(&self.progress).take(),
        );
        for (method, message) in messages {
            listener.call_method1(method, (message,))?;
        }
        progress.map_or(Ok(()), |progress| {
            listener.call_method1("progress", progress).map(drop)
        })
    }
}

/// The threads and memory that calls may use, and the object that hears `progress`, `note` and `warn`.
#[pyclass(frozen, module = "mercer._core")]
pub(crate) struct Session {
    context: Context,
    listener: Py<PyAny>,
}

#[pymethods]
impl Session {
    #[new]
    fn new(
        threads: Option<usize>,
        memory: Option<usize>,
        listener: Py<PyAny>,
        spread: Option<Py<PyAny>>,
    ) -> Self {
        let start = || {
            threads.map_or_else(Context::default, |threads| {
                Context::default().with_threads(threads)
            })
        };
        let shared = lock(&CONTEXTS).entry(threads).or_insert_with(start).clone();
        let memory = memory.unwrap_or(shared.memory());
        let workers = spread
            .into_iter()
            .map(|spread| Arc::new(Workers(spread)) as _);
        Self {
            context: workers.fold(shared.with_memory(memory), Context::with_executor),
            listener,
        }
    }
}

impl Session {
    /// Runs `work` on another thread. An exception from a signal handler or from the listener cancels it.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Context) -> mercer::Result<T> + Send,
    ) -> PyResult<T> {
        let (news, listener) = (Arc::new(News::default()), self.listener.bind(py));
        let context = &self.context.detached().with_observer(news.clone());
        std::thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new()
                .stack_size(8 << 20)
                .spawn_scoped(scope, move || {
                    let _alive = alive;
                    work(context)
                })?;
            let (ended, mut heard) = (Mutex::new(ended), Ok(()));
            while heard.is_ok()
                && py.detach(|| lock(&ended).recv_timeout(TICK)) == Err(RecvTimeoutError::Timeout)
            {
                heard = py
                    .check_signals()
                    .and_then(|()| news.deliver(listener))
                    .inspect_err(|_| context.cancel());
            }
            let result = py
                .detach(|| worker.join())
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            heard.and_then(|()| news.deliver(listener))?;
            result.map_err(raise)
        })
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
