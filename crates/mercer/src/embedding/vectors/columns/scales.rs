//! The scale of each column of a table.
//!
//! | Style | Features of a value x |
//! |---|---|
//! | Robust | z/√(1 + (z/3)²) for its standard score z, which never passes ±3 |
//! | Ranks | Its rank among the training values, cut into steps that each rise from 0 to 1 |
//!
//! The squared distance between two values' steps grows as the difference of their ranks, and not
//! as its square. A kernel on steps can therefore follow a jump or a sharp peak in one column.
//!
//! A column of two values stays 0 and 1. Standardised, a rare category would swamp every distance.

use std::sync::Arc;

use super::table;
use crate::arrays::Arrays;
use crate::data::{Inputs, Matrix};
use crate::error::ensure;
use crate::random::Random;
use crate::{Result, Run, parallel, sort, stats};

/// Rows enough to tell a column's quantiles.
const SAMPLE: usize = 8192;
/// The standard score that a robust one approaches.
const BOUND: f64 = 3.0;
/// This share of the values at each end is pulled in before the mean and deviation are taken.
const TAIL: f64 = 0.01;
/// Ranks are interpolated between at least so many quantiles.
const QUANTILES: usize = 64;
/// A standard score is cut off here, so that its square is finite.
const LARGEST_SCORE: f64 = 1e150;
/// Rows enough to be worth a task.
const ROWS_A_TASK: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Style {
    Robust,
    Ranks { steps: usize },
}

/// The scales of all columns.
pub(super) struct Scales(Vec<Scale>);

struct Scale {
    curve: Curve,
    /// The variances of its features among the training rows, added up.
    variance: f64,
}

enum Curve {
    Robust {
        centre: f64,
        spread: f64,
    },
    /// A broken line from the values `knots` to their `levels`. Step s rises from level s to s + 1.
    Steps {
        knots: Vec<f64>,
        levels: Vec<f64>,
        height: f64,
    },
}

/// What one pass over all rows tells of a column, where a sample might miss a rare value.
#[derive(Clone, Copy)]
struct Extent {
    least: f64,
    most: f64,
    has_third_value: bool,
}

impl Extent {
    fn of_columns(table: &Matrix) -> Vec<Self> {
        let first = |&value: &f64| Self {
            least: value,
            most: value,
            has_third_value: false,
        };
        let mut extents: Vec<Self> = table.row(0).iter().map(first).collect();
        for row in table.iter() {
            for (extent, &value) in extents.iter_mut().zip(row) {
                let is_new = value != extent.least && value != extent.most;
                extent.has_third_value |= is_new && extent.least < extent.most;
                extent.least = extent.least.min(value);
                extent.most = extent.most.max(value);
            }
        }
        extents
    }
}

impl Scales {
    /// The scales that the training `inputs` give.
    pub(super) fn of(style: Style, inputs: &Inputs, run: &Run) -> Result<Arc<Self>> {
        run.shared(inputs, &format!("column scales {style:?}"), || {
            let table = table(inputs)?;
            let rows = Random::new(run.seed, "column scales").sample(table.rows(), SAMPLE);
            let extents = Extent::of_columns(table);
            let learn = |column: usize| {
                run.check()?;
                let mut values: Vec<f64> = rows.iter().map(|&row| table.row(row)[column]).collect();
                sort::numbers(&mut values);
                Ok(Scale::learn(style, &values, extents[column]))
            };
            parallel::try_map(0..table.columns(), learn).map(Self)
        })
    }

    pub(super) fn columns(&self) -> usize {
        self.0.len()
    }

    /// The number of features of each column.
    pub(super) fn widths(&self, weights: &[f64]) -> impl Iterator<Item = usize> {
        let width =
            |(scale, &weight): (&Scale, &f64)| scale.curve.width() * usize::from(weight > 0.0);
        self.0.iter().zip(weights).map(width)
    }

