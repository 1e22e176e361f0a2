//! `l2:weights=[...]`: a function on any measure space, given as its values at the nodes of a quadrature rule.

use crate::data::{Inputs, Matrix};
use crate::embedding::signals::{own_keys, vectors};
use crate::embedding::{Embedded, Embedding, Piece};
use crate::error::ensure;
use crate::{Claim, Error, Result, Run, Spec, Verdict};

/// t = Σ wₖxₖx′ₖ.
pub(super) struct Quadrature {
    spec: Spec,
    weights: Vec<f64>,
}

impl Quadrature {
    pub(super) fn new(given: &Spec) -> Result<Self> {
        let other = super::L2
            .keys
            .iter()
            .map(|key| key.0)
            .find(|&key| key != "weights" && given.get(key).is_some());
        ensure!(
            other.is_none(),
            usage: "`{}` needs an axis, but `weights` is for vectors, which have none; leave out one of the two",
            other.unwrap_or_default()
        );
        let weights = given.vector("weights")?;
        super::check_weights("weights", &weights)?;
        Ok(Self {
            spec: own_keys(&super::L2, given),
            weights,
        })
    }

    fn features(&self, inputs: &Inputs, run: &Run) -> Result<Matrix> {
        let count = self.weights.len();
        let (mut matrix, width) = match inputs {
            Inputs::Dense(matrix) => (matrix.clone(), matrix.columns()),
            Inputs::Sparse(sparse) if sparse.width() > count => (Matrix::default(), sparse.width()),
            Inputs::Sparse(sparse) => {
                run.afford(
                    8.0 * count as f64 * sparse.len() as f64,
                    "`l2:weights`",
                    "use fewer examples",
                )?;
                (sparse.to_dense(count), count)
            }
            _ => {
                let (kind, cure) = (
                    inputs.kind(),
                    "set --kind vector, or weigh an axis with `density=[...]`",
                );
                return Err(Error::usage(format!(
                    "`l2:weights` is for vectors, but this is {kind} data; {cure}"
                )));
            }
        };
        ensure!(
            width == count,
            "`l2` has {count} weights for {width} columns; give one for each column"
        );
        let roots: Vec<f64> = self.weights.iter().map(|weight| weight.sqrt()).collect();
        matrix
            .values_mut()
            .iter_mut()
            .zip(roots.iter().cycle())
            .for_each(|(value, root)| *value *= root);
        Ok(matrix)
    }
}

impl Embedding for Quadrature {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        Embedded::dense(
            self.features(rows, run)?,
            columns
                .map(|columns| self.features(columns, run))
                .transpose()?,
        )
    }

    fn injective(&self, normalized: bool) -> Claim {
        match self.weights.contains(&0.0) {
            _ if normalized => super::loses_size(),
            true => Claim::new(Verdict::No, "a weight of 0 hides its column"),
            false => Claim::new(
                Verdict::Yes,
                "L2 with positive quadrature weights is injective (Example 3)",
            ),
        }
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let (new, total) = (self.features(new, run)?, self.weights.iter().sum::<f64>());
        let piece = |(weight, (x, v)): (&f64, (&f64, &f64))| Piece::new(weight / total, x * v);
        let split = |(x, v): (&[f64], &[f64])| {
            self.weights
                .iter()
                .zip(x.iter().zip(v))
                .map(piece)
                .collect()
        };
        Ok(new
            .iter()
            .zip(vectors(&self.features(rows, run)?, &new, directions).iter())
            .map(split)
            .collect())
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let (rows, mut centre) = (self.features(rows, run)?, vec![0.0; self.weights.len()]);
        for (row, weight) in rows.iter().zip(mean) {
            centre
                .iter_mut()
                .zip(row)
                .for_each(|(sum, x)| *sum += weight * x);
        }
        let split = |vector: &[f64]| centre.iter().zip(vector).map(|(m, v)| m * v).collect();
        Ok(Some(
            vectors(&rows, &self.features(new, run)?, directions)
                .iter()
                .map(split)
                .collect(),
        ))
    }
}
