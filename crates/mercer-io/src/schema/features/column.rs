//! One column as it was read.

use super::texts::{Faults, Text};
use crate::settings::DecimalMark;

/// The cells of a column, in the rows that were kept.
pub(super) struct Column<'a> {
    pub(super) name: &'a str,
    /// Numbers, or codes into `texts`. NaN is a gap.
    pub(super) values: Vec<f64>,
    pub(super) texts: Option<&'a [Text]>,
    pub(super) faults: &'a Faults,
    pub(super) decimal_mark: Option<DecimalMark>,
    /// Whether it is the first column of its table.
    pub(super) is_first: bool,
    /// Whether it is left out if it is a constant, a counter or a numeric id.
    pub(super) may_be_left_out: bool,
}

impl Column<'_> {
    /// The number of each row, given that of each code.
    pub(super) fn decoded(&self, of_code: &[f64]) -> Vec<f64> {
        let codes = self.values.iter();
        codes.map(|&code| decode(code, of_code)).collect()
    }
}

/// The number that a code stands for. A gap stays one.
pub(super) fn decode(code: f64, of_code: &[f64]) -> f64 {
    if code.is_nan() {
        code
    } else {
        of_code[code as usize]
    }
}
