//! Sparse vectors.

use super::Matrix;
use crate::error::ensure;
use crate::{Error, Result};

/// Sparse vectors in compressed-row form. Indices are literal, and nothing is allocated by the largest one.
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl Sparse {
    /// Vector `i` has the entries `offsets[i]..offsets[i + 1]`, whose indices must rise strictly.
    pub fn new(offsets: Vec<usize>, indices: Vec<u32>, values: Vec<f64>) -> Result<Self> {
        ensure!(
            indices.len() == values.len(),
            "{} indices for {} values",
            indices.len(),
            values.len()
        );
        super::check_offsets(&offsets, values.len())?;
        let sparse = Self {
            offsets,
            indices,
            values,
        };
        for i in 0..sparse.len() {
            let (indices, values) = sparse.row(i);
            ensure!(
                indices.is_sorted_by(|a, b| a < b),
                "row {i} has repeated or unsorted indices; sort and merge them"
            );
            if let Some(at) = super::first_unusable(values) {
                return Err(Error::data(format!(
                    "row {i}, index {} {}",
                    indices[at],
                    super::unusable(values[at])
                )));
            }
        }
        Ok(sparse)
    }

    /// Builds from rows of (index, value) that are known to be sorted and finite.
    pub(crate) fn from_sorted<R: IntoIterator<Item = (u32, f64)>>(
        rows: impl IntoIterator<Item = R>,
    ) -> Self {
        let mut sparse = Self {
            offsets: vec![0],
            indices: Vec::new(),
            values: Vec::new(),
        };
        for row in rows {
            for (index, value) in row {
                sparse.indices.push(index);
                sparse.values.push(value);
            }
            sparse.offsets.push(sparse.values.len());
        }
        sparse
    }

    pub(crate) fn from_dense(matrix: &Matrix) -> Self {
        Self::from_sorted(matrix.iter().map(|row| {
            (0..)
                .zip(row.iter().copied())
                .filter(|entry| entry.1 != 0.0)
        }))
    }

    /// The number of vectors.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no vectors.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One more than the largest index.
    pub fn width(&self) -> usize {
        self.indices
            .iter()
            .max()
            .map_or(0, |&largest| largest as usize + 1)
    }

    /// The indices and values of vector `i`.
    pub fn row(&self, i: usize) -> (&[u32], &[f64]) {
        let range = self.offsets[i]..self.offsets[i + 1];
        (&self.indices[range.clone()], &self.values[range])
    }

    pub(crate) fn entries(&self, i: usize) -> impl Iterator<Item = (u32, f64)> {
        let (indices, values) = self.row(i);
        indices.iter().copied().zip(values.iter().copied())
    }

    /// The offsets, indices and values, as [`new`](Self::new) takes them.
    pub fn parts(&self) -> (&[usize], &[u32], &[f64]) {
        (&self.offsets, &self.indices, &self.values)
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self::from_sorted(rows.iter().map(|&i| self.entries(i)))
    }

    /// The first `width` coordinates.
    pub(crate) fn to_dense(&self, width: usize) -> Matrix {
        let mut dense = Matrix::zeros(self.len(), width);
        for i in 0..self.len() {
            let row = dense.row_mut(i);
            self.entries(i)
                .filter(|entry| (entry.0 as usize) < width)
                .for_each(|(j, value)| row[j as usize] = value);
        }
        dense
    }
}
