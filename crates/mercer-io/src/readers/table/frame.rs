//! The rows of a frame in memory.

use std::io::{self, Write};
use std::sync::Arc;

use mercer::Result;
use mercer::data::LARGEST;

use super::record::{Numbering, Record};
use super::typed::{self, NANOSECONDS_PER_SECOND, SECONDS_PER_DAY};
use super::{Opened, Records, names};
use crate::frame::{Column, Frame};
use crate::wording::quoted;

struct FrameRecords {
    frame: Arc<Frame>,
    rows_read: usize,
    /// Which columns are not text.
    typed: Vec<bool>,
    /// Which columns hold timestamps that all fall on midnight, as pandas keeps plain dates.
    are_dates: Vec<bool>,
    /// Which columns may give their numbers without text.
    omits_text: Vec<bool>,
    cell: Vec<u8>,
}

pub(super) fn open(frame: &Arc<Frame>) -> Opened {
    let columns = &frame.columns;
    let is_typed = |column: &Column| !matches!(column, Column::Text(_) | Column::Categories { .. });
    let records = FrameRecords {
        frame: frame.clone(),
        rows_read: 0,
        typed: columns.iter().map(is_typed).collect(),
        are_dates: columns.iter().map(holds_only_midnights).collect(),
        omits_text: vec![false; columns.len()],
        cell: Vec::new(),
    };
    let is_used = |column: usize| {
        let mut text = Vec::new();
        (0..frame.rows).any(|row| {
            write_cell(&columns[column], row, false, &mut text).is_err() || !text.is_empty()
        })
    };
    Opened {
        records: Box::new(records),
        names: Some(names::clean(&frame.names.iter().collect(), &is_used)),
        numbering: Numbering::FrameRows,
        delimiter: None,
        may_have_row_names: false,
    }
}

fn holds_only_midnights(column: &Column) -> bool {
    let Column::Timestamps { ticks, per_second } = column else {
        return false;
    };
    let per_day = per_second * SECONDS_PER_DAY;
    ticks.iter().flatten().all(|ticks| ticks % per_day == 0)
}

impl Records for FrameRecords {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let row = self.rows_read;
        if row == self.frame.rows {
            return Ok(false);
        }
        self.rows_read += 1;
        record.line = row as u64;
        record.typed.clone_from(&self.typed);
        record.cells.clear();
        record.numbers.clear();
        for (index, column) in self.frame.columns.iter().enumerate() {
            let number = usable_number(column, row).filter(|_| self.omits_text[index]);
            self.cell.clear();
            if number.is_none()
                && let Err(why) = write_cell(column, row, self.are_dates[index], &mut self.cell)
            {
                let name = quoted(&self.frame.names[index]);
                bail!("row {row} (from 0), column {name}: {why}; mend it");
            }
            record.cells.push_field(&self.cell);
            record.numbers.push(number.unwrap_or(f64::NAN));
        }
        Ok(true)
    }

    fn omit_text(&mut self, columns: &[usize]) {
        for &column in columns {
            self.omits_text[column] = true;
        }
    }
}

/// A number that draws no error. Any other cell goes through its text, to get a file's messages.
fn usable_number(column: &Column, row: usize) -> Option<f64> {
    match column {
        Column::Floats(values) => Some(values[row]).filter(|value| value.abs() <= LARGEST),
        Column::Integers(values) => values[row].map(|value| value as f64),
        _ => None,
    }
}

/// Writes nothing for a missing value.
fn write_cell(column: &Column, row: usize, is_date: bool, out: &mut Vec<u8>) -> io::Result<()> {
    let written = match column {
        Column::Floats(values) if values[row].is_nan() => None,
        Column::Floats(values) => Some(typed::write_float(values[row], out)),
        Column::Integers(values) => values[row].map(|value| write!(out, "{value}")),
        Column::Booleans(values) => values[row].map(|value| write!(out, "{value}")),
        Column::Text(texts) => texts[row].as_ref().map(|text| out.write_all(text.as_ref())),
        Column::Categories { levels, codes } => {
            codes[row].map(|code| out.write_all(levels[code as usize].as_ref()))
        }
        Column::Dates(days) => days[row].map(|days| typed::write_date(days, out)),
        Column::Timestamps { ticks, per_second } => ticks[row].map(|ticks| {
            let moment = typed::moment(ticks, *per_second)?;
            if is_date {
                write!(out, "{}", moment.date())
            } else {
                write!(out, "{moment}")
            }
        }),
        Column::TimesOfDay(nanoseconds) => nanoseconds[row].map(|nanoseconds| {
            let moment = typed::moment(nanoseconds, NANOSECONDS_PER_SECOND)?;
            write!(out, "{}", moment.time())
        }),
    };
    written.unwrap_or(Ok(()))
}
