//! Numbers, lists and aligned columns, as plain text.

use std::fmt::Display;

/// The most names in a list that has to fit a line.
const MAX_LISTED: usize = 12;

/// The shortest text that reads back as `value`.
pub(crate) fn exact(value: f64) -> String {
    // Outside this range, plain notation is mostly zeros.
    if value == 0.0 || (1e-5..1e16).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// A number to four significant digits.
pub(crate) fn short(value: f64) -> String {
    exact(format!("{value:.3e}").parse().unwrap_or(value))
}

/// The first few names, and the number of all if there are more.
pub(crate) fn short_list(names: &[String]) -> String {
    if names.len() <= MAX_LISTED {
        return names.join(", ");
    }
    format!(
        "{}, ... ({} in all)",
        names[..MAX_LISTED].join(", "),
        names.len()
    )
}

/// Rows of cells in aligned columns. The first `text_columns` are set to the left, and the others,
/// which hold numbers, to the right.
pub(crate) fn aligned(rows: &[Vec<String>], text_columns: usize) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
            if column < text_columns {
                line += &format!("{cell:width$}  ");
            } else {
                line += &format!("{cell:>width$}  ");
            }
        }
        text += line.trim_end();
        text.push('\n');
    }
    text
}

/// Names and values, a line each.
#[derive(Default)]
pub(crate) struct Facts {
    rows: Vec<Vec<String>>,
}

impl Facts {
    pub(crate) fn add(&mut self, name: &str, value: impl Display) {
        self.rows.push(vec![name.to_owned(), value.to_string()]);
    }

    pub(crate) fn add_if_some(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.add(name, value);
        }
    }

    pub(crate) fn to_text(&self) -> String {
        aligned(&self.rows, 2)
    }
}
