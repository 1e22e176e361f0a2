//! A column of dates or times of day, as a trend and its cycles.

use std::f64::consts::TAU;
use std::ops::Range;

use mercer::{Result, setting};
use rustc_hash::FxHashSet;

use super::texts::{Text, present, rows_with};
use crate::readers::moment::{Moment, SECONDS_PER_DAY};
use crate::recipe::{Cycle, DateColumn};
use crate::settings::DateOrder;
use crate::wording::quoted;

/// The days from 1970 of the years 1700 to 2300. A code such as `4021-03` is no month.
const LIKELY_DAYS: Range<f64> = -98_615.0..120_530.0;
/// A column of dates may have this share of other cells, such as `unknown`.
const MAX_OTHER_SHARE: f64 = 0.1;
/// Dates that span less of a cycle than this say nothing that their trend does not.
const MIN_SPANNED_SHARE: f64 = 0.8;
/// With fewer distinct dates, a day of the week names a date and not a weekly pattern.
const MIN_DATES_FOR_WEEK: usize = 14;
/// Whole months read in the wrong order all fall in the first twelve days of January.
const MAX_DAYS_OF_MISREAD_MONTHS: f64 = 13.0;

impl Cycle {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Year => "year",
            Self::Week => "week",
            Self::Day => "day",
        }
    }

    /// Its length in days.
    fn period(self) -> f64 {
        match self {
            Self::Year => 365.2425,
            Self::Week => 7.0,
            Self::Day => 1.0,
        }
    }

    /// Where on the unit circle a moment lies, as sine and cosine.
    pub(super) fn position(self, days: f64) -> [f64; 2] {
        let angle = TAU * days.rem_euclid(self.period()) / self.period();
        [angle.sin(), angle.cos()]
    }
}

/// The moment that each distinct cell of a column spells, if any.
pub(super) struct Moments<'a> {
    texts: &'a [Text],
    moments: Vec<Option<Moment>>,
}

impl<'a> Moments<'a> {
    pub(super) fn new(texts: &'a [Text]) -> Self {
        let moments = texts.iter().map(|text| parse(&text.text)).collect();
        Self { texts, moments }
    }

    /// As [`Self::new`], unless the column holds something else.
    pub(super) fn recognise(texts: &'a [Text]) -> Option<Self> {
        let mut allowance = MAX_OTHER_SHARE * rows_with(present(texts)) as f64;
        let mut moments = Vec::new();
        for text in texts {
            let moment = parse(&text.text);
            if moment.is_none() {
                allowance -= text.count as f64;
            }
            if allowance < 0.0 {
                return None;
            }
            moments.push(moment);
        }
        Some(Self { texts, moments })
    }

    /// The order of day and month that all cells fit, or `None` if none depends on it.
    pub(super) fn order(&self, name: &str, given: Option<DateOrder>) -> Result<Option<DateOrder>> {
        let depends_on_order = |moment: &Option<Moment>| {
            moment.is_some_and(|it| {
                days(&it, DateOrder::DayFirst) != days(&it, DateOrder::MonthFirst)
            })
        };
        let Some(code) = self.moments.iter().position(depends_on_order) else {
            return Ok(given);
        };
        let mut orders = vec![DateOrder::DayFirst, DateOrder::MonthFirst];
        orders.retain(|&order| {
            let mut moments = self.moments.iter().flatten();
            given.is_none_or(|given| given == order) && moments.all(|it| days(it, order).is_some())
        });
        if let [first, second] = orders[..] {
            match [first, second].map(|order| self.are_early_in_january(order)) {
                [true, false] => return Ok(Some(second)),
                [false, true] => return Ok(Some(first)),
                _ => {}
            }
        }
        let column = quoted(name);
        let date = quoted(&self.texts[code].text);
        match orders[..] {
            [order] => Ok(Some(order)),
            [_, _] => bail!(
                "column {column}: the date {date} can be read in two ways; give ",
                setting("dates").to("day-first"),
                " or ",
                setting("dates").to("month-first")
            ),
            _ => bail!(
                "column {column}: the dates from {date} on do not all fit one order of day and \
                 month; see ",
                setting("dates")
            ),
        }
    }

    /// Whether dates of several years all lie there, as monthly ones do in the wrong order.
    fn are_early_in_january(&self, order: DateOrder) -> bool {
        let year = Cycle::Year.period();
        let moments = self.moments.iter().flatten();
        let all: Vec<f64> = moments.filter_map(|moment| days(moment, order)).collect();
        // Leap years move 1 January by up to a day and a half against the mean year.
        let is_early = |day: &f64| (day + 1.5).rem_euclid(year) < MAX_DAYS_OF_MISREAD_MONTHS + 1.5;
        all.iter().all(is_early) && span(&all) > year / 2.0
    }

    /// The days of each text, from 1970 or from midnight. Other cells get NaN.
    pub(super) fn days(&self, order: Option<DateOrder>) -> Vec<f64> {
        let order = order.unwrap_or(DateOrder::DayFirst);
        let days_of = |moment: &Option<Moment>| days(moment.as_ref()?, order);
        let all = self.moments.iter().map(days_of);
        all.map(|days| days.unwrap_or(f64::NAN)).collect()
    }

    /// The cycles that the dates cover, and that tell some of them apart.
    pub(super) fn learn(&self, order: Option<DateOrder>) -> DateColumn {
        let mut known = self.days(order);
        known.retain(|days| !days.is_nan());
        let covers = |cycle: Cycle| span(&known) >= MIN_SPANNED_SHARE * cycle.period();
        let varies_in = |cycle: Cycle| {
            let phase = |days: &f64| (days.rem_euclid(cycle.period()) * SECONDS_PER_DAY).round();
            known.iter().any(|days| phase(days) != phase(&known[0]))
        };
        let dates: FxHashSet<i64> = known.iter().map(|days| days.floor() as i64).collect();
        let mut cycles = vec![Cycle::Year, Cycle::Week, Cycle::Day];
        cycles.retain(|&cycle| covers(cycle) && varies_in(cycle));
        cycles.retain(|&cycle| cycle != Cycle::Week || dates.len() >= MIN_DATES_FOR_WEEK);
        DateColumn { order, cycles }
    }
}

fn parse(text: &str) -> Option<Moment> {
    let moment = Moment::parse_cell(text)?;
    let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
    let is_likely = |&order| days(&moment, order).is_some_and(|it| LIKELY_DAYS.contains(&it));
    orders.iter().any(is_likely).then_some(moment)
}

fn days(moment: &Moment, order: DateOrder) -> Option<f64> {
    match (*moment, order) {
        (Moment::TimeOfDay { seconds }, _) => Some(seconds / SECONDS_PER_DAY),
        (Moment::Date { day_first, .. }, DateOrder::DayFirst) => day_first,
        (Moment::Date { month_first, .. }, DateOrder::MonthFirst) => month_first,
    }
}

fn span(values: &[f64]) -> f64 {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    values.iter().map(|x| x - least).fold(0.0, f64::max)
}
