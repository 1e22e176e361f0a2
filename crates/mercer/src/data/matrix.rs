//! A dense matrix.

use crate::Result;
use crate::error::ensure;

/// A matrix of f64, stored row after row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// Wraps `rows × columns` values.
    pub fn new(rows: usize, columns: usize, values: Vec<f64>) -> Result<Self> {
        let count = values.len();
        ensure!(
            rows.checked_mul(columns) == Some(count),
            "{count} values do not fill a {rows} × {columns} matrix"
        );
        Ok(Self {
            rows,
            columns,
            values,
        })
    }

    /// Stacks rows of equal length.
    pub fn from_rows<R: AsRef<[f64]>>(rows: &[R]) -> Result<Self> {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        let mut values = Vec::with_capacity(rows.len() * columns);
        for (place, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            ensure!(
                row.len() == columns,
                "row {place} has {} values, but row 0 has {columns}",
                row.len()
            );
            values.extend_from_slice(row);
        }
        Self::new(rows.len(), columns, values)
    }

    /// The matrix whose entry (i, j) is `entry(i, j)`.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for i in 0..rows {
            values.extend((0..columns).map(|j| entry(i, j)));
        }
        Self {
            rows,
            columns,
            values,
        }
    }

    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            values: mercer_linalg::zeros(rows * columns),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Row `i`.
    pub fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.columns..][..self.columns]
    }

    pub(crate) fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.values[i * self.columns..][..self.columns]
    }

    /// The rows in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.rows).map(|i| self.row(i))
    }

    /// All values, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// All values, row after row.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        rows.iter()
            .for_each(|&i| values.extend_from_slice(self.row(i)));
        Self {
            rows: rows.len(),
            columns: self.columns,
            values,
        }
    }

    pub(crate) fn select_columns(&self, columns: &[usize]) -> Self {
        Self::from_fn(self.rows, columns.len(), |i, j| self.row(i)[columns[j]])
    }

    pub(crate) fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self.row(j)[i])
    }

    /// Refuses NaN and values beyond [`LARGEST`](super::LARGEST).
    pub(crate) fn check_values(&self) -> Result<()> {
        match super::first_unusable(&self.values) {
            None => Ok(()),
            Some(at) => {
                let (row, column, why) = (
                    at / self.columns,
                    at % self.columns,
                    super::unusable(self.values[at]),
                );
                Err(crate::Error::data(format!(
                    "row {row}, column {column} {why}"
                )))
            }
        }
    }
}
