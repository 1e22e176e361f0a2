//! Numbers and names, as short text.
//!
//! Names come from the user's data and may be of any length. Every one is clipped on its way to a
//! page, which bounds the page's size.

use mercer::data::Dataset;

/// The most characters of a name in running text.
const MAX_NAME: usize = 80;
/// The most characters of a value in a table of facts, such as a spec with many coefficients.
pub(crate) const MAX_FACT: usize = 2000;

/// A number to three significant digits.
pub(crate) fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    match rounded.abs() {
        size if size.is_nan() => "undefined".into(),
        0.0 => "0".into(),
        1e-3..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// A value of the metric of this `name`, as that is usually written.
pub(crate) fn metric_value(name: &str, value: f64) -> String {
    mercer::metrics::figure(name, value).unwrap_or_else(|| short(value))
}

pub(crate) fn metric_interval(name: &str, interval: Option<[f64; 2]>) -> String {
    let written = |ends: [f64; 2]| ends.map(|end| metric_value(name, end)).join(" to ");
    interval.map_or_else(|| "undefined".into(), written)
}

pub(crate) fn percent(fraction: f64) -> String {
    if fraction.is_nan() {
        short(fraction)
    } else {
        format!("{:.1}%", 100.0 * fraction)
    }
}

/// At most `limit` characters of `text`, of which the last is an ellipsis if any were cut.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// A label, id or column's name in running text.
pub(crate) fn name(name: &str) -> String {
    clip(name, MAX_NAME)
}

/// The marker or else the name of a value column of `data`.
pub(crate) fn column_name(data: &Dataset, index: usize) -> String {
    match data.columns().and_then(|names| names.get(index)) {
        Some(column) if data.markers().contains_key(column) => name(&data.column_titles()[index]),
        Some(column) => name(column),
        None => format!("column {index}"),
    }
}

/// A count with its noun, as in `1,797 examples`.
pub(crate) fn count(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", with_commas(count))
}

fn with_commas(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", with_commas(count / 1000), count % 1000)
    }
}

/// How many examples a figure shows, as in `400 of the 1,797 examples`.
pub(crate) fn examples_shown(shown: usize, total: usize) -> String {
    if shown < total {
        format!("{} of the {}", with_commas(shown), count(total, "example"))
    } else {
        count(total, "example")
    }
}
