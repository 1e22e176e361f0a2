//! Weka's ARFF, in its dense form: `@attribute` lines name the columns, and rows follow `@data`.

use std::io::{BufRead, BufReader};

use mercer::{Context, Result};

use super::record::{Numbering, Record};
use super::{Opened, Records};
use crate::error::unreadable;
use crate::readers::source::Source;
use crate::readers::text::{self, Text};
use crate::settings::Dialect;

struct Arff {
    input: BufReader<Text>,
    /// The last line that was read, and its number.
    line: Vec<u8>,
    line_number: u64,
}

pub(super) fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Opened> {
    let mut arff = Arff {
        input: BufReader::new(Text::open(source, dialect.encoding, context)?),
        line: Vec::new(),
        line_number: 0,
    };
    let names = arff.read_header()?;
    Ok(Opened {
        records: Box::new(arff),
        names: Some(names),
        numbering: Numbering::Lines,
        delimiter: Some(b','),
        may_have_row_names: false,
    })
}

impl Arff {
    /// Reads the next line, unless there is none.
    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        self.line_number += 1;
        let length = self.input.read_until(b'\n', &mut self.line);
        Ok(length.map_err(unreadable)? > 0)
    }

    /// Gives the names of the attributes.
    fn read_header(&mut self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        while self.read_line()? {
            let line = text::decode(self.line.trim_ascii());
            if line.eq_ignore_ascii_case("@data") {
                return Ok(names);
            }
            if let Some((keyword, rest)) = line.split_once(char::is_whitespace)
                && keyword.eq_ignore_ascii_case("@attribute")
            {
                let (name, data_type) = split_attribute(rest.trim_start());
                let number = self.line_number;
                ensure!(
                    !data_type.trim().eq_ignore_ascii_case("relational"),
                    "line {number}: relational attributes are not supported; \
                     use a long table or a .ts file"
                );
                names.push(name.to_owned());
            }
        }
        bail!("there is no `@data` line; the file is cut short, or is no ARFF")
    }
}

/// An attribute's name, which may be in quotes, and its type.
fn split_attribute(text: &str) -> (&str, &str) {
    text.strip_prefix(['\'', '"'])
        .and_then(|inner| inner.split_once(&text[..1]))
        .or_else(|| text.split_once(char::is_whitespace))
        .unwrap_or((text, ""))
}

impl Records for Arff {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        if !self.read_line()? {
            return Ok(false);
        }
        let line = self.line.trim_ascii();
        let number = self.line_number;
        ensure!(
            !line.starts_with(b"{"),
            "line {number}: sparse ARFF is not supported; save it dense, or as LIBSVM text"
        );
        record.line = number;
        let are_quotes_closed = split_cells(line, &mut record.cells);
        ensure!(
            are_quotes_closed,
            "line {number}: a quote opens and is never closed; close it"
        );
        Ok(true)
    }
}

/// Cuts a line into cells, and says whether all quotes are closed. A CSV parser cannot do this, as
/// either sort of quote may enclose a cell, spaces may come before it, and `%` starts a remark.
fn split_cells(line: &[u8], cells: &mut csv::ByteRecord) -> bool {
    let mut bytes = line.iter().copied();
    let mut cell = Vec::new();
    let mut open_quote = None;
    cells.clear();
    while let Some(byte) = bytes.next() {
        match (open_quote, byte) {
            (Some(_), b'\\') => cell.extend(bytes.next().map(unescape)),
            (Some(quote), _) if byte == quote => open_quote = None,
            (None, b' ' | b'\t') if cell.is_empty() => {}
            (None, b'\'' | b'"') if cell.is_empty() => open_quote = Some(byte),
            (None, b'%') => break,
            (None, b',') => {
                cells.push_field(cell.trim_ascii());
                cell.clear();
            }
            _ => cell.push(byte),
        }
    }
    cells.push_field(cell.trim_ascii());
    open_quote.is_none()
}

/// What a byte means after a backslash.
fn unescape(byte: u8) -> u8 {
    match byte {
        b'n' => b'\n',
        b't' => b'\t',
        other => other,
    }
}
