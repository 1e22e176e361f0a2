//! The one GPU that a process shares among its jobs, as opening it takes up to a second.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::device::{Adapters, Gpu, Settings};
use crate::error::{Error, Result};

/// The id of the process that loaded the driver, or 0 while none has. A forked child inherits it.
static OWNER: AtomicU32 = AtomicU32::new(0);
static OPEN: Mutex<Option<Arc<Gpu>>> = Mutex::new(None);

/// The process's GPU, which is opened on the first call and again after a loss.
pub fn shared(adapters: Adapters) -> Result<Arc<Gpu>> {
    // A fork keeps the driver's locks and ours, but not the threads that would release them. So a
    // child must find out that it is one before it takes any.
    let process = std::process::id();
    let claim = OWNER.compare_exchange(0, process, Ordering::SeqCst, Ordering::SeqCst);
    if claim.is_err_and(|owner| owner != process) {
        return Err(Error::Forked);
    }

    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let gpu = match open.as_ref().filter(|gpu| gpu.check_alive().is_ok()) {
        Some(gpu) => Arc::clone(gpu),
        None => Arc::clone(open.insert(Arc::new(Gpu::open(adapters, settings())?))),
    };
    if adapters == Adapters::Hardware && gpu.is_software() {
        return Err(Error::NoAdapter);
    }
    Ok(gpu)
}

/// The limit on buffers that the user set, if any. It helps where a card's memory is short.
fn settings() -> Settings {
    let limit = std::env::var("MERCER_GPU_BUFFER_BYTES").ok();
    Settings {
        buffer_limit: limit.and_then(|bytes| bytes.parse().ok()),
        ..Settings::default()
    }
}
