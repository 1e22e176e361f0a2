//! The held-out predictions as a table, which every front end shows alike.

use crate::data::{Matrix, Targets};
use crate::metrics::Scores;
use crate::sort;

/// The true or the predicted label of each row of a [`PredictionTable`].
#[derive(Clone, Debug)]
pub enum Answers {
    /// Places in [`Scores::classes`].
    Classes(Vec<usize>),
    /// A column for each target.
    Values(Matrix),
}

/// A row for each time that an example was held out, by repeat and then in the data's order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PredictionTable {
    /// Each example's place in its dataset.
    pub examples: Vec<usize>,
    /// Each example's id.
    pub ids: Vec<String>,
    /// The repeat, from 1.
    pub repeats: Vec<usize>,
    /// The name of the fold.
    pub folds: Vec<String>,
    /// The truth.
    pub labels: Answers,
    /// What a model that had not seen the example predicted.
    pub predictions: Answers,
    /// The probability of each class that the model knows, if it gives them.
    pub probabilities: Option<Matrix>,
}

impl super::Evaluation {
    /// Every held-out prediction, as the front ends show them.
    #[doc(hidden)]
    pub fn predictions(&self) -> PredictionTable {
        let Scores { folds, .. } = &self.scores;
        let mut rows = Vec::new();
        for fold in folds {
            rows.extend(
                fold.cases()
                    .into_iter()
                    .enumerate()
                    .map(|(row, case)| (fold, row, case)),
            );
        }
        sort::by_key(&mut rows, |(fold, _, case)| (fold.repeat, case.example));
        let cases = || rows.iter().map(|(_, _, case)| case);
        let stack =
            |rows: Vec<&[f64]>| Matrix::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j]);
        let (labels, predictions) = match folds[0].truth {
            Targets::Classes { .. } => (
                Answers::Classes(cases().map(|case| case.class).collect()),
                Answers::Classes(cases().map(|case| case.predicted).collect()),
            ),
            _ => (
                Answers::Values(stack(cases().map(|case| case.values).collect())),
                Answers::Values(stack(cases().map(|case| case.scores).collect())),
            ),
        };
        let probabilities: Option<Vec<&[f64]>> = cases().map(|case| case.probabilities).collect();
        PredictionTable {
            examples: cases().map(|case| case.example).collect(),
            ids: rows
                .iter()
                .map(|(fold, row, _)| fold.ids[*row].clone())
                .collect(),
            repeats: rows.iter().map(|(fold, ..)| fold.repeat).collect(),
            folds: rows.iter().map(|(fold, ..)| fold.fold.clone()).collect(),
            labels,
            predictions,
            probabilities: probabilities.map(stack),
        }
    }
}
