//! Labels that come in a file of their own.

use std::path::{Path, PathBuf};

use mercer::{Error, Result, setting};
use rustc_hash::{FxHashMap, FxHashSet};

use super::file_index::FileIndex;
use super::layout::Layout;
use crate::job::Job;
use crate::readers::format::Format;
use crate::readers::npy::Array;
use crate::readers::source::{self, Source};
use crate::readers::table::{HeaderHints, Table};
use crate::schema::example_index::Span;
use crate::schema::features::Features;
use crate::schema::parts::Metadata;
use crate::schema::roles::Roles;
use crate::settings::Dialect;
use crate::wording::{counted, listed, quoted};

/// Takes the labels, and any groups and example weights, of `count` examples from their own file.
pub(crate) fn join(path: &Path, metadata: &mut Metadata, count: usize, job: &Job) -> Result<()> {
    let source = job.open_source(path)?;
    let found = match Format::of(&source, &Dialect::default())? {
        Format::Npy => read_array(&source, job)?,
        _ => read_table(&source, count + metadata.dropped.len(), job)?,
    };
    let rows = match_rows(&found, metadata, count)?;
    if metadata.ids.is_empty() && !found.ids.is_empty() {
        metadata.ids = take(&found.ids, &rows);
    }
    adopt(&found, &rows, metadata);
    Ok(())
}

/// Gives each example what `found` says in its entry of `rows`.
fn adopt(found: &Metadata, rows: &[usize], metadata: &mut Metadata) {
    metadata.labels = found.labels.iter().map(|it| take(it, rows)).collect();
    metadata.task = found.task;
    if !found.weights.is_empty() {
        metadata.weights = take(&found.weights, rows);
    }
    if !found.groups.is_empty() {
        metadata.groups = take(&found.groups, rows);
    }
    if !found.batches.is_empty() {
        metadata.batches = take(&found.batches, rows);
    }
    if !found.folds.is_empty() {
        metadata.folds = take(&found.folds, rows);
    }
    if !found.order.is_empty() {
        metadata.order = take(&found.order, rows);
    }
}

/// What the table at `path` says about the examples that `files` make, and the example of each file.
pub(super) fn describe_files(
    path: &Path,
    files: &[PathBuf],
    job: &Job,
) -> Result<(Metadata, Vec<usize>)> {
    let source = job.open_source(path)?;
    let table = Table::open(
        &source,
        &Dialect::default(),
        &job.header_hints(),
        job.context,
    )?;
    let file_index = FileIndex::new(files);
    let mut roles = Roles::of_labels(&table, job)?;
    let key = file_column(&table, &roles, &file_index, job)?;
    roles.id = roles.id.or(Some(key));
    let mut layout = Layout {
        source: &source,
        table,
        roles,
        job,
    };
    let mut names = Vec::new();
    let scanned = layout.scan_with(Span::ManyRows, &mut Features::none(), &mut |row, _| {
        names.push(row.text(key).into_owned());
        Ok(())
    })?;

    let mut entry_of_file = vec![None; files.len()];
    let mut unmatched = Vec::new();
    for (name, &entry) in names.iter().zip(&scanned.example_of_row) {
        match file_index.find(name)[..] {
            [] => unmatched.push(name),
            [file] => {
                let earlier = entry_of_file[file].replace(entry);
                ensure!(
                    earlier.is_none_or(|earlier| earlier == entry),
                    "it names the file ",
                    quoted(name),
                    " for two examples; keep one row"
                );
            }
            _ => bail!(
                quoted(name),
                " is the name of several files; write enough of each path to tell them apart"
            ),
        }
    }
    let unlabelled = files
        .iter()
        .zip(&entry_of_file)
        .filter(|(_, it)| it.is_none());
    let unlabelled = listed(unlabelled.map(|(file, _)| source::file_name(file)));
    ensure!(
        unlabelled.is_empty(),
        "it has no label for {unlabelled}; add a row for each file, or choose the files with a \
         pattern such as `folder/donor*.fcs`"
    );
    if !unmatched.is_empty() {
        job.warn(format!(
            "the labels of {} belong to none of the files",
            listed(unmatched)
        ));
    }

    // The examples keep the order of the table.
    let entry_of_file: Vec<usize> = entry_of_file.into_iter().flatten().collect();
    let mut entries = entry_of_file.clone();
    entries.sort_unstable();
    entries.dedup();
    let mut metadata = Metadata::new(take(&scanned.metadata.ids, &entries), None);
    adopt(&scanned.metadata, &entries, &mut metadata);
    let example_of = |entry: &usize| entries.partition_point(|other| other < entry);
    Ok((metadata, entry_of_file.iter().map(example_of).collect()))
}

