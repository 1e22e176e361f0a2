//! Sample sheets: a row an example, whose data is in a file of its own.

use std::io::Read;
use std::path::Path;

use mercer::data::{Inputs, Kind};
use mercer::{Context, Result};

use super::features::{Features, Gaps};
use super::histograms::Bins;
use super::{Layout, Roles, Span, recordings, signals, strings};
use crate::columns::Choice;
use crate::error::{quoted, unreadable};
use crate::examples::{About, Examples};
use crate::formats::Format;
use crate::job::{DIALECT, Job, ROLES};
use crate::points;
use crate::remarks::each_file;
use crate::settings::Dialect;
use crate::source::Source;
use crate::table::Table;
use crate::text::{self, Text};

/// If `source` is a sample sheet, decides whom the options on a table's shape describe: the sheet if they fit it, and
/// otherwise its files.
pub(crate) fn part_dialects(source: &Source, job: &mut Job) {
    let given = job.dialect.clone();
    let guessed = Dialect {
        skip: None,
        header: None,
        delimiter: None,
        worksheet: None,
        ..given.clone()
    };
    let fits = |dialect: &Dialect| {
        let table = Table::open(source, dialect, &job.known_names(), &job.quiet());
        table.is_ok_and(|table| Roles::is_sheet(&table, source, job))
    };
    if !["skip", "header", "delimiter", "worksheet"]
        .iter()
        .any(|name| job.is_given(name))
    {
        return;
    }
    if fits(&given) {
        // To pass these on would cost the files their header, or rows.
        let (skip, header) = (
            given.skip.filter(|&skip| skip == 0),
            given.header.filter(|&header| header),
        );
        job.settings.dialect = Dialect {
            skip,
            header,
            worksheet: None,
            ..given
        };
    } else if fits(&guessed) {
        job.dialect = guessed;
    }
}

pub(super) fn read(mut layout: Layout) -> Result<Examples> {
    let (job, folder) = (layout.job, layout.source.folder());
    let column = layout.roles.file.unwrap_or_default();
    layout.mix("file", Span::One)?;
    layout.note_unused(&[]);
    let (mut files, mut typed) = (Vec::new(), Vec::new());
    let scanned = layout.scan(
        Span::One,
        &mut Features::numbers(Vec::new(), Gaps::Kept),
        |row, _| {
            let name = text::decode(row.bytes(column));
            ensure!(
                !name.is_empty(),
                "{}",
                row.missing(column, "name the example's file")
            );
            // A sheet may come from Windows, and `./` keeps a file called `-` from being standard input.
            let base = if name == "-" {
                Path::new(".").join(folder)
            } else {
                folder.to_owned()
            };
            let path = Some(base.join(&*name))
                .filter(|path| path.exists())
                .unwrap_or(base.join(name.replace('\\', "/")));
            let cure = "paths are relative to the sheet; if the column holds no files, --drop it";
            ensure!(
                path.is_file(),
                "{}",
                row.error(
                    column,
                    &format!("there is no file {}; {cure}", path.display())
                )
            );
            files.push(
                job.source(&path)
                    .map_err(|error| error.at(path.display()))?
                    .listed(),
            );
            typed.push(name.into_owned());
            Ok(())
        },
    )?;
    let mut sorted: Vec<&String> = typed.iter().collect();
    sorted.sort_unstable();
    if let Some([name, _]) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        job.warn(&format!(
            "the sheet names {} more than once, which can flatter a score",
            quoted(name)
        ));
    }
    let mut about = scanned.about;
    if layout.roles.id.is_none() {
        about.ids = typed;
    }
    // `--drop` may name the sheet's columns as well as the files'.
    let mut choice = job.choice();
    choice.drop.retain(|name| {
        layout
            .roles
            .names
            .find(name)
            .is_ok_and(|found| found.is_none())
    });

    let (kind, bins) = look(&files[0], job).map_err(|error| files[0].blame(error))?;
    let accept = |own| {
        job.accept(
            &format!("a sample sheet of kind {kind}"),
            &[DIALECT, ROLES, "file", own],
        )
    };
    match (kind, bins) {
        (Kind::Distribution, _) => {
            accept("columns time weight compensate spillover arcsinh subsample")?;
            points::read(files, choice, about, job)
        }
        (Kind::Signal, _) => {
            accept("columns time dates")?;
            recordings::read(&files, choice, about, job)
        }
        (Kind::Histogram, Some((bins, columns))) => {
            accept("weight")?;
            let (values, offsets) = points::load(
                files,
                Choice {
                    columns,
                    ..Choice::default()
                },
                job,
            )?;
            bins.assemble(&values, offsets, about, job)
        }
        (Kind::String | Kind::Tree, _) => {
            accept("case")?;
            texts(&files, kind, about, job)
        }
        _ => bail!(
            "a sample sheet's files hold points, signals, strings, trees or `low,high,count` bins, not this {kind}; \
             check --kind"
        ),
    }
}

/// A histogram's columns, and their names.
type NamedBins = (Bins, Vec<String>);

/// What the first file says the examples are.
fn look(file: &Source, job: &Job) -> Result<(Kind, Option<NamedBins>)> {
    let (mut seen, mut bins) = (Kind::Distribution, None);
    let wanted = job.wanted_kind();
    if let Some(kind @ (Kind::String | Kind::Tree)) = wanted {
        return Ok((kind, None));
    }
    let format = Format::of(file, &job.settings.dialect)?;
    if format.is_table() {
        let roles = Roles::of_one(&Table::open(
            file,
            &job.settings.dialect,
            &job.known_names(),
            &job.quiet(),
        )?)?;
        let free = roles.undropped(job);
        bins = Bins::find(&roles.names, &free, job)
            .filter(|bins| bins.columns.len() == free.len())
            .map(|bins| {
                let names = bins
                    .columns
                    .iter()
                    .map(|&column| roles.names.all[column].clone())
                    .collect();
                (bins, names)
            });
        let has_time = job.settings.time.is_none()
            && roles
                .usual(&signals::TIME)
                .is_some_and(|time| free.contains(&time));
        if has_time && !job.is_given("arcsinh") {
            seen = Kind::Signal;
        }
    }
    if format == Format::Wav || job.is_given("time") {
        seen = Kind::Signal;
    }
    let kind = match (job.stated_kind(), wanted) {
        (Some(kind), _) => kind,
        (None, None | Some(Kind::Distribution | Kind::Histogram)) if bins.is_some() => {
            Kind::Histogram
        }
        (None, Some(Kind::Histogram)) => Kind::Distribution,
        (None, wanted) => wanted.unwrap_or(seen),
    };
    if wanted.is_none() {
        job.note(&format!(
            "read as a sample sheet of kind {kind}, going by its first file (see --kind)"
        ));
    }
    Ok((kind, bins))
}

fn texts(files: &[Source], kind: Kind, about: About, job: &Job) -> Result<Examples> {
    let encoding = job.settings.dialect.encoding;
    let whole = |place: usize, context: &Context| {
        let (mut bytes, most) = (Vec::new(), crate::limits::LINE);
        Text::open(&files[place], encoding, context)?
            .take(most as u64)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        ensure!(
            bytes.len() < most,
            "the text is over the limit of {} MiB; split it",
            most >> 20
        );
        Ok(text::composed(&bytes).trim().to_owned())
    };
    let inputs = match kind {
        Kind::Tree => Inputs::Trees(each_file(files, job.context, |place, context| {
            whole(place, context)?.parse()
        })?),
        _ => strings::finish(each_file(files, job.context, whole)?, false, job),
    };
    Ok(Examples {
        inputs,
        columns: Vec::new(),
        about,
    })
}
