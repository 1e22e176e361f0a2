//! One run of a command: its context, its console and Ctrl-C.
//!
//! A session also reads, in `input.rs`, and writes, in `output.rs`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mercer::{Context, Error, ErrorKind, Message, Result};

use crate::args::RunArgs;
use crate::console::Console;
use crate::signals::cancel_on_signal;

pub(crate) struct Session {
    pub(crate) context: Context,
    pub(crate) json: bool,
    /// The files that the command will write, which no sample sheet may name as inputs.
    pub(crate) outputs: Vec<PathBuf>,
    pub(crate) has_cache: bool,
    console: Arc<Console>,
}

impl Session {
    /// A session that has no files to protect.
    pub(crate) fn new(args: &RunArgs) -> Self {
        let console = Arc::new(Console::new(args.quiet));
        let mut context = Context::default()
            .with_observer(console.clone())
            .with_device(args.device.unwrap_or_default());
        if let Some(threads) = args.threads {
            context = context.with_threads(threads);
        }
        if let Some(memory) = args.memory {
            context = context.with_memory(memory);
        }
        cancel_on_signal(context.clone());
        Self {
            context,
            json: args.json,
            outputs: Vec::new(),
            has_cache: false,
            console,
        }
    }

    /// Checks, before any work, that each of `outputs` can be written and is none of `inputs`, and
    /// that the device is there. A file that the user left out is `None`.
    pub(crate) fn for_files(
        args: &RunArgs,
        inputs: &[Option<&PathBuf>],
        outputs: &[Option<&PathBuf>],
    ) -> Result<Self> {
        let outputs = given(outputs);
        mercer_io::check_outputs(&outputs, &given(inputs))?;
        let session = Self::new(args);
        session.context.check_device()?;
        Ok(Self {
            outputs: outputs.into_iter().map(PathBuf::from).collect(),
            ..session
        })
    }

    #[must_use]
    pub(crate) fn with_cache(mut self, folder: Option<&PathBuf>) -> Self {
        if let Some(folder) = folder {
            self.context = self.context.with_cache(folder.clone());
            self.has_cache = true;
        }
        self
    }

    /// Runs one job with a progress bar of its own. An error in the data names `path`.
    pub(crate) fn work<T>(
        &self,
        path: &Path,
        job: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        let result = job(&self.context);
        self.end_progress();
        result.map_err(|error| placed(error, path))
    }

    pub(crate) fn end_progress(&self) {
        self.console.end_progress();
    }

    /// The name of the GPU adapter, if one has done work.
    pub(crate) fn gpu_used(&self) -> Option<String> {
        Some(self.context.device_used()).filter(|device| device != "cpu")
    }

    pub(crate) fn note(&self, message: impl Into<Message>) {
        self.context.note(message);
    }

    pub(crate) fn warn(&self, message: impl Into<Message>) {
        self.context.warn(message);
    }
}

/// `error`, with the file `path` as its place if the data is at fault.
pub(crate) fn placed(error: Error, path: &Path) -> Error {
    match error.kind() {
        ErrorKind::Data => error.at(path.display()),
        _ => error,
    }
}

fn given<'a>(paths: &[Option<&'a PathBuf>]) -> Vec<&'a Path> {
    paths.iter().flatten().map(|&path| path.as_path()).collect()
}
