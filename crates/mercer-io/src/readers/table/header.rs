//! Finding the header among titles, remarks and data.
//!
//! This takes two steps: find the first row of the table proper, and then judge whether that row
//! holds names or data.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::record::Record;
use super::{cell, names, number};
use crate::readers::{smiles, text};
use crate::settings::Dialect;

/// How far down a header is looked for.
const MAX_DEPTH: usize = 100;
/// How far down a row is believed to be the header on the strength of one known name.
const MAX_DEPTH_FOR_ONE_NAME: usize = 10;
/// How many cells of a row are searched for known names.
const MAX_SEARCHED_CELLS: usize = 50;
/// Fewer numbers may rise or fall by chance.
const MIN_AXIS_LENGTH: usize = 8;

/// Names that give a header away, in lower case.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct HeaderHints {
    /// Those that options give or that are usual.
    pub(crate) roles: Vec<String>,
    /// Some value columns of a model's training data.
    pub(crate) earlier: Vec<String>,
}

impl HeaderHints {
    pub(crate) fn contains(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.roles.contains(&name) || self.earlier.contains(&name)
    }
}

/// The index of the row that a table starts with.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Header(usize),
    Data(usize),
}

/// The earlier columns count only if they are not found without their help. So a table is read for
/// a model as it was in training, whatever its other rows mention.
pub(super) fn find(rows: &[Record], dialect: &Dialect, hints: &HeaderHints) -> Start {
    let start = find_by(rows, dialect, &hints.roles);
    if hints.earlier.is_empty() {
        return start;
    }
    let found = match start {
        Start::Header(index) => names::of(Some(&rows[index]), &rows[index + 1..]),
        Start::Data(index) => names::of(None, &rows[index..]),
    };
    let is_found = |wanted: &String| found.iter().any(|name| name.to_lowercase() == *wanted);
    if hints.earlier.iter().all(is_found) {
        return start;
    }
    find_by(rows, dialect, &[&hints.roles[..], &hints.earlier].concat())
}

fn find_by(rows: &[Record], dialect: &Dialect, known: &[String]) -> Start {
    let index = match dialect.skip {
        Some(_) => 0,
        None => first_row(rows, known),
    };
    match dialect.header {
        Some(true) => return Start::Header(index),
        Some(false) => return Start::Data(index),
        None => {}
    }
    let row = &rows[index];
    let body = &rows[index + 1..];
    let is_data = || looks_like_data(row, body) || is_lone_example(row) || has_molecule(row, body);
    if count_known(row, known) > 0 || !is_data() {
        return Start::Header(index);
    }
    if let Some(above) = rows[..index].last() {
        // NumPy writes its header as a remark. Any other row above is a header that does not fit
        // its rows, which the user has to hear about.
        let is_as_wide = row.cells.len() > 1 && above.cells.len() == row.cells.len();
        if !above.is_comment() || is_as_wide {
            return Start::Header(index - 1);
        }
    }
    Start::Data(index)
}

/// The first row as full as the table's rows are, unless one near it has names that headers have.
fn first_row(rows: &[Record], known: &[String]) -> usize {
    let width = usual_width(rows);
    let is_full = |row: &Record| {
        // An index has no name.
        let has_index = row.cells.len() > 1 && row.trimmed(0).is_empty();
        row.filled_count() + usize::from(has_index) >= width && !row.is_comment()
    };
    let first_full = rows.iter().take(MAX_DEPTH).position(is_full).unwrap_or(0);
    row_with_known_names(rows, known, first_full, width)
        .or_else(|| row_below_preamble(rows, first_full))
        .or_else(|| short_header_above(rows, first_full, width))
        .unwrap_or(first_full)
}

/// The lower quartile of the filled cells in a row, among rows that lie well below any preamble.
fn usual_width(rows: &[Record]) -> usize {
    let start = (rows.len() / 2).min(MAX_DEPTH);
    let lower_rows = rows[start..].iter().take(MAX_DEPTH);
    let mut widths: Vec<usize> = lower_rows.map(Record::filled_count).collect();
    widths.sort_unstable();
    widths[widths.len() / 4]
}

/// A preamble may mention some of the names, but the header has the most.
fn row_with_known_names(
    rows: &[Record],
    known: &[String],
    first_full: usize,
    width: usize,
) -> Option<usize> {
    let is_candidate = |&index: &usize| {
        let row = &rows[index];
        match count_known(row, known) {
            0 => false,
            1 if index <= first_full => 2 * row.filled_count() > width,
            1 => index < MAX_DEPTH_FOR_ONE_NAME && row.filled_count() >= width && !row.has_number(),
            _ => true,
        }
    };
    // Ties go to the first in this order.
    let upwards = (0..=first_full).rev();
    let downwards = first_full + 1..rows.len().min(MAX_DEPTH);
    let candidates = upwards.chain(downwards).filter(is_candidate);
    candidates.min_by_key(|&index| Reverse(count_known(&rows[index], known)))
}

