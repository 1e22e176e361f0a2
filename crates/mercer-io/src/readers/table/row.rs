//! One row of data, read in place.

use std::borrow::Cow;

use mercer::data::LARGEST;
use mercer::{Error, Message, Result, message, setting};

use super::record::{Numbering, Record};
use super::{Header, number};
use crate::readers::text;
use crate::settings::DecimalMark;
use crate::wording::quoted;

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

    /// A cell without its stray spaces.
    pub(crate) fn bytes(&self, column: usize) -> &'a [u8] {
        self.record.trimmed(column)
    }

    pub(crate) fn text(&self, column: usize) -> Cow<'a, str> {
        match self.number_without_text(column) {
            Some(value) => value.to_string().into(),
            None => text::normalize(self.bytes(column)),
        }
    }

    /// A cell as a label, in which a decimal comma has become a point and thousands are not set
    /// apart. A cell without a comma, such as `1.050`, may be a code, and is taken as a number only
    /// `among_numbers`.
    pub(crate) fn label(&self, column: usize, among_numbers: bool) -> Cow<'a, str> {
        let text = self.text(column);
        let may_be_localised = text.contains(',')
            || (among_numbers && text.contains(['.', ' ', '\'', '\u{2019}', number::MINUS]));
        if !may_be_localised {
            return text;
        }
        match self.number(column) {
            Ok(value) if !value.is_nan() && text.parse() != Ok(value) => {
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
        if let Some(value) = self.number_without_text(column) {
            return Ok(value);
        }
        let mark = if self.record.is_typed(column) {
            Some(DecimalMark::Point)
        } else {
            self.header.decimal_mark
        };
        match number::parse(self.raw(column), mark) {
            Some(value) if value.is_nan() || value.abs() <= LARGEST => Ok(value),
            parsed => Err(self.bad_number(column, parsed)),
        }
    }

    #[inline]
    fn number_without_text(&self, column: usize) -> Option<f64> {
        let value = *self.record.numbers.get(column)?;
        (!value.is_nan()).then_some(value)
    }

    /// Whether a cell is a number under either decimal mark.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        number::is_numeric(self.raw(column))
    }

    #[cold]
    fn bad_number(&self, column: usize, parsed: Option<f64>) -> Error {
        let why = match parsed {
            Some(value) if value.is_infinite() => {
                message!["is infinite; replace it, or leave the cell empty"]
            }
            Some(_) => message!["is beyond the limit of {LARGEST:e}; rescale the column"],
            None if !self.is_numeric(column) => message![
                "is text, not a number; mend the cell, or ",
                setting("drop"),
                " the column"
            ],
            None if self.header.decimal_mark.is_none() => message![
                "may have a decimal comma or a thousands comma; give ",
                setting("decimal").to("comma"),
                " or point"
            ],
            None => message![
                "has another decimal mark than the other numbers; use one throughout, or set ",
                setting("decimal")
            ],
        };
        self.error(column, message![quoted(&self.text(column)), " ", why])
    }

    /// The error for a missing value.
    pub(crate) fn missing(&self, column: usize, cure: impl Into<Message>) -> Error {
        let cells = self.record.cells.len();
        let found = if !self.bytes(column).is_empty() {
            quoted(&self.text(column))
        } else if self.header.numbering == Numbering::Rows {
            "an empty cell, or a formula that was saved without its value".into()
        } else if column >= cells {
            let width = self.header.names.len();
            format!("the row ends after {cells} of {width} cells")
        } else {
            "an empty cell".into()
        };
        self.error(
            column,
            message!["the value is missing ({found}); ", cure.into()],
        )
    }

    /// An error at one cell.
    pub(crate) fn error(&self, column: usize, why: impl Into<Message>) -> Error {
        let name = quoted(&self.header.names[column]);
        Error::data(why).at(format_args!("{}, column {name}", self.place()))
    }

    pub(super) fn place(&self) -> String {
        self.header.numbering.place(self.record)
    }
}
