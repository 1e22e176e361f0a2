//! Sample sheets: a row an example, whose data is in a file of its own. Files of points that share
//! an id are pooled.

use std::path::{Path, PathBuf};

use mercer::data::{Inputs, Kind};
use mercer::{Context, Result, message, setting};
use rustc_hash::FxHashSet;

use super::bins::BinColumns;
use super::layout::{Layout, Scanned};
use super::readings::TIME_NAMES;
use super::{point_files, recordings, strings};
use crate::job::Job;
use crate::readers::format::Format;
use crate::readers::source::Source;
use crate::readers::table::Row;
use crate::readers::text::{self, Text};
use crate::schema::columns::Selector;
use crate::schema::example_index::Span;
use crate::schema::features::Features;
use crate::schema::parts::DatasetParts;
use crate::schema::roles::Roles;
use crate::settings::Dialect;
use crate::wording::{quoted, see};
use crate::{batch, points};

/// The options that would garble a table if they were meant for another.
const SHAPE_OPTIONS: [&str; 4] = ["skip", "header", "delimiter", "worksheet"];

/// What the first file says of all.
struct FirstFile {
    kind: Kind,
    /// Its columns with their names, if it holds nothing but bins.
    bins: Option<(BinColumns, Vec<String>)>,
}

/// If `source` is a sample sheet, decides whom the options on a table's shape describe: the sheet
/// if they fit it, and otherwise its files.
pub(super) fn assign_dialects(source: &Source, job: &mut Job) {
    if !SHAPE_OPTIONS.iter().any(|option| job.is_given(option)) {
        return;
    }
    let given = job.dialect.clone();
    let guessed = Dialect {
        skip: None,
        header: None,
        delimiter: None,
        worksheet: None,
        ..given.clone()
    };
    let gives_sheet = |dialect: &Dialect| {
        let table = job.peek_table(source, dialect);
        table.is_ok_and(|table| Roles::is_sample_sheet(&table, source, job))
    };
    if gives_sheet(&given) {
        // The files keep only what cannot cost them their header, or rows.
        job.settings.dialect = Dialect {
            skip: given.skip.filter(|&skip| skip == 0),
            header: given.header.filter(|&header| header),
            worksheet: None,
            ..given
        };
    } else if gives_sheet(&guessed) {
        job.dialect = guessed;
    }
}

/// `column` is the one that names the files.
pub(super) fn read(mut layout: Layout, column: usize) -> Result<DatasetParts> {
    let job = layout.job;
    let span = if pools_files(&layout, column)? {
        Span::ManyRows
    } else {
        Span::OneRow
    };
    layout.settle_inputs("file", span)?;
    layout.note_unused();
    let (files, scanned) = scan(&mut layout, column, span)?;
    let metadata = scanned.metadata;
    // The option `drop` may name the sheet's columns as well as the files'.
    let mut selector = Selector::of(job);
    selector.drop.retain(|name| layout.roles.names.lacks(name));

    let first = look_at(&files[0], job).map_err(|error| files[0].locate(error))?;
    let kind = first.kind;
    if job.wanted_kind().is_none() {
        job.note(message![
            "read as a sample sheet of kind {kind}, going by its first file",
            see("kind")
        ]);
    }
    let allow = |options: &[&str]| {
        let what = format!("a sample sheet of kind {kind}");
        job.allow_table_options(&what, &[&["file"], options].concat())
    };
    match (kind, first.bins) {
        (Kind::Distribution, _) => {
            let transforms = ["compensate", "spillover", "arcsinh", "subsample"];
            allow(&[&["columns", "time", "weight"][..], &transforms].concat())?;
            let bags = point_files::pool(files, &scanned.example_of_row, job);
            point_files::read(&bags, selector, metadata, job)
        }
        (Kind::Signal, _) => {
            allow(&["columns", "time", "dates"])?;
            recordings::read(&files, selector, metadata, job)
        }
        (Kind::Histogram, Some((bins, columns))) => {
            allow(&["weight"])?;
            let selector = Selector {
                columns,
                ..Selector::default()
            };
            let files = point_files::pool(files, &scanned.example_of_row, job);
            let rows = points::survey(&files, selector, None, job)?.load(job.context)?;
            bins.into_parts(rows.points.values(), rows.offsets, metadata, job)
        }
        (Kind::String | Kind::Tree, _) => {
            allow(&["case"])?;
            let inputs = read_texts(&files, kind, job)?;
            Ok(DatasetParts::new(inputs, Vec::new(), metadata))
        }
        _ => bail!(
            "a sample sheet's files hold points, signals, strings, trees or `low,high,count` bins, \
             not this {kind}; check ",
            setting("kind")
        ),
    }
}

