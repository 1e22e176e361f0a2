//! The rows of a frame in memory.

use std::io::{self, Write};
use std::sync::Arc;

use mercer::{Error, Result};

use super::typed::{self, NANOSECONDS_PER_SECOND, SECONDS_PER_DAY};
use super::{Opened, Record, Records};
use crate::error::quoted;
use crate::frame::{Column, Frame};

struct FrameRecords {
    frame: Arc<Frame>,
    /// The records given so far. The first holds the names, as a file's header does.
    passed: usize,
    /// Which columns are not text.
    typed: Vec<bool>,
    /// Which columns hold timestamps that all fall on midnight, as pandas keeps plain dates.
    are_dates: Vec<bool>,
    cell: Vec<u8>,
}

pub(super) fn open(frame: &Arc<Frame>) -> Opened {
    let is_typed = |column: &Column| !matches!(column, Column::Text(_) | Column::Categories { .. });
    let records = FrameRecords {
        frame: frame.clone(),
        passed: 0,
        typed: frame.columns.iter().map(is_typed).collect(),
        are_dates: frame.columns.iter().map(holds_only_midnights).collect(),
        cell: Vec::new(),
    };
    Opened {
        records: Box::new(records),
        names: None,
        delimiter: None,
        row_names: false,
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
        if self.passed > self.frame.rows {
            return Ok(false);
        }
        record.cells.clear();
        record.typed.clone_from(&self.typed);
        match self.passed.checked_sub(1) {
            None => record.cells.extend(&self.frame.names),
            Some(row) => self.fill(row, record)?,
        }
        self.passed += 1;
        record.line = self.passed as u64;
        Ok(true)
    }
}

impl FrameRecords {
    fn fill(&mut self, row: usize, record: &mut Record) -> Result<()> {
        for (index, column) in self.frame.columns.iter().enumerate() {
            self.cell.clear();
            if let Err(why) = write_cell(column, row, self.are_dates[index], &mut self.cell) {
                let name = quoted(&self.frame.names[index]);
                let message = format!("row {row} (from 0), column {name}: {why}; mend it");
                return Err(Error::data(message));
            }
            record.cells.push_field(&self.cell);
        }
        Ok(())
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
