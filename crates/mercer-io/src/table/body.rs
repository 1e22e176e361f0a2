//! Telling data from what else stands below a header: units, remarks, totals, and the header again.

use mercer::Context;

use super::row::trim;
use super::{Record, is_missing, number};
use crate::error::quoted;
use crate::text;

/// What a last row is called if it sums up the others.
const TOTALS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "mean",
    "average",
    "summe",
    "gesamt",
    "mittelwert",
    "somme",
    "moyenne",
    "suma",
    "totale",
    "totaal",
];

pub(super) struct Body {
    /// The header's own row, which comes again where files were joined.
    heading: Option<Record>,
    width: usize,
    /// Whether a row can be a remark, which it cannot in a format that has its own place for names.
    has_remarks: bool,
    /// What the place of a row is called.
    unit: &'static str,
    /// Whether the user has heard of a remark, and of a row that only looks like one.
    said: [bool; 2],
}

impl Body {
    pub(super) fn new(heading: Option<Record>, width: usize, has_remarks: bool, unit: &'static str) -> Self {
        Self { heading, width, has_remarks, unit, said: [false; 2] }
    }

    /// Whether the row is data.
    pub(super) fn keeps(&mut self, record: &Record, context: &Context) -> bool {
        // A wide table's axis may be a fair row of numbers.
        let is_heading = |heading: &Record| {
            self.width > 1
                && heading.cells.iter().eq(&record.cells)
                && heading.filled().any(|cell| number::parse(cell, None).is_none())
        };
        if record.is_blank() || self.heading.as_ref().is_some_and(is_heading) {
            return false;
        }
        !(self.has_remarks && record.is_comment() && self.is_remark(record, context))
    }

    /// Ids and hashtags also start with `#`, so a remark must be too short for a row, or begin as prose does.
    fn is_remark(&mut self, record: &Record, context: &Context) -> bool {
        let is_prose = matches!(record.cells[0].get(1), Some(b' ' | b'#'));
        let is_short = self.unit == "line" && record.cells.len() < self.width;
        let is_remark = is_short || (is_prose && record.filled().count() < self.width.min(2));
        if (is_remark || is_prose) && !std::mem::replace(&mut self.said[usize::from(is_remark)], true) {
            let (unit, line, observer) = (self.unit, record.line, context.observer());
            if is_remark {
                observer.note(&format!("skipped remarks that start with `#`, the first on {unit} {line}"));
            } else {
                observer
                    .warn(&format!("{unit} {line} starts with `#` but is read as data; if it is a remark, remove it"));
            }
        }
        is_remark
    }

    /// Takes a row of units, such as `,,s,mV`, off the top of `rows`.
    pub(super) fn skip_units(&self, rows: &mut Vec<Record>, context: &Context) {
        let [first, rest @ ..] = &rows[..] else { return };
        let is_numeric = |column: usize| {
            let cells = || rest.iter().filter_map(|row| row.cells.get(column)).filter(|cell| !is_missing(trim(cell)));
            cells().next().is_some() && cells().all(number::is_numeric)
        };
        let is_filler = |cell: &[u8]| {
            cell.is_empty()
                || matches!(cell, b"-" | [b'(', .., b')'] | [b'[', .., b']'])
                || ["unit", "units"].iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
        };
        let cells = || first.cells.iter().map(trim).enumerate();
        let is_unit = |(column, cell): (usize, &[u8])| number::parse(cell, None).is_none() && is_numeric(column);
        if self.heading.is_some()
            && self.width > 1
            && !first.filled().any(number::is_numeric)
            && cells().all(|cell| is_filler(cell.1) || is_unit(cell))
            && cells().any(is_unit)
        {
            context.observer().note(&format!("skipped {} {}, which holds units", self.unit, first.line));
            rows.remove(0);
        }
    }

    /// Warns if the `last` row has a name for totals that none of the other `rows` has.
    pub(super) fn check_last(&self, last: &Record, rows: &[Record], context: &Context) {
        let is_name = |&(column, cell): &(usize, &[u8])| {
            let word = trim(cell).strip_suffix(b":").unwrap_or(trim(cell));
            let mut others = rows.iter().filter(|row| row.line != last.line);
            TOTALS.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()))
                && rows.len() > 1
                && !others.any(|row| row.cells.get(column) == Some(cell))
        };
        if let Some((_, name)) = last.cells.iter().enumerate().find(is_name) {
            let (unit, line, name) = (self.unit, last.line, quoted(&text::decode(trim(name))));
            context
                .observer()
                .warn(&format!("{unit} {line}, the last, is called {name}; if it holds totals, remove it"));
        }
    }
}
