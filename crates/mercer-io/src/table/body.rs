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

/// Units that no one would write in place of a value.
const UNITS: &str = "s sec ms µs us min h d nm µm um mm cm m km g mg kg ml l mV V mA Hz kHz MHz K °C degC % ppm Pa kPa bar \
                     dB AU a.u. counts cps cm-1 eV keV Da W mW deg rad years";

/// Whether a trimmed cell is a common unit, or is written as units are: in brackets, or as a ratio.
pub(super) fn is_unit(cell: &[u8]) -> bool {
    let is_ratio = cell.contains(&b'/')
        && cell.last().is_some_and(u8::is_ascii_alphabetic)
        && !is_missing(cell);
    is_ratio
        || matches!(cell, [b'(', .., b')'] | [b'[', .., b']'])
        || UNITS.split(' ').any(|unit| text::decode(cell) == unit)
}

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
    pub(super) fn new(
        heading: Option<Record>,
        width: usize,
        has_remarks: bool,
        unit: &'static str,
    ) -> Self {
        Self {
            heading,
            width,
            has_remarks,
            unit,
            said: [false; 2],
        }
    }

    /// Whether the row is data.
    pub(super) fn keeps(&mut self, record: &Record, context: &Context) -> bool {
        // A wide table's axis may be a fair row of numbers.
        let is_heading = |heading: &Record| {
            self.width > 1
                && heading.cells.iter().eq(&record.cells)
                && heading
                    .filled()
                    .any(|cell| number::parse(cell, None).is_none())
        };
        if record.is_blank() || self.heading.as_ref().is_some_and(is_heading) {
            return false;
        }
        !(self.has_remarks && record.is_comment() && self.is_remark(record, context))
    }

    /// Ids and hashtags also start with `#`, so a remark must be too short for a row, or stand alone in it and not
    /// be a text beside its blank label.
    fn is_remark(&mut self, record: &Record, context: &Context) -> bool {
        let is_prose = matches!(record.cells[0].get(1), Some(b' ' | b'#'));
        let is_short = self.unit == "line" && record.cells.len() < self.width;
        let is_remark = is_short
            || ((is_prose || self.width > 2) && record.filled().count() < self.width.min(2));
        if (is_remark || is_prose)
            && !std::mem::replace(&mut self.said[usize::from(is_remark)], true)
        {
            let (unit, line, observer) = (self.unit, record.line, context.observer());
            if is_remark {
                observer.note(&format!(
                    "skipped remarks that start with `#`, the first on {unit} {line}"
                ));
            } else {
                observer
                    .warn(&format!("{unit} {line} starts with `#` but is read as data; if it is a remark, remove it"));
            }
        }
        is_remark
    }

    /// Takes a row of units, such as `,,s,mV`, off the top of `rows`.
    pub(super) fn skip_units(&self, rows: &mut Vec<Record>, context: &Context) {
        let [first, rest @ ..] = &rows[..] else {
            return;
        };
        let is_numeric = |column: usize| {
            let cells = || {
                rest.iter()
                    .filter_map(|row| row.cells.get(column))
                    .filter(|cell| !is_missing(trim(cell)))
            };
            cells().next().is_some() && cells().all(number::is_numeric)
        };
        let Some(heading) = self.heading.as_ref().filter(|_| self.width > 1) else {
            return;
        };
        // A name that is merged down over the row of units comes again in it.
        let is_filler = |(column, cell): (usize, &[u8])| {
            cell.is_empty()
                || heading.cells.get(column) == Some(cell)
                || matches!(cell, b"-" | [b'(', .., b')'] | [b'[', .., b']'])
                || ["unit", "units"]
                    .iter()
                    .any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
        };
        let cells = || first.cells.iter().map(trim).enumerate();
        let is_reading = |cell: &[u8]| {
            matches!(cell[0], b'0'..=b'9' | b'<' | b'>' | b'#') && !cell.starts_with(b"1/")
        };
        if !first
            .filled()
            .any(|cell| number::is_numeric(cell) || is_reading(cell))
            && cells().any(|(column, cell)| is_unit(cell) && is_numeric(column))
            && cells().all(|cell| is_filler(cell) || is_numeric(cell.0))
        {
            context.observer().note(&format!(
                "skipped {} {}, which holds units",
                self.unit, first.line
            ));
            rows.remove(0);
        }
    }

    /// Warns if the `last` row has a name for totals that none of the other `rows` has.
    pub(super) fn check_last(&self, last: &Record, rows: &[Record], context: &Context) {
        let is_name = |&(column, cell): &(usize, &[u8])| {
            let word = trim(cell).strip_suffix(b":").unwrap_or(trim(cell));
            let mut others = rows.iter().filter(|row| row.line != last.line);
            TOTALS
                .iter()
                .any(|name| word.eq_ignore_ascii_case(name.as_bytes()))
                && rows.len() > 1
                && !others.any(|row| row.cells.get(column) == Some(cell))
        };
        if let Some((_, name)) = last.cells.iter().enumerate().find(is_name) {
            let (unit, line, name) = (self.unit, last.line, quoted(&text::decode(trim(name))));
            context.observer().warn(&format!(
                "{unit} {line}, the last, is called {name}; if it holds totals, remove it"
            ));
        }
    }
}
