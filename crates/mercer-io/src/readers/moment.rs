//! Dates and times of day, as people write them.

use chrono::format::{Parsed, StrftimeItems};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};

const UNAMBIGUOUS: &[&str] = &[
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
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%B-%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%d.%m.%y", "%d-%B-%y"];
const TIMES: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Clone, Copy)]
pub(crate) enum Moment {
    TimeOfDay {
        seconds: f64,
    },
    /// Days from 1970 (UTC), in each order of day and month in which the text is a date.
    Date {
        day_first: Option<f64>,
        month_first: Option<f64>,
    },
}

impl Moment {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let time_of_day = |format: &&str| NaiveTime::parse_from_str(text, format).ok();
        if let Some(time) = TIMES.iter().find_map(time_of_day) {
            let seconds = (time - NaiveTime::MIN).as_seconds_f64();
            return Some(Self::TimeOfDay { seconds });
        }
        // A month, such as 2024-02, stands for its first day.
        let as_month = || parse_days(&format!("{text}-01"), &["%Y-%m-%d"]);
        let certain = parse_days(text, UNAMBIGUOUS).or_else(as_month);
        let day_first = certain.or_else(|| parse_days(text, DAY_FIRST));
        let month_first = certain.or_else(|| parse_days(text, MONTH_FIRST));
        day_first.or(month_first).map(|_| Self::Date {
            day_first,
            month_first,
        })
    }
}

/// The days from 1970 to a date in one of `formats`, which a time and a zone may follow.
fn parse_days(text: &str, formats: &[&str]) -> Option<f64> {
    let moment = formats.iter().find_map(|format| parse_utc(text, format))?;
    Some((moment - DateTime::UNIX_EPOCH.naive_utc()).as_seconds_f64() / SECONDS_PER_DAY)
}

fn parse_utc(text: &str, date_format: &str) -> Option<NaiveDateTime> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, date_format).ok()?;
    // `%Y` also takes one or two digits, which would turn 01/02/24 into a day of the year 1.
    if date.year() < 1000 {
        return None;
    }
    if rest.is_empty() {
        return Some(date.and_time(NaiveTime::MIN));
    }
    let rest = rest.strip_prefix([' ', 'T', 't', ','])?.trim_start();
    TIMES.iter().find_map(|time_format| {
        let (time, zone) = NaiveTime::parse_and_remainder(rest, time_format).ok()?;
        let moment = date.and_time(time);
        if matches!(zone.trim(), "" | "UTC" | "GMT") {
            return Some(moment);
        }
        // This takes `Z`, `+02`, `+0200` and `+02:00`.
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, zone, StrftimeItems::new("%#z")).ok()?;
        moment.checked_sub_offset(parsed.to_fixed_offset().ok()?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_zone_gives_the_same_moment() {
        for text in [
            "1970-01-02 18:00",
            "1970-01-02T18:00:00Z",
            "1970-01-02t18:00:00.000z",
            "1970-01-02 18:00 UTC",
            "1970-01-02 6:00 PM GMT",
            "1970-01-02 20:00+02",
            "1970-01-02 20:00:00 +0200",
            "1970-01-02, 12:30:00 PM -05:30",
        ] {
            assert_eq!(parse_days(text, UNAMBIGUOUS), Some(1.75), "{text}");
        }
        assert_eq!(parse_days("1970-01-02 18:00 CET", UNAMBIGUOUS), None);
    }
}
