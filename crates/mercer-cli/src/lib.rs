//! The `mercer` command, as a library so that the Python wheel can carry it too.
//!
//! This crate turns arguments into options and shows results. Defaults, checks and algorithms are
//! the core's. Its Rust interface is not stable.

mod args;
mod commands;
mod console;
mod input;
mod output;
mod reading;
mod session;
mod show;
mod spelling;
mod table;
mod text;

use std::ffi::OsString;

use clap::Parser;
use mercer::ErrorKind;

const EXIT_DONE: u8 = 0;
const EXIT_FAILED: u8 = 1;
const EXIT_USAGE: u8 = 2;
/// What shells report for a process that SIGINT ended: 128 + 2.
const EXIT_INTERRUPTED: u8 = 130;

/// Runs the command with these arguments, the first being the program's name. The exit code is 0
/// when done, 1 for bad data or a failed run, 2 for bad usage and 130 when interrupted.
///
/// It installs a handler for Ctrl-C, so it is meant to be the whole of a process.
pub fn run(args: Vec<OsString>) -> u8 {
    let is_fcs = |arg: &&OsString| arg.to_string_lossy().to_lowercase().ends_with(".fcs");
    let lists_fcs_files = args.iter().filter(is_fcs).count() > 1;
    let command = match commands::Command::try_parse_from(args) {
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
    let Err(error) = command.run() else {
        return EXIT_DONE;
    };
    console::say(&format!("error: {}", spelling::spelled(error.message())));
    match error.kind() {
        ErrorKind::Usage => EXIT_USAGE,
        ErrorKind::Interrupted => EXIT_INTERRUPTED,
        _ => EXIT_FAILED,
    }
}
