//! Text with commas, semicolons, tabs, bars or spaces between its cells.

use std::io::Read;

use csv::{ByteRecord, ReaderBuilder};
use mercer::{Context, Result, message, setting};

use super::quotes::QuoteWatcher;
use super::record::{Numbering, Record};
use super::{Opened, Records, number};
use crate::error::{damaged, unreadable};
use crate::readers::source::Source;
use crate::readers::text::{BUFFER_BYTES, Text};
use crate::settings::Dialect;
use crate::wording::see;

/// The delimiter is guessed from so many rows, within so many bytes.
const HEAD_ROWS: usize = 200;
const HEAD_BYTES: u64 = 1 << 17;

struct Delimited {
    reader: csv::Reader<QuoteWatcher<Text>>,
    delimiter: u8,
    /// Whether the next line only declares the delimiter.
    is_at_declaration: bool,
    /// Whether quotes enclose cells, and none has yet drawn a warning.
    watches_quotes: bool,
    context: Context,
}

pub(super) fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Opened> {
    let head = Text::head(source, dialect.encoding, HEAD_BYTES)?;
    check_is_text(&head, context)?;
    // Excel takes a first line such as `sep=;`.
    let declared = match head.strip_prefix(b"\"").unwrap_or(&head) {
        [b's', b'e', b'p', b'=', delimiter, b'"' | b'\n', ..] => Some(*delimiter),
        _ => None,
    };
    let stated = dialect.delimiter.or(declared);
    let delimiter = stated.unwrap_or_else(|| guess_delimiter(&head, dialect));
    let text = Text::open(source, dialect.encoding, context)?;
    let records = Delimited {
        reader: parser(QuoteWatcher::new(text, delimiter), delimiter, dialect),
        delimiter,
        is_at_declaration: declared.is_some(),
        watches_quotes: !dialect.unquoted,
        context: context.clone(),
    };
    // With commas, a cell too many is more likely a decimal comma, unless the names are in quotes
    // as R writes them.
    let has_quoted_names = lines(&head).take(2).all(|line| line.starts_with(b"\""));
    Ok(Opened {
        records: Box::new(records),
        names: None,
        numbering: Numbering::Lines,
        delimiter: Some(delimiter),
        may_have_row_names: delimiter != b',' || has_quoted_names,
    })
}

fn check_is_text(head: &[u8], context: &Context) -> Result<()> {
    // Text may have a stray zero byte, but not one in a hundred.
    ensure!(
        memchr::memchr_iter(0, head).count() <= head.len() / 100 + 1,
        "this is binary data in no known format; save it as CSV, xlsx, Parquet or .npy, or set ",
        setting("encoding")
    );
    // An error without a length is only a character that the end of the head cuts in two.
    if std::str::from_utf8(head).is_err_and(|error| error.error_len().is_some()) {
        context.note(message![
            "the text is not UTF-8, so it is read as Windows-1252",
            see("encoding")
        ]);
    }
    Ok(())
}

fn parser<R: Read>(input: R, delimiter: u8, dialect: &Dialect) -> csv::Reader<R> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(BUFFER_BYTES)
        .terminator(csv::Terminator::Any(b'\n'))
        .delimiter(delimiter)
        .quoting(!dialect.unquoted)
        .from_reader(input)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
}

/// The delimiter that cuts the most rows into the same number of cells.
fn guess_delimiter(head: &[u8], dialect: &Dialect) -> u8 {
    let skipped_ends = memchr::memchr_iter(b'\n', head).take(dialect.skip.unwrap_or(0) as usize);
    let head = &head[skipped_ends.last().map_or(0, |end| end + 1)..];
    if !dialect.unquoted && is_quoted_and_spaced(head) {
        return b' ';
    }
    // Ties go to the later one. A comma may be a decimal mark, and so it comes first.
    let best = b",|;\t"
        .iter()
        .filter(|delimiter| head.contains(delimiter))
        .map(|&delimiter| (delimiter, score(head, delimiter, dialect)))
        .max_by_key(|&(_, score)| score);
    if let Some((delimiter, 1..)) = best {
        return delimiter;
    }
    // A header of one word means one column, whatever spaces its cells have.
    let first_line = lines(head).next().unwrap_or_default().trim_ascii();
    let is_one_word = !first_line.is_empty() && !first_line.contains(&b' ');
    if !is_one_word && score(head, b' ', dialect) > 0 {
        b' '
    } else {
        b','
    }
}

