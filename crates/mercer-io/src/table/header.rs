//! Finding the header among titles, remarks and data.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::row::trim;
use super::{Record, body, number};
use crate::settings::Dialect;
use crate::text;

/// How far down a header is looked for.
const DEPTH: usize = 100;

/// Names that give a header away, in lower case.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Known {
    /// Those that options give or that are usual.
    pub(crate) roles: Vec<String>,
    /// Some value columns of a model's training data.
    pub(crate) earlier: Vec<String>,
}

impl Known {
    pub(crate) fn contains(&self, name: &String) -> bool {
        self.roles.contains(name) || self.earlier.contains(name)
    }
}

/// The place of the header in `rows`, or if there is none, of the first row of data.
///
/// The earlier columns count only if they are not found without their help. So a table is read for a model as it was
/// in training, whatever its other rows mention.
pub(super) fn find(rows: &[Record], dialect: &Dialect, known: &Known) -> Result<usize, usize> {
    let place = find_by(rows, dialect, &known.roles);
    if known.earlier.is_empty() {
        return place;
    }
    let found = match place {
        Ok(header) => names(Some(&rows[header]), &rows[header + 1..]),
        Err(first) => names(None, &rows[first..]),
    };
    if known
        .earlier
        .iter()
        .all(|wanted| found.iter().any(|name| name.to_lowercase() == *wanted))
    {
        return place;
    }
    find_by(rows, dialect, &[&known.roles[..], &known.earlier].concat())
}

fn find_by(rows: &[Record], dialect: &Dialect, known: &[String]) -> Result<usize, usize> {
    let place = if dialect.skip.is_some() {
        0
    } else {
        first_row(rows, known)
    };
    let (row, body) = (&rows[place], &rows[place + 1..]);
    let is_header = dialect.header.unwrap_or_else(|| {
        known_names(row, known) > 0 || !(looks_like_data(row, body) || is_example(row))
    });
    match place.checked_sub(1) {
        _ if is_header => Ok(place),
        // What is left above is a header that does not fit its rows, which the user has to hear about.
        Some(above) if dialect.header.is_none() && !rows[above].is_comment() => Ok(above),
        // NumPy writes its header as a remark.
        Some(above) if dialect.header.is_none() && fits_as_names(&rows[above], row) => Ok(above),
        _ => Err(place),
    }
}

/// The first row as full as the table's rows are, unless one near it has names that headers have.
fn first_row(rows: &[Record], known: &[String]) -> usize {
    let lower = rows[rows.len().min(2 * DEPTH) / 2..].iter().take(DEPTH);
    let mut widths: Vec<usize> = lower.map(|row| row.filled().count()).collect();
    widths.sort_unstable();
    let usual = widths[widths.len() / 4];
    let is_full = |row: &Record| {
        let index = usize::from(row.cells.len() > 1 && trim(&row.cells[0]).is_empty());
        row.filled().count() + index >= usual && !row.is_comment()
    };
    let full = rows.iter().take(DEPTH).position(is_full).unwrap_or(0);
    let has_names = |&place: &usize| {
        let (row, count) = (&rows[place], known_names(&rows[place], known));
        let is_words =
            || place < 10 && row.filled().count() >= usual && !row.filled().any(number::is_numeric);
        count > 1
            || (count == 1
                && if place <= full {
                    2 * row.filled().count() > usual
                } else {
                    is_words()
                })
    };
    // A preamble may mention some of the names, but the header has the most. Ties go upwards from the first full row.
    let places = (0..=full).rev().chain(full + 1..rows.len().min(DEPTH));
    let named = places
        .filter(has_names)
        .min_by_key(|&place| Reverse(known_names(&rows[place], known)));
    named
        .or_else(|| below_preamble(rows, full))
        .unwrap_or_else(|| {
            // R's header is one cell short, as it has none above the row names.
            let is_short = |row: &Record| {
                row.filled().count() + 1 == usual && !row.filled().any(number::is_numeric)
            };
            let is_data = rows[full].filled().any(number::is_numeric);
            full.checked_sub(1)
                .filter(|&above| is_data && is_short(&rows[above]) && !rows[above].is_comment())
                .unwrap_or(full)
        })
}

/// The header of a table of numbers, below lines as wide as its rows, such as an instrument's `Operator,Ann`.
fn below_preamble(rows: &[Record], full: usize) -> Option<usize> {
    let is_numbers = |row: &Record| row.filled().all(number::is_numeric);
    let start = rows
        .iter()
        .take(DEPTH)
        .position(is_numbers)
        .filter(|&start| start > full + 1)?;
    let has_axis = |place: usize| known_names(&rows[place], &["t".into(), "time".into()]) > 0;
    // The row just above the numbers may hold their units.
    let has_units = rows[start - 1].filled().any(body::is_unit);
    let is_above = !has_axis(start - 1) && (has_units || has_axis(start - 2) || start - 2 == full);
    let place = if is_above { start - 2 } else { start - 1 };
    let is_setting = |row: &Record| {
        row.filled()
            .next()
            .is_some_and(|name| number::parse(name, None).is_none())
    };
    let (width, body) = (rows[start].filled().count(), &rows[start..]);
    let fits =
        rows[place].filled().count() == width && !rows[place].filled().any(number::is_numeric);
    (width > 1
        && fits
        && rows[full..start].iter().all(is_setting)
        && 4 * body.iter().filter(|row| is_numbers(row)).count() >= 3 * body.len())
    .then_some(place)
}

