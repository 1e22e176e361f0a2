//! Dates and times of day, as people write them.

use chrono::format::{Parsed, StrftimeItems};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Weekday};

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
/// Spellings without a day, with one put in front.
const MONTHS: &[&str] = &[
    "%d %B %Y",
    "%d %B-%Y",
    "%d %B, %Y",
    "%d %Y %B",
    "%d %Y-%B",
    "%d %m/%Y",
    "%d %Y/%m",
];
/// ISO 8601 without its separators, and C's `ctime` after its weekday.
const WITH_TIME: &[&str] = &["%Y%m%dT%H%M%S", "%Y%m%dT%H%M%SZ", "%B %d %H:%M:%S %Y"];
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

    /// As [`Self::parse`], with the further spellings that the cells of a table have. In a header,
    /// those may as well be the names of features.
    pub(crate) fn parse_cell(text: &str) -> Option<Self> {
        // Trying every format would be slow on a column of names.
        if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let text = without_weekday(text);
        Self::parse(text).or_else(|| {
            let with_time = |format: &&str| NaiveDateTime::parse_from_str(text, format).ok();
            let days = WITH_TIME.iter().find_map(with_time).map(days_from_1970);
            let days = days.or_else(|| parse_days(&format!("1 {text}"), MONTHS));
            let days = Some(days.or_else(|| parse_quarter(text))?);
            Some(Self::Date {
                day_first: days,
                month_first: days,
            })
        })
    }
}

fn without_weekday(text: &str) -> &str {
    match text.split_once([',', ' ']) {
        Some((word, rest)) if word.parse::<Weekday>().is_ok() => rest.trim_start(),
        _ => text,
    }
}

/// The first day of a quarter such as `2024Q3`, `2024-Q3` or `Q3 2024`.
fn parse_quarter(text: &str) -> Option<f64> {
    let (before, after) = text.split_once('Q')?;
    let (year, quarter) = match before {
        "" => (after.get(1..)?, after.get(..1)?),
        _ => (before, after),
    };
    let quarter: u8 = quarter.parse().ok().filter(|it| (1..=4).contains(it))?;
    let year = year.trim_matches([' ', '-']);
    parse_days(&format!("{year}-{}-01", 3 * quarter - 2), &["%Y-%m-%d"])
}

fn days_from_1970(moment: NaiveDateTime) -> f64 {
    (moment - DateTime::UNIX_EPOCH.naive_utc()).as_seconds_f64() / SECONDS_PER_DAY
}

/// The days from 1970 to a date in one of `formats`, which a time and a zone may follow.
fn parse_days(text: &str, formats: &[&str]) -> Option<f64> {
    let moment = formats.iter().find_map(|format| parse_utc(text, format))?;
    Some(days_from_1970(moment))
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
    fn a_cell_may_have_a_weekday_or_be_a_month_or_a_quarter() {
        let days = |text| match Moment::parse_cell(text)? {
            Moment::Date { day_first, .. } => day_first,
            Moment::TimeOfDay { .. } => None,
        };
        for text in [
            "19700401T000000",
            "Wednesday, April 1, 1970",
            "Wed, 01 Apr 1970 00:00:00 GMT",
            "Wed Apr  1 00:00:00 1970",
            "April 1970",
            "Apr-1970",
            "1970 Apr",
            "04/1970",
            "1970Q2",
            "1970 Q2",
            "Q2-1970",
        ] {
            assert_eq!(days(text), Some(90.0), "{text}");
        }
        for text in ["Monday", "May", "May 5", "Q2", "1970Q5", "3/4", "Sun 7"] {
            assert_eq!(days(text), None, "{text}");
        }
    }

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
