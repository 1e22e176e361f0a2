//! One column as it was read.

use std::iter::{Copied, StepBy};
use std::slice;

use super::texts::{Faults, Text};
use crate::settings::DecimalMark;

/// The cells of a column, in the rows that were kept.
pub(super) struct Column<'a> {
    pub(super) name: &'a str,
    /// Numbers, or codes into `texts`. NaN is a gap.
    pub(super) values: Values<'a>,
    /// Their sum, which is NaN if there is a gap.
    pub(super) sum: f64,
    pub(super) texts: Option<&'a [Text]>,
    pub(super) faults: &'a Faults,
    pub(super) decimal_mark: Option<DecimalMark>,
    /// Whether it is the first column of its table.
    pub(super) is_first: bool,
    /// Whether it is left out if it is a constant, a counter or a numeric id.
    pub(super) may_be_left_out: bool,
}

/// One column of cells that lie row after row. Most rules stop after a few, so it is not copied.
pub(super) type Values<'a> = Copied<StepBy<slice::Iter<'a, f64>>>;

impl Column<'_> {
    pub(super) fn values(&self) -> Values<'_> {
        self.values.clone()
    }

    /// The number of each row, given that of each code.
    pub(super) fn decoded(&self, of_code: &[f64]) -> Vec<f64> {
        self.values().map(|code| decode(code, of_code)).collect()
    }
}

/// The column at `place` of `cells` whose rows are `width` long.
pub(super) fn values_at(cells: &[f64], place: usize, width: usize) -> Values<'_> {
    cells[place.min(cells.len())..]
        .iter()
        .step_by(width)
        .copied()
}

/// The number that a code stands for. A gap stays one.
pub(super) fn decode(code: f64, of_code: &[f64]) -> f64 {
    if code.is_nan() {
        code
    } else {
        of_code[code as usize]
    }
}
