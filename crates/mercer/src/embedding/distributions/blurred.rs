//! The mean embedding with a `size`, which makes a large bag look as uncertain as a small one.
//!
//! The image of m points lies about √(v/m) from that of their distribution, where v is the variance
//! of one point's image. So small bags are far from everything, and a model can tell them by that.
//! A bag of n > m points is therefore given the blur v·(1/m − 1/n): what its image would gain in
//! squared distance from every other, on average, if it were cut down to m points.
//! Only as many points are used as would fill its `pieces`, so with one piece there is no blur.

use std::borrow::Cow;
use std::sync::Arc;

use crate::data::{Inputs, Matrix};
use crate::distribution::atoms;
use crate::distribution::sample::thinned_bags;
use crate::distribution::summary::Cut;
use crate::embedding::{Arrays, Embedded, Embedding, Piece};
use crate::error::ensure;
use crate::gram::{self, Measure};
use crate::{Approximation, Claim, Precision, Result, Run, Spec, stats};

/// `mean` must have a base with k(x, x) = 1.
pub(super) struct Blurred {
    pub(super) mean: Arc<dyn Embedding>,
    pub(super) cut: Cut,
}

/// `bags` with no more points each than `cut` uses. Kept features stay as they are.
pub(super) fn thinned<'a>(bags: &'a Inputs, cut: Cut, run: &Run) -> Result<Cow<'a, Inputs>> {
    let is_kept = matches!(bags, Inputs::Dense(_));
    if is_kept || atoms::sizes(bags)?.iter().all(|&size| size <= cut.points()) {
        return Ok(Cow::Borrowed(bags));
    }
    let bytes = 16.0
        * bags.points().min(bags.len().saturating_mul(cut.points())) as f64
        * bags.width() as f64;
    run.afford(
        bytes,
        "holding the pieces of all bags",
        "lower `size` or `pieces`",
    )?;
    let thinned = thinned_bags(bags, cut.points(), 0, run)?;
    Ok(Cow::Owned(Inputs::Bags(thinned)))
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
        let most = self.cut.size as f64;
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
        let spec = self.mean.spec().with("size", self.cut.size);
        spec.with("pieces", self.cut.pieces)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let rows = thinned(rows, self.cut, run)?;
        let rows = Kept::of(&rows)?;
        let columns = columns
            .map(|columns| thinned(columns, self.cut, run))
            .transpose()?;
        let columns = columns.as_deref();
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
        let support = thinned(&support, self.cut, run)?.into_owned();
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

    fn has_fixed_features(&self) -> bool {
        self.mean.has_fixed_features()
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
        // Every point is ranked by what it would add to the whole bag.
        let mut pieces = self
            .mean
            .pieces(&Kept::of(rows)?.examples, new, directions, run)?;
        let images = self.embed(rows, Some(new), run)?;
        let (_, norms) = images.norms();
        let [anchors, examples] = [rows, new].map(|bags| (0..bags.len()).collect::<Vec<_>>());
        let products = images.measure(Measure::Dot, Precision::Double);
        let products = gram::block(&*products, &anchors, &examples, run)?.transposed();
        // What the thinning and the blur change belongs to no one point.
        for (example, pieces) in pieces.iter_mut().enumerate() {
            let direction = directions.row(example);
            let of_itself = direction[rows.len()] * norms[example];
            let total = stats::dot(products.row(example), direction) + of_itself;
            let rest = total - pieces.iter().map(|piece| piece.product).sum::<f64>();
            for piece in pieces {
                piece.product += piece.share * rest;
            }
        }
        Ok(pieces)
    }
}
