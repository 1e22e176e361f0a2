//! A matrix whose entries come from a function of two items.

use super::{Fill, Gram, Strip, Traits};
use crate::Run;

pub(crate) struct Pairwise<T, F> {
    pub(crate) rows: Vec<T>,
    /// `None` if they are the rows.
    pub(crate) columns: Option<Vec<T>>,
    pub(crate) function: F,
    /// See [`Traits::cost`].
    pub(crate) cost: f64,
    pub(crate) run: Run,
}

impl<T, F> Pairwise<T, F> {
    fn column_items(&self) -> &[T] {
        self.columns.as_ref().unwrap_or(&self.rows)
    }
}

struct PairwiseStrip<'a, T, F> {
    matrix: &'a Pairwise<T, F>,
    columns: Vec<&'a T>,
}

impl<T: Send + Sync, F: Fn(&T, &T) -> f64 + Send + Sync> Fill for PairwiseStrip<'_, T, F> {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        let Self { matrix, columns } = self;
        for (out, &row) in out.chunks_mut(columns.len().max(1)).zip(rows) {
            for (out, column) in out.iter_mut().zip(columns) {
                // One entry can take long, as between two large graphs.
                if matrix.run.cancelled() {
                    return;
                }
                *out = (matrix.function)(&matrix.rows[row], column);
            }
        }
    }
}

impl<T: Send + Sync, F: Fn(&T, &T) -> f64 + Send + Sync> Gram for Pairwise<T, F> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.column_items().len())
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        let columns = columns
            .iter()
            .map(|&column| &self.column_items()[column])
            .collect();
        Box::new(PairwiseStrip {
            matrix: self,
            columns,
        })
    }

    fn diagonal(&self, i: usize) -> f64 {
        (self.function)(&self.rows[i], &self.rows[i])
    }

    fn traits(&self) -> Traits {
        // A row of a strip takes about a millisecond.
        let width = ((1e6 / self.cost) as usize).clamp(4, 64);
        Traits {
            cost: self.cost,
            width,
            double: true,
            bytes: 0,
        }
    }
}
