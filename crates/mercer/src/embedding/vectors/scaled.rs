//! The `scaled` embedding of vectors: ρ(x)ⱼ = xⱼ/lengthⱼ. Under a radial kernel, each column then
//! has a length scale of its own.

use std::sync::Arc;

use super::identity::{Identity, as_sparse};
use crate::data::{Inputs, Kind, Matrix};
use crate::embedding::{Embedded, Embedding, Entry, Piece};
use crate::error::ensure;
use crate::spec::{Domain, Grid};
use crate::{Claim, Result, Run, Spec};

pub(super) const SCALED: Entry = Entry {
    name: "scaled",
    kinds: &[Kind::Vector],
    keys: &[("lengths", Domain::Vector)],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |spec, _| {
        let has_lengths = spec.get("lengths").is_some();
        let lengths = if has_lengths {
            spec.vector("lengths")?
        } else {
            Vec::new()
        };
        ensure!(
            has_lengths && lengths.iter().all(|&length| length > 0.0),
            usage: "`scaled` needs a length above 0 for each column, as in scaled:lengths=[1,0.5]"
        );
        Ok(Arc::new(Scaled { lengths }))
    },
    sweep: None,
};

struct Scaled {
    lengths: Vec<f64>,
}

/// The spec of the embedding with these `lengths`.
pub(crate) fn scaled_by(lengths: &[f64]) -> Spec {
    let texts: Vec<String> = lengths.iter().map(f64::to_string).collect();
    Spec::new(SCALED.name).with("lengths", format!("[{}]", texts.join(",")))
}

impl Scaled {
    fn images(&self, inputs: &Inputs) -> Result<Matrix> {
        let count = self.lengths.len();
        let divided = |vectors: &Matrix| {
            Matrix::from_fn(vectors.rows(), count, |i, j| {
                vectors.row(i)[j] / self.lengths[j]
            })
        };
        let width = match inputs {
            Inputs::Dense(vectors) if vectors.columns() == count => return Ok(divided(vectors)),
            Inputs::Dense(vectors) => vectors.columns(),
            _ => {
                let sparse = as_sparse(inputs)?;
                if sparse.width() <= count {
                    return Ok(divided(&sparse.to_dense(count)));
                }
                sparse.width()
            }
        };
        Err(crate::Error::usage(format!(
            "`scaled` has {count} lengths, but the vectors have {width} columns; give one for each"
        )))
    }

    fn inputs(&self, inputs: &Inputs) -> Result<Inputs> {
        self.images(inputs).map(Inputs::Dense)
    }
}

impl Embedding for Scaled {
    fn spec(&self) -> Spec {
        scaled_by(&self.lengths)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        _: &Run,
    ) -> Result<Embedded<'a>> {
        let columns = columns.map(|columns| self.images(columns)).transpose()?;
        Embedded::dense(self.images(rows)?, columns)
    }

    fn has_fixed_features(&self) -> bool {
        true
    }

    fn injective(&self, normalized: bool) -> Claim {
        Identity.injective(normalized)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        Identity.pieces(&self.inputs(rows)?, &self.inputs(new)?, directions, run)
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let rows = self.inputs(rows)?;
        Identity.reference_pieces(&rows, mean, &self.inputs(new)?, directions, run)
    }
}
