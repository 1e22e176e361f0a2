//! Sparse vectors.

use super::{Matrix, first_unusable, offsets, why_unusable};
use crate::error::ensure;
use crate::{Error, Result};

/// Sparse vectors in compressed sparse row (CSR) form.
///
/// There is no declared width, and no memory is spent on unused indices, so they may be hashes.
///
/// ```
/// // (0, 5, 0, 7) and (2, 0, 0, 0).
/// let vectors = mercer::data::Sparse::new(vec![0, 2, 3], vec![1, 3, 0], vec![5.0, 7.0, 2.0])?;
/// assert_eq!((vectors.len(), vectors.width()), (2, 4));
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl Sparse {
    /// Vector `i` has the entries `offsets[i]..offsets[i + 1]`, whose indices must rise strictly.
    ///
    /// # Errors
    /// If they do not, if the three lists do not fit together, or if a value is NaN or beyond
    /// [`LARGEST`](super::LARGEST).
    pub fn new(offsets: Vec<usize>, indices: Vec<u32>, values: Vec<f64>) -> Result<Self> {
        ensure!(
            indices.len() == values.len(),
            "{} indices for {} values",
            indices.len(),
            values.len()
        );
        offsets::check(&offsets, values.len())?;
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
            if let Some(at) = first_unusable(values) {
                let index = indices[at];
                let why = why_unusable(values[at]);
                return Err(Error::data(format!("row {i}, index {index} {why}")));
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
                .filter(|&(_, value)| value != 0.0)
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

    /// One more than the largest index, or 0 if there are no entries.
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

    /// Each (index, value) of vector `i`.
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
            for (index, value) in self.entries(i) {
                if let Some(entry) = row.get_mut(index as usize) {
                    *entry = value;
                }
            }
        }
        dense
    }
}
