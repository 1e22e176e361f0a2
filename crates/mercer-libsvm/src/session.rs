//! One run of a program: its resources, and its way to the user.

use std::io::{self, Write};
use std::path::Path;

use mercer::{Context, ErrorKind, Result};

/// Writes all of one output.
pub type Contents<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

/// The process in which a program runs, which owns the terminal and the signals.
pub trait Host {
    /// A context that shows notes and progress, and that Ctrl-C cancels.
    fn context(&self) -> &Context;

    /// Takes the progress bar down. Later progress belongs to a new job.
    fn end_progress(&self);

    /// Writes to `path`, whole or not at all, or else to standard output.
    fn write(&self, path: Option<&Path>, contents: Contents) -> Result<()>;
}

/// Makes the host, once the flags have said whether it is to be quiet.
pub type StartHost = fn(quiet: bool) -> Box<dyn Host>;

pub(crate) struct Session {
    pub(crate) host: Box<dyn Host>,
    /// The host's context, with the threads, device and memory that the flags ask for.
    pub(crate) context: Context,
    pub(crate) quiet: bool,
}

impl Session {
    /// Runs one job with a progress bar of its own. An error in the data names `path`.
    pub(crate) fn work<T>(
        &self,
        path: &Path,
        job: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        let result = job(&self.context);
        self.host.end_progress();
        result.map_err(|error| match error.kind() {
            ErrorKind::Data => error.at(path.display()),
            _ => error,
        })
    }

    pub(crate) fn save(&self, path: &Path, contents: Contents) -> Result<()> {
        self.host.write(Some(path), contents)
    }

    /// Writes to standard output.
    pub(crate) fn print(&self, text: &str) -> Result<()> {
        self.host
            .write(None, &mut |out| out.write_all(text.as_bytes()))
    }

    /// Writes to standard output, unless `-q` was given.
    pub(crate) fn print_summary(&self, text: &str) -> Result<()> {
        if self.quiet { Ok(()) } else { self.print(text) }
    }

    pub(crate) fn warn(&self, message: impl Into<String>) {
        self.context.warn(message);
    }
}