/// The header of a table of numbers, below lines as wide as its rows, such as an instrument's
/// `Operator,Ann`.
fn row_below_preamble(rows: &[Record], first_full: usize) -> Option<usize> {
    let is_all_numbers = |row: &Record| row.filled().all(number::is_numeric);
    let body_start = rows.iter().take(MAX_DEPTH).position(is_all_numbers)?;
    if body_start <= first_full + 1 {
        return None;
    }
    // The row just above the numbers is the header, unless it holds their units.
    let above = body_start - 1;
    let names_axis = |index: usize| count_known(&rows[index], &["t".into(), "time".into()]) > 0;
    let has_units = rows[above].filled().any(cell::is_unit);
    let is_units =
        !names_axis(above) && (has_units || names_axis(above - 1) || above - 1 == first_full);
    let header = if is_units { above - 1 } else { above };

    let starts_with_word = |row: &Record| {
        let first = row.filled().next();
        first.is_some_and(|cell| number::parse(cell, None).is_none())
    };
    let body = &rows[body_start..];
    let width = body[0].filled_count();
    let fits = width > 1 && rows[header].filled_count() == width && !rows[header].has_number();
    let is_preamble = rows[first_full..body_start].iter().all(starts_with_word);
    let numeric_rows = body.iter().filter(|row| is_all_numbers(row)).count();
    (fits && is_preamble && 4 * numeric_rows >= 3 * body.len()).then_some(header)
}

/// R's header is one cell short, as it has none above the row names.
fn short_header_above(rows: &[Record], first_full: usize, width: usize) -> Option<usize> {
    let above = rows[..first_full].last()?;
    let is_header = above.filled_count() + 1 == width && !above.has_number() && !above.is_comment();
    (is_header && rows[first_full].has_number()).then_some(first_full - 1)
}

/// How many of the `known` names a row has.
fn count_known(row: &Record, known: &[String]) -> usize {
    let mut found = FxHashSet::default();
    for cell in row.filled().take(MAX_SEARCHED_CELLS) {
        let name = text::decode(cell);
        let name = name.trim_start_matches(['#', ' ']).to_lowercase();
        if known.contains(&name) && !number::is_numeric(name.as_bytes()) {
            found.insert(name);
        }
    }
    found.len()
}

/// Data has numbers, and otherwise only a name and words that come again below. A long run of
/// numbers that rises or falls, as no row below does, is an axis.
fn looks_like_data(row: &Record, body: &[Record]) -> bool {
    let is_data_cell = |column: usize| {
        number::is_numeric(&row.cells[column])
            || (column > 0 && cell::is_missing(row.trimmed(column)))
            || recurs(row, column, body)
            || (column == 0 && starts_with_example_name(row, body))
    };
    row.has_number()
        && (0..row.cells.len()).all(is_data_cell)
        && !has_pandas_names(row, body)
        && (!is_axis(row) || body.iter().any(is_axis))
}

/// Whether a cell of `row` comes again in its column.
fn recurs(row: &Record, column: usize, body: &[Record]) -> bool {
    let cell = row.cells.get(column);
    body.iter().any(|other| other.cells.get(column) == cell)
}

/// pandas calls the columns of an array 0, 1, 2 and so on.
fn has_pandas_names(row: &Record, body: &[Record]) -> bool {
    let mut cells = row.filled().enumerate();
    let counts_from_zero = cells.all(|(index, cell)| cell == index.to_string().as_bytes());
    // In a narrow table of whole numbers, that may happen by chance.
    let is_whole = |row: &Record| row.filled().flatten().all(u8::is_ascii_digit);
    counts_from_zero && (row.filled_count() > 3 || !body.iter().all(is_whole))
}

/// Whether the first cell names an example: it is numbered like those below it, or the row has a
/// class of theirs.
fn starts_with_example_name(row: &Record, body: &[Record]) -> bool {
    const COMPARED_ROWS: usize = 5;
    let without_digits = |cell: &[u8]| {
        let mut stem = cell.to_vec();
        stem.retain(|byte| !byte.is_ascii_digit());
        stem
    };
    let stem = without_digits(&row.cells[0]);
    let has_stem = |other: &Record| other.cells.get(0).map(without_digits).as_ref() == Some(&stem);
    let is_numbered_alike = stem.len() < row.cells[0].len()
        && !body.is_empty()
        && body.iter().take(COMPARED_ROWS).all(has_stem);
    let is_class = |column: usize| {
        !number::is_numeric(&row.cells[column])
            && !cell::is_missing(row.trimmed(column))
            && recurs(row, column, body)
    };
    is_numbered_alike || (1..row.cells.len()).any(is_class)
}

/// Whether the row is a lone tree, sequence or sentence. The lengths are those beyond which no one
/// would call a column so.
fn is_lone_example(row: &Record) -> bool {
    let mut cells = row.filled();
    let (Some(cell), None) = (cells.next(), cells.next()) else {
        return false;
    };
    let is_tree = matches!(cell, [b'(', .., b')']);
    let is_dna = cell.len() >= 6 && cell.iter().all(|letter| b"ACGTUNacgtun".contains(letter));
    let is_protein = cell.len() >= 15 && cell.iter().all(u8::is_ascii_uppercase);
    let is_sentence = cell.split(|&byte| byte == b' ').count() > 4;
    is_tree || is_dna || is_protein || is_sentence
}

/// Whether the row has SMILES, in a column of molecules. Files named `.smi` have no header.
fn has_molecule(row: &Record, body: &[Record]) -> bool {
    (0..row.cells.len().min(MAX_SEARCHED_CELLS)).any(|column| {
        let cell = |row: &Record| {
            let text = text::decode(row.cells.get(column)?);
            Some(smiles::without_name(&text).to_owned())
        };
        let cells = std::iter::once(row).chain(body).filter_map(cell);
        cell(row).is_some_and(|it| smiles::is_valid(&it)) && smiles::are_molecules(cells)
    })
}

fn is_axis(row: &Record) -> bool {
    let values = row.filled().map(|cell| number::parse(cell, None));
    let Some(values) = values.collect::<Option<Vec<f64>>>() else {
        return false;
    };
    values.len() >= MIN_AXIS_LENGTH
        && (values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b))
}
