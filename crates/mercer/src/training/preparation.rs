//! Imputation and categories, learned on a fold's training examples and replayed on the others.
//!
//! A reader sees the whole file, so the values that it fills in, and the categories that it knows,
//! depend on examples that a fold holds out. A [`Preparation`] learns both again by the reader's
//! rules. Scaling needs no such step, since every fit learns its own.

use crate::data::{Dataset, Inputs, Matrix};
use crate::feature::Feature;
use crate::stats::argmax;

/// What was learned about each of a dataset's [`Feature`]s.
pub(crate) struct Preparation(Vec<Encoding>);

enum Encoding {
    /// A number, whose gaps get the mean of the known values.
    Number { mean: f64 },
    /// A category, whose gaps get the commonest one. `counts` are those of the known values.
    Category { counts: Vec<f64> },
}

impl Preparation {
    pub(crate) fn learn(training: &Dataset) -> Self {
        let learn = |feature| Encoding::learn(feature, training);
        Self(training.features.iter().map(learn).collect())
    }

    /// Rewrites `data`, which must be a selection from the same dataset as the training examples.
    pub(crate) fn apply(&self, mut data: Dataset) -> Dataset {
        for input in 0..data.parts().len() {
            if data.features.iter().all(|feature| feature.input != input) {
                continue;
            }
            let prepared = data.parts()[input].map_table(|table, _| {
                let mut table = table.clone();
                for (feature, encoding) in data.features.iter().zip(&self.0) {
                    if feature.input == input {
                        encoding.apply(feature, &data.imputed_rows(feature), &mut table);
                    }
                }
                table
            });
            match &mut data.inputs {
                Inputs::Named(parts) => parts[input].1 = prepared,
                inputs => *inputs = prepared,
            }
        }
        data
    }
}

impl Encoding {
    fn learn(feature: &Feature, training: &Dataset) -> Self {
        let inputs = training.parts()[feature.input];
        let mut gaps = training.imputed_rows(feature).into_iter().peekable();
        let mut sums = vec![0.0; feature.columns.len()];
        let mut known = 0_usize;
        for (place, row) in inputs
            .table()
            .into_iter()
            .flat_map(Matrix::iter)
            .enumerate()
        {
            if gaps.next_if_eq(&place).is_some() {
                continue;
            }
            known += 1;
            for (sum, value) in sums.iter_mut().zip(&row[feature.columns.clone()]) {
                *sum += value;
            }
        }
        if feature.is_categorical {
            return Self::Category { counts: sums };
        }
        // With no known value the column is constant in training, and any fill does as well as 0.
        let mean = sums[0] / known.max(1) as f64;
        Self::Number { mean }
    }

    fn apply(&self, feature: &Feature, gaps: &[usize], table: &mut Matrix) {
        let first_column = feature.columns.start;
        match self {
            Self::Number { mean } => {
                for &row in gaps {
                    table.row_mut(row)[first_column] = *mean;
                }
            }
            Self::Category { counts } => {
                let commonest = first_column + argmax(counts);
                for &row in gaps {
                    table.row_mut(row)[feature.columns.clone()].fill(0.0);
                    table.row_mut(row)[commonest] = 1.0;
                }
                // A category that training never saw matches none, as in new data. Its column
                // stays, all zero, so that the fold's model takes the columns that were read.
                for unseen in (0..counts.len()).filter(|&category| counts[category] == 0.0) {
                    for row in 0..table.rows() {
                        table.row_mut(row)[first_column + unseen] = 0.0;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Bags;

    #[test]
    fn gaps_and_categories_come_from_the_training_examples_alone() {
        // A number and the categories a, b and c. The reader filled in rows 1 and 4.
        let rows = [
            [1.0, 0.0, 1.0, 0.0],
            [26.0, 1.0, 0.0, 0.0],
            [3.0, 0.0, 1.0, 0.0],
            [50.0, 0.0, 0.0, 1.0],
            [26.0, 1.0, 0.0, 0.0],
            [50.0, 1.0, 0.0, 0.0],
        ];
        let data = Dataset::new(Inputs::Dense(Matrix::from_rows(&rows).unwrap())).unwrap();
        let data = data.with_imputed(0, &[4, 1]).unwrap();
        let data = data.with_category(1..4, &[1, 4]).unwrap();
        let preparation = Preparation::learn(&data.select(&[2, 1, 0]));
        let held_out = preparation.apply(data.select(&[4, 3]));
        let expected = [[2.0, 0.0, 1.0, 0.0], [50.0, 0.0, 0.0, 0.0]];
        assert_eq!(held_out.inputs.table().unwrap().values(), expected.concat());
    }

    #[test]
    fn points_of_bags_and_covariates_keep_their_marks_through_a_selection() {
        let column = |values: &[f64]| Matrix::new(values.len(), 1, values.to_vec()).unwrap();
        let points = column(&[9.0, 9.0, 1.0, 7.0, 3.0, 2.0]);
        let bags = Bags::new(points, vec![0, 2, 5, 6]).unwrap();
        let inputs = Inputs::Named(vec![
            ("cells".into(), Inputs::Bags(bags)),
            ("age".into(), Inputs::Dense(column(&[80.0, 40.0, 60.0]))),
        ]);
        let data = Dataset::new(inputs).unwrap().with_imputed(0, &[3]).unwrap();
        let training = data.with_imputed(1, &[2]).unwrap().select(&[2, 1]);
        let marks = training.feature_marks();
        assert_eq!(
            (&marks[0].columns, &marks[0].imputed_rows[..]),
            (&(0..1), &[2][..])
        );
        assert_eq!(
            (&marks[1].columns, &marks[1].imputed_rows[..]),
            (&(1..2), &[0][..])
        );
        let prepared = Preparation::learn(&training).apply(training);
        let values = |input: usize| prepared.parts()[input].table().unwrap().values();
        assert_eq!(values(0), [2.0, 1.0, 2.0, 3.0]);
        assert_eq!(values(1), [40.0, 40.0]);
    }

    #[test]
    fn marks_outside_the_data_are_refused() {
        let data = || Dataset::new(Inputs::Dense(Matrix::zeros(2, 2))).unwrap();
        assert!(data().with_imputed(2, &[]).is_err());
        assert!(data().with_imputed(0, &[2]).is_err());
        assert!(data().with_category(1..1, &[]).is_err());
    }
}