fn known_names(row: &Record, known: &[String]) -> usize {
    let is_known = |cell: &String| known.contains(cell) && !number::is_numeric(cell.as_bytes());
    let cells = row.filled().take(50).map(|cell| {
        text::decode(cell)
            .trim_start_matches(['#', ' '])
            .to_lowercase()
    });
    cells.filter(is_known).collect::<FxHashSet<_>>().len()
}

/// Data has numbers, and otherwise only a name and words that come again below. Numbers that count from 0 are pandas'
/// names, and a long run that rises or falls, as no row below does, is an axis.
fn looks_like_data(row: &Record, body: &[Record]) -> bool {
    let recurs = |(column, cell): (usize, &[u8])| {
        number::is_numeric(cell)
            || (column > 0 && super::is_missing(trim(cell)))
            || body
                .iter()
                .any(|other| other.cells.get(column) == Some(cell))
            || (column == 0 && starts_with_name(row, body))
    };
    let counts = row
        .filled()
        .zip(0..)
        .all(|(cell, place): (_, usize)| cell == place.to_string().as_bytes());
    let is_whole = |row: &Record| row.filled().all(|cell| cell.iter().all(u8::is_ascii_digit));
    let is_names = counts && (row.filled().count() > 3 || !body.iter().all(is_whole));
    row.filled().any(number::is_numeric)
        && row.cells.iter().enumerate().all(recurs)
        && !is_names
        && (!is_axis(row) || body.iter().any(is_axis))
}

/// Whether the first cell names an example: it is numbered like those below it, or the row has a class of theirs.
fn starts_with_name(row: &Record, body: &[Record]) -> bool {
    let stem = |cell: &[u8]| {
        cell.iter()
            .copied()
            .filter(|byte| !byte.is_ascii_digit())
            .collect::<Vec<u8>>()
    };
    let (first, own) = (&row.cells[0], stem(&row.cells[0]));
    let is_alike = |other: &Record| other.cells.get(0).is_some_and(|cell| stem(cell) == own);
    let is_class = |(column, cell): (usize, &[u8])| {
        !number::is_numeric(cell)
            && !super::is_missing(trim(cell))
            && body
                .iter()
                .any(|other| other.cells.get(column) == Some(cell))
    };
    (own.len() < first.len() && !body.is_empty() && body.iter().take(5).all(is_alike))
        || row.cells.iter().enumerate().skip(1).any(is_class)
}

/// Whether the row is a lone tree, sequence or sentence, which no one would call a column.
fn is_example(row: &Record) -> bool {
    let [cell] = row.filled().take(2).collect::<Vec<_>>()[..] else {
        return false;
    };
    matches!(cell, [b'(', .., b')'])
        || (cell.len() >= 6 && cell.iter().all(|letter| b"ACGTUNacgtun".contains(letter)))
        || (cell.len() >= 15 && cell.iter().all(u8::is_ascii_uppercase))
        || cell.split(|&byte| byte == b' ').count() > 4
}

fn is_axis(row: &Record) -> bool {
    let values = || row.filled().map(|cell| number::parse(cell, None));
    values().all(|value| value.is_some())
        && values().count() >= 8
        && (values().is_sorted_by(|a, b| a < b) || values().is_sorted_by(|a, b| a > b))
}

fn fits_as_names(remark: &Record, row: &Record) -> bool {
    row.cells.len() > 1 && remark.cells.len() == row.cells.len()
}

/// The name of each column. It is empty for an index in the first column, and for columns with nothing in them.
pub(super) fn names(heading: Option<&Record>, body: &[Record]) -> Vec<String> {
    let cell = |row: &'_ Record, column| {
        row.cells
            .get(column)
            .map(trim)
            .is_some_and(|cell| !cell.is_empty())
    };
    let is_used = |column| body.iter().any(|row| cell(row, column));
    let Some(heading) = heading else {
        let widest = body.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let width = (0..widest)
            .rfind(|&column| is_used(column))
            .map_or(0, |last| last + 1);
        return (1..=width).map(|column| format!("x{column}")).collect();
    };
    let mut names: Vec<String> = heading
        .cells
        .iter()
        .map(|cell| text::composed(trim(cell)).into_owned())
        .collect();
    if let Some(name) = names[0]
        .strip_prefix('#')
        .map(str::trim_start)
        .filter(|name| !name.is_empty())
    {
        names[0] = name.to_owned();
    }
    let first = (0..names.len())
        .find(|&column| !names[column].is_empty() || is_used(column))
        .unwrap_or(0);
    for (column, name) in names.iter_mut().enumerate() {
        if name.is_empty() || name.starts_with("Unnamed: ") {
            // Each time pandas reads and saves a table, the last index becomes a column `Unnamed: 0`.
            let is_value = column > first && is_used(column) && !name.starts_with("Unnamed: 0");
            *name = if is_value {
                format!("column{}", column + 1)
            } else {
                String::new()
            };
        }
    }
    while names.pop_if(|name| name.is_empty()).is_some() {}
    names
}

/// Whether every row has one cell more than the header's `width`, and starts with a name of its own. If
/// they are `counted`, the names must be R's 1, 2, 3.
pub(super) fn lacks_first(width: usize, body: &[Record], counted: bool) -> bool {
    let is_name = |(row, count): (&Record, usize)| match counted {
        true => row.cells[0] == *count.to_string().as_bytes(),
        false => !number::is_numeric(&row.cells[0]) || row.cells[0].iter().all(u8::is_ascii_digit),
    };
    let firsts: FxHashSet<_> = body.iter().map(|row| row.cells.get(0)).collect();
    body.iter().all(|row| row.cells.len() == width + 1)
        && body.iter().any(|row| !trim(&row.cells[width]).is_empty())
        && firsts.len() == body.len()
        && body.iter().zip(1..).all(is_name)
}
