//! Text with commas, semicolons, tabs, bars or spaces between its cells.

use std::io::Read;

use csv::{ByteRecord, ReaderBuilder};
use mercer::{Context, Result};

use super::quotes::Watched;
use super::{Opened, Record, Records, number};
use crate::error::{damaged, unreadable};
use crate::settings::Dialect;
use crate::source::Source;
use crate::text::Text;

struct Delimited {
    reader: csv::Reader<Watched<Text>>,
    delimiter: u8,
    /// Whether the first line only declares the delimiter.
    declared: bool,
    /// Whether quotes enclose cells, and none has yet drawn a warning.
    watches_quotes: bool,
    context: Context,
}

pub(super) fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Opened> {
    let head = Text::head(source, dialect.encoding, 1 << 17)?;
    ensure!(
        memchr::memchr_iter(0, &head).count() <= head.len() / 100 + 1,
        "this is binary data in no known format; save it as CSV, xlsx, Parquet or .npy, or set --encoding"
    );
    if std::str::from_utf8(&head).is_err_and(|error| error.error_len().is_some()) {
        context
            .observer()
            .note("the text is not UTF-8, so it is read as Windows-1252 (see --encoding)");
    }
    let declared = match head.strip_prefix(b"\"").unwrap_or(&head) {
        [b's', b'e', b'p', b'=', delimiter, b'"' | b'\n', ..] => Some(*delimiter),
        _ => None,
    };
    let delimiter = dialect
        .delimiter
        .or(declared)
        .unwrap_or_else(|| guess_delimiter(&head, dialect));
    let reader = parser(
        Watched::new(Text::open(source, dialect.encoding, context)?, delimiter),
        delimiter,
        dialect,
    );
    let (declared, watches_quotes) = (declared.is_some(), !dialect.unquoted);
    let records = Delimited {
        reader,
        delimiter,
        declared,
        watches_quotes,
        context: context.clone(),
    };
    // With commas, a cell too many is more likely a decimal comma, unless the names are in quotes as R writes them.
    let row_names = delimiter != b','
        || head
            .split(|&byte| byte == b'\n')
            .take(2)
            .all(|line| line.starts_with(b"\""));
    Ok(Opened {
        records: Box::new(records),
        names: None,
        delimiter: Some(delimiter),
        row_names,
    })
}

fn parser<R: Read>(input: R, delimiter: u8, dialect: &Dialect) -> csv::Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .terminator(csv::Terminator::Any(b'\n'));
    builder
        .delimiter(delimiter)
        .quoting(!dialect.unquoted)
        .from_reader(input)
}

/// The delimiter that cuts the most rows into the same number of cells. A comma may be a decimal mark, and so it
/// loses ties; a space may be part of any text, and so it has to set numbers apart.
fn guess_delimiter(head: &[u8], dialect: &Dialect) -> u8 {
    let skipped = memchr::memchr_iter(b'\n', head)
        .take(dialect.skip.unwrap_or(0) as usize)
        .last();
    let head = &head[skipped.map_or(0, |end| end + 1)..];
    if !dialect.unquoted && is_quoted_and_spaced(head) {
        return b' ';
    }
    let score = |delimiter: u8| {
        let rows = parser(head, delimiter, dialect)
            .into_byte_records()
            .map_while(csv::Result::ok)
            .take(200);
        let rows: Vec<ByteRecord> = rows
            .filter(|row| !row.as_slice().starts_with(b"#"))
            .collect();
        let width = |row: &ByteRecord| {
            row.iter()
                .filter(|cell| delimiter != b' ' || !cell.is_empty())
                .count()
        };
        let mut widths: Vec<usize> = rows.iter().map(width).filter(|&width| width > 1).collect();
        widths.sort_unstable();
        let agreeing = widths
            .chunk_by(|a, b| a == b)
            .map(<[usize]>::len)
            .max()
            .unwrap_or(0);
        let has_numbers = || {
            2 * rows
                .iter()
                .filter(|row| row.iter().any(number::is_numeric))
                .count()
                >= rows.len()
        };
        let plausible = 2 * widths.len() >= rows.len() && (delimiter != b' ' || has_numbers());
        if plausible {
            agreeing + widths.len()
        } else {
            0
        }
    };
    let scored = b",|;\t"
        .iter()
        .filter(|delimiter| head.contains(delimiter))
        .map(|&each| (score(each), each));
    match scored.max_by_key(|scored| scored.0) {
        Some((1.., delimiter)) => delimiter,
        _ if score(b' ') > 0
            && !head
                .split(|&byte| byte == b'\n')
                .next()
                .is_some_and(is_one_word) =>
        {
            b' '
        }
        _ => b',',
    }
}

/// Whether the text starts as R's `write.table` does: `"a" "b"`.
fn is_quoted_and_spaced(head: &[u8]) -> bool {
    let mut parts = head.split(|&byte| byte == b'"');
    parts.next() == Some(b"") && parts.nth(1) == Some(b" ")
}

fn is_one_word(line: &[u8]) -> bool {
    !line.trim_ascii().is_empty() && !line.trim_ascii().contains(&b' ')
}

impl Records for Delimited {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let (start, cells) = (self.reader.position().line(), &mut record.cells);
        if !self.reader.read_byte_record(cells).map_err(failure)? {
            return Ok(false);
        }
        let end = self.reader.position().line();
        record.line = start;
        if end != start + 1 || cells.as_slice().ends_with(b"\n") {
            // The text ends in a line end, and only an open quote runs past that.
            let unclosed = self.reader.get_ref().input.is_spent();
            let breaks = memchr::memchr_iter(b'\n', cells.as_slice()).count() as u64;
            record.line = end.saturating_sub(breaks + u64::from(!unclosed));
            let line = record.line;
            ensure!(
                !unclosed,
                "line {line}: a quote opens and is never closed; close it, or give --quotes no"
            );
            if cells.iter().any(|cell| self.holds_rows(cell, cells.len())) {
                self.context.observer().warn(&format!(
                    "line {line}: a quoted cell runs over lines that look like rows; \
                     if its quote is a stray one, remove it or give --quotes no"
                ));
            }
        }
        if let Some(line) = self
            .reader
            .get_ref()
            .stray
            .filter(|&line| self.watches_quotes && line < end)
        {
            self.watches_quotes = false;
            self.context.observer().warn(&format!(
                "line {line}: text follows a closing quote, and the quotes are dropped; \
                 if they are part of the text, give --quotes no"
            ));
        }
        if self.delimiter == b' ' {
            let skip = usize::from(cells.get(0) == Some(b"#") && cells.len() > 1);
            let mut kept: Vec<Vec<u8>> = cells
                .iter()
                .skip(skip)
                .filter(|c| !c.is_empty())
                .map(Vec::from)
                .collect();
            kept.iter_mut()
                .take(skip)
                .for_each(|first| first.insert(0, b'#'));
            *cells = kept.into();
        }
        if std::mem::take(&mut self.declared) {
            self.next(record)
        } else {
            Ok(true)
        }
    }
}

impl Delimited {
    fn holds_rows(&self, cell: &[u8], width: usize) -> bool {
        let mut later = cell.split(|&byte| byte == b'\n').skip(1).peekable();
        let is_row = |line: &[u8]| memchr::memchr_iter(self.delimiter, line).count() + 1 >= width;
        width > 1 && later.peek().is_some() && later.all(is_row)
    }
}

fn failure(error: csv::Error) -> mercer::Error {
    let why = error.to_string();
    match error.into_kind() {
        csv::ErrorKind::Io(error) => unreadable(error),
        _ => damaged(why),
    }
}
