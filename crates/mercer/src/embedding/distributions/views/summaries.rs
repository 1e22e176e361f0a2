//! A [`Summary`] of every bag, computed once for all the views that rest on it.

use std::sync::Arc;

use crate::backend::{self, Summaries};
use crate::data::{Inputs, Matrix};
use crate::distribution::summary::Summary;
use crate::embedding::distributions::cache::{Cache, digest};
use crate::{Result, Run, parallel};

pub(super) struct Summariser {
    pub(super) summary: Summary,
    /// Text that is the same for equal summaries.
    key: String,
}

impl Summariser {
    pub(super) fn new(summary: Summary) -> Self {
        let key = format!("summary {:?} {}", summary.cut, digest(&summary.state()));
        Self { summary, key }
    }

    pub(super) fn key(&self) -> &str {
        &self.key
    }

    /// For each bag, a row for each of its pieces.
    pub(super) fn of(&self, bags: &Inputs, run: &Run) -> Result<Arc<Vec<Matrix>>> {
        run.shared(bags, &self.key, || {
            let width = self.summary.len(bags.width());
            let cache = Cache::new(bags, vec![self.key.clone()], run);
            let read = |bag: usize| {
                let values = cache.read_any(bag, 0).filter(|values| !values.is_empty())?;
                Matrix::new(values.len() / width, width, values).ok()
            };
            let known = parallel::map(0..bags.len(), read);
            let write = |bag: usize, rows: &Matrix| cache.write(bag, 0, rows.values());
            backend::summaries(Summaries::new(bags, &self.summary, known, &write), run)
        })
    }
}
