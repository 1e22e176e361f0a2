//! Writes results, to standard output or to a file.

use std::io::{self, Write};
use std::path::Path;

use mercer::{Context, Model, Result};
use serde_json::Value;

use crate::args::TableArgs;
use crate::session::Session;
use crate::table::{CsvWriter, Table};

/// The most bytes written between two checks for Ctrl-C.
const BYTES_BETWEEN_CHECKS: usize = 1 << 20;

impl Session {
    /// Writes to `path`, whole or not at all. With no path, or `-`, it writes to standard output.
    pub(crate) fn write(
        &self,
        path: Option<&Path>,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let context = &self.context;
        context.check()?;
        let write = |out: &mut dyn Write| contents(&mut Interruptible { out, context });
        let result = mercer_io::write_atomic(path.unwrap_or(Path::new("-")), write);
        if result.is_err() {
            // A write that Ctrl-C stopped is an interruption, and no fault of the file's.
            context.check()?;
        }
        result
    }

    pub(crate) fn save_model(&self, path: &Path, model: &Model) -> Result<()> {
        let bytes = model.to_bytes()?;
        self.write(Some(path), |out| out.write_all(&bytes))
    }

    pub(crate) fn write_json(&self, path: Option<&Path>, object: &Value) -> Result<()> {
        self.write(path, |out| writeln!(out, "{object}"))
    }

    /// Writes a result as JSON or as text, as the user asked.
    pub(crate) fn show(
        &self,
        path: Option<&Path>,
        json: impl FnOnce() -> Value,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        if self.json {
            self.write_json(path, &json())
        } else {
            self.write(path, |out| out.write_all(text().as_bytes()))
        }
    }

    /// Writes a table as JSON or as CSV, as the user asked.
    pub(crate) fn show_table(&self, args: &TableArgs, table: &Table) -> Result<()> {
        if self.json {
            self.write_json(args.output.as_deref(), &table.to_json())
        } else {
            self.write_csv(args, |csv| table.write(csv))
        }
    }

    /// As [`show_table`](Self::show_table), for a table that comes in `blocks` of rows. CSV is
    /// written as they come.
    pub(crate) fn show_blocks(
        &self,
        args: &TableArgs,
        blocks: &mut dyn Iterator<Item = Result<Table>>,
    ) -> Result<()> {
        // Most errors show in the first block, and then nothing is written.
        let Some(mut table) = blocks.next().transpose()? else {
            return Ok(());
        };
        if self.json {
            for block in blocks {
                table.append(block?);
            }
            return self.show_table(args, &table);
        }
        let mut failure = None;
        let written = self.write_csv(args, |csv| {
            table.write(csv)?;
            for block in blocks {
                match block {
                    Ok(table) => table.write_rows(csv)?,
                    Err(error) => return Err(io::Error::other(failure.insert(error).clone())),
                }
            }
            Ok(())
        });
        failure.map_or(written, Err)
    }

    pub(crate) fn write_csv(
        &self,
        args: &TableArgs,
        rows: impl FnOnce(&mut CsvWriter) -> io::Result<()>,
    ) -> Result<()> {
        let mut escaped = None;
        self.write(args.output.as_deref(), |out| {
            let mut csv = CsvWriter::new(out, !args.raw_csv);
            rows(&mut csv)?;
            escaped = csv.finish()?;
            Ok(())
        })?;
        if let Some(cell) = escaped {
            self.note(format!(
                "text that a spreadsheet would run as a formula got a leading apostrophe, \
                 as in {cell}; --raw-csv turns this off"
            ));
        }
        Ok(())
    }
}

/// Fails after Ctrl-C, so that a long write stops and its temporary file is removed.
struct Interruptible<'a> {
    out: &'a mut dyn Write,
    context: &'a Context,
}

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.context.check().map_err(io::Error::other)?;
        self.out
            .write(&bytes[..bytes.len().min(BYTES_BETWEEN_CHECKS)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
