//! The way in: from a path or a frame to the layout that reads it.

use std::cell::RefCell;
use std::path::Path;

use mercer::data::Dataset;
use mercer::{Context, Result, setting};

use crate::frame::Frame;
use crate::job::{Job, KeptRows};
use crate::layouts::{self, graphs, label_file};
use crate::options::ReadOptions;
use crate::readers::source::{self, Source};
use crate::schema::parts::DatasetParts;
use crate::settings::Missing;

/// Reads a file or a folder of graphs. `-` is standard input.
///
/// The data set always has ids and column names, and a recipe for [`ReadOptions::like`]. Guesses go
/// to the context's observer as notes, and doubts as warnings.
pub fn read(path: &Path, options: &ReadOptions, context: &Context) -> Result<Dataset> {
    let read = || read_path(path, &mut Job::new(options, context)?);
    read().map_err(|error| error.at(source::title(path)))
}

/// As [`read`], and also gives the place that each point, bin or reading has among its example's
/// rows in the file. The list is empty unless some rows may have been dropped or not drawn.
pub fn read_with_places(
    path: &Path,
    options: &ReadOptions,
    context: &Context,
) -> Result<(Dataset, KeptRows)> {
    let read = || -> Result<_> {
        let mut job = Job::new(options, context)?;
        if job.settings.subsample.is_some() || job.settings.missing == Some(Missing::Drop) {
            job.kept_rows = Some(RefCell::default());
        }
        let data = read_path(path, &mut job)?;
        Ok((data, job.kept_rows.unwrap_or_default().into_inner()))
    };
    read().map_err(|error| error.at(source::title(path)))
}

/// Reads a table in memory as [`read`] would read the CSV file with the same cells.
pub fn read_frame(frame: Frame, options: &ReadOptions, context: &Context) -> Result<Dataset> {
    let read = || {
        let job = Job::new(options, context)?;
        finish(layouts::read_table(&Source::of_frame(frame), &job)?, &job)
    };
    read().map_err(|error| error.at("the frame"))
}

fn read_path(path: &Path, job: &mut Job) -> Result<Dataset> {
    let parts = if path.is_dir() {
        graphs::read(path, job)?
    } else {
        layouts::read_file(&job.open_source(path)?, job)?
    };
    finish(parts, job)
}

fn finish(mut parts: DatasetParts, job: &Job) -> Result<Dataset> {
    let kind = parts.inputs.kind();
    if let Some(stated) = job.stated_kind() {
        ensure!(
            kind == stated,
            "it holds examples of kind {kind}, not {stated}; leave out ",
            setting("kind")
        );
    }
    if let Some(path) = &job.settings.labels {
        label_file::join(path, &mut parts.metadata, parts.inputs.len(), job)
            .map_err(|error| error.at(path.display()))?;
    }
    job.attach_recipe(parts.into_dataset(job)?)
}
