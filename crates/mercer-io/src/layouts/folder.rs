//! A cohort without a sample sheet: the files of a folder, or those that match a pattern such as
//! `tubes/*.fcs`.

use std::path::{Path, PathBuf};

use mercer::{Error, Result};

use super::{label_file, point_files};
use crate::error::unreadable;
use crate::job::Job;
use crate::readers::source::{self, Source};
use crate::schema::columns::Selector;
use crate::schema::parts::{DatasetParts, Metadata};
use crate::wording::quoted;

/// The endings of the files that a folder is taken to hold. The first group that it has is read.
const ENDINGS: [&[&str]; 2] = [&[".fcs", ".fcs.gz", ".lmd"], &[".npy"]];

/// The files that `path` stands for, by name. `None` if it is neither a pattern nor a folder with
/// files of points.
pub(crate) fn list(path: &Path) -> Result<Option<Vec<PathBuf>>> {
    if path.is_dir() {
        return list_folder(path);
    }
    match path.to_str() {
        // A file's own name may have these characters.
        Some(pattern) if pattern.contains(['*', '?', '[']) && !path.exists() => {
            list_matches(pattern).map(Some)
        }
        _ => Ok(None),
    }
}

fn list_folder(folder: &Path) -> Result<Option<Vec<PathBuf>>> {
    let mut all = Vec::new();
    for entry in folder.read_dir().map_err(unreadable)? {
        all.push(entry.map_err(unreadable)?.path());
    }
    all.retain(|path| is_visible_file(path));
    all.sort();
    let having = |endings: &[&str]| {
        let name = |path: &Path| source::file_name(path).to_lowercase();
        let has_one = |path: &&PathBuf| endings.iter().any(|end| name(path).ends_with(end));
        all.iter().filter(has_one).cloned().collect::<Vec<_>>()
    };
    if !having(&["_graph_indicator.txt", "_graph_indicator.txt.gz"]).is_empty() {
        return Ok(None);
    }
    Ok(ENDINGS.into_iter().map(having).find(|it| !it.is_empty()))
}

fn list_matches(pattern: &str) -> Result<Vec<PathBuf>> {
    let matches = glob::glob(pattern)
        .map_err(|why| Error::usage(format!("it is no file, and no valid pattern ({why})")))?;
    let mut files = Vec::new();
    for path in matches {
        files.push(path.map_err(|error| unreadable(error.into()))?);
    }
    files.retain(|path| is_visible_file(path));
    if files.is_empty() {
        let why = "there is no such file, and none matches it as a pattern; check the path";
        return Err(Error::new(mercer::ErrorKind::Io, why));
    }
    Ok(files)
}

/// macOS leaves a hidden twin of each file in archives.
fn is_visible_file(path: &Path) -> bool {
    path.is_file() && !source::file_name(path).starts_with('.')
}

/// Each file is an example, unless the file of labels gives several one id.
pub(crate) fn read(paths: &[PathBuf], job: &mut Job) -> Result<DatasetParts> {
    let options = [point_files::OPTIONS, &["file"]].concat();
    job.allow_options("a folder of files", &options)?;
    let mut sources = Vec::new();
    for path in paths {
        let source = job.open_source(path).map_err(|it| it.at(path.display()))?;
        sources.push(source.in_sheet());
    }
    let (metadata, example_of_file) = match &job.settings.labels {
        Some(labels) => {
            label_file::describe_files(labels, paths, job).map_err(|it| it.at(labels.display()))?
        }
        None => (
            Metadata::new(ids(&sources), None),
            (0..paths.len()).collect(),
        ),
    };
    if let Some(column) = job.settings.file.as_ref().filter(|_| job.is_given("file")) {
        ensure!(
            job.settings.labels.is_some(),
            "there is no file of labels to have the column ",
            quoted(column),
            "; give ",
            mercer::setting("labels").to("FILE")
        );
    }
    let bags = point_files::pool(sources, &example_of_file, job);
    let parts = point_files::read(&bags, Selector::of(job), metadata, job)?;
    // They have been matched by file, so they are not to be joined again by id.
    job.settings.labels = None;
    Ok(parts)
}

/// The files' names, or their paths if a pattern finds one name in several folders.
fn ids(sources: &[Source]) -> Vec<String> {
    let paths = || sources.iter().map(Source::path);
    let mut names: Vec<String> = paths().map(source::file_name).collect();
    let in_order = names.clone();
    names.sort_unstable();
    names.dedup();
    if names.len() == sources.len() {
        in_order
    } else {
        paths().map(source::title).collect()
    }
}
