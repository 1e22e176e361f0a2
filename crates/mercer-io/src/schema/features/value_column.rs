//! The passes over one column of values that encode its categories and fill its gaps.

use rustc_hash::FxHashMap;

/// One column of a matrix that is stored row by row. NaN is a gap.
pub(crate) struct ValueColumn<'a> {
    /// The matrix, from the column's first value on.
    pub(crate) values: &'a mut [f64],
    pub(crate) stride: usize,
}

impl ValueColumn<'_> {
    fn known(&mut self) -> impl Iterator<Item = &mut f64> {
        let values = self.values.iter_mut().step_by(self.stride);
        values.filter(|value| !value.is_nan())
    }

    /// Replaces each code by the index of its level. A new category's index is past the end.
    pub(super) fn recode(&mut self, codes: &FxHashMap<String, usize>, levels: &[String]) {
        let mut index_of_code = vec![levels.len(); codes.len()];
        for (index, level) in levels.iter().enumerate() {
            if let Some(&code) = codes.get(level) {
                index_of_code[code] = index;
            }
        }
        for value in self.known() {
            *value = index_of_code[*value as usize] as f64;
        }
    }

    pub(super) fn mean(&mut self) -> Option<f64> {
        let mut count = 0.0;
        let mut sum = 0.0;
        for value in self.known() {
            count += 1.0;
            sum += *value;
        }
        (count > 0.0).then(|| sum / count)
    }

    /// The index of the commonest of so many `levels`. Ties go to the first.
    pub(super) fn mode(&mut self, levels: usize) -> Option<f64> {
        let mut counts = vec![0_usize; levels + 1];
        for level in self.known() {
            counts[*level as usize] += 1;
        }
        let commonest = (0..levels).rev().max_by_key(|&level| counts[level])?;
        Some(commonest as f64)
    }

    /// Gives the rows that were filled.
    pub(crate) fn fill_gaps(&mut self, fill: f64) -> Vec<usize> {
        let mut rows = Vec::new();
        for (row, value) in self.values.iter_mut().step_by(self.stride).enumerate() {
            if value.is_nan() {
                *value = fill;
                rows.push(row);
            }
        }
        rows
    }
}
