//! Column names, from the cells of a header.

use rustc_hash::FxHashSet;

use super::record::Record;
use super::{cell, number};
use crate::readers::text;

/// The name of each column of `body`. Without a header, they are `x1`, `x2` and so on.
pub(super) fn of(header_row: Option<&Record>, body: &[Record]) -> Vec<String> {
    let is_used = |column| body.iter().any(|row| !row.trimmed(column).is_empty());
    if let Some(header_row) = header_row {
        return clean(&header_row.cells, &is_used);
    }
    let widest = body.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let last_used = (0..widest).rfind(|&column| is_used(column));
    let width = last_used.map_or(0, |last| last + 1);
    (1..=width).map(|column| format!("x{column}")).collect()
}

/// The names in a header of at least one cell. A name is empty for an index in the first column,
/// and for a nameless column with nothing in it. Such names at the end are left off.
pub(super) fn clean(cells: &csv::ByteRecord, is_used: &dyn Fn(usize) -> bool) -> Vec<String> {
    let name = |raw| text::normalize(cell::trim(raw)).into_owned();
    let mut names: Vec<String> = cells.iter().map(name).collect();
    // NumPy writes its header as a remark.
    if let Some(name) = names[0].strip_prefix('#').map(str::trim_start)
        && !name.is_empty()
    {
        names[0] = name.to_owned();
    }
    let first = (0..names.len())
        .find(|&column| !names[column].is_empty() || is_used(column))
        .unwrap_or(0);
    for (column, name) in names.iter_mut().enumerate() {
        if name.is_empty() || name.starts_with("Unnamed: ") {
            // Each time pandas reads and saves a table, the last index becomes `Unnamed: 0`.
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

/// Whether every row has one cell more than the header's `width`, and starts with a name of its
/// own. If they `must_count`, the names have to be R's 1, 2, 3.
pub(super) fn has_row_names(width: usize, body: &[Record], must_count: bool) -> bool {
    let mut seen = FxHashSet::default();
    for (row, row_number) in body.iter().zip(1_usize..) {
        if row.cells.len() != width + 1 {
            return false;
        }
        let first = &row.cells[0];
        let is_name = if must_count {
            first == row_number.to_string().as_bytes()
        } else {
            !number::is_numeric(first) || first.iter().all(u8::is_ascii_digit)
        };
        if !is_name || !seen.insert(first) {
            return false;
        }
    }
    // Otherwise the rows merely end in a delimiter.
    body.iter().any(|row| !row.trimmed(width).is_empty())
}
