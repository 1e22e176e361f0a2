//! A description of each column of a data set, for the user to check what was read.

use super::{ColumnStats, Dataset, Inputs};
use crate::{Context, Precision, Result, Run};

/// The mean and range of one value column, before any scaling. See [`Dataset::summary`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// Its name, or else its 0-based position or sparse index.
    pub name: String,
    /// The mean over all points, by their weights.
    pub mean: f64,
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
}

impl Column {
    fn new(name: String, tally: &ColumnStats) -> Self {
        Self {
            name,
            mean: tally.mean,
            min: tally.min,
            max: tally.max,
        }
    }
}

impl Dataset {
    /// Describes each value column, or each index that sparse vectors use.
    ///
    /// Example weights are ignored, and the gaps of signals are skipped. Strings, graphs, trees and
    /// kernel values have no columns.
    ///
    /// # Errors
    /// If a cohort's files cannot be read, or the context is cancelled.
    pub fn summary(&self, context: &Context) -> Result<Vec<Column>> {
        let inputs = self.inputs();
        let weights = vec![1.0; inputs.len()];
        let mut columns = Vec::new();
        if let Inputs::Sparse(sparse) = inputs {
            for (index, tally) in ColumnStats::of_indices(sparse, &weights) {
                columns.push(Column::new(index.to_string(), &tally));
            }
            return Ok(columns);
        }
        // A tally uses neither the precision nor the seed.
        let run = Run::new(context, Precision::Single, 0);
        let tallies = context.install(|| ColumnStats::of_columns(inputs, &weights, &run))?;
        for (index, tally) in tallies.iter().enumerate() {
            columns.push(Column::new(self.column_name(index), tally));
        }
        Ok(columns)
    }

    /// The name of a value column, or else its 0-based position.
    pub(crate) fn column_name(&self, index: usize) -> String {
        match self.columns() {
            Some(names) => names[index].clone(),
            None => index.to_string(),
        }
    }
}
