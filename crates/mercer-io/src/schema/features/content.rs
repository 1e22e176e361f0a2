//! Telling whether a column holds numbers, categories or names.

use mercer::{Result, message, setting};
use rustc_hash::FxHashSet;

use crate::job::Job;
use crate::readers::table::{Row, Table};
use crate::schema::columns::NamedColumn;
use crate::wording::quoted;

/// Text with no more distinct values than this is a category, even in a table of few rows.
const FEW_CATEGORIES: usize = 10;
/// Quantities with no more distinct values than this, such as doses, may be meant as categories.
const FEW_QUANTITIES: usize = 5;
/// Longer text after a number is no unit.
const MAX_UNIT_LENGTH: usize = 8;

/// What a column holds.
pub(super) enum Content {
    Numbers,
    Categories,
    /// Text that seldom repeats.
    Names,
}

/// Goes by the earlier data, the options, or else the sample.
pub(super) fn content_of(column: &NamedColumn, table: &Table, job: &Job) -> Result<Content> {
    let NamedColumn { index, ref name } = *column;
    let is_column = |given: &String| given.to_lowercase() == name.to_lowercase();
    match &job.earlier {
        Some(earlier) if earlier.levels.contains_key(name) => return Ok(Content::Categories),
        Some(_) => return Ok(Content::Numbers),
        None if job.settings.categorical.iter().any(is_column) => return Ok(Content::Categories),
        None => {}
    }
    let is_known = |row: &Row| !row.number(index).is_ok_and(f64::is_nan);
    let known: Vec<Row> = table.sample().filter(is_known).collect();
    if 2 * known.iter().filter(|row| row.is_numeric(index)).count() >= known.len() {
        return Ok(Content::Numbers);
    }
    let distinct: FxHashSet<&[u8]> = known.iter().map(|row| row.bytes(index)).collect();
    let repeats = 2 * distinct.len() <= known.len();
    let are_quantities = known.iter().all(|row| is_quantity(&row.text(index)));
    if are_quantities && !(repeats && distinct.len() <= FEW_QUANTITIES) {
        let why = message![
            quoted(&known[0].text(index)),
            " is a number with a unit or sign; keep only the number, or give ",
            setting("categorical"),
            " or ",
            setting("drop"),
            " for the column"
        ];
        return Err(known[0].error(index, why));
    }
    if repeats || distinct.len() <= FEW_CATEGORIES {
        Ok(Content::Categories)
    } else {
        Ok(Content::Names)
    }
}

/// Whether the text is like `1.5 kg`, `$20`, `12%` or `(3.5)`.
fn is_quantity(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let unit = text.trim_start_matches(|c: char| c.is_numeric() || ".,".contains(c));
    unit.len() < text.len()
        && !unit.contains(|c: char| c.is_ascii_digit())
        && unit.chars().count() <= MAX_UNIT_LENGTH
}
