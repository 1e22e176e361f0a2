//! Weka's ARFF, in its dense form.

use std::io::{BufRead, BufReader};

use mercer::{Context, Result};

use super::{Opened, Record, Records};
use crate::error::unreadable;
use crate::settings::Dialect;
use crate::source::Source;
use crate::text::{self, Text};

struct Arff {
    reader: csv::Reader<BufReader<Text>>,
    /// The number of lines before the data.
    above: u64,
}

pub(super) fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Opened> {
    let mut input = BufReader::new(Text::open(source, dialect.encoding, context)?);
    let (mut names, mut line, mut above) = (Vec::new(), Vec::new(), 0);
    while !line.trim_ascii().eq_ignore_ascii_case(b"@data") {
        line.clear();
        above += 1;
        let length = input.read_until(b'\n', &mut line).map_err(unreadable)?;
        ensure!(length > 0, "there is no `@data` line; the file is cut short, or is no ARFF");
        let line = text::decode(line.trim_ascii());
        let Some((keyword, rest)) = line.split_once(char::is_whitespace) else { continue };
        if keyword.eq_ignore_ascii_case("@attribute") {
            let rest = rest.trim_start();
            let quoted = rest.strip_prefix(['\'', '"']).and_then(|inner| inner.split_once(&rest[..1]));
            let (name, sort) = quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
            let is_flat = !sort.trim().eq_ignore_ascii_case("relational");
            ensure!(is_flat, "line {above}: relational attributes are not supported; use a long table or a .ts file");
            names.push(name.to_owned());
        }
    }
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).quote(b'\'').escape(Some(b'\\')).comment(Some(b'%'));
    let records = Box::new(Arff { reader: builder.from_reader(input), above });
    Ok(Opened { records, names: Some(names), delimiter: Some(b','), row_names: false })
}

impl Records for Arff {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let found = self.reader.read_byte_record(&mut record.cells).map_err(super::delimited::failure)?;
        record.line = self.above + self.reader.position().line() - 1;
        let is_sparse = found && record.cells.as_slice().starts_with(b"{");
        ensure!(!is_sparse, "line {}: sparse ARFF is not supported; save it dense, or as LIBSVM text", record.line);
        Ok(found)
    }
}
