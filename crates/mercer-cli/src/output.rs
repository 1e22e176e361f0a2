//! Results, on standard output or in a file.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use mercer::data::{Dataset, Matrix};
use mercer::{Error, ErrorKind, Result};
use serde_json::{Value, json};

use crate::args::TableArgs;
use crate::session::Session;

impl Session {
    /// Writes to `path`, whole or not at all, or else to standard output, whose reader may stop early.
    pub(crate) fn write(
        &self,
        path: Option<&Path>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.context.check()?;
        let result = match path.filter(|&path| path != Path::new("-")) {
            Some(path) => mercer_io::write_atomic(path, |out| write(&mut Watched(out, self))),
            None => {
                let mut out = io::BufWriter::new(io::stdout().lock());
                match write(&mut Watched(&mut out, self)).and_then(|()| out.flush()) {
                    Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(
                        ErrorKind::Io,
                        format!("cannot write to standard output: {error}"),
                    )),
                    _ => Ok(()),
                }
            }
        };
        result.or_else(|error| self.context.check().and(Err(error)))
    }

    /// Shows a result as JSON or as text, as the user asked.
    pub(crate) fn show(
        &self,
        path: Option<&Path>,
        object: impl FnOnce() -> Value,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        self.write(path, |out| {
            if self.json {
                writeln!(out, "{}", object())
            } else {
                out.write_all(text().as_bytes())
            }
        })
    }

    /// Writes a table as CSV, or as one JSON object with a list for each column.
    pub(crate) fn table(&self, args: &TableArgs, table: &Table) -> Result<()> {
        if self.json {
            let column = |(name, column): &(String, Column)| {
                (
                    name.clone(),
                    match column {
                        Column::Text(texts) => json!(texts),
                        Column::Numbers(numbers) => json!(numbers),
                    },
                )
            };
            return self.show(
                args.output.as_deref(),
                || table.0.iter().map(column).collect(),
                String::new,
            );
        }
        let cell = |column: &'_ Column, row: usize| match column {
            Column::Text(texts) => texts[row].clone(),
            Column::Numbers(numbers) => number(numbers[row]),
        };
        let rows =
            (0..table.rows()).map(|row| table.0.iter().map(move |column| cell(&column.1, row)));
        self.csv(args, table.0.iter().map(|column| column.0.clone()), rows)
    }

    pub(crate) fn csv(
        &self,
        args: &TableArgs,
        header: impl Iterator<Item = String>,
        rows: impl Iterator<Item = impl Iterator<Item = String>>,
    ) -> Result<()> {
        let mut guarded = None;
        self.write(args.output.as_deref(), |out| {
            let mut csv = csv::Writer::from_writer(out);
            let mut record = |cells: &mut dyn Iterator<Item = String>| {
                let mut guard = |cell: String| match defuse(&cell) {
                    Cow::Owned(safe) if !args.raw_csv => guarded.insert(safe).clone(),
                    _ => cell,
                };
                csv.write_record(cells.map(&mut guard))
                    .map_err(|error| match error.into_kind() {
                        csv::ErrorKind::Io(error) => error,
                        other => io::Error::other(format!("{other:?}")),
                    })
            };
            record(&mut { header })?;
            rows.into_iter().try_for_each(|mut row| record(&mut row))?;
            csv.flush()
        })?;
        guarded.inspect(|cell| self.note(&format!("text that a spreadsheet would run as a formula got a leading apostrophe, as in {cell}; --raw-csv turns this off")));
        Ok(())
    }
}

/// Fails once the session is interrupted, so that a long write stops and its temporary file is removed.
struct Watched<'a>(&'a mut dyn Write, &'a Session);

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.context.check().map_err(io::Error::other)?;
        self.0.write(&bytes[..bytes.len().min(1 << 20)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Puts an apostrophe before text that a spreadsheet would run. Numbers, and a lone sign, are harmless.
fn defuse(cell: &str) -> Cow<'_, str> {
    let start = cell.trim_start_matches(' ');
    let runs = start.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !matches!(start, "+" | "-")
        && start.parse::<f64>().is_err();
    if runs {
        Cow::Owned(format!("'{cell}"))
    } else {
        Cow::Borrowed(cell)
    }
}

/// The shortest text that reads back as `value`.
pub(crate) fn number(value: f64) -> String {
    if value == 0.0 || (1e-5..1e16).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

pub(crate) fn ids(data: &Dataset) -> Vec<String> {
    (0..data.inputs().len()).map(|i| data.id(i)).collect()
}

enum Column {
    Text(Vec<String>),
    Numbers(Vec<f64>),
}

/// Named columns of one length.
#[derive(Default)]
pub(crate) struct Table(Vec<(String, Column)>);

impl Table {
    pub(crate) fn text(&mut self, name: &str, texts: Vec<String>) {
        self.0.push((name.to_owned(), Column::Text(texts)));
    }

    pub(crate) fn numbers(&mut self, name: &str, numbers: Vec<f64>) {
        self.0.push((name.to_owned(), Column::Numbers(numbers)));
    }

    /// Adds each column of `matrix`, named by its place.
    pub(crate) fn matrix(&mut self, matrix: &Matrix, name: impl Fn(usize) -> String) {
        (0..matrix.columns())
            .for_each(|k| self.numbers(&name(k), matrix.iter().map(|row| row[k]).collect()));
    }

    fn rows(&self) -> usize {
        self.0.first().map_or(0, |column| match &column.1 {
            Column::Text(texts) => texts.len(),
            Column::Numbers(numbers) => numbers.len(),
        })
    }
}
