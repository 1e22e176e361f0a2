//! Putting columns on a common scale.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::data::{Inputs, Matrix, Sparse, Tally};
use crate::error::ensure;
use crate::{Result, Run, Scale};

/// A learned scaling: each value x becomes (x − shift)·factor.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scaler {
    None,
    /// The (shift, factor) of each column.
    Columns(Vec<(f64, f64)>),
    /// The factor of each index. Sparse vectors are not shifted, which keeps them sparse and leaves distances the same.
    Indices(BTreeMap<u32, f64>),
    /// One for each named input.
    Parts(Vec<Scaler>),
}

fn affine(tally: &Tally, scale: Scale) -> (f64, f64) {
    let (shift, size) = if scale == Scale::Range {
        (tally.min, tally.max - tally.min)
    } else {
        (tally.mean, tally.deviation())
    };
    // A column that varies by rounding alone is constant.
    (
        shift,
        if size > 1e-14 * shift.abs() && size > 1e-150 {
            1.0 / size
        } else {
            1.0
        },
    )
}

impl Scaler {
    /// Learns from `inputs`, with each example counted `weights` times.
    pub(crate) fn learn(
        inputs: &Inputs,
        weights: &[f64],
        scale: Option<Scale>,
        run: &Run,
    ) -> Result<Self> {
        let unscaled =
            matches!(inputs, Inputs::Sparse(_) | Inputs::Histograms(_)) || inputs.width() == 0;
        Ok(
            match (
                inputs,
                scale.unwrap_or(if unscaled {
                    Scale::None
                } else {
                    Scale::Standard
                }),
            ) {
                (_, Scale::None) => Self::None,
                (Inputs::Named(parts), _) => {
                    let part = |part: &Inputs| {
                        Self::learn(part, weights, scale.filter(|_| part.width() > 0), run)
                    };
                    Self::Parts(
                        parts
                            .iter()
                            .map(|(_, inputs)| part(inputs))
                            .collect::<Result<_>>()?,
                    )
                }
                (Inputs::Sparse(sparse), scale) => Self::Indices(
                    Tally::of_indices(sparse, weights)
                        .iter()
                        .map(|(&index, tally)| (index, affine(tally, scale).1))
                        .collect(),
                ),
                (_, scale) => {
                    ensure!(inputs.width() > 0, usage: "{} data has no columns to scale; leave out --scale", inputs.kind());
                    Self::Columns(
                        Tally::of_columns(inputs, weights, run)?
                            .iter()
                            .map(|tally| affine(tally, scale))
                            .collect(),
                    )
                }
            },
        )
    }

    pub(crate) fn apply<'a>(&self, inputs: &'a Inputs) -> Result<Cow<'a, Inputs>> {
        let scaled = match (self, inputs) {
            (Self::None, _) => return Ok(Cow::Borrowed(inputs)),
            (Self::Parts(scalers), Inputs::Named(parts)) if scalers.len() == parts.len() => {
                let part = |(scaler, (name, part)): (&Self, &(String, Inputs))| {
                    Ok((name.clone(), scaler.apply(part)?.into_owned()))
                };
                Inputs::Named(scalers.iter().zip(parts).map(part).collect::<Result<_>>()?)
            }
            (Self::Indices(factors), Inputs::Sparse(sparse)) => {
                let row = |i| {
                    sparse
                        .entries(i)
                        .map(|(index, x)| (index, x * factors.get(&index).unwrap_or(&1.0)))
                };
                Inputs::Sparse(Sparse::from_sorted((0..sparse.len()).map(row)))
            }
            (Self::Indices(_), Inputs::Dense(matrix)) => self
                .apply(&Inputs::Sparse(Sparse::from_dense(matrix)))?
                .into_owned(),
            (Self::Columns(columns), Inputs::Cohort(cohort)) if columns.len() == cohort.dim() => {
                Inputs::Cohort(cohort.scaled(columns.clone()))
            }
            (Self::Columns(columns), _)
                if inputs
                    .table()
                    .is_some_and(|table| table.columns() == columns.len()) =>
            {
                inputs.map_table(|table, is_width| transform(table, columns, is_width))
            }
            _ => {
                return Err(crate::Error::data(
                    "the data does not have the columns that the model's scaling was learned on",
                ));
            }
        };
        Ok(Cow::Owned(scaled))
    }
}

/// Scales positions, or the widths of bins, which are not shifted.
fn transform(table: &Matrix, columns: &[(f64, f64)], is_width: bool) -> Matrix {
    let mut table = table.clone();
    table
        .values_mut()
        .par_chunks_mut(columns.len())
        .with_min_len(4096)
        .for_each(|row| {
            for (x, &(shift, factor)) in row.iter_mut().zip(columns) {
                *x = ((*x - if is_width { 0.0 } else { shift }) * factor)
                    .clamp(-crate::data::LARGEST, crate::data::LARGEST);
            }
        });
    table
}
