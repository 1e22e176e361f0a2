//! The `robust` and `ranks` embeddings of a table, which put each column on a scale of its own.
//!
//! With `rounds`, each column also gets a [weight](weights) that is learned from the labels.

mod pilot;
mod scales;
mod steps;
#[cfg(test)]
mod tests;
mod weights;

use std::sync::Arc;

pub(crate) use self::pilot::kernel;
use self::scales::{Scales, Style};
pub(crate) use self::steps::Steps;
pub(crate) use self::weights::Rounds;
use super::identity::{Identity, loses_length};
use crate::arrays::Arrays;
use crate::data::{Inputs, Kind, Labels, Matrix};
use crate::embedding::{Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::spec::{Domain, Grid, Key};
use crate::{Claim, Error, Result, Run, Spec, Verdict};

const ROUNDS: Key = ("rounds", Domain::Count(0, 20));
const COLUMNS: Key = ("columns", Domain::Count(1, u32::MAX as usize));

pub(super) const ROBUST: Entry = Entry {
    name: "robust",
    kinds: &[Kind::Vector],
    keys: &[ROUNDS, COLUMNS],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec).default("rounds", 0)]),
    build: |spec, origin| ColumnView::build(Style::Robust, spec, origin),
    sweep: None,
};

pub(super) const RANKS: Entry = Entry {
    name: "ranks",
    keys: &[("steps", Domain::Count(1, 256)), ROUNDS, COLUMNS],
    grids: |spec, _, _| {
        Ok(vec![
            Grid::new(spec).default("steps", 1).default("rounds", 0),
        ])
    },
    build: |spec, origin| {
        let steps = spec.value("steps")?;
        ColumnView::build(Style::Ranks { steps }, spec, origin)
    },
    ..ROBUST
};

#[derive(Clone)]
struct ColumnView {
    style: Style,
    scales: Arc<Scales>,
    /// What multiplies the features of each column. A column of weight 0 has none.
    weights: Vec<f64>,
    rounds: usize,
    /// If set, only so many columns are kept: those of the most weight.
    most_columns: Option<usize>,
}

fn table(inputs: &Inputs) -> Result<&Matrix> {
    match inputs {
        Inputs::Dense(table) => Ok(table),
        _ => Err(Error::usage(
            "`robust` and `ranks` need dense vectors; use `identity` for sparse ones",
        )),
    }
}

impl ColumnView {
    fn build(style: Style, spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
        let (scales, weights) = match origin {
            Origin::Training(inputs, run) => {
                let scales = Scales::of(style, inputs, run)?;
                (scales, vec![1.0; inputs.width()])
            }
            Origin::Saved(arrays) => {
                let scales = Arc::new(Scales::restore(style, arrays)?);
                (scales, arrays.numbers("weights")?.to_vec())
            }
        };
        ensure!(
            weights.len() == scales.columns() && weights.iter().any(|&weight| weight > 0.0),
            "the columns and their weights do not match"
        );
        let most_columns = spec.get("columns").map(|_| spec.value("columns"));
        let rounds = spec.value("rounds")?;
        ensure!(
            rounds > 0 || most_columns.is_none(),
            usage: "`columns` keeps the columns of the most weight, so it needs `rounds`"
        );
        Ok(Arc::new(Self {
            style,
            scales,
            weights,
            rounds,
            most_columns: most_columns.transpose()?,
        }))
    }

    fn features(&self, inputs: &Inputs) -> Result<Matrix> {
        let table = table(inputs)?;
        let width = table.columns();
        let expected = self.weights.len();
        ensure!(
            width == expected,
            "the data has {width} features, but the model is expecting {expected}"
        );
        Ok(self.scales.features(table, &self.weights))
    }

    /// Adds up the values of each column's features.
    fn by_column(&self, mut values: impl Iterator<Item = f64>) -> Vec<f64> {
        let widths = self.scales.widths(&self.weights);
        widths
            .map(|width| values.by_ref().take(width).sum())
            .collect()
    }
}

impl Embedding for ColumnView {
    fn spec(&self) -> Spec {
        let spec = match self.style {
            Style::Robust => Spec::new(ROBUST.name),
            Style::Ranks { steps } => Spec::new(RANKS.name).with("steps", steps),
        };
        let spec = spec.with("rounds", self.rounds);
        match self.most_columns {
            Some(count) => spec.with("columns", count),
            None => spec,
        }
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        _: &Run,
    ) -> Result<Embedded<'a>> {
        let columns = columns.map(|columns| self.features(columns)).transpose()?;
        Embedded::dense(self.features(rows)?, columns)
    }

    fn supervise(
        &self,
        inputs: &Inputs,
        labels: Labels,
        run: &Run,
    ) -> Result<Option<Arc<dyn Embedding>>> {
        if self.rounds == 0 {
            return Ok(None);
        }
        let mut weights = Rounds::new(inputs, labels, run)?.weights(self.rounds)?;
        if let Some(count) = self.most_columns {
            weights::keep_heaviest(&mut weights, count);
        }
        Ok(Some(Arc::new(Self {
            weights: self.scales.with_unweighted_variance(&weights),
            ..self.clone()
        })))
    }

    fn state(&self) -> Arrays {
        let mut arrays = self.scales.state();
        arrays.put_numbers("weights", &self.weights);
        arrays
    }

    fn has_fixed_features(&self) -> bool {
        true
    }

    fn injective(&self, normalized: bool) -> Claim {
        if normalized {
            loses_length()
        } else if self.style != Style::Robust {
            Claim::new(
                Verdict::No,
                "ranks tell no values apart beyond the training range",
            )
        } else if self.weights.contains(&0.0) {
            Claim::new(Verdict::No, "the columns of the least weight are left out")
        } else {
            Claim::new(Verdict::Yes, "the robust scale is injective")
        }
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let rows = Inputs::Dense(self.features(rows)?);
        let new = Inputs::Dense(self.features(new)?);
        let share = 1.0 / self.weights.len() as f64;
        let of_columns = |pieces: Vec<Piece>| {
            let products = self.by_column(pieces.iter().map(|piece| piece.product));
            let piece = |product| Piece::new(share, product);
            products.into_iter().map(piece).collect()
        };
        let of_features = Identity.pieces(&rows, &new, directions, run)?;
        Ok(of_features.into_iter().map(of_columns).collect())
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let rows = Inputs::Dense(self.features(rows)?);
        let new = Inputs::Dense(self.features(new)?);
        let of_features = Identity.reference_pieces(&rows, mean, &new, directions, run)?;
        let of_columns = |pieces: Vec<f64>| self.by_column(pieces.into_iter());
        Ok(of_features.map(|all| all.into_iter().map(of_columns).collect()))
    }
}
