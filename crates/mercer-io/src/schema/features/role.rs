//! What a column of a table holds, going by all its rows. `docs/tables.md` lists the rules.

use mercer::{Result, setting};
use rustc_hash::FxHashSet;

use super::column::{Column, Values, values_at};
use super::dates::Moments;
use super::texts::{Text, present, rows_with};
use super::{indicators, quantities};
use crate::job::Job;
use crate::limits;
use crate::recipe::{DateColumn, Learned};
use crate::wording::quoted;

/// Text with no more distinct values than this is a category, even in a table of few rows.
pub(super) const FEW_CATEGORIES: usize = 10;
/// Quantities with no more distinct values than this, such as doses, may be meant as categories.
const FEW_QUANTITIES: usize = 5;
/// Among measurements, so many distinct words are remarks such as `unknown` or `<LOD`.
pub(super) const FEW_REMARKS: usize = 3;
/// In a column with this share of numbers, all other cells are faults.
const MIN_NUMERIC_SHARE: f64 = 0.9;
/// In fewer rows, a measurement may count up or stay the same by chance.
const MIN_ROWS_TO_LEAVE_OUT: usize = 20;
/// Among very many distinct texts, none with this many rows shows that they name records.
const MIN_ROWS_OF_CATEGORY: usize = 10;
/// A table may be a sample of a larger one. Its counter then skips rows, but it keeps at least
/// one in so many on average, and starts within so many of its mean steps from 0.
const MAX_COUNTER_STEP: f64 = 100.0;
const MAX_STEPS_TO_FIRST_COUNT: f64 = 10.0;
/// Names that end in one of these words are those of identifiers.
const ID_WORDS: [&str; 9] = [
    "id", "no", "nr", "number", "index", "idx", "key", "row", "rownames",
];
/// Names that end in one of these are those of measurements, even if they count up.
const TIME_WORDS: [&str; 9] = [
    "t", "time", "age", "hour", "day", "days", "week", "month", "year",
];

pub(super) enum Role {
    /// `unit` is how each cell is written, with `#` for its number.
    Number {
        unit: Option<String>,
    },
    Category {
        categories: Vec<String>,
    },
    Date(DateColumn),
    FreeText {
        vocabulary: Vec<String>,
    },
    LeftOut(Reason),
}

/// Why a column is left out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Empty,
    Constant,
    Counter,
    NumericId,
    Names,
    MixedUnits,
}

impl Role {
    pub(super) const NUMBER: Self = Self::Number { unit: None };

    /// The role that the column had in the earlier data.
    pub(super) fn recall(name: &str, earlier: &Learned) -> Self {
        if let Some(categories) = earlier.levels.get(name).cloned() {
            Self::Category { categories }
        } else if let Some(vocabulary) = earlier.words.get(name).cloned() {
            Self::FreeText { vocabulary }
        } else if let Some(dates) = earlier.dates.get(name) {
            Self::Date(dates.clone())
        } else {
            let unit = earlier.cell_units.get(name).cloned();
            Self::Number { unit }
        }
    }

    /// Puts the role in the recipe, for [`Self::recall`].
    pub(super) fn record(&self, name: &str, learned: &mut Learned) {
        let name = || name.to_owned();
        match self {
            Self::Number { unit } => learned
                .cell_units
                .extend(unit.clone().map(|it| (name(), it))),
            Self::Category { categories } => learned.levels.extend([(name(), categories.clone())]),
            Self::Date(dates) => learned.dates.extend([(name(), dates.clone())]),
            Self::FreeText { vocabulary } => learned.words.extend([(name(), vocabulary.clone())]),
            Self::LeftOut(_) => learned.left_out.push(name()),
        }
    }

    pub(super) fn decide(column: &Column, job: &Job) -> Result<Self> {
        if column.values().all(f64::is_nan) {
            return Ok(Self::LeftOut(Reason::Empty));
        }
        let Some(texts) = column.texts else {
            return Ok(Self::of_numbers(column, column.values()));
        };
        if is_listed(column.name, &job.settings.categorical) {
            let count = present(texts).count();
            let limit = limits::CATEGORIES;
            ensure!(
                count <= limit,
                "column ",
                quoted(column.name),
                " has {count} categories, over the limit of {limit}; ",
                setting("drop"),
                " it"
            );
            return Ok(Self::category(column, texts));
        }
        if column.faults.word.is_none() || holds_numbers(texts) {
            let number_of = |text: &Text| text.number.unwrap_or(f64::NAN);
            let numbers = column.decoded(&texts.iter().map(number_of).collect::<Vec<_>>());
            return Ok(Self::of_numbers(column, values_at(&numbers, 0, 1)));
        }
        if column.may_be_left_out && is_constant(column.values()) {
            return Ok(Self::LeftOut(Reason::Constant));
        }
        if let Some(moments) = Moments::recognise(texts) {
            let order = moments.order(column.name, job.settings.dates)?;
            return Ok(Self::Date(moments.learn(order)));
        }
        Ok(Self::of_text(column, texts, job))
    }

