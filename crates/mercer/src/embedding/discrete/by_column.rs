//! A matrix whose entries come a whole column at a time, as from an index of its rows.

use crate::gram::{Fill, Gram, Strip, Traits};

/// A strip holds its columns whole, so it is narrow.
const STRIP_WIDTH: usize = 16;

pub(super) struct ByColumn {
    pub(super) shape: (usize, usize),
    /// The entries of one column.
    pub(super) column: Box<dyn Fn(usize) -> Vec<f64> + Send + Sync>,
    /// See [`Traits::cost`].
    pub(super) cost: f64,
    /// See [`Traits::bytes`].
    pub(super) bytes: usize,
}

struct Columns(Vec<Vec<f64>>);

impl Fill for Columns {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        for (out, &row) in out.chunks_mut(self.0.len().max(1)).zip(rows) {
            for (out, column) in out.iter_mut().zip(&self.0) {
                *out = column[row];
            }
        }
    }
}

impl Gram for ByColumn {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new(Columns(columns.iter().copied().map(&self.column).collect()))
    }

    fn diagonal(&self, i: usize) -> f64 {
        (self.column)(i)[i]
    }

    fn traits(&self) -> Traits {
        Traits {
            cost: self.cost,
            width: STRIP_WIDTH,
            double: true,
            bytes: self.bytes,
        }
    }
}
