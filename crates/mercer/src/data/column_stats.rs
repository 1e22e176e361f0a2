//! The weighted mean, standard deviation and range of each column, from one pass over the data.
//!
//! Rows are summed in blocks, and the blocks' statistics are merged. Neither step subtracts large
//! sums, so a column far from 0 keeps the digits of its spread.

use std::collections::BTreeMap;

use super::{Bags, Cohort, Inputs, Matrix, Sparse, offsets};
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// The rows that are summed before a merge, which costs divisions.
const BLOCK_ROWS: usize = 256;

/// Running statistics of weighted values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ColumnStats {
    weight: f64,
    pub(crate) mean: f64,
    /// The weighted sum of squared deviations from the mean.
    squares: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl ColumnStats {
    const EMPTY: Self = Self {
        weight: 0.0,
        mean: 0.0,
        squares: 0.0,
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
    };

    fn of_value(value: f64, weight: f64) -> Self {
        Self {
            weight,
            mean: value,
            squares: 0.0,
            min: value,
            max: value,
        }
    }

    /// Adds the values of `other`. The squares gain what lies between the two means.
    fn merge(&mut self, other: Self) {
        if other.weight > 0.0 {
            let weight = self.weight + other.weight;
            let share = other.weight / weight;
            let gap = other.mean - self.mean;
            *self = Self {
                weight,
                mean: self.mean + gap * share,
                squares: self.squares + other.squares + gap * gap * self.weight * share,
                min: self.min.min(other.min),
                max: self.max.max(other.max),
            };
        }
    }

    /// The population standard deviation.
    pub(crate) fn deviation(&self) -> f64 {
        (self.squares / self.weight).sqrt()
    }

    /// One for each value column, over all points. A point counts its own weight times its
    /// example's, which is in `weights`.
    pub(crate) fn of_columns(inputs: &Inputs, weights: &[f64], run: &Run) -> Result<Vec<Self>> {
        let mut tallies = vec![Self::EMPTY; inputs.width()];
        match inputs {
            Inputs::Bags(bags) => add_bags(&mut tallies, bags, weights),
            Inputs::Histograms(histograms) => add_bags(&mut tallies, histograms.centres(), weights),
            Inputs::Cohort(cohort) => add_cohort(&mut tallies, cohort, weights, run)?,
            Inputs::Dense(matrix) => add_rows(&mut tallies, matrix, |row| weights[row]),
            Inputs::Signals(signals) => {
                let row_weights = repeat_for_entries(weights, signals.offsets());
                add_rows(&mut tallies, signals.readings(), |row| row_weights[row]);
            }
            Inputs::Named(parts) => {
                tallies.clear();
                for (_, part) in parts {
                    tallies.extend(Self::of_columns(part, weights, run)?);
                }
            }
            _ => {}
        }
        Ok(tallies)
    }

    /// One for each index in use, counting its zeros.
    pub(crate) fn of_indices(sparse: &Sparse, weights: &[f64]) -> BTreeMap<u32, Self> {
        let mut tallies = BTreeMap::new();
        for (example, &weight) in weights.iter().enumerate() {
            for (index, value) in sparse.entries(example) {
                let tally = tallies.entry(index).or_insert(Self::EMPTY);
                tally.merge(Self::of_value(value, weight));
            }
        }
        // The weight that an index lacks is that of its zeros, unless it is only rounding.
        let total: f64 = weights.iter().sum();
        for tally in tallies.values_mut() {
            if tally.weight < total * (1.0 - 1e-12) {
                tally.merge(Self::of_value(0.0, total - tally.weight));
            }
        }
        tallies
    }
}

/// Sums over one block of one column. They are taken around a pivot near the values, so that the
/// sum of squares does not drown in the square of the sum.
struct BlockSums {
    pivot: f64,
    weight: f64,
    deviations: f64,
    squares: f64,
    min: f64,
    max: f64,
}

impl BlockSums {
    fn around(pivot: f64) -> Self {
        Self {
            pivot,
            weight: 0.0,
            deviations: 0.0,
            squares: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
        }
    }

    #[inline]
    fn add(&mut self, value: f64, weight: f64) {
        let deviation = value - self.pivot;
        self.weight += weight;
        self.deviations += weight * deviation;
        self.squares += weight * deviation * deviation;
        // These are one instruction each, where `f64::min` and `f64::max` also look for NaN.
        self.min = if value < self.min { value } else { self.min };
        self.max = if value > self.max { value } else { self.max };
    }

    fn tally(&self) -> ColumnStats {
        let squares = self.squares - self.deviations * self.deviations / self.weight;
        ColumnStats {
            weight: self.weight,
            mean: self.pivot + self.deviations / self.weight,
            squares: squares.max(0.0),
            min: self.min,
            max: self.max,
        }
    }
}

/// Adds the rows of `table` to the tallies of its columns. NaN is a gap, and is skipped.
fn add_rows(tallies: &mut [ColumnStats], table: &Matrix, row_weight: impl Fn(usize) -> f64) {
    for first in (0..table.rows()).step_by(BLOCK_ROWS) {
        let mut block = Vec::with_capacity(tallies.len());
        for (&value, tally) in table.row(first).iter().zip(&*tallies) {
            let pivot = if value.is_nan() { tally.mean } else { value };
            block.push(BlockSums::around(pivot));
        }
        for row in first..table.rows().min(first + BLOCK_ROWS) {
            let weight = row_weight(row);
            if weight > 0.0 {
                for (sums, &value) in block.iter_mut().zip(table.row(row)) {
                    if !value.is_nan() {
                        sums.add(value, weight);
                    }
                }
            }
        }
        for (tally, sums) in tallies.iter_mut().zip(&block) {
            tally.merge(sums.tally());
        }
    }
}

/// Each example's weight, once for each of its entries.
fn repeat_for_entries(weights: &[f64], offsets: &[usize]) -> Vec<f64> {
    let mut repeated = Vec::new();
    for (entries, &weight) in offsets::ranges(offsets).zip(weights) {
        repeated.resize(entries.end, weight);
    }
    repeated
}

fn add_bags(tallies: &mut [ColumnStats], bags: &Bags, bag_weights: &[f64]) {
    let bag_weights = repeat_for_entries(bag_weights, bags.offsets());
    add_rows(tallies, bags.points(), |point| {
        bag_weights[point] * bags.weights().map_or(1.0, |weights| weights[point])
    });
}

/// Bags are read in parallel and merged in order, so the result does not depend on the threads.
fn add_cohort(
    tallies: &mut [ColumnStats],
    cohort: &Cohort,
    bag_weights: &[f64],
    run: &Run,
) -> Result<()> {
    let meter = Meter::new(run, "measuring columns", bag_weights.len());
    let of_each_bag = parallel::try_map(0..bag_weights.len(), |bag| {
        let mut of_bag = vec![ColumnStats::EMPTY; cohort.dim()];
        let bag_weight = bag_weights[bag];
        cohort.stream(bag, &mut |points, weights| {
            add_rows(&mut of_bag, &points, |point| {
                bag_weight * weights.map_or(1.0, |weights| weights[point])
            });
            run.check()
        })?;
        meter.add(1)?;
        Ok(of_bag)
    })?;
    for of_bag in of_each_bag {
        for (tally, of_column) in tallies.iter_mut().zip(of_bag) {
            tally.merge(of_column);
        }
    }
    Ok(())
}
