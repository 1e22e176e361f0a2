//! Typed values as the text of a cell, so that every layout reads them as it reads a CSV file.

use std::io::{self, Write};

use chrono::{DateTime, NaiveDateTime};

pub(super) const SECONDS_PER_DAY: i64 = 86_400;
pub(super) const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

/// Writes the shortest text that reads back as exactly `value`.
pub(super) fn write_float(value: f64, out: &mut Vec<u8>) -> io::Result<()> {
    out.write_all(ryu::Buffer::new().format(value).as_bytes())
}

/// Writes the date that lies `days` after 1970-01-01.
pub(super) fn write_date(days: i64, out: &mut Vec<u8>) -> io::Result<()> {
    let midnight = moment(days.saturating_mul(SECONDS_PER_DAY), 1)?;
    write!(out, "{}", midnight.date())
}

/// The moment that lies `ticks` after the start of 1970, with `per_second` ticks in a second.
pub(super) fn moment(ticks: i64, per_second: i64) -> io::Result<NaiveDateTime> {
    let seconds = ticks.div_euclid(per_second);
    let nanoseconds = ticks.rem_euclid(per_second) * NANOSECONDS_PER_SECOND / per_second;
    let moment = DateTime::from_timestamp(seconds, nanoseconds as u32);
    let moment = moment.ok_or_else(|| io::Error::other("a date is out of range"))?;
    Ok(moment.naive_utc())
}
