//! Telling data from what else stands below a header: units, remarks, totals, and the header again.

use mercer::Context;

use super::cell::{self, is_missing};
use super::number;
use super::record::{Numbering, Record};
use crate::readers::text;
use crate::wording::quoted;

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

pub(super) struct RowFilter {
    /// This comes again where files were joined.
    header_row: Option<Record>,
    width: usize,
    /// Whether a row can be a remark, which it cannot in a format with its own place for names.
    allows_remarks: bool,
    numbering: Numbering,
    /// Whether the user has heard of a remark, and of a row that only looks like one.
    has_noted_remark: bool,
    has_warned_of_lookalike: bool,
}

impl RowFilter {
    pub(super) fn new(
        header_row: Option<Record>,
        width: usize,
        allows_remarks: bool,
        numbering: Numbering,
    ) -> Self {
        Self {
            // Under a lone name, neither the header nor a unit can be told from a value.
            header_row: header_row.filter(|_| width > 1),
            width,
            allows_remarks,
            numbering,
            has_noted_remark: false,
            has_warned_of_lookalike: false,
        }
    }

    pub(super) fn is_data(&mut self, record: &Record, context: &Context) -> bool {
        // The examples of a frame have to match its rows, even one of nothing but gaps.
        if self.numbering == Numbering::FrameRows {
            return true;
        }
        if record.is_blank() || self.repeats_header(record) {
            return false;
        }
        !(self.allows_remarks && record.is_comment() && self.is_remark(record, context))
    }

    fn repeats_header(&self, record: &Record) -> bool {
        // A wide table's axis may be a fair row of numbers, so it takes a word to be sure.
        let is_word = |cell| number::parse(cell, None).is_none();
        let header = self.header_row.as_ref();
        header.is_some_and(|header| header.cells.iter().eq(&record.cells))
            && record.filled().any(is_word)
    }

    /// Ids and hashtags also start with `#`, so a remark must be too short for a row, or stand
    /// alone in it and not be a text beside its blank label.
    fn is_remark(&mut self, record: &Record, context: &Context) -> bool {
        let is_prose = matches!(record.cells[0].get(1), Some(b' ' | b'#'));
        let is_short = self.numbering == Numbering::Lines && record.cells.len() < self.width;
        let stands_alone = self.width > 1 && record.filled_count() < 2;
        let is_remark = is_short || (stands_alone && (is_prose || self.width > 2));
        if is_remark && !self.has_noted_remark {
            self.has_noted_remark = true;
            context.note(format!(
                "skipped remarks that start with `#`, the first on {}",
                self.numbering.place(record)
            ));
        } else if !is_remark && is_prose && !self.has_warned_of_lookalike {
            self.has_warned_of_lookalike = true;
            context.warn(format!(
                "{} starts with `#` but is read as data; if it is a remark, remove it",
                self.numbering.place(record)
            ));
        }
        is_remark
    }

    /// Takes a row of units, such as `,,s,mV`, off the top of `rows`.
    pub(super) fn skip_units(&self, rows: &mut Vec<Record>, context: &Context) {
        if let Some(header) = &self.header_row
            && let [first, body @ ..] = &rows[..]
            && holds_units(first, header, body)
        {
            let place = self.numbering.place(first);
            context.note(format!("skipped {place}, which holds units"));
            rows.remove(0);
        }
    }

    /// Warns if the `last` row has a name for totals that no other row of the `sample` has.
    pub(super) fn check_totals(&self, last: &Record, sample: &[Record], context: &Context) {
        if sample.len() < 2 {
            return;
        }
        for (column, raw) in last.cells.iter().enumerate() {
            let name = cell::trim(raw);
            let word = name.strip_suffix(b":").unwrap_or(name);
            let is_total = |total: &&str| word.eq_ignore_ascii_case(total.as_bytes());
            let has_it = |row: &Record| row.line != last.line && row.cells.get(column) == Some(raw);
            if TOTALS.iter().any(is_total) && !sample.iter().any(has_it) {
                return context.warn(format!(
                    "{}, the last, is called {}; if it holds totals, remove it",
                    self.numbering.place(last),
                    quoted(&text::decode(name))
                ));
            }
        }
    }
}

/// Whether `row` has a unit above some column of numbers, and nothing that could be data.
fn holds_units(row: &Record, header: &Record, body: &[Record]) -> bool {
    // `<0.1`, `5 kg` and `#DIV/0!` are faulty readings, but `1/s` is a unit.
    let is_reading = |cell: &[u8]| {
        matches!(cell[0], b'0'..=b'9' | b'<' | b'>' | b'#') && !cell.starts_with(b"1/")
    };
    if row.has_number() || row.filled().any(is_reading) {
        return false;
    }
    let is_filler = |column: usize| {
        let cell = row.trimmed(column);
        let is = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
        // A name that is merged down over the row of units comes again in it.
        let is_name = header.cells.get(column) == Some(cell);
        is_name || cell::is_bracketed(cell) || ["", "-", "unit", "units"].into_iter().any(is)
    };
    let is_numeric = |column: usize| {
        let cells = body.iter().filter_map(|row| row.cells.get(column));
        let mut known = cells.filter(|raw| !is_missing(cell::trim(raw))).peekable();
        known.peek().is_some() && known.all(number::is_numeric)
    };
    let columns = || 0..row.cells.len();
    columns().any(|column| cell::is_unit(row.trimmed(column)) && is_numeric(column))
        && columns().all(|column| is_filler(column) || is_numeric(column))
}
