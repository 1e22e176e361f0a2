//! The finding `leak`: one column gives the label away, and is no measurement.
//!
//! A measurement may separate the classes too, so a perfect column is not enough. It must also look
//! like a copy of the label, a counter or a clock.

use std::ops::Range;

use super::association::{LabelValues, Labels, correlation, distinct};
use crate::data::{Dataset, Inputs, Matrix};
use crate::stats::{argmax, ranks, share_between};
use crate::{Finding, message, setting, sort};

/// A column that explains this share of the label's variance is the label but for rounding.
const COPY: f64 = 0.999;
/// Over all columns, chance gives a perfect one in at most one data set in so many.
const RARITY: f64 = 1000.0;
/// A column is tried on so many examples first, which rules out nearly all at little cost.
const SCREENED: usize = 64;
/// Words in the name of a column that counts or dates the examples.
const CLOCK_WORDS: &str = "time date timestamp datetime stamp clock day week month year acquired created \
    index idx id row order serial seq sequence counter run";
/// The seconds or milliseconds from 1970 to the years 2001 to 2096 have such values.
const TIMESTAMPS: [Range<f64>; 2] = [1e9..4e9, 1e12..4e12];

/// One column, or the several that encode one category.
struct Column<'a> {
    /// A row for each example.
    table: &'a Matrix,
    places: Range<usize>,
    name: String,
}

impl Column<'_> {
    /// The number, or the place of the category.
    fn value(&self, row: usize) -> f64 {
        match &self.table.row(row)[self.places.clone()] {
            [number] => *number,
            indicators => argmax(indicators) as f64,
        }
    }
}

pub(super) fn leak(data: &Dataset, labels: &Labels) -> Option<Finding> {
    if log_arrangements(labels) < (RARITY * data.inputs.width() as f64).ln() {
        return None;
    }
    let mut first_column = 0;
    for (input, part) in data.parts().into_iter().enumerate() {
        let means;
        let table = match part {
            Inputs::Dense(table) => Some(table),
            Inputs::Bags(bags) => {
                means = bags.means();
                Some(&means)
            }
            _ => None,
        };
        let columns = table.map(|table| columns(data, input, table, first_column));
        for column in columns.unwrap_or_default() {
            if let Some(look) = suspicion(&column, labels, data.inputs.width()) {
                let name = &column.name;
                let message = message![
                    "the column `{name}` alone predicts the label perfectly, and looks like {look}. \
                     New examples will not have that, so leave it out with ",
                    setting("drop")
                ];
                return Some(Finding {
                    code: "leak",
                    message,
                });
            }
        }
        first_column += part.width();
    }
    None
}

/// The columns of `table`, which is this `input` of `data` and starts at its `first_column`.
fn columns<'a>(
    data: &Dataset,
    input: usize,
    table: &'a Matrix,
    first_column: usize,
) -> Vec<Column<'a>> {
    let mut columns = Vec::new();
    let mut start = 0;
    while start < table.columns() {
        let mut features = data.features.iter();
        let feature = features.find(|it| it.input == input && it.columns.start == start);
        let places = feature.map_or(start..start + 1, |feature| feature.columns.clone());
        let mut name = data.column_name(first_column + start);
        if feature.is_some_and(|feature| feature.is_categorical) {
            // The reader names an indicator COLUMN=CATEGORY.
            name.truncate(name.find('=').unwrap_or(name.len()));
        }
        start = places.end;
        columns.push(Column {
            table,
            places,
            name,
        });
    }
    columns
}

/// The logarithm of 1 over the chance that a random column predicts these labels perfectly.
fn log_arrangements(labels: &Labels) -> f64 {
    let log_factorial = |count: usize| libm::lgamma(count as f64 + 1.0);
    let orders = log_factorial(labels.rows.len());
    let LabelValues::Classes { names, codes } = &labels.values else {
        return orders - 2_f64.ln();
    };
    let mut counts = vec![0; names.len()];
    for &class in codes {
        counts[class] += 1;
    }
    orders - log_factorial(distinct(codes)) - counts.into_iter().map(log_factorial).sum::<f64>()
}

/// What `column` looks like, if it is a leak.
fn suspicion(column: &Column, labels: &Labels, width: usize) -> Option<&'static str> {
    let all = labels.rows.len();
    let values_at = |stride: usize| -> Vec<f64> {
        let rows = labels.rows.iter().step_by(stride);
        rows.map(|&row| column.value(row)).collect()
    };
    let stride = all.div_ceil(SCREENED);
    if !is_perfect(&values_at(stride), &labels.values, stride) {
        return None;
    }
    let values = values_at(1);
    if !is_perfect(&values, &labels.values, 1) {
        return None;
    }
    let explained = match &labels.values {
        LabelValues::Classes { codes, .. } => share_between(codes, &values),
        // A smooth function of a lone column is what a regression is for.
        LabelValues::Numbers(_) if width == 1 => return None,
        LabelValues::Numbers(numbers) => correlation(&values, numbers).powi(2),
    };
    if explained >= COPY {
        Some("a copy of it")
    } else {
        is_counter(&values, &labels.values, &column.name).then_some("a counter or a clock")
    }
}

/// Whether `values`, which are those of every `stride`-th example, tell its label.
fn is_perfect(values: &[f64], labels: &LabelValues, stride: usize) -> bool {
    match labels {
        LabelValues::Classes { names, codes } => {
            // No two classes' ranges may meet.
            let mut ranges = vec![[f64::INFINITY, f64::NEG_INFINITY]; names.len()];
            for (&value, &class) in values.iter().zip(codes.iter().step_by(stride)) {
                let [low, high] = ranges[class];
                ranges[class] = [low.min(value), high.max(value)];
            }
            ranges.retain(|[low, high]| low <= high);
            sort::by_value(&mut ranges, |range| range[0]);
            ranges.windows(2).all(|pair| pair[0][1] < pair[1][0])
        }
        LabelValues::Numbers(numbers) => {
            let numbers: Vec<f64> = numbers.iter().copied().step_by(stride).collect();
            let spearman = correlation(&ranks(values), &ranks(&numbers));
            spearman.powi(2).max(correlation(values, &numbers).powi(2)) >= COPY
        }
    }
}

/// Whether the values only rise or only fall down the file in each class, are whole numbers that
/// never repeat, are timestamps, or are named as a counter or a clock is.
fn is_counter(values: &[f64], labels: &LabelValues, name: &str) -> bool {
    let is_monotone = |values: &[f64]| values.is_sorted() || values.iter().rev().is_sorted();
    let follows_file = match labels {
        LabelValues::Classes { names, codes } => {
            let mut by_class = vec![Vec::new(); names.len()];
            for (&value, &class) in values.iter().zip(codes) {
                by_class[class].push(value);
            }
            by_class.iter().all(|values| is_monotone(values))
        }
        LabelValues::Numbers(_) => is_monotone(values),
    };
    let mut sorted = values.to_vec();
    sort::numbers(&mut sorted);
    let are_serial = sorted.windows(2).all(|pair| pair[0] < pair[1])
        && sorted.iter().all(|value| value.fract() == 0.0);
    let are_timestamps = TIMESTAMPS
        .iter()
        .any(|range| values.iter().all(|value| range.contains(value)));
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    let is_named = words.any(|word| CLOCK_WORDS.split(' ').any(|clock| clock == word));
    follows_file || are_serial || are_timestamps || is_named
}
