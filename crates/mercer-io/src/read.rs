//! The way in: from a path or a frame to the layout that reads it.

use std::cell::RefCell;
use std::path::Path;

use mercer::data::Dataset;
use mercer::{Context, Result, setting};

use crate::frame::Frame;
use crate::job::Job;
use crate::layouts::{self, folder, graphs, label_file};
use crate::options::ReadOptions;
use crate::origins::Origins;
use crate::readers::source::{self, Source};
use crate::schema::parts::DatasetParts;
use crate::settings::Missing;

/// Reads a file, a folder of graphs or of FCS files, or the files of points that match a pattern
/// such as `tubes/*.fcs`. `-` is standard input.
///
/// The data set always has ids and column names, and a recipe for [`ReadOptions::like`]. Guesses go
/// to the context's observer as notes, and doubts as warnings.
pub fn read(path: &Path, options: &ReadOptions, context: &Context) -> Result<Dataset> {
    let read = || read_path(path, &mut Job::new(options, context)?);
    read().map_err(|error| error.at(source::title(path)))
}

/// As [`read`], and also says where each example's points lie in the files.
pub fn read_with_origins(
    path: &Path,
    options: &ReadOptions,
    context: &Context,
) -> Result<(Dataset, Origins)> {
    let read = || -> Result<_> {
        let mut job = Job::new(options, context)?;
        if job.settings.subsample.is_some() || job.settings.missing == Some(Missing::Drop) {
            job.kept_rows = Some(RefCell::default());
        }
        let data = read_path(path, &mut job)?;
        let origins = Origins {
            places: job.kept_rows.unwrap_or_default().into_inner(),
            files: job.point_files.into_inner(),
        };
        Ok((data, origins))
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
    let parts = if let Some(files) = folder::list(path)? {
        folder::read(&files, job)?
    } else if path.is_dir() {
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
