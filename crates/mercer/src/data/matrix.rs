//! A dense matrix.

use super::{first_unusable, why_unusable};
use crate::error::ensure;
use crate::{Error, Result};

/// A matrix of f64, stored row after row. As data, a row is an example or a point.
///
/// ```
/// let matrix = mercer::data::Matrix::new(2, 3, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// assert_eq!(matrix.row(1), [4.0, 5.0, 6.0]);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// Wraps `rows × columns` values, given row after row.
    ///
    /// # Errors
    /// If there are more or fewer values.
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
    ///
    /// # Errors
    /// If their lengths differ.
    pub fn from_rows<R: AsRef<[f64]>>(rows: &[R]) -> Result<Self> {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        let mut values = Vec::with_capacity(rows.len() * columns);
        for (i, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            ensure!(
                row.len() == columns,
                "row {i} has {} values, but row 0 has {columns}",
                row.len()
            );
            values.extend_from_slice(row);
        }
        Self::new(rows.len(), columns, values)
    }

    /// The matrix whose entry (i, j) is `entry(i, j)`, which is called row after row.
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

    /// All values, row after row, without a copy.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// A copy of these rows, in this order.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        for &i in rows {
            values.extend_from_slice(self.row(i));
        }
        Self {
            rows: rows.len(),
            columns: self.columns,
            values,
        }
    }

    /// All columns but the last, and the last. There must be one.
    pub(crate) fn split_last_column(&self) -> (Self, Vec<f64>) {
        let columns = self.columns - 1;
        let mut values = Vec::with_capacity(self.rows * columns);
        let mut last = Vec::with_capacity(self.rows);
        for row in self.iter() {
            values.extend_from_slice(&row[..columns]);
            last.push(row[columns]);
        }
        let rows = self.rows;
        (
            Self {
                rows,
                columns,
                values,
            },
            last,
        )
    }

    /// A copy with one more column, which has a value for each row.
    pub(crate) fn with_last_column(&self, last: &[f64]) -> Self {
        let mut values = Vec::with_capacity(self.rows * (self.columns + 1));
        for (row, &value) in last.iter().enumerate() {
            values.extend_from_slice(self.row(row));
            values.push(value);
        }
        Self {
            rows: self.rows,
            columns: self.columns + 1,
            values,
        }
    }

    /// A copy of these columns, in this order.
    pub(crate) fn select_columns(&self, columns: &[usize]) -> Self {
        Self::from_fn(self.rows, columns.len(), |i, j| self.row(i)[columns[j]])
    }

    /// Adds the rows of `more`, which has as many columns.
    pub(crate) fn append(&mut self, more: &Self) {
        self.values.extend_from_slice(&more.values);
        self.rows += more.rows;
    }

    pub(crate) fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self.row(j)[i])
    }

    /// Refuses NaN and values beyond [`LARGEST`](super::LARGEST).
    pub(crate) fn check_values(&self) -> Result<()> {
        let Some(at) = first_unusable(&self.values) else {
            return Ok(());
        };
        let row = at / self.columns;
        let column = at % self.columns;
        let why = why_unusable(self.values[at]);
        Err(Error::data(format!("row {row}, column {column} {why}")))
    }
}
