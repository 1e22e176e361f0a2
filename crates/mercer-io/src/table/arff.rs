//! Weka's ARFF, in its dense form.

use std::io::{BufRead, BufReader};

use mercer::{Context, Result};

use super::{Opened, Record, Records};
use crate::error::unreadable;
use crate::settings::Dialect;
use crate::source::Source;
use crate::text::{self, Text};

struct Arff {
    input: BufReader<Text>,
    /// The last line that was read, and its number.
    line: Vec<u8>,
    number: u64,
}

pub(super) fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Opened> {
    let mut input = BufReader::new(Text::open(source, dialect.encoding, context)?);
    let (mut names, mut line, mut above) = (Vec::new(), Vec::new(), 0);
    while !line.trim_ascii().eq_ignore_ascii_case(b"@data") {
        line.clear();
        above += 1;
        let length = input.read_until(b'\n', &mut line).map_err(unreadable)?;
        ensure!(
            length > 0,
            "there is no `@data` line; the file is cut short, or is no ARFF"
        );
        let line = text::decode(line.trim_ascii());
        let Some((keyword, rest)) = line.split_once(char::is_whitespace) else {
            continue;
        };
        if keyword.eq_ignore_ascii_case("@attribute") {
            let rest = rest.trim_start();
            let quoted = rest
                .strip_prefix(['\'', '"'])
                .and_then(|inner| inner.split_once(&rest[..1]));
            let (name, sort) = quoted
                .or_else(|| rest.split_once(char::is_whitespace))
                .unwrap_or((rest, ""));
            let is_flat = !sort.trim().eq_ignore_ascii_case("relational");
            ensure!(
                is_flat,
                "line {above}: relational attributes are not supported; use a long table or a .ts file"
            );
            names.push(name.to_owned());
        }
    }
    let records = Box::new(Arff {
        input,
        line,
        number: above,
    });
    Ok(Opened {
        records,
        names: Some(names),
        delimiter: Some(b','),
        row_names: false,
    })
}

impl Records for Arff {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        self.line.clear();
        if self
            .input
            .read_until(b'\n', &mut self.line)
            .map_err(unreadable)?
            == 0
        {
            return Ok(false);
        }
        self.number += 1;
        let (line, number) = (self.line.trim_ascii(), self.number);
        ensure!(
            !line.starts_with(b"{"),
            "line {number}: sparse ARFF is not supported; save it dense, or as LIBSVM text"
        );
        record.line = number;
        ensure!(
            split(line, &mut record.cells),
            "line {number}: a quote opens and is never closed; close it"
        );
        Ok(true)
    }
}

/// Cuts a line into cells, unless a quote stays open. Either sort of quote may enclose a cell, and `%` starts a remark.
fn split(line: &[u8], cells: &mut csv::ByteRecord) -> bool {
    let (mut bytes, mut cell, mut quote) = (line.iter().copied(), Vec::new(), None);
    cells.clear();
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => cell.extend(bytes.next().map(|next| match next {
                b'n' => b'\n',
                b't' => b'\t',
                other => other,
            })),
            (Some(open), _) if byte == open => quote = None,
            (None, b' ' | b'\t') if cell.is_empty() => {}
            (None, b'\'' | b'"') if cell.is_empty() => quote = Some(byte),
            (None, b'%') => break,
            (None, b',') => {
                cells.push_field(cell.trim_ascii());
                cell.clear();
            }
            _ => cell.push(byte),
        }
    }
    cells.push_field(cell.trim_ascii());
    quote.is_none()
}