    /// The variances of all features, added up.
    pub(super) fn variance(&self, weights: &[f64]) -> f64 {
        let weighted = |(scale, weight): (&Scale, &f64)| scale.variance * weight * weight;
        self.0.iter().zip(weights).map(weighted).sum()
    }

    /// The multiple of `weights` under which the features vary as much as they do under none.
    pub(super) fn with_unweighted_variance(&self, weights: &[f64]) -> Vec<f64> {
        let ratio = self.variance(&vec![1.0; weights.len()]) / self.variance(weights);
        let factor = if ratio.is_normal() { ratio.sqrt() } else { 1.0 };
        weights.iter().map(|weight| weight * factor).collect()
    }

    /// The features of each row, with those of each column multiplied by its weight.
    pub(super) fn features(&self, table: &Matrix, weights: &[f64]) -> Matrix {
        let widths: Vec<usize> = self.widths(weights).collect();
        let width = widths.iter().sum();
        let mut features = Matrix::zeros(table.rows(), width);
        parallel::for_each_row(
            features.values_mut(),
            width,
            ROWS_A_TASK,
            &|row, mut rest| {
                for (column, &value) in table.row(row).iter().enumerate() {
                    let out;
                    (out, rest) = rest.split_at_mut(widths[column]);
                    self.0[column].curve.write(value, weights[column], out);
                }
            },
        );
        features
    }

    pub(super) fn state(&self) -> Arrays {
        let mut numbers = Vec::new();
        let mut counts = Vec::new();
        for Scale { curve, variance } in &self.0 {
            let start = numbers.len();
            numbers.push(*variance);
            match curve {
                Curve::Robust { centre, spread } => numbers.extend([centre, spread]),
                Curve::Steps {
                    knots,
                    levels,
                    height,
                } => numbers.extend([height].into_iter().chain(knots).chain(levels)),
            }
            counts.push(numbers.len() - start);
        }
        let mut arrays = Arrays::default();
        arrays.put_numbers("scales", &numbers);
        arrays.put_counts("scale-lengths", counts);
        arrays
    }

    pub(super) fn restore(style: Style, arrays: &Arrays) -> Result<Self> {
        let mut rest = arrays.numbers("scales")?;
        let mut scales = Vec::new();
        for count in arrays.counts::<usize>("scale-lengths")? {
            let numbers = rest.split_off(..count);
            let scale = numbers.and_then(|numbers| Scale::restore(style, numbers));
            ensure!(scale.is_some(), "the scale of a column is malformed");
            scales.extend(scale);
        }
        Ok(Self(scales))
    }
}

impl Scale {
    /// `sorted` is a sample of the column's values.
    fn learn(style: Style, sorted: &[f64], extent: Extent) -> Self {
        let mut curve = match style {
            Style::Robust => Curve::robust(sorted, extent),
            Style::Ranks { steps } => Curve::steps(steps, sorted, extent),
        };
        let mut variance = curve.variance(sorted);
        if let Curve::Steps { height, .. } = &mut curve
            && extent.has_third_value
            && variance > 0.0
        {
            *height = variance.sqrt().recip();
            variance = 1.0;
        }
        Self { curve, variance }
    }

    fn restore(style: Style, numbers: &[f64]) -> Option<Self> {
        let (&variance, numbers) = numbers.split_first()?;
        let curve = match (style, numbers) {
            (Style::Robust, &[centre, spread]) => Curve::Robust { centre, spread },
            (Style::Ranks { steps }, [height, line @ ..]) => {
                let (knots, levels) = line.split_at(line.len() / 2);
                if knots.len() != levels.len() || !(0.0..=steps as f64).contains(levels.last()?) {
                    return None;
                }
                Curve::Steps {
                    knots: knots.to_vec(),
                    levels: levels.to_vec(),
                    height: *height,
                }
            }
            _ => return None,
        };
        Some(Self { curve, variance })
    }
}

