//! One row of a table, read in place.

use std::borrow::Cow;

use mercer::data::LARGEST;
use mercer::{Error, Result};

use super::{Header, Record, number};
use crate::error::quoted;
use crate::settings::Mark;
use crate::text;

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    header: &'a Header,
    record: &'a Record,
}

impl<'a> Row<'a> {
    pub(super) fn new(header: &'a Header, record: &'a Record) -> Self {
        Self { header, record }
    }

    /// A cell with its stray spaces. A row that ends early has empty cells.
    pub(crate) fn raw(&self, column: usize) -> &'a [u8] {
        self.record.cells.get(column).unwrap_or_default()
    }

    pub(crate) fn bytes(&self, column: usize) -> &'a [u8] {
        trim(self.raw(column))
    }

    pub(crate) fn text(&self, column: usize) -> Cow<'a, str> {
        text::composed(self.bytes(column))
    }

    /// A cell as a label, in which a decimal comma has become a point and thousands are not set apart. A cell without
    /// a comma, such as `1.050`, may be a code, and is taken as a number only among others that `are_numbers`.
    pub(crate) fn label(&self, column: usize, are_numbers: bool) -> Cow<'a, str> {
        let text = self.text(column);
        let is_local = text.contains(',')
            || (are_numbers && text.contains(['.', ' ', '\'', '\u{2019}', '\u{2212}']));
        match is_local
            .then(|| self.number(column).ok())
            .flatten()
            .filter(|value| !value.is_nan())
        {
            Some(value) if text.parse() != Ok(value) => {
                // The digits stay as typed, where that is a way to write the value.
                let digits = text.replace(['.', ' '], "").replace(',', ".");
                if digits.parse() == Ok(value) {
                    digits.into()
                } else {
                    value.to_string().into()
                }
            }
            _ => text,
        }
    }

    /// A cell's number, or NaN if it is missing.
    #[inline]
    pub(crate) fn number(&self, column: usize) -> Result<f64> {
        let mark = if self.record.is_typed(column) {
            Some(Mark::Point)
        } else {
            self.header.mark
        };
        match number::parse(self.raw(column), mark) {
            Some(value) if value.is_nan() || value.abs() <= LARGEST => Ok(value),
            value => Err(self.no_number(column, value)),
        }
    }

    /// Whether a cell is a number in any dialect.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        number::is_numeric(self.raw(column))
    }

    #[cold]
    fn no_number(&self, column: usize, value: Option<f64>) -> Error {
        let why = match (value, self.header.mark) {
            (Some(value), _) if value.is_infinite() => "is infinite; replace it, or leave the cell empty".into(),
            (Some(_), _) => format!("is beyond the limit of {LARGEST:e}; rescale the column"),
            _ if !self.is_numeric(column) => "is text, not a number; mend the cell, or --drop the column".into(),
            (_, None) => "may have a decimal comma or a thousands comma; give --decimal comma or point".into(),
            _ => "has another decimal mark than the other numbers; use one throughout, or set --decimal".into(),
        };
        self.error(column, &format!("{} {why}", quoted(&self.text(column))))
    }

    /// The error for a missing value.
    pub(crate) fn missing(&self, column: usize, cure: &str) -> Error {
        let what = if self.header.unit == "row" && self.bytes(column).is_empty() {
            "an empty cell, or a formula that was saved without its value".into()
        } else if column >= self.record.cells.len() {
            format!(
                "the row ends after {} of {} cells",
                self.record.cells.len(),
                self.header.names.len()
            )
        } else if self.bytes(column).is_empty() {
            "an empty cell".into()
        } else {
            quoted(&self.text(column))
        };
        self.error(column, &format!("the value is missing ({what}); {cure}"))
    }

    pub(crate) fn place(&self) -> String {
        if self.header.unit == "frame row" {
            return format!("row {} (from 0)", self.record.line - 2);
        }
        format!("{} {}", self.header.unit, self.record.line)
    }

    pub(crate) fn error(&self, column: usize, why: &str) -> Error {
        Error::data(format!(
            "{}, column {}: {why}",
            self.place(),
            quoted(&self.header.names[column])
        ))
    }
}

/// A cell without the spaces round it, and without the quotes that a space after the delimiter hid from the parser.
pub(super) fn trim(cell: &[u8]) -> &[u8] {
    if cell.first().is_some_and(u8::is_ascii_graphic)
        && cell.last().is_some_and(u8::is_ascii_graphic)
    {
        return cell;
    }
    let is_space =
        |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a' | '\0');
    let inner = match std::str::from_utf8(cell) {
        Ok(text) => text.trim_matches(is_space).as_bytes(),
        Err(_) => cell.strip_suffix(b"\xa0").unwrap_or(cell).trim_ascii(),
    };
    match inner {
        [b'"', within @ .., b'"'] if cell[0] == b' ' && !within.contains(&b'"') => {
            within.trim_ascii()
        }
        _ => inner,
    }
}
