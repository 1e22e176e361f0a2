//! A signal's axis, from numbers, dates or times of day.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use mercer::{Context, Error, Result};

use crate::error::quoted;
use crate::settings::DateOrder;

const UNAMBIGUOUS: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%Y-%B-%d",
];
const DAY_FIRST: [&str; 5] = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%B-%y"];
const MONTH_FIRST: [&str; 5] = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%d.%m.%y", "%d-%B-%y"];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Number,
    Date,
    Clock,
}

/// Collects an axis. Dates count in days from 1970 (UTC), and times of day in seconds from midnight.
pub(crate) struct Axis {
    order: Option<DateOrder>,
    sort: Option<Sort>,
    /// Each value if days come first and if months do. Only the whole column can tell which holds.
    readings: [Vec<f64>; 2],
    /// The first date that can be read in two ways.
    unclear: Option<String>,
}

impl Axis {
    pub(crate) fn new(order: Option<DateOrder>) -> Self {
        Self {
            order,
            sort: None,
            readings: Default::default(),
            unclear: None,
        }
    }

    pub(crate) fn push_number(&mut self, value: f64) -> Result<()> {
        self.readings[0].push(value);
        self.expect(Sort::Number)
    }

    pub(crate) fn push_text(&mut self, text: &str) -> Result<()> {
        if let Some(time) = clock(text) {
            self.readings[0].push(
                f64::from(time.num_seconds_from_midnight()) + f64::from(time.nanosecond()) / 1e9,
            );
            return self.expect(Sort::Clock);
        }
        let both = match days(text, &UNAMBIGUOUS)
            .or_else(|| days(&format!("{text}-01"), &UNAMBIGUOUS[..1]))
        {
            Some(days) => [Some(days); 2],
            None => [days(text, &DAY_FIRST), days(text, &MONTH_FIRST)],
        };
        ensure!(
            both != [None; 2],
            "{} is no number or date; write dates as 2024-01-31 13:45:00",
            quoted(text)
        );
        if both[0] != both[1] && self.unclear.is_none() {
            self.unclear = Some(quoted(text));
        }
        self.readings
            .iter_mut()
            .zip(both)
            .for_each(|(readings, days)| readings.push(days.unwrap_or(f64::NAN)));
        self.expect(Sort::Date)
    }

    fn expect(&mut self, sort: Sort) -> Result<()> {
        ensure!(
            *self.sort.get_or_insert(sort) == sort,
            "the axis mixes numbers, dates or times of day; use one sort"
        );
        Ok(())
    }

    /// Warns if times of day rise but for a fall at midnight. `owner` gives the signal of each.
    pub(crate) fn check_midnight(&self, owner: impl Fn(usize) -> usize, context: &Context) {
        let steps = self.readings[0]
            .windows(2)
            .enumerate()
            .filter(|&(at, _)| owner(at) == owner(at + 1));
        let mut falls = steps
            .map(|(_, pair)| pair[0] - pair[1])
            .filter(|&fall| fall > 0.0)
            .peekable();
        if self.sort == Some(Sort::Clock)
            && falls.peek().is_some()
            && falls.all(|fall| fall > 43_200.0)
        {
            context
                .observer()
                .warn("the times seem to pass midnight, but are sorted as those of one day; add their dates");
        }
    }

    pub(crate) fn finish(self, context: &Context) -> Result<Vec<f64>> {
        match self.sort {
            Some(Sort::Date) => context
                .observer()
                .note("the axis holds dates, counted in days from 1970-01-01"),
            Some(Sort::Clock) => context
                .observer()
                .note("the axis holds times of day, counted in seconds"),
            _ => {}
        }
        let Some(example) = self.unclear else {
            let [values, _] = self.readings;
            return Ok(values);
        };
        let [days, months] = self
            .readings
            .map(|all| Some(all).filter(|all| !all.iter().any(|value| value.is_nan())));
        let values = match (self.order, days, months) {
            (Some(DateOrder::DayFirst), values, _) | (Some(DateOrder::MonthFirst), _, values) => {
                values
            }
            (None, Some(_), Some(_)) => {
                bail!(
                    "the date {example} can be read in two ways; give --dates day-first or --dates month-first"
                )
            }
            (None, days, months) => days.or(months),
        };
        values.ok_or_else(|| {
            Error::data(format!(
                "the dates from {example} on do not all fit one order of day and month; see --dates"
            ))
        })
    }
}

fn clock(text: &str) -> Option<NaiveTime> {
    CLOCKS
        .iter()
        .find_map(|format| NaiveTime::parse_from_str(text, format).ok())
}

fn days(text: &str, formats: &[&str]) -> Option<f64> {
    let moment = formats.iter().find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        // `%Y` also takes one or two digits, which would turn 01/02/24 into a day of the year 1.
        (chrono::Datelike::year(&date) >= 1000).then(|| at(date, rest))?
    })?;
    Some((moment - DateTime::UNIX_EPOCH.naive_utc()).as_seconds_f64() / 86_400.0)
}

/// The moment in UTC of a date and what follows it: nothing, or a time with or without a zone.
fn at(date: NaiveDate, rest: &str) -> Option<NaiveDateTime> {
    if rest.is_empty() {
        return Some(date.and_time(NaiveTime::MIN));
    }
    let rest = rest.strip_prefix([' ', 'T', 't', ','])?.trim_start();
    let rest = ["Z", "z", "UTC", "GMT"]
        .iter()
        .find_map(|zone| rest.strip_suffix(zone))
        .unwrap_or(rest);
    let (time, zone) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let moment = date.and_time(clock(time.trim_end())?);
    if zone.is_empty() {
        return Some(moment);
    }
    let zone: chrono::FixedOffset = if zone.len() == 3 {
        format!("{zone}00").parse()
    } else {
        zone.parse()
    }
    .ok()?;
    moment.checked_sub_offset(zone)
}
