//! What a reader did to turn a column of a file into numbers, kept so that a fold can do it again
//! from its own training examples.

use std::ops::Range;

/// One column of a file, as it stands among a dataset's value columns.
#[derive(Clone, Debug)]
pub(crate) struct Feature {
    /// The place of its input among the named ones, or 0 if there is only one.
    pub(crate) input: usize,
    /// Its columns within that input: one for a number, and one of 0 and 1 for each category.
    pub(crate) columns: Range<usize>,
    pub(crate) is_categorical: bool,
    /// The values that were missing and have been filled in, in rising order.
    pub(crate) imputed: Vec<Point>,
}

/// One row of an example's values. A vector has a single row, and a bag has one for each point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point {
    pub(crate) example: usize,
    pub(crate) row: usize,
}

/// A feature in the terms of the whole dataset, for a front end that copies one.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeatureMark {
    /// Its value columns.
    pub columns: Range<usize>,
    /// Whether they encode a category.
    pub is_categorical: bool,
    /// The vectors, or the points of bags, in which it was filled in.
    pub imputed_rows: Vec<usize>,
}

impl Feature {
    /// The same feature, in a dataset of only these examples.
    pub(crate) fn select(&self, examples: &[usize]) -> Self {
        let mut imputed = Vec::new();
        for (place, &example) in examples.iter().enumerate() {
            let start = self.imputed.partition_point(|gap| gap.example < example);
            let end = self.imputed.partition_point(|gap| gap.example <= example);
            imputed.extend(self.imputed[start..end].iter().map(|gap| Point {
                example: place,
                row: gap.row,
            }));
        }
        Self {
            input: self.input,
            columns: self.columns.clone(),
            is_categorical: self.is_categorical,
            imputed,
        }
    }
}
