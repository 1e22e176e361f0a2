//! What every command needs: a context, Ctrl-C, and files read with their outputs protected.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mercer::data::{Dataset, Inputs};
use mercer::{Context, Error, ErrorKind, Model, Options, Result};
use mercer_io::ReadOptions;

use crate::args::RunArgs;
use crate::console::Console;
use crate::reading::ReadArgs;

/// The exit code after Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

type Reader<T> = fn(&Path, &ReadOptions, &Context) -> Result<T>;

pub(crate) struct Session {
    pub(crate) context: Context,
    pub(crate) json: bool,
    console: Arc<Console>,
    outputs: Vec<PathBuf>,
    has_cache: bool,
}

impl Session {
    /// Checks, before any work, that each of `outputs` can be written and is none of `inputs`.
    pub(crate) fn new(
        args: &RunArgs,
        inputs: &[&Path],
        outputs: &[Option<&PathBuf>],
    ) -> Result<Self> {
        let outputs: Vec<PathBuf> = outputs.iter().flatten().map(|&path| path.clone()).collect();
        mercer_io::check_outputs(
            &outputs.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
            inputs,
        )?;
        let console = Arc::new(Console::new(args.quiet));
        let mut context = Context::default().with_observer(console.clone());
        context = args
            .threads
            .into_iter()
            .fold(context, Context::with_threads);
        context = args.memory.into_iter().fold(context, Context::with_memory);
        context = context.with_device(args.device.unwrap_or_default());
        let cancel = context.clone();
        // The work normally notices and cleans up. If it is blocked, as on standard input, the process ends anyway.
        let _ = ctrlc::set_handler(move || {
            cancel.cancel();
            std::thread::sleep(Duration::from_millis(700));
            std::process::exit(INTERRUPTED.into());
        });
        Ok(Self {
            context,
            json: args.json,
            console,
            outputs,
            has_cache: false,
        })
    }

    #[must_use]
    pub(crate) fn with_cache(self, folder: Option<&PathBuf>) -> Self {
        let Some(folder) = folder else { return self };
        Self {
            context: self.context.clone().with_cache(folder.clone()),
            has_cache: true,
            ..self
        }
    }

    /// Runs one job with a progress bar of its own. Faults in the data are laid at `path`.
    pub(crate) fn work<T>(
        &self,
        path: &Path,
        job: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        let result = job(&self.context);
        self.console.clear();
        result.map_err(|error| {
            if error.kind() == ErrorKind::Data {
                error.at(path.display())
            } else {
                error
            }
        })
    }

    fn read_with<T>(&self, read: Reader<T>, path: &Path, mut options: ReadOptions) -> Result<T> {
        options.outputs.clone_from(&self.outputs);
        let data = read(path, &options, &self.context);
        self.console.clear();
        data
    }

    /// Reads data to learn from, once `options` are checked.
    pub(crate) fn read(
        &self,
        path: &Path,
        args: &ReadArgs,
        options: &Options,
        labels_needed: bool,
    ) -> Result<Dataset> {
        options.check()?;
        let mut reading = args.options()?;
        let kernel = options
            .kernel
            .iter()
            .map(ToString::to_string)
            .filter(|kernel| kernel.contains("input="));
        let hints: Vec<String> = options
            .embedding
            .iter()
            .map(ToString::to_string)
            .chain(kernel)
            .collect();
        reading.embedding = (!hints.is_empty()).then(|| hints.join(" "));
        (reading.seed, reading.labels_needed) = (options.seed, labels_needed);
        let data = self.read_with(mercer_io::read, path, reading)?;
        // Whether bags stay on disk goes by their size, so a script that gives the flag must not fail on a small study.
        if self.has_cache && !is_on_disk(data.inputs()) {
            let why = "it serves only the large bags of a sample sheet, which stay on disk";
            self.context.observer().warn(&format!(
                "--cache has nothing to keep for {}; {why}",
                path.display()
            ));
        }
        Ok(data)
    }

    /// Reads a second file as the `first` was read.
    pub(crate) fn read_like(
        &self,
        path: &Path,
        args: &ReadArgs,
        first: &Dataset,
    ) -> Result<Dataset> {
        self.read_with(
            mercer_io::read,
            path,
            args.options()?
                .like(first.inputs().kind(), first.columns(), first.recipe()),
        )
    }

    /// Reads data as the training data of `model` was read.
    pub(crate) fn read_for(&self, path: &Path, args: &ReadArgs, model: &Model) -> Result<Dataset> {
        self.read_for_with(mercer_io::read, path, args, model)
    }

    /// The same with another reader.
    pub(crate) fn read_for_with<T>(
        &self,
        read: Reader<T>,
        path: &Path,
        args: &ReadArgs,
        model: &Model,
    ) -> Result<T> {
        self.read_with(
            read,
            path,
            args.options()?
                .like(model.kind(), model.columns(), model.recipe()),
        )
    }

    /// The name of the GPU adapter, if one has done work.
    pub(crate) fn gpu_used(&self) -> Option<String> {
        Some(self.context.device_used()).filter(|device| device != "cpu")
    }

    pub(crate) fn note(&self, message: &str) {
        self.context.observer().note(message);
    }
}

fn is_on_disk(inputs: &Inputs) -> bool {
    match inputs {
        Inputs::Named(parts) => parts.iter().any(|part| is_on_disk(&part.1)),
        inputs => matches!(inputs, Inputs::Cohort(_)),
    }
}

/// Whether `path` is named as a model file or begins as one.
pub(crate) fn is_model(path: &Path) -> bool {
    let mut start = Vec::new();
    let begins = path.is_file()
        && std::fs::File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .is_ok();
    path.extension()
        .is_some_and(|extension| extension == "mercer")
        || (begins && Model::is_model(&start))
}

pub(crate) fn load_model(path: &Path) -> Result<Model> {
    let bytes = std::fs::read(path).map_err(|error| {
        Error::new(
            ErrorKind::Io,
            format!("cannot read the model ({error}); check the path"),
        )
    });
    let open = |bytes: Vec<u8>| match bytes.starts_with(b"svm_type ") {
        true => Err(Error::data(
            "this is a model of LIBSVM; use it with `mercer libsvm predict`",
        )),
        false => Model::from_bytes(&bytes),
    };
    bytes
        .and_then(open)
        .map_err(|error| error.at(path.display()))
}
