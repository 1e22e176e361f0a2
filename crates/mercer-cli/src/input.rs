//! Reads data and models.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use mercer::data::{Dataset, Inputs};
use mercer::{Context, Error, ErrorKind, Model, Options, Result};
use mercer_io::ReadOptions;

use crate::reading::ReadArgs;
use crate::session::Session;

/// The bytes at the start of a file that are enough to tell a model.
const MODEL_SIGNATURE_BYTES: u64 = 64;

/// Whether data without labels is an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Labels {
    Needed,
    Optional,
}

impl Labels {
    /// What the learner of `options` asks for.
    pub(crate) fn for_learner(options: &Options) -> Self {
        if options.needs_labels() {
            Self::Needed
        } else {
            Self::Optional
        }
    }
}

impl Session {
    /// Reads data to learn from. It checks `options` first, as reading can take long.
    pub(crate) fn read(
        &self,
        path: &Path,
        args: &ReadArgs,
        options: &Options,
        labels: Labels,
    ) -> Result<Dataset> {
        options.check()?;
        let mut reading = args.options()?;
        reading.embedding = embedding_hint(options);
        reading.seed = options.seed;
        reading.labels_needed = labels == Labels::Needed;
        let data = self.read_with(mercer_io::read, path, reading)?;
        // Only a warning: whether bags stay on disk goes by their size, and a script that gives
        // the flag must not fail on a small study.
        if self.has_cache && !is_on_disk(data.inputs()) {
            self.warn(format!(
                "--cache has nothing to keep for {}; \
                 it serves only the large bags of a sample sheet, which stay on disk",
                path.display()
            ));
        }
        Ok(data)
    }

    /// Reads a second file, if there is one, as the `first` was read.
    pub(crate) fn read_second(
        &self,
        path: Option<&Path>,
        args: &ReadArgs,
        first: &Dataset,
        labels: Labels,
    ) -> Result<Option<Dataset>> {
        let Some(path) = path else { return Ok(None) };
        let kind = first.inputs().kind();
        let mut reading = args.options()?.like(kind, first.columns(), first.recipe());
        reading.prefers_labels = labels == Labels::Needed;
        self.read_with(mercer_io::read, path, reading).map(Some)
    }

    /// Reads data as the training data of `model` was read.
    pub(crate) fn read_for_model(
        &self,
        path: &Path,
        args: &ReadArgs,
        model: &Model,
    ) -> Result<Dataset> {
        self.read_with(mercer_io::read, path, args.options_for_model(model)?)
    }

    pub(crate) fn read_with<T>(
        &self,
        reader: fn(&Path, &ReadOptions, &Context) -> Result<T>,
        path: &Path,
        mut reading: ReadOptions,
    ) -> Result<T> {
        reading.outputs.clone_from(&self.outputs);
        let data = reader(path, &reading, &self.context);
        self.end_progress();
        data
    }
}

/// The specs that say something of the data's kind: the embedding, and a kernel that names inputs.
fn embedding_hint(options: &Options) -> Option<String> {
    let embedding = options.embedding.as_ref().map(ToString::to_string);
    let kernel = options.kernel.as_ref().map(ToString::to_string);
    match (embedding, kernel.filter(|spec| spec.contains("input="))) {
        (Some(embedding), Some(kernel)) => Some(format!("{embedding} {kernel}")),
        (embedding, kernel) => embedding.or(kernel),
    }
}

fn is_on_disk(inputs: &Inputs) -> bool {
    match inputs {
        Inputs::Named(parts) => parts.iter().any(|(_, inputs)| is_on_disk(inputs)),
        inputs => matches!(inputs, Inputs::Cohort(_)),
    }
}

/// Whether `path` is named as a model file or begins as one.
pub(crate) fn is_model(path: &Path) -> bool {
    if path
        .extension()
        .is_some_and(|extension| extension == "mercer")
    {
        return true;
    }
    // Looking into a pipe would use up its first bytes.
    if !path.is_file() {
        return false;
    }
    let mut start = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MODEL_SIGNATURE_BYTES).read_to_end(&mut start));
    read.is_ok() && Model::is_model(&start)
}

pub(crate) fn load_model(path: &Path) -> Result<Model> {
    let result = match std::fs::read(path) {
        Ok(bytes) if bytes.starts_with(b"svm_type ") => Err(Error::data(
            "this is a model of LIBSVM; use it with `mercer libsvm predict`",
        )),
        Ok(bytes) => Model::from_bytes(&bytes),
        Err(error) => Err(Error::new(
            ErrorKind::Io,
            format!("cannot read the model ({error}); check the path"),
        )),
    };
    result.map_err(|error| error.at(path.display()))
}
