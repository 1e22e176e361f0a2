//! Vectors that meet new ones again and again, as a model's support examples do.
//!
//! Laying them out for the tiles takes as long as comparing them with hundreds of columns. So it is
//! done once for each measure.

use std::sync::{Arc, Mutex, PoisonError};

use super::vectors::{Prepared, Side, prepare_dense, prepare_sparse};
use super::{Gram, Measure};
use crate::Precision;

pub(crate) struct Anchors {
    vectors: Side<'static>,
    pub(crate) squared_norms: Vec<f64>,
    layouts: Mutex<Vec<Layout>>,
}

struct Layout {
    measure: Measure,
    precision: Precision,
    rows: Arc<dyn Prepared>,
}

impl Anchors {
    pub(crate) fn new(vectors: Side<'static>) -> Self {
        Self {
            squared_norms: vectors.squared_norms(),
            vectors,
            layouts: Mutex::default(),
        }
    }

    /// Whether `columns` have the same form, which [`gram`](Self::gram) needs.
    pub(crate) fn suit(&self, columns: &Side) -> bool {
        matches!(self.vectors, Side::Dense(_)) == matches!(columns, Side::Dense(_))
    }

    /// The `measure` between these, as rows, and `columns`.
    pub(crate) fn gram(
        &self,
        columns: &Side,
        measure: Measure,
        precision: Precision,
    ) -> Arc<dyn Gram> {
        // The lock is not held while preparing, as that thread may take up another call meanwhile.
        let lock = || self.layouts.lock().unwrap_or_else(PoisonError::into_inner);
        let is_wanted = |it: &&Layout| it.measure == measure && it.precision == precision;
        let known = lock().iter().find(is_wanted).map(|it| it.rows.clone());
        let rows = known.unwrap_or_else(|| {
            let rows = match &self.vectors {
                Side::Dense(rows) => prepare_dense(rows, measure, precision),
                Side::Sparse(rows) => prepare_sparse(rows, measure, precision),
            };
            lock().push(Layout {
                measure,
                precision,
                rows: rows.clone(),
            });
            rows
        });
        rows.gram(Some(columns))
    }
}
