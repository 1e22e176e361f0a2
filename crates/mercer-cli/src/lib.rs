//! The `mercer` command, as a library so that the Python wheel can carry it too.
//!
//! This crate turns arguments into options and shows results. Defaults, checks and algorithms are the core's. Its Rust
//! interface is not stable.

mod args;
mod commands;
mod console;
mod output;
mod reading;
mod session;
mod show;
mod spelling;

use std::ffi::OsString;

use clap::Parser;
#[cfg(feature = "fuzzing")]
pub use commands::libsvm::probe::probe_libsvm;
use mercer::ErrorKind;

/// Runs the command with these arguments, the first being the program's name, and gives its exit code: 0 when done,
/// 1 for bad data or a failed run, 2 for bad usage and 130 when interrupted.
///
/// It installs a handler for Ctrl-C, so it is meant to be the whole of a process.
pub fn run(args: Vec<OsString>) -> u8 {
    let command = match commands::Command::try_parse_from(args) {
        Ok(command) => command,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let Err(error) = command.run() else { return 0 };
    console::say(&format!("error: {}", spelling::spelled(error.message())));
    match error.kind() {
        ErrorKind::Usage => 2,
        ErrorKind::Interrupted => session::INTERRUPTED,
        _ => 1,
    }
}
