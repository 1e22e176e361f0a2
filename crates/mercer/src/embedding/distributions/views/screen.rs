//! Weighing features by how they go with the label.
//!
//! A rare population moves one or two of hundreds of features, and a distance over them all drowns
//! that. Here each standardised feature weighs a high power of its correlation with the label, so
//! the few that tell stand out, and yet no threshold has to be chosen.

use crate::arrays::Arrays;
use crate::data::{Labels, Matrix};
use crate::error::ensure;
use crate::learner::dense::column_products;
use crate::{Result, stats};

/// At this power, a feature with twice the correlation of 64 others weighs as much as they all do.
const POWER: i32 = 6;
/// Features are roots of shares, and ranks. One that deviates less than this is constant.
const LEAST_DEVIATION: f64 = 1e-6;

/// The columns of a [`Screen`]'s table.
const LOW: usize = 0;
const HIGH: usize = 1;
const MEAN: usize = 2;
const FACTOR: usize = 3;
const COLUMNS: usize = 4;

/// A row for each feature. It is cut to the range from `LOW` to `HIGH` that it had in training, as a
/// cell that was nearly empty there would otherwise give a huge score. Then its `MEAN` is taken
/// off, and it is multiplied by its `FACTOR`. The training bags' variances add up to 1.
#[derive(Clone)]
pub(super) struct Screen(Matrix);

impl Screen {
    /// The screen that has seen no labels, and weighs all `features` alike.
    pub(super) fn even(features: &Matrix) -> Self {
        let standard = Self::standard(features, &vec![1.0; features.rows()]);
        standard.weighed(&vec![1.0; features.columns()])
    }

    /// From a row of `features` for each example that `labels` indexes.
    pub(super) fn learn(features: &Matrix, labels: Labels) -> Self {
        let features = features.select(labels.rows);
        let weights = labels.row_weights();
        let standard = Self::standard(&features, &weights);

        // Standardised targets, times each example's share of the weight.
        let mut targets = labels.values();
        let total: f64 = weights.iter().sum();
        for column in 0..targets.columns() {
            let values = targets.iter().map(|row| row[column]);
            let (mean, deviation) = stats::moments(values.zip(weights.iter().copied()));
            let factor = if deviation > 0.0 {
                1.0 / deviation
            } else {
                0.0
            };
            for (row, weight) in weights.iter().enumerate() {
                let target = &mut targets.row_mut(row)[column];
                *target = (*target - mean) * factor * weight / total;
            }
        }
        let correlations = column_products(&standard.apply(&features), &targets);
        let strength = |row: &[f64]| row.iter().map(|r| r.powi(POWER)).sum();
        standard.weighed(&correlations.iter().map(strength).collect::<Vec<f64>>())
    }

    /// The screen that gives each feature a variance of 1, or of 0 if it is constant.
    fn standard(features: &Matrix, weights: &[f64]) -> Self {
        let columns = features.transposed();
        let mut table = Matrix::zeros(columns.rows(), COLUMNS);
        for (feature, values) in columns.iter().enumerate() {
            let weighted = values.iter().copied().zip(weights.iter().copied());
            let (mean, deviation) = stats::moments(weighted);
            let row = table.row_mut(feature);
            row[LOW] = values.iter().copied().fold(f64::INFINITY, f64::min);
            row[HIGH] = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            row[MEAN] = mean;
            row[FACTOR] = if deviation > LEAST_DEVIATION {
                1.0 / deviation
            } else {
                0.0
            };
        }
        Self(table)
    }

    /// A standard screen, with the features' variances in proportion to `weights`.
    fn weighed(mut self, weights: &[f64]) -> Self {
        let varying = self
            .0
            .iter()
            .zip(weights)
            .filter(|(row, _)| row[FACTOR] > 0.0);
        let total: f64 = varying.map(|(_, weight)| weight).sum();
        for (feature, weight) in weights.iter().enumerate() {
            let share = if total > 0.0 { weight / total } else { 0.0 };
            self.0.row_mut(feature)[FACTOR] *= share.sqrt();
        }
        self
    }

    /// What it multiplies a `feature` by.
    pub(super) fn factor(&self, feature: usize) -> f64 {
        self.0.row(feature)[FACTOR]
    }

    pub(super) fn apply(&self, features: &Matrix) -> Matrix {
        // Every fold of every permutation comes here, and by columns the loop is vectorised.
        let table = self.0.transposed();
        let ranges = table.row(LOW).iter().zip(table.row(HIGH));
        let scales = table.row(MEAN).iter().zip(table.row(FACTOR));
        let mut screened = features.clone();
        for bag in 0..screened.rows() {
            let values = screened.row_mut(bag).iter_mut();
            for ((value, (low, high)), (mean, factor)) in
                values.zip(ranges.clone()).zip(scales.clone())
            {
                *value = (value.max(*low).min(*high) - mean) * factor;
            }
        }
        screened
    }

    pub(super) fn store(&self, arrays: &mut Arrays) {
        arrays.put_matrix("screen", self.0.clone());
    }

    /// For so many `features`.
    pub(super) fn restore(arrays: &Arrays, features: usize) -> Result<Self> {
        let table = arrays.matrix("screen")?.clone();
        table.check_values()?;
        ensure!(
            table.rows() == features && table.columns() == COLUMNS,
            "the screen of the embedding is malformed"
        );
        Ok(Self(table))
    }
}
