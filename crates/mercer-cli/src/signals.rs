//! Ctrl-C and SIGTERM. Both cancel the work, which then removes its temporary files.

use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use mercer::Context;

/// How long work has to stop by itself.
const GRACE_PERIOD: Duration = Duration::from_millis(700);

/// What shells report for a process that a signal ended: 128 and its number, which is 2 for Ctrl-C.
static EXIT_CODE: AtomicU8 = AtomicU8::new(130);

/// The exit code of a run that was cancelled.
pub(crate) fn exit_code() -> u8 {
    EXIT_CODE.load(Ordering::Relaxed)
}

pub(crate) fn cancel_on_signal(context: Context) {
    let installed = ctrlc::set_handler(move || {
        context.cancel();
        // The work normally notices. If it is blocked, as on standard input, the process must
        // end all the same.
        std::thread::sleep(GRACE_PERIOD);
        mercer_io::remove_temporary_files();
        std::process::exit(exit_code().into());
    });
    if installed.is_ok() {
        treat_termination_as_ctrl_c();
    }
}

// `ctrlc` has a feature for this, but it does not say which signal came, and it also takes SIGHUP,
// which would undo `nohup`.
#[cfg(unix)]
#[allow(unsafe_code)]
fn treat_termination_as_ctrl_c() {
    extern "C" fn forward(signal: libc::c_int) {
        EXIT_CODE.store(128 + signal as u8, Ordering::Relaxed);
        // SAFETY: POSIX allows `raise` in a signal handler.
        unsafe { libc::raise(libc::SIGINT) };
    }
    // SAFETY: `forward` has a handler's signature, and only stores to an atomic and raises.
    unsafe { libc::signal(libc::SIGTERM, forward as *const () as libc::sighandler_t) };
}

#[cfg(not(unix))]
fn treat_termination_as_ctrl_c() {}