/// The rows that `delimiter` cuts, plus those that it cuts to the commonest width. It is 0 unless
/// at least half of them are cut.
fn score(head: &[u8], delimiter: u8, dialect: &Dialect) -> usize {
    let is_space = delimiter == b' ';
    let mut rows = 0;
    let mut rows_with_numbers = 0;
    let mut widths = Vec::new();
    let records = parser(head, delimiter, dialect).into_byte_records();
    for row in records.map_while(csv::Result::ok).take(HEAD_ROWS) {
        if row.as_slice().starts_with(b"#") {
            continue;
        }
        rows += 1;
        rows_with_numbers += usize::from(is_space && row.iter().any(number::is_numeric));
        let cells = row.iter().filter(|cell| !is_space || !cell.is_empty());
        if let width @ 2.. = cells.count() {
            widths.push(width);
        }
    }
    // A space may be part of any text, and so it has to set numbers apart.
    if 2 * widths.len() < rows || (is_space && 2 * rows_with_numbers < rows) {
        return 0;
    }
    widths.sort_unstable();
    let equal_widths = widths.chunk_by(|a, b| a == b).map(<[usize]>::len);
    widths.len() + equal_widths.max().unwrap_or(0)
}

/// Whether the text starts as R's `write.table` does: `"a" "b"`.
fn is_quoted_and_spaced(head: &[u8]) -> bool {
    let mut parts = head.split(|&byte| byte == b'"');
    parts.next() == Some(b"") && parts.nth(1) == Some(b" ")
}

impl Records for Delimited {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        record.line = self.reader.position().line();
        let found = self.reader.read_byte_record(&mut record.cells);
        if !found.map_err(failure)? {
            return Ok(false);
        }
        let next_line = self.reader.position().line();
        if next_line != record.line + 1 || record.cells.as_slice().ends_with(b"\n") {
            self.check_line_breaks(record, next_line)?;
        }
        self.check_stray_quote(next_line);
        if self.delimiter == b' ' {
            record.cells = without_empty_cells(&record.cells);
        }
        if std::mem::take(&mut self.is_at_declaration) {
            return self.next(record);
        }
        Ok(true)
    }
}

impl Delimited {
    /// Sees to a record that follows empty lines or has line breaks in quotes. Its first line has
    /// to be counted back from `next_line`.
    fn check_line_breaks(&self, record: &mut Record, next_line: u64) -> Result<()> {
        // The text ends in a line end, and only an open quote runs past that.
        let is_closed = !self.reader.get_ref().input.is_exhausted();
        let breaks = memchr::memchr_iter(b'\n', record.cells.as_slice()).count() as u64;
        let line = next_line.saturating_sub(breaks + u64::from(is_closed));
        record.line = line;
        ensure!(
            is_closed,
            "line {line}: a quote opens and is never closed; close it, or give ",
            setting("quotes").to("no")
        );
        let width = record.cells.len();
        let is_row = |text: &[u8]| memchr::memchr_iter(self.delimiter, text).count() + 1 >= width;
        let holds_rows = |cell: &[u8]| cell.contains(&b'\n') && lines(cell).skip(1).all(is_row);
        if width > 1 && record.cells.iter().any(holds_rows) {
            self.context.warn(message![
                "line {line}: a quoted cell runs over lines that look like rows; \
                 if its quote is a stray one, remove it or give ",
                setting("quotes").to("no")
            ]);
        }
        Ok(())
    }

    /// The watcher runs ahead of the parser, so its find waits until the parser has passed it.
    fn check_stray_quote(&mut self, next_line: u64) {
        if self.watches_quotes
            && let Some(line) = self.reader.get_ref().first_stray
            && line < next_line
        {
            self.watches_quotes = false;
            self.context.warn(message![
                "line {line}: text follows a closing quote, and the quotes are dropped; \
                 if they are part of the text, give ",
                setting("quotes").to("no")
            ]);
        }
    }
}

/// A run of spaces is one delimiter. The `#` of NumPy's header `# a b` joins the first name.
fn without_empty_cells(cells: &ByteRecord) -> ByteRecord {
    let mut filled = cells.iter().filter(|cell| !cell.is_empty());
    let mut kept = ByteRecord::new();
    if cells.get(0) == Some(b"#")
        && cells.len() > 1
        && let Some(name) = filled.nth(1)
    {
        kept.push_field(&[b"#", name].concat());
    }
    kept.extend(filled);
    kept
}

fn failure(error: csv::Error) -> mercer::Error {
    let why = error.to_string();
    match error.into_kind() {
        csv::ErrorKind::Io(error) => unreadable(error),
        _ => damaged(why),
    }
}
