//! Filling the gaps in one column of values.

/// One column of a matrix that is stored row by row. NaN is a gap.
pub(crate) struct ValueColumn<'a> {
    /// The matrix, from the column's first value on.
    pub(crate) values: &'a mut [f64],
    pub(crate) stride: usize,
}

impl ValueColumn<'_> {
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