impl Curve {
    fn robust(sorted: &[f64], extent: Extent) -> Self {
        let range = extent.most - extent.least;
        if !extent.has_third_value {
            return Self::Robust {
                centre: extent.least,
                spread: if range > 0.0 { range } else { 1.0 },
            };
        }
        // One wild value would otherwise set the deviation, and flatten all the others.
        let tail = (TAIL * sorted.len() as f64).ceil() as usize;
        let low = sorted[tail];
        let high = sorted[sorted.len() - 1 - tail];
        let pulled_in = sorted.iter().map(|value| (value.clamp(low, high), 1.0));
        let (centre, deviation) = stats::moments(pulled_in);
        let has_spread = low < high && deviation > 0.0;
        Self::Robust {
            centre,
            spread: if has_spread { deviation } else { range },
        }
    }

    fn steps(steps: usize, sorted: &[f64], extent: Extent) -> Self {
        let quantiles_a_step = QUANTILES.div_ceil(steps);
        let last = steps * quantiles_a_step;
        let quantile = |place: usize| match place {
            0 => extent.least,
            _ if place == last => extent.most,
            _ => sorted[place * sorted.len() / last],
        };
        // Equal quantiles make one knot, at their middle rank. Steps that they span become one.
        let places: Vec<usize> = (0..=last).collect();
        let mut knots = Vec::new();
        let mut levels = Vec::new();
        let mut pending_ranks = Vec::new();
        let mut step_start = None;
        for tied in places.chunk_by(|&a, &b| quantile(a) == quantile(b)) {
            let rank = (tied[0] + tied[tied.len() - 1]) as f64 / 2.0;
            knots.push(quantile(tied[0]));
            pending_ranks.push(rank);
            if tied.iter().any(|place| place % quantiles_a_step == 0) {
                let floor = levels.last().copied().unwrap_or(0.0);
                let start = step_start.replace(rank);
                let rise = |at: f64| start.map_or(0.0, |start| (at - start) / (rank - start));
                levels.extend(pending_ranks.drain(..).map(|at| floor + rise(at)));
            }
        }
        Self::Steps {
            knots,
            levels,
            height: 1.0,
        }
    }

    fn width(&self) -> usize {
        match self {
            Self::Robust { .. } => 1,
            Self::Steps { levels, .. } => (levels[levels.len() - 1] as usize).max(1),
        }
    }

    /// Sets `out` to the features of `value`, times `weight`.
    fn write(&self, value: f64, weight: f64, out: &mut [f64]) {
        match self {
            Self::Robust { centre, spread } => {
                let score = ((value - centre) / spread).clamp(-LARGEST_SCORE, LARGEST_SCORE);
                out.fill(weight * score / (1.0 + (score / BOUND).powi(2)).sqrt());
            }
            Self::Steps {
                knots,
                levels,
                height,
            } => {
                let level = match knots.partition_point(|&knot| knot <= value) {
                    0 => levels[0],
                    above if above == knots.len() => levels[above - 1],
                    above => {
                        let below = above - 1;
                        let share = (value - knots[below]) / (knots[above] - knots[below]);
                        levels[below] + share * (levels[above] - levels[below])
                    }
                };
                for (step, feature) in out.iter_mut().enumerate() {
                    *feature = weight * height * (level - step as f64).clamp(0.0, 1.0);
                }
            }
        }
    }

    fn variance(&self, values: &[f64]) -> f64 {
        let mut features = Matrix::zeros(values.len(), self.width());
        for (row, &value) in values.iter().enumerate() {
            self.write(value, 1.0, features.row_mut(row));
        }
        feature_variances(&features).iter().sum()
    }
}

/// The variance of each column.
pub(super) fn feature_variances(features: &Matrix) -> Vec<f64> {
    let variance = |column: usize| {
        let (_, deviation) = stats::moments(features.iter().map(|row| (row[column], 1.0)));
        deviation * deviation
    };
    (0..features.columns()).map(variance).collect()
}
