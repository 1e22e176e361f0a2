//! The mean embedding with a `size`, which makes a large bag look as uncertain as a small one.
//!
//! The image of m points lies about √(v/m) from that of their distribution, where v is the variance
//! of one point's image. So small bags are far from everything, and a model can tell them by that.
//! A bag of n > m points is therefore given the blur v·(1/m − 1/n): what its image would gain in
//! squared distance from every other, on average, if it were cut down to m points.

use std::borrow::Cow;
use std::sync::Arc;

use crate::data::{Inputs, Matrix};
use crate::distribution::atoms;
use crate::embedding::{Arrays, Embedded, Embedding, Piece};
use crate::error::ensure;
use crate::{Approximation, Claim, Result, Run, Spec};

/// `mean` must have a base with k(x, x) = 1.
pub(super) struct Blurred {
    pub(super) mean: Arc<dyn Embedding>,
    pub(super) size: usize,
}

/// What `mean` kept of some bags, and the number of points in each.
struct Kept<'a> {
    examples: Cow<'a, Inputs>,
    sizes: Vec<f64>,
}

impl<'a> Kept<'a> {
    /// Where `mean` keeps features, the sizes are one more column.
    fn of(rows: &'a Inputs) -> Result<Self> {
        let Inputs::Dense(kept) = rows else {
            return Ok(Self {
                examples: Cow::Borrowed(rows),
                sizes: sizes_of(rows)?,
            });
        };
        ensure!(
            kept.columns() > 1,
            "the support examples do not match their embedding"
        );
        let (features, sizes) = kept.split_last_column();
        Ok(Self {
            examples: Cow::Owned(Inputs::Dense(features)),
            sizes,
        })
    }
}

fn sizes_of(bags: &Inputs) -> Result<Vec<f64>> {
    Ok(atoms::sizes(bags)?
        .into_iter()
        .map(|size| size as f64)
        .collect())
}

impl Blurred {
    /// The blur of each bag, given its size and the squared norm of its image.
    fn blurs(&self, sizes: &[f64], norms: &[f64]) -> Vec<f64> {
        let most = self.size as f64;
        let blur = |(&size, norm): (&f64, &f64)| {
            if size <= most {
                return 0.0;
            }
            // The unbiased estimate of E‖ρ(x)‖² − ‖Eρ(x)‖².
            let variance = (1.0 - norm).max(0.0) * size / (size - 1.0);
            variance * (1.0 / most - 1.0 / size)
        };
        sizes.iter().zip(norms).map(blur).collect()
    }
}

impl Embedding for Blurred {
    fn spec(&self) -> Spec {
        self.mean.spec().with("size", self.size)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let rows = Kept::of(rows)?;
        let sharp = self.mean.embed(&rows.examples, columns, run)?.into_owned();
        let (row_norms, column_norms) = sharp.norms();
        let row_blurs = self.blurs(&rows.sizes, &row_norms);
        let column_blurs = match columns {
            Some(columns) => self.blurs(&sizes_of(columns)?, &column_norms),
            None => row_blurs.clone(),
        };
        Ok(sharp.blurred(row_blurs, column_blurs))
    }

    fn keep(&self, support: Inputs, run: &Run) -> Result<Inputs> {
        let sizes = sizes_of(&support)?;
        Ok(match self.mean.keep(support, run)? {
            Inputs::Dense(features) => Inputs::Dense(features.with_last_column(&sizes)),
            bags => bags,
        })
    }

    fn state(&self) -> Arrays {
        self.mean.state()
    }

    fn approximation(&self) -> Option<Approximation> {
        self.mean.approximation()
    }

    fn injective(&self, normalized: bool) -> Claim {
        self.mean.injective(normalized)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let rows = Kept::of(rows)?.examples;
        let mut pieces = self.mean.pieces(&rows, new, directions, run)?;
        let (_, norms) = self.mean.embed(&rows.select(&[0]), Some(new), run)?.norms();
        let blurs = self.blurs(&sizes_of(new)?, &norms);
        // The blur is part of the example's product with itself, and belongs to no one point.
        for ((pieces, direction), blur) in pieces.iter_mut().zip(directions.iter()).zip(blurs) {
            for piece in pieces {
                piece.product += piece.share * direction[rows.len()] * blur;
            }
        }
        Ok(pieces)
    }
}
