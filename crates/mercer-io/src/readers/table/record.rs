//! A row as it is in the file, before it is known to be a header, a remark or data.

use csv::ByteRecord;

use super::{cell, number};

#[derive(Clone, Default)]
pub(super) struct Record {
    pub(super) cells: ByteRecord,
    /// Where it is, by the table's [`Numbering`].
    pub(super) line: u64,
    /// Which cells the format itself holds as numbers. They have a decimal point, whatever the text
    /// round them has.
    pub(super) typed: Vec<bool>,
    /// The value of each cell that comes without its text, and NaN for the others. It is empty if
    /// all have text.
    pub(super) numbers: Vec<f64>,
}

impl Record {
    pub(super) fn is_typed(&self, column: usize) -> bool {
        self.typed.get(column) == Some(&true)
    }

    pub(super) fn untyped_cells(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let columns = (0..self.cells.len()).filter(|&column| !self.is_typed(column));
        columns.map(|column| &self.cells[column])
    }

    /// A cell without the spaces round it. A row that ends early has empty cells.
    pub(super) fn trimmed(&self, column: usize) -> &[u8] {
        cell::trim(self.cells.get(column).unwrap_or_default())
    }

    /// The trimmed cells that are not empty.
    pub(super) fn filled(&self) -> impl Iterator<Item = &[u8]> {
        let cells = self.cells.iter().map(cell::trim);
        cells.filter(|cell| !cell.is_empty())
    }

    pub(super) fn filled_count(&self) -> usize {
        self.filled().count()
    }

    pub(super) fn has_number(&self) -> bool {
        self.filled().any(number::is_numeric)
    }

    /// Whether it is empty, or a rule such as `----,----`.
    pub(super) fn is_blank(&self) -> bool {
        // One or two dashes may stand for a missing value.
        let is_rule = |cell: &[u8]| cell.len() > 2 && cell.iter().all(|byte| b"-=".contains(byte));
        self.filled().all(is_rule)
    }

    pub(super) fn is_comment(&self) -> bool {
        let first = self.cells.get(0).unwrap_or_default();
        first.starts_with(b"#") && !cell::is_missing(first)
    }
}

/// How the user would find a row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbering {
    /// By its line of text, from 1.
    Lines,
    /// By its row in a spreadsheet or a Parquet file, from 1.
    Rows,
    /// By its position in a frame, from 0.
    FrameRows,
}

impl Numbering {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Lines => "line",
            Self::Rows | Self::FrameRows => "row",
        }
    }

    /// What messages call a row.
    pub(super) fn place(self, record: &Record) -> String {
        let origin = match self {
            Self::FrameRows => " (from 0)",
            Self::Lines | Self::Rows => "",
        };
        format!("{} {}{origin}", self.noun(), record.line)
    }
}
