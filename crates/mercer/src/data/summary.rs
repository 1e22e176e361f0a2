//! The mean, spread and range of each column.

use std::collections::BTreeMap;

use super::{Dataset, Inputs, Matrix, Sparse};
use crate::run::Meter;
use crate::{Context, Precision, Result, Run, parallel};

/// Running statistics of weighted values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    weight: f64,
    pub(crate) mean: f64,
    /// The weighted sum of squared deviations.
    squares: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl Tally {
    const EMPTY: Self = Self {
        weight: 0.0,
        mean: 0.0,
        squares: 0.0,
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
    };

    fn one(value: f64, weight: f64) -> Self {
        Self {
            weight,
            mean: value,
            squares: 0.0,
            min: value,
            max: value,
        }
    }

    fn merge(&mut self, other: Self) {
        if other.weight > 0.0 {
            let (weight, gap) = (self.weight + other.weight, other.mean - self.mean);
            let share = other.weight / weight;
            let squares = self.squares + other.squares + gap * gap * self.weight * share;
            *self = Self {
                weight,
                mean: self.mean + gap * share,
                squares,
                min: self.min.min(other.min),
                max: self.max.max(other.max),
            };
        }
    }

    pub(crate) fn deviation(&self) -> f64 {
        (self.squares / self.weight).sqrt()
    }

    /// Adds the rows of `table`, skipping the gaps. Each block is summed around a value of its own, for accuracy.
    fn add(tallies: &mut [Self], table: &Matrix, weight: impl Fn(usize) -> f64) {
        const BLOCK: usize = 256;
        for first in (0..table.rows()).step_by(BLOCK) {
            let pivots: Vec<f64> = table
                .row(first)
                .iter()
                .zip(&*tallies)
                .map(|(&x, tally)| if x.is_nan() { tally.mean } else { x })
                .collect();
            let mut sums = vec![[0.0, 0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY]; tallies.len()];
            for (row, w) in (first..table.rows().min(first + BLOCK))
                .map(|i| (table.row(i), weight(i)))
                .filter(|pair| pair.1 > 0.0)
            {
                for ((sum, &x), pivot) in sums
                    .iter_mut()
                    .zip(row)
                    .zip(&pivots)
                    .filter(|entry| !entry.0.1.is_nan())
                {
                    let (low, high) = (
                        if x < sum[3] { x } else { sum[3] },
                        if x > sum[4] { x } else { sum[4] },
                    );
                    *sum = [
                        sum[0] + w,
                        sum[1] + w * (x - pivot),
                        sum[2] + w * (x - pivot) * (x - pivot),
                        low,
                        high,
                    ];
                }
            }
            for ((tally, [weight, sum, squares, min, max]), pivot) in
                tallies.iter_mut().zip(sums).zip(pivots)
            {
                tally.merge(Self {
                    weight,
                    mean: pivot + sum / weight,
                    squares: (squares - sum * sum / weight).max(0.0),
                    min,
                    max,
                });
            }
        }
    }

    /// One for each value column, over all points. A point counts its own weight times its example's.
    pub(crate) fn of_columns(inputs: &Inputs, weights: &[f64], run: &Run) -> Result<Vec<Self>> {
        let mut tallies = vec![Self::EMPTY; inputs.width()];
        let spread = |offsets: &[usize]| -> Vec<f64> {
            offsets
                .windows(2)
                .zip(weights)
                .flat_map(|(ends, &weight)| std::iter::repeat_n(weight, ends[1] - ends[0]))
                .collect()
        };
        let mut add_bags = |bags: &super::Bags| {
            let each = spread(bags.offsets());
            Self::add(&mut tallies, bags.points(), |i| {
                each[i] * bags.weights().map_or(1.0, |own| own[i])
            });
        };
        match inputs {
            Inputs::Bags(bags) => add_bags(bags),
            Inputs::Histograms(histograms) => add_bags(histograms.centres()),
            Inputs::Dense(matrix) => Self::add(&mut tallies, matrix, |i| weights[i]),
            Inputs::Signals(signals) => {
                let each = spread(signals.offsets());
                Self::add(&mut tallies, signals.readings(), |i| each[i]);
            }
            Inputs::Cohort(cohort) => {
                let meter = Meter::new(run, "measuring columns", weights.len());
                let bag = |(i, &weight): (usize, &f64)| {
                    let mut own = vec![Self::EMPTY; cohort.dim()];
                    cohort.stream(i, &mut |points, masses| {
                        Self::add(&mut own, &points, |point| {
                            weight * masses.map_or(1.0, |masses| masses[point])
                        });
                        run.check()
                    })?;
                    meter.add(1).map(|()| own)
                };
                for own in parallel::try_map(weights.iter().enumerate(), bag)? {
                    tallies
                        .iter_mut()
                        .zip(own)
                        .for_each(|(tally, own)| tally.merge(own));
                }
            }
            Inputs::Named(parts) => {
                tallies = parts
                    .iter()
                    .map(|part| Self::of_columns(&part.1, weights, run))
                    .collect::<Result<Vec<_>>>()?
                    .concat();
            }
            _ => {}
        }
        Ok(tallies)
    }

    /// One for each index in use, counting its zeros.
    pub(crate) fn of_indices(sparse: &Sparse, weights: &[f64]) -> BTreeMap<u32, Self> {
        let (mut tallies, total) = (BTreeMap::<u32, Self>::new(), weights.iter().sum::<f64>());
        for (i, &weight) in weights.iter().enumerate() {
            sparse.entries(i).for_each(|(index, x)| {
                tallies
                    .entry(index)
                    .or_insert(Self::EMPTY)
                    .merge(Self::one(x, weight))
            });
        }
        let incomplete = tallies
            .values_mut()
            .filter(|tally| tally.weight < total * (1.0 - 1e-12));
        incomplete.for_each(|tally| tally.merge(Self::one(0.0, total - tally.weight)));
        tallies
    }
}

/// One value column, as read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// Its name, or else its 0-based place or sparse index.
    pub name: String,
    /// The mean over all points, by their weights.
    pub mean: f64,
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
}

impl Dataset {
    /// Describes each value column, or each index that sparse vectors use.
    pub fn summary(&self, context: &Context) -> Result<Vec<Column>> {
        let column = |name, tally: Tally| Column {
            name,
            mean: tally.mean,
            min: tally.min,
            max: tally.max,
        };
        let (weights, run) = (
            vec![1.0; self.inputs.len()],
            Run::new(context, Precision::Single, 0),
        );
        if let Inputs::Sparse(sparse) = &self.inputs {
            return Ok(Tally::of_indices(sparse, &weights)
                .into_iter()
                .map(|(index, tally)| column(index.to_string(), tally))
                .collect());
        }
        let tallies = context.install(|| Tally::of_columns(&self.inputs, &weights, &run))?;
        let name = |place: usize| {
            self.columns
                .as_ref()
                .map_or_else(|| place.to_string(), |names| names[place].clone())
        };
        Ok(tallies
            .into_iter()
            .enumerate()
            .map(|(place, tally)| column(name(place), tally))
            .collect())
    }
}