/// Whether some id is on several rows, whose files hold points and so can be pooled.
fn pools_files(layout: &Layout, column: usize) -> Result<bool> {
    let job = layout.job;
    let earlier = job.options.earlier.as_ref();
    let keeps_apart = earlier.is_some_and(|earlier| earlier.keeps_files_apart());
    let (Some(id), false) = (layout.roles.id, keeps_apart) else {
        return Ok(false);
    };
    let mut table = layout.reopen()?;
    let mut ids = FxHashSet::default();
    while let Some(row) = table.next()? {
        if !row.bytes(id).is_empty() && !ids.insert(row.text(id).into_owned()) {
            let name = text::decode(row.bytes(column));
            let path = find_file(&name, layout.source.folder(), row, column);
            let looked = path.and_then(|path| look_at(&job.open_source(&path)?, job));
            // A fault in the file is reported when the sheet is scanned.
            return Ok(looked.is_ok_and(|file| file.kind == Kind::Distribution));
        }
    }
    Ok(false)
}

/// Each row's file, and what the sheet says about the examples.
fn scan(layout: &mut Layout, column: usize, span: Span) -> Result<(Vec<Source>, Scanned)> {
    let job = layout.job;
    let folder = layout.source.folder();
    let mut files = Vec::new();
    let mut names = Vec::new();
    let mut scanned = layout.scan_with(span, &mut Features::none(), &mut |row, _| {
        // Accents stay as they are, since the file system may tell their forms apart.
        let name = text::decode(row.bytes(column));
        let path = find_file(&name, folder, row, column)?;
        let file = job.open_source(&path).map_err(|it| it.at(path.display()))?;
        files.push(file.in_sheet());
        names.push(name.into_owned());
        Ok(())
    })?;
    let mut seen = FxHashSet::default();
    if let Some(name) = names.iter().filter(|&name| !seen.insert(name)).min() {
        job.warn(format!(
            "the sheet names {} more than once, which can flatter a score",
            quoted(name)
        ));
    }
    if layout.roles.id.is_none() {
        scanned.metadata.ids = names;
    }
    Ok((files, scanned))
}

/// The path of the file that a cell calls `name`.
fn find_file(name: &str, folder: &Path, row: Row, column: usize) -> Result<PathBuf> {
    if name.is_empty() {
        return Err(row.missing(column, "name the example's file"));
    }
    let mut path = folder.join(name);
    if name == "-" {
        // This keeps a file of that name from being standard input.
        path = Path::new(".").join(path);
    } else if !path.exists() {
        // The sheet may come from Windows.
        path = folder.join(name.replace('\\', "/"));
    }
    if path.is_file() {
        return Ok(path);
    }
    let path = path.display();
    let why = message![
        "there is no file {path}; paths are relative to the sheet; if the column holds no files, ",
        setting("drop"),
        " it"
    ];
    Err(row.error(column, why))
}

fn look_at(file: &Source, job: &Job) -> Result<FirstFile> {
    let wanted = job.wanted_kind();
    if let Some(kind @ (Kind::String | Kind::Tree)) = wanted {
        return Ok(FirstFile { kind, bins: None });
    }
    let format = Format::of(file, &job.settings.dialect)?;
    let mut is_signal = format == Format::Wav || job.is_given("time");
    let mut bins = None;
    if format.is_table() {
        let roles = Roles::of_one_example(&job.peek_table(file, &job.settings.dialect)?)?;
        let free = roles.undropped(job);
        if let Some(found) = BinColumns::find(&roles.names, &free, job)
            && found.columns.len() == free.len()
        {
            let names = found.columns.iter().map(|&it| roles.names.all[it].clone());
            let names = names.collect();
            bins = Some((found, names));
        }
        let time = roles.find_free(&TIME_NAMES);
        let has_time = time.is_some_and(|time| free.contains(&time));
        // Cytometers export a column of time too, and only their data wants arcsinh.
        is_signal |= has_time && job.settings.time.is_none() && !job.is_given("arcsinh");
    }
    let kind = match (job.stated_kind(), wanted) {
        (Some(stated), _) => stated,
        (_, None | Some(Kind::Distribution | Kind::Histogram)) if bins.is_some() => Kind::Histogram,
        (_, None) if is_signal => Kind::Signal,
        (_, None | Some(Kind::Histogram)) => Kind::Distribution,
        (_, Some(wanted)) => wanted,
    };
    Ok(FirstFile { kind, bins })
}

/// Each whole file is one string or tree.
fn read_texts(files: &[Source], kind: Kind, job: &Job) -> Result<Inputs> {
    let encoding = job.settings.dialect.encoding;
    let read =
        |file: &Source, context: &Context| Text::open(file, encoding, context)?.into_string();
    if kind == Kind::Tree {
        let parse = |file: &Source, context: &Context| read(file, context)?.parse();
        return Ok(Inputs::Trees(batch::map_files(files, job.context, parse)?));
    }
    let texts = batch::map_files(files, job.context, read)?;
    Ok(strings::into_inputs(texts, false, job))
}
