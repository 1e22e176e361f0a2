//! Putting columns on a common scale.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::data::{ColumnStats, Inputs, LARGEST, Matrix, Sparse};
use crate::error::ensure;
use crate::{Error, Result, Run, Scale, parallel, setting};

/// A column whose spread is below this share of its level varies by rounding alone.
const ROUNDING: f64 = 1e-14;
/// Below this spread, the squares that measured it have underflowed.
const LEAST_SPREAD: f64 = 1e-150;
/// Rows enough to be worth a task.
const ROWS_A_TASK: usize = 4096;

/// A learned scaling.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scaler {
    None,
    Columns(Vec<Affine>),
    /// The factor of each index. Sparse vectors are not shifted, which keeps them sparse and leaves
    /// distances the same.
    Indices(BTreeMap<u32, f64>),
    /// One for each named input.
    Parts(Vec<Scaler>),
}

/// Each value x of a column becomes (x − shift)·factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Affine {
    pub(crate) shift: f64,
    pub(crate) factor: f64,
}

impl Affine {
    /// A constant column is only shifted.
    fn learn(tally: &ColumnStats, scale: Scale) -> Self {
        let (shift, spread) = match scale {
            Scale::Range => (tally.min, tally.max - tally.min),
            _ => (tally.mean, tally.deviation()),
        };
        let varies = spread > ROUNDING * shift.abs() && spread > LEAST_SPREAD;
        let factor = if varies { 1.0 / spread } else { 1.0 };
        Self { shift, factor }
    }
}

impl Scaler {
    /// Learns from `inputs`, with each example counted `weights` times.
    pub(crate) fn learn(
        inputs: &Inputs,
        weights: &[f64],
        asked: Option<Scale>,
        run: &Run,
    ) -> Result<Self> {
        let has_columns = inputs.width() > 0;
        let scale = match asked {
            Some(scale) => scale,
            None if has_columns && !matches!(inputs, Inputs::Histograms(_)) => Scale::Standard,
            None => Scale::None,
        };
        if scale == Scale::None {
            return Ok(Self::None);
        }
        match inputs {
            Inputs::Named(parts) => {
                let mut scalers = Vec::new();
                for (_, part) in parts {
                    // What the user asked applies to the inputs that have columns.
                    let asked = asked.filter(|_| part.width() > 0);
                    scalers.push(Self::learn(part, weights, asked, run)?);
                }
                Ok(Self::Parts(scalers))
            }
            Inputs::Sparse(sparse) => {
                let mut factors = BTreeMap::new();
                for (&index, tally) in &ColumnStats::of_indices(sparse, weights) {
                    factors.insert(index, Affine::learn(tally, scale).factor);
                }
                Ok(Self::Indices(factors))
            }
            _ => {
                let kind = inputs.kind();
                ensure!(
                    has_columns,
                    usage: ["{kind} data has no columns to scale; leave out ", setting("scale")]
                );
                let tallies = ColumnStats::of_columns(inputs, weights, run)?;
                let learn = |tally| Affine::learn(tally, scale);
                Ok(Self::Columns(tallies.iter().map(learn).collect()))
            }
        }
    }

    pub(crate) fn apply<'a>(&self, inputs: &'a Inputs) -> Result<Cow<'a, Inputs>> {
        let table_width = inputs.table().map(Matrix::columns);
        let scaled = match (self, inputs) {
            (Self::None, _) => return Ok(Cow::Borrowed(inputs)),
            (Self::Parts(scalers), Inputs::Named(parts)) if scalers.len() == parts.len() => {
                let mut scaled = Vec::new();
                for (scaler, (name, part)) in scalers.iter().zip(parts) {
                    scaled.push((name.clone(), scaler.apply(part)?.into_owned()));
                }
                Inputs::Named(scaled)
            }
            (Self::Indices(factors), Inputs::Sparse(sparse)) => scale_sparse(sparse, factors),
            (Self::Indices(factors), Inputs::Dense(matrix)) => {
                scale_sparse(&Sparse::from_dense(matrix), factors)
            }
            (Self::Columns(columns), Inputs::Cohort(cohort)) if columns.len() == cohort.dim() => {
                let pairs = columns.iter().map(|column| (column.shift, column.factor));
                Inputs::Cohort(cohort.scaled(pairs.collect()))
            }
            (Self::Columns(columns), _) if table_width == Some(columns.len()) => {
                inputs.map_table(|table, are_widths| scale_table(table, columns, are_widths))
            }
            _ => {
                return Err(Error::data(
                    "the data does not have the columns that the model's scaling was learned on",
                ));
            }
        };
        Ok(Cow::Owned(scaled))
    }

    /// The logarithm of what it multiplies volumes of vectors by.
    pub(crate) fn log_stretch(&self) -> f64 {
        match self {
            Self::Columns(columns) => columns.iter().map(|column| column.factor.ln()).sum(),
            Self::Indices(factors) => factors.values().map(|factor| factor.ln()).sum(),
            Self::None | Self::Parts(_) => 0.0,
        }
    }
}

/// An index that training never saw stays as it is.
fn scale_sparse(sparse: &Sparse, factors: &BTreeMap<u32, f64>) -> Inputs {
    let scale = |(index, value): (u32, f64)| (index, value * factors.get(&index).unwrap_or(&1.0));
    let rows = (0..sparse.len()).map(|i| sparse.entries(i).map(scale));
    Inputs::Sparse(Sparse::from_sorted(rows))
}

/// Scales positions, or the widths of bins, which are not shifted.
fn scale_table(table: &Matrix, columns: &[Affine], are_widths: bool) -> Matrix {
    let mut table = table.clone();
    parallel::for_each_row(table.values_mut(), columns.len(), ROWS_A_TASK, &|_, row| {
        for (value, column) in row.iter_mut().zip(columns) {
            let shift = if are_widths { 0.0 } else { column.shift };
            *value = ((*value - shift) * column.factor).clamp(-LARGEST, LARGEST);
        }
    });
    table
}
