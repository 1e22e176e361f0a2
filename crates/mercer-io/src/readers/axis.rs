//! A signal's axis, from numbers, dates or times of day.

use mercer::{Context, Result, setting};

use super::moment::{Moment, SECONDS_PER_DAY};
use super::table::Row;
use crate::settings::DateOrder;
use crate::wording::quoted;

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Numbers,
    Dates,
    TimesOfDay,
}

/// Collects an axis. Dates count in days from 1970 (UTC), and times of day in seconds from
/// midnight.
pub(crate) struct Axis {
    order: Option<DateOrder>,
    scale: Option<Scale>,
    /// The values, with dates read day first. A date that cannot be is NaN.
    values: Vec<f64>,
    /// The dates read month first. Only the whole column can tell which order holds.
    month_first: Vec<f64>,
    /// The first date that depends on the order.
    ambiguous: Option<String>,
}

impl Axis {
    pub(crate) fn new(order: Option<DateOrder>) -> Self {
        Self {
            order,
            scale: None,
            values: Vec::new(),
            month_first: Vec::new(),
            ambiguous: None,
        }
    }

    /// Adds a cell's number, date or time of day. `cure` is for a cell that has none.
    pub(crate) fn push_cell(&mut self, row: Row, column: usize, cure: &str) -> Result<()> {
        let pushed = match row.number(column) {
            Ok(value) if value.is_nan() => return Err(row.missing(column, cure)),
            Ok(value) => self.push_number(value),
            Err(error) if row.is_numeric(column) => return Err(error),
            Err(_) => self.push_text(&row.text(column)),
        };
        pushed.map_err(|error| row.error(column, error.message().clone()))
    }

    pub(crate) fn push_number(&mut self, value: f64) -> Result<()> {
        self.values.push(value);
        self.check_scale(Scale::Numbers)
    }

    /// Adds a date or a time of day.
    pub(crate) fn push_text(&mut self, text: &str) -> Result<()> {
        let (day_first, month_first) = match Moment::parse(text) {
            Some(Moment::TimeOfDay { seconds }) => {
                self.values.push(seconds);
                return self.check_scale(Scale::TimesOfDay);
            }
            Some(Moment::Date {
                day_first,
                month_first,
            }) => (day_first, month_first),
            None => bail!(
                quoted(text),
                " is no number or date; write dates as 2024-01-31 13:45:00"
            ),
        };
        if day_first != month_first && self.ambiguous.is_none() {
            self.ambiguous = Some(quoted(text));
        }
        self.values.push(day_first.unwrap_or(f64::NAN));
        self.month_first.push(month_first.unwrap_or(f64::NAN));
        self.check_scale(Scale::Dates)
    }

    fn check_scale(&mut self, scale: Scale) -> Result<()> {
        ensure!(
            *self.scale.get_or_insert(scale) == scale,
            "the axis mixes numbers, dates or times of day; use one sort"
        );
        Ok(())
    }

    /// Warns if times of day rise but for a fall at midnight. `signal_of` gives the signal that
    /// each value belongs to.
    pub(crate) fn check_midnight(&self, signal_of: impl Fn(usize) -> usize, context: &Context) {
        if self.scale != Some(Scale::TimesOfDay) {
            return;
        }
        let mut passes_midnight = false;
        for (index, pair) in self.values.windows(2).enumerate() {
            let fall = pair[0] - pair[1];
            if fall > 0.0 && signal_of(index) == signal_of(index + 1) {
                // A short fall shows that the rows are simply in no order.
                if fall <= SECONDS_PER_DAY / 2.0 {
                    return;
                }
                passes_midnight = true;
            }
        }
        if passes_midnight {
            context.warn(
                "the times seem to pass midnight, but are sorted as those of one day; \
                 add their dates",
            );
        }
    }

    pub(crate) fn finish(self, context: &Context) -> Result<Vec<f64>> {
        match self.scale {
            Some(Scale::Dates) => {
                context.note("the axis holds dates, counted in days from 1970-01-01");
            }
            Some(Scale::TimesOfDay) => {
                context.note("the axis holds times of day, counted in seconds");
            }
            _ => {}
        }
        let Some(date) = self.ambiguous else {
            return Ok(self.values);
        };
        let fits = |order, values: &[f64]| {
            self.order.is_none_or(|given| given == order) && !values.iter().any(|x| x.is_nan())
        };
        let fits_day_first = fits(DateOrder::DayFirst, &self.values);
        let fits_month_first = fits(DateOrder::MonthFirst, &self.month_first);
        match (fits_day_first, fits_month_first) {
            (true, false) => Ok(self.values),
            (false, true) => Ok(self.month_first),
            (true, true) => bail!(
                "the date {date} can be read in two ways; give ",
                setting("dates").to("day-first"),
                " or ",
                setting("dates").to("month-first")
            ),
            (false, false) => bail!(
                "the dates from {date} on do not all fit one order of day and month; see ",
                setting("dates")
            ),
        }
    }
}
