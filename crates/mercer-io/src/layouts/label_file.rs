//! Labels that come in a file of their own.

use std::path::Path;

use mercer::{Error, Result};
use rustc_hash::FxHashMap;

use super::layout::Layout;
use crate::job::Job;
use crate::readers::format::Format;
use crate::readers::npy::Array;
use crate::readers::source::Source;
use crate::readers::table::{HeaderHints, Table};
use crate::schema::example_index::Span;
use crate::schema::features::Features;
use crate::schema::parts::Metadata;
use crate::schema::roles::Roles;
use crate::settings::Dialect;
use crate::wording::{counted, quoted};

/// Takes the labels, and any groups and example weights, of `count` examples from their own file.
pub(crate) fn join(path: &Path, metadata: &mut Metadata, count: usize, job: &Job) -> Result<()> {
    let source = job.open_source(path)?;
    let found = match Format::of(&source, &Dialect::default())? {
        Format::Npy => read_array(&source, job)?,
        _ => read_table(&source, count, job)?,
    };
    let rows = match_rows(&found, &metadata.ids, count)?;
    metadata.labels = found.labels.iter().map(|it| take(it, &rows)).collect();
    metadata.task = found.task;
    if !found.weights.is_empty() {
        metadata.weights = take(&found.weights, &rows);
    }
    if !found.groups.is_empty() {
        metadata.groups = take(&found.groups, &rows);
    }
    if !found.batches.is_empty() {
        metadata.batches = take(&found.batches, &rows);
    }
    if metadata.ids.is_empty() {
        metadata.ids = found.ids;
    }
    Ok(())
}

/// The row of `found` for each example: by id if both sides have ids, and else in order.
fn match_rows(found: &Metadata, ids: &[String], count: usize) -> Result<Vec<usize>> {
    if found.ids.is_empty() || ids.is_empty() {
        let rows = found.labels.first().map_or(0, Vec::len);
        let labels = counted(rows, "label");
        let examples = counted(count, "example");
        ensure!(
            rows == count,
            "it has {labels} for {examples}; give one each"
        );
        return Ok((0..count).collect());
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
        ensure!(
            value.is_finite(),
            "a label is NaN or infinite; label every example"
        );
        labels[index % width].push(value.to_string());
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
