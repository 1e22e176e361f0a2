//! The `mercer` command, as a library so that the Python wheel can carry it too.
//!
//! This crate turns arguments into options and shows results. Defaults, checks and algorithms are
//! the core's. Its Rust interface is not stable.

mod args;
mod commands;
mod console;
mod help;
mod input;
mod links;
mod output;
mod reading;
mod scoring;
mod session;
mod show;
mod signals;
mod spelling;
mod table;
mod text;

use std::ffi::OsString;
use std::path::PathBuf;

use mercer::ErrorKind;

const EXIT_DONE: u8 = 0;
const EXIT_FAILED: u8 = 1;
const EXIT_USAGE: u8 = 2;

/// Runs the command with these arguments, the first being the program's name. The exit code is 0
/// when done, 1 for bad data or a failed run, 2 for bad usage, 130 after Ctrl-C and 143 after
/// SIGTERM.
///
/// It installs handlers for signals and panics, so it is meant to be the whole of a process.
pub fn run(mut args: Vec<OsString>) -> u8 {
    // A panic is reported below, as an error. Whoever asks for its backtrace still gets that.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|value| value == "0") {
        std::panic::set_hook(Box::new(|_| {}));
    }
    links::expand(&mut args);
    let called = args.first().map(PathBuf::from).unwrap_or_default();
    let is_fcs = |arg: &&OsString| arg.to_string_lossy().to_lowercase().ends_with(".fcs");
    let lists_fcs_files = args.iter().filter(is_fcs).count() > 1;
    let command = match commands::Command::from_args(args) {
        Ok(command) => command,
        Err(error) => {
            let _ = error.print();
            if lists_fcs_files && error.kind() == clap::error::ErrorKind::UnknownArgument {
                console::say("tip: name the files' folder, or put the pattern in quotes: '*.fcs'");
            }
            // Help and the version come as errors too, but go to standard output.
            return if error.use_stderr() {
                EXIT_USAGE
            } else {
                EXIT_DONE
            };
        }
    };
    let Err(error) = mercer::catch_faults(|| command.run(&called)) else {
        return EXIT_DONE;
    };
    console::say(&format!("error: {}", spelling::spelled(error.message())));
    match error.kind() {
        ErrorKind::Usage => EXIT_USAGE,
        ErrorKind::Interrupted => signals::exit_code(),
        _ => EXIT_FAILED,
    }
}
