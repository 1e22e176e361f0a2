//! What the headings of a wide table say about where its columns lie.

use mercer::{Result, message, setting};

use super::units::Worded;
use crate::job::Job;
use crate::readers::axis::Axis;
use crate::readers::table::Header;
use crate::wording::listed;

/// What may stand between the ends of a range, and what may only inside brackets.
const RANGE_JOINTS: [&str; 6] = ["..", "-", "\u{2013}", "to", ":", "_"];
const BRACKETED_JOINTS: [&str; 3] = [";", ", ", ","];
/// With fewer numbers than this to each word, a header was hardly meant as an axis.
const NUMBERS_PER_STRAY_WORD: usize = 10;

/// The ends of a bin.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub(super) low: f64,
    pub(super) high: f64,
}

/// The axis that headings spell as numbers or dates, if they rise or fall throughout.
pub(super) fn as_axis(headings: &[String], header: &Header, job: &Job) -> Option<Vec<f64>> {
    let mut axis = Axis::new(job.settings.dates);
    for heading in headings {
        let with_comma = || heading.replace(',', ".").parse().ok();
        match header.number(heading).or_else(with_comma) {
            Some(number) => axis.push_number(number).ok()?,
            None => axis.push_text(heading).ok()?,
        }
    }
    let axis = axis.finish(&job.quiet()).ok()?;
    let is_monotonic = axis.is_sorted_by(|a, b| a < b) || axis.is_sorted_by(|a, b| a > b);
    (axis.len() > 1 && is_monotonic).then_some(axis)
}

/// As [`as_axis`], where the headings may also share a unit, as `900 nm` and `904 nm` do.
pub(super) fn as_axis_in_any_unit(
    headings: &[String],
    header: &Header,
    job: &Job,
) -> Option<Vec<f64>> {
    match Worded::with_unit(headings) {
        Some(worded) => as_axis(&worded.numbers, header, job),
        None => as_axis(headings, header, job),
    }
}

/// Names the few words, such as `moisture` beside wavelengths, that keep a header of numbers from
/// being an axis.
pub(super) fn warn_of_stray_words(headings: &[String], header: &Header, job: &Job) {
    let is_number = |heading: &String| {
        let alone = std::slice::from_ref(heading);
        header.number(heading).is_some() || Worded::with_unit(alone).is_some()
    };
    let most_words = headings.len() / (NUMBERS_PER_STRAY_WORD + 1);
    if headings
        .iter()
        .filter(|heading| !is_number(heading))
        .nth(most_words)
        .is_some()
    {
        return;
    }
    let (numbers, words): (Vec<_>, Vec<_>) = headings.iter().cloned().partition(is_number);
    if !words.is_empty() && as_axis_in_any_unit(&numbers, header, job).is_some() {
        job.warn(message![
            "the header would be an axis but for ",
            listed(&words),
            "; to read signals on it, mend that, or give ",
            setting("drop"),
            " or ",
            setting("covariates")
        ]);
    }
}

/// Refuses headings that are all dates, if they can be read in two ways.
pub(super) fn check_dates(headings: &[String], job: &Job) -> Result<()> {
    let mut dates = Axis::new(job.settings.dates);
    if headings.iter().all(|it| dates.push_text(it).is_ok()) {
        dates.finish(&job.quiet())?;
    }
    Ok(())
}

/// The bins that are headed as `0-10`, `[0, 10)`, `0 to 10` or `0..10`, if they rise throughout.
pub(super) fn as_ranges(headings: &[String], header: &Header) -> Option<Vec<Interval>> {
    let bins = headings.iter().map(|heading| parse_range(heading, header));
    let bins: Vec<Interval> = bins.collect::<Option<_>>()?;
    let are_rising = bins.iter().all(|bin| bin.low < bin.high)
        && bins.windows(2).all(|pair| pair[0].high <= pair[1].low);
    (bins.len() > 1 && are_rising).then_some(bins)
}

fn parse_range(heading: &str, header: &Header) -> Option<Interval> {
    let inner = heading.trim_matches(['[', ']', '(', ')']);
    let is_bracketed = inner.len() < heading.len();
    let more_joints = BRACKETED_JOINTS.into_iter().filter(|_| is_bracketed);
    let number = |text: &str| header.number(text).or_else(|| text.trim().parse().ok());
    for joint in RANGE_JOINTS.into_iter().chain(more_joints) {
        // A joint may also be a sign or a decimal mark, as in `-5--1`, so each place is tried.
        for (at, _) in inner.match_indices(joint) {
            if let Some(low) = number(&inner[..at])
                && let Some(high) = number(&inner[at + joint.len()..])
            {
                return Some(Interval { low, high });
            }
        }
    }
    None
}

/// The bins that are headed by their centres. They meet halfway, and the outer ones are symmetric.
pub(super) fn as_centres(headings: &[String], header: &Header, job: &Job) -> Option<Vec<Interval>> {
    let centres = as_axis(headings, header, job)?;
    let last = centres.len() - 1;
    let mut padded = vec![2.0 * centres[0] - centres[1]];
    padded.extend(&centres);
    padded.push(2.0 * centres[last] - centres[last - 1]);
    let bin = |neighbours: &[f64]| {
        let before = neighbours[0].midpoint(neighbours[1]);
        let after = neighbours[2].midpoint(neighbours[1]);
        // The centres may fall.
        Interval {
            low: before.min(after),
            high: before.max(after),
        }
    };
    Some(padded.windows(3).map(bin).collect())
}