    fn of_numbers(column: &Column, numbers: Values) -> Self {
        if !column.may_be_left_out || column.faults.number.is_some() {
            return Self::NUMBER;
        }
        if is_constant(numbers.clone()) {
            Self::LeftOut(Reason::Constant)
        } else if counts_rows(numbers.clone(), column.is_first)
            && !ends_in(column.name, &TIME_WORDS)
        {
            Self::LeftOut(Reason::Counter)
        } else if ends_in(column.name, &ID_WORDS) && are_distinct_integers(numbers) {
            Self::LeftOut(Reason::NumericId)
        } else {
            Self::NUMBER
        }
    }

    fn of_text(column: &Column, texts: &[Text], job: &Job) -> Self {
        let distinct = present(texts).count();
        let repeats = 2 * distinct <= rows_with(present(texts));
        let is_id = ends_in(column.name, &ID_WORDS);
        let has_few_levels = repeats && distinct <= FEW_QUANTITIES;
        if !has_few_levels
            && !is_id
            && let Some(unit) = quantities::shared_unit(texts, column.decimal_mark)
        {
            let unit = Some(unit).filter(|unit| unit != quantities::BARE);
            return Self::Number { unit };
        }
        let has_common_text = texts.iter().any(|text| text.count >= MIN_ROWS_OF_CATEGORY);
        if distinct <= FEW_CATEGORIES || (repeats && distinct <= limits::CATEGORIES) {
            return Self::category(column, texts);
        }
        let has_several_words = |text: &&Text| {
            text.text.contains(char::is_whitespace) && indicators::words(&text.text).len() > 1
        };
        if 2 * present(texts).filter(has_several_words).count() > distinct {
            let vocabulary = indicators::vocabulary(texts, column.values.len());
            if !vocabulary.is_empty() {
                return Self::FreeText { vocabulary };
            }
        }
        if (repeats && has_common_text) || is_listed(column.name, &job.settings.covariates) {
            return Self::category(column, texts);
        }
        let has_unit = |text: &Text| text.text.contains([' ', '.', '%', '$', '(']);
        if quantities::are_quantities(texts) && present(texts).any(has_unit) {
            return Self::LeftOut(Reason::MixedUnits);
        }
        Self::LeftOut(Reason::Names)
    }

    fn category(column: &Column, texts: &[Text]) -> Self {
        let categories = indicators::categories(texts, column.values.len());
        Self::Category { categories }
    }
}

/// Whether an option's list has the column, in any letter case.
pub(super) fn is_listed(name: &str, list: &[String]) -> bool {
    list.iter()
        .any(|item| item.to_lowercase() == name.to_lowercase())
}

/// Whether a table has rows enough to tell that a column is of no use.
pub(super) fn can_judge(rows: usize) -> bool {
    rows >= MIN_ROWS_TO_LEAVE_OUT
}

/// Whether a column's words are only faults or remarks among its numbers. Beside a few distinct
/// numbers, a word that repeats is one more code, as in `0`, `1`, `2`, `3+`.
fn holds_numbers(texts: &[Text]) -> bool {
    let numerals = present(texts).filter(|text| text.number.is_some_and(|it| !it.is_nan()));
    let mut words = present(texts).filter(|text| text.number.is_none());
    let numeric_rows = rows_with(numerals.clone()) as f64;
    let numeric_share = numeric_rows / (numeric_rows + rows_with(words.clone()) as f64);
    if numerals.count() > FEW_CATEGORIES {
        numeric_share >= MIN_NUMERIC_SHARE || words.count() <= FEW_REMARKS
    } else {
        numeric_share >= 0.5 && words.all(|word| word.count == 1)
    }
}

/// A gap beside one value is a second value, and NaN equals nothing.
fn is_constant(mut values: Values) -> bool {
    let first = values.clone().next();
    values.all(|value| Some(value) == first)
}

/// Any column may go 0, 1, 2 or 1, 2, 3. The first may also skip, as in a sample of rows.
fn counts_rows(values: Values, is_first: bool) -> bool {
    let is_count = |value: f64| value.fract() == 0.0 && value >= 0.0;
    if !values.clone().is_sorted_by(|a, b| a < b) || !values.clone().all(is_count) {
        return false;
    }
    let values: Vec<f64> = values.collect();
    let step = (values[values.len() - 1] - values[0]) / (values.len() - 1) as f64;
    if step == 1.0 && values[0] <= 1.0 {
        return true;
    }
    // Even steps of more than 1 are a design, such as a ladder of doses.
    let is_ladder = step > 1.0 && values.windows(2).all(|pair| pair[1] - pair[0] == step);
    let starts_low = values[0] <= MAX_STEPS_TO_FIRST_COUNT * step;
    is_first && !is_ladder && step <= MAX_COUNTER_STEP && starts_low
}

fn are_distinct_integers(mut values: Values) -> bool {
    let mut seen = FxHashSet::default();
    values.all(|value| value.fract() == 0.0 && seen.insert(value.to_bits()))
}

/// Whether the last word of a name such as `PassengerId`, `customerID` or `row_no` is among `words`.
fn ends_in(name: &str, words: &[&str]) -> bool {
    let name = name.trim_end_matches(|c: char| !c.is_alphanumeric());
    let mut start = 0;
    let mut previous = ' ';
    for (place, letter) in name.char_indices() {
        if !previous.is_alphanumeric() || (previous.is_lowercase() && letter.is_uppercase()) {
            start = place;
        }
        previous = letter;
    }
    words
        .iter()
        .any(|word| word.eq_ignore_ascii_case(&name[start..]))
}