/// The column that the option `file` names, or else the one whose cells name the most files.
fn file_column(table: &Table, roles: &Roles, files: &FileIndex, job: &Job) -> Result<usize> {
    if let Some(name) = job.settings.file.as_ref().filter(|_| job.is_given("file")) {
        return roles.names.require(name, "file");
    }
    let files_named = |&column: &usize| {
        let named = table.sample().flat_map(|row| files.find(&row.text(column)));
        named.collect::<FxHashSet<usize>>().len()
    };
    // Of equals the last wins, which is the id.
    let candidates = roles
        .free
        .iter()
        .copied()
        .chain(roles.index)
        .chain(roles.id);
    match candidates.max_by_key(files_named) {
        Some(column) if files_named(&column) > 0 || Some(column) == roles.id => Ok(column),
        _ => bail!(
            "no column has the names of the files; add one, or give ",
            setting("file"),
            " one of ",
            roles.names.listed()
        ),
    }
}

/// The row of `found` for each example: by id if both sides have ids, and else in order.
fn match_rows(found: &Metadata, examples: &Metadata, count: usize) -> Result<Vec<usize>> {
    let ids = &examples.ids;
    if found.ids.is_empty() || ids.is_empty() {
        let rows = found.labels.first().map_or(0, Vec::len);
        let written = count + examples.dropped.len();
        ensure!(
            rows == written && found.dropped.is_empty(),
            "it has ",
            counted(rows, "label"),
            " for ",
            counted(written, "example"),
            "; give one each"
        );
        return Ok(examples.places(count).collect());
    }
    let row_of_id: FxHashMap<&String, usize> = found.ids.iter().zip(0..).collect();
    let mut rows = Vec::new();
    for id in ids {
        match row_of_id.get(id) {
            Some(&row) => rows.push(row),
            None => bail!("it has no label for the id ", quoted(id), "; add one"),
        }
    }
    Ok(rows)
}

fn take<T: Clone>(items: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| items[row].clone()).collect()
}

fn read_array(source: &Source, job: &Job) -> Result<Metadata> {
    let array = Array::open(source, job.context).map_err(|error| {
        let cure = ". Names of classes go in a text file, one a line";
        Error::data(error.message().clone().then(cure))
    })?;
    let width = array.width();
    let mut labels = vec![Vec::new(); width];
    for (index, value) in array.load(job.context)?.into_iter().enumerate() {
        ensure!(!value.is_infinite(), "a label is infinite; replace it");
        let label = Some(value).filter(|value| !value.is_nan());
        labels[index % width].push(label.map(|it| it.to_string()).unwrap_or_default());
    }
    Ok(Metadata {
        labels,
        ..Metadata::default()
    })
}

fn read_table(source: &Source, count: usize, job: &Job) -> Result<Metadata> {
    let found = scan(source, None, job)?;
    // In a bare list of words, only the count tells a heading from the first label.
    if let [labels] = &found.labels[..]
        && found.ids.is_empty()
        && labels.len() + 1 == count
    {
        let no_hints = HeaderHints::default();
        let table = Table::open(source, &Dialect::default(), &no_hints, &job.quiet())?;
        if table.header.names.iter().all(|name| labels.contains(name)) {
            return scan(source, Some(false), job);
        }
    }
    Ok(found)
}

fn scan(source: &Source, has_header: Option<bool>, job: &Job) -> Result<Metadata> {
    let dialect = Dialect {
        header: has_header,
        ..Dialect::default()
    };
    let table = Table::open(source, &dialect, &job.header_hints(), job.context)?;
    let roles = Roles::of_labels(&table, job)?;
    // An id may come again, as long as its rows agree.
    let span = match roles.id {
        Some(_) => Span::ManyRows,
        None => Span::OneRow,
    };
    let mut layout = Layout {
        source,
        table,
        roles,
        job,
    };
    Ok(layout.scan(span, &mut Features::none())?.metadata)
}
