//! A matrix held whole in memory.

use std::sync::Arc;

use mercer_simd::Real;

use super::{Fill, Gram, Strip, Traits};
use crate::data::Matrix;

pub(crate) struct Stored<T> {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// Row after row.
    pub(crate) values: Vec<T>,
}

/// Picks columns out of whole rows.
pub(super) struct Gather {
    columns: Vec<u32>,
    /// If so, one copy picks them all.
    consecutive: bool,
}

impl Gather {
    pub(super) fn new(columns: &[usize]) -> Self {
        let consecutive =
            !columns.is_empty() && columns.windows(2).all(|pair| pair[1] == pair[0] + 1);
        Self {
            columns: columns.iter().map(|&column| column as u32).collect(),
            consecutive,
        }
    }

    /// Fills row `place` of `out` from `row`.
    pub(super) fn pick<T: Copy>(&self, row: &[T], place: usize, out: &mut [T]) {
        let out = &mut out[place * self.columns.len()..][..self.columns.len()];
        if self.consecutive {
            out.copy_from_slice(&row[self.columns[0] as usize..][..out.len()]);
        } else {
            for (out, &column) in out.iter_mut().zip(&self.columns) {
                *out = row[column as usize];
            }
        }
    }
}

struct StoredStrip<'a, T> {
    matrix: &'a Stored<T>,
    gather: Gather,
}

impl<T: Real> Fill for StoredStrip<'_, T> {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        let width = self.matrix.columns;
        for (place, &row) in rows.iter().enumerate() {
            self.gather
                .pick(&self.matrix.values[row * width..][..width], place, out);
        }
    }
}

impl<T: Real> Gram for Stored<T> {
    fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new(StoredStrip {
            matrix: self,
            gather: Gather::new(columns),
        })
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.values[i * self.columns + i].wide()
    }

    fn traits(&self) -> Traits {
        Traits {
            cost: 1.0,
            width: 512,
            double: size_of::<T>() == 8,
            bytes: size_of_val(&self.values[..]),
        }
    }
}

impl Stored<f64> {
    /// `matrix` as a source of blocks.
    pub(crate) fn shared(matrix: Matrix) -> Arc<dyn Gram> {
        Arc::new(Self {
            rows: matrix.rows(),
            columns: matrix.columns(),
            values: matrix.into_values(),
        })
    }
}
