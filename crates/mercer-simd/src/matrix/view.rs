//! Matrices over borrowed slices.

use std::ops::Range;

use crate::panels::CACHE_LINE;

/// `len` values of `storage` that begin at a cache line. The storage grows, by zeros, if it must.
pub fn aligned(storage: &mut Vec<f64>, len: usize) -> &mut [f64] {
    let slack = CACHE_LINE / size_of::<f64>();
    if storage.len() < len + slack {
        storage.resize(len + slack, 0.0);
    }
    let start = storage.as_ptr().align_offset(CACHE_LINE).min(slack);
    &mut storage[start..][..len]
}

/// A matrix whose rows are contiguous, or the transpose of one.
#[derive(Clone, Copy)]
pub struct View<'a, T = f64> {
    values: &'a [T],
    rows: usize,
    columns: usize,
    /// The distance from one contiguous line to the next.
    stride: usize,
    is_transposed: bool,
}

impl<'a> View<'a> {
    /// Reads `values` row after row.
    #[inline]
    pub fn new(values: &'a [f64], rows: usize, columns: usize) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self {
            values,
            rows,
            columns,
            stride: columns,
            is_transposed: false,
        }
    }

    /// The transpose.
    #[inline]
    #[must_use]
    pub fn t(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            is_transposed: !self.is_transposed,
            ..self
        }
    }

    /// The number of rows.
    #[inline]
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(self) -> usize {
        self.columns
    }

    /// One entry.
    #[inline]
    pub fn get(self, row: usize, column: usize) -> f64 {
        self.values[self.offset(row, column)]
    }

    /// The part in these rows and columns.
    #[inline]
    #[must_use]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        // An empty block may begin beyond the last value.
        let start = self.offset(rows.start, columns.start);
        Self {
            values: &self.values[start.min(self.values.len())..],
            rows: rows.len(),
            columns: columns.len(),
            ..self
        }
    }

    /// The entries, row after row.
    pub fn to_vec(self) -> Vec<f64> {
        let mut values = vec![0.0; self.rows * self.columns];
        ViewMut::new(&mut values, self.rows, self.columns).copy_from(self);
        values
    }

    #[inline]
    fn offset(self, row: usize, column: usize) -> usize {
        if self.is_transposed {
            column * self.stride + row
        } else {
            row * self.stride + column
        }
    }

    #[inline]
    pub(super) fn is_transposed(self) -> bool {
        self.is_transposed
    }

    /// One row of a matrix that is not transposed.
    #[inline]
    pub(super) fn row(self, index: usize) -> &'a [f64] {
        debug_assert!(!self.is_transposed);
        &self.values[index * self.stride..][..self.columns]
    }
}

/// A matrix whose rows are contiguous, to write to.
pub struct ViewMut<'a> {
    values: &'a mut [f64],
    pub(super) rows: usize,
    pub(super) columns: usize,
    stride: usize,
}

impl<'a> ViewMut<'a> {
    /// Writes `values` row after row.
    #[inline]
    pub fn new(values: &'a mut [f64], rows: usize, columns: usize) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self {
            values,
            rows,
            columns,
            stride: columns,
        }
    }

    /// The part in these rows and columns.
    #[inline]
    pub fn block(&mut self, rows: Range<usize>, columns: Range<usize>) -> ViewMut<'_> {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let start = (rows.start * self.stride + columns.start).min(self.values.len());
        ViewMut {
            values: &mut self.values[start..],
            rows: rows.len(),
            columns: columns.len(),
            stride: self.stride,
        }
    }

    /// Copies a matrix of the same shape.
    pub fn copy_from(&mut self, source: View<'_>) {
        assert!(self.rows == source.rows && self.columns == source.columns);
        if self.rows == 0 || self.columns == 0 {
            return;
        }
        if source.is_transposed {
            return self.copy_transposed(source.t());
        }
        for i in 0..self.rows {
            self.row(i).copy_from_slice(source.row(i));
        }
    }

    /// Copies the rows of `source` to the columns.
    ///
    /// It is not dispatched, as the compiler would choose gathers, which are slower than this.
    #[inline(never)]
    fn copy_transposed(&mut self, source: View<'_>) {
        // This many columns at a time fill a whole cache line with each visit to it.
        const GROUP: usize = CACHE_LINE / size_of::<f64>();
        // Few enough rows that their lines stay cached for the next group, even if the stride is a
        // power of 2.
        const STRIP: usize = 32;
        let grouped = self.columns / GROUP * GROUP;
        for start in (0..self.rows).step_by(STRIP) {
            let height = STRIP.min(self.rows - start);
            for first in (0..grouped).step_by(GROUP) {
                let group: [&[f64]; GROUP] =
                    std::array::from_fn(|j| &source.row(first + j)[start..][..height]);
                for i in 0..height {
                    let line = &mut self.values[(start + i) * self.stride + first..][..GROUP];
                    line.copy_from_slice(&group.map(|row| row[i]));
                }
            }
        }
        for j in grouped..self.columns {
            for (i, &value) in source.row(j).iter().enumerate() {
                self.values[i * self.stride + j] = value;
            }
        }
    }

    #[inline]
    pub(super) fn row(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.stride..][..self.columns]
    }
}
