//! `l2:weights=[...]`: functions on any measure space, such as a field on a mesh.
//!
//! ```text
//! t = Σₖ wₖ·xₖ·x′ₖ
//! ```
//!
//! An example is the vector x of a function's values at the nodes of a quadrature rule, and w holds
//! the weights of those nodes. Its image has the features √wₖ·xₖ.

use crate::data::{Inputs, Matrix};
use crate::embedding::signals::{canonical_spec, direction_vectors, mean_image};
use crate::embedding::{Embedded, Embedding, Piece};
use crate::error::ensure;
use crate::{Claim, Error, Result, Run, Spec, Verdict, message, setting};

pub(super) struct Quadrature {
    spec: Spec,
    weights: Vec<f64>,
}

impl Quadrature {
    pub(super) fn new(spec: &Spec) -> Result<Self> {
        for &(key, _) in super::L2.keys {
            ensure!(
                key == "weights" || spec.get(key).is_none(),
                usage: "`{key}` needs an axis, but `weights` is for vectors, which have none; \
                        leave out one of the two"
            );
        }
        let weights = spec.vector("weights")?;
        super::check_weights("weights", &weights)?;
        Ok(Self {
            spec: canonical_spec(&super::L2, spec),
            weights,
        })
    }

    /// `inputs` as a matrix with a column for each node.
    fn values(&self, inputs: &Inputs, run: &Run) -> Result<Matrix> {
        let nodes = self.weights.len();
        let wrong_width = |columns: usize| {
            Err(Error::data(format!(
                "`l2` has {nodes} weights for {columns} columns; give one for each column"
            )))
        };
        match inputs {
            Inputs::Dense(matrix) if matrix.columns() != nodes => wrong_width(matrix.columns()),
            Inputs::Dense(matrix) => Ok(matrix.clone()),
            // Sparse vectors may be narrower, as their last columns may hold only zeros.
            Inputs::Sparse(sparse) if sparse.width() > nodes => wrong_width(sparse.width()),
            Inputs::Sparse(sparse) => {
                let bytes = size_of::<f64>() as f64 * nodes as f64 * sparse.len() as f64;
                run.afford(bytes, "`l2:weights`", "use fewer examples")?;
                Ok(sparse.to_dense(nodes))
            }
            _ => {
                let kind = inputs.kind();
                Err(Error::usage(message![
                    "`l2:weights` is for vectors, but this is {kind} data; set ",
                    setting("kind").to("vector"),
                    ", or weigh an axis with `density=[...]`"
                ]))
            }
        }
    }

    fn images(&self, inputs: &Inputs, run: &Run) -> Result<Matrix> {
        let mut images = self.values(inputs, run)?;
        let roots: Vec<f64> = self.weights.iter().map(|weight| weight.sqrt()).collect();
        for image in images.values_mut().chunks_mut(roots.len()) {
            for (value, root) in image.iter_mut().zip(&roots) {
                *value *= root;
            }
        }
        Ok(images)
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
        let images = |inputs| self.images(inputs, run);
        Embedded::dense(images(rows)?, columns.map(images).transpose()?)
    }

    fn injective(&self, normalized: bool) -> Claim {
        if normalized {
            super::normalising_forgets_size()
        } else if self.weights.contains(&0.0) {
            Claim::new(Verdict::No, "a weight of 0 hides its column")
        } else {
            let reason = "L2 with positive quadrature weights is injective (Example 3)";
            Claim::new(Verdict::Yes, reason)
        }
    }

    /// A piece for each node.
    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let new_images = self.images(new, run)?;
        let vectors = direction_vectors(&self.images(rows, run)?, &new_images, directions);
        let total_weight: f64 = self.weights.iter().sum();
        let mut pieces = Vec::new();
        for (image, vector) in new_images.iter().zip(vectors.iter()) {
            let piece = |k: usize| Piece::new(self.weights[k] / total_weight, image[k] * vector[k]);
            pieces.push((0..self.weights.len()).map(piece).collect());
        }
        Ok(pieces)
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let row_images = self.images(rows, run)?;
        let reference = mean_image(&row_images, mean);
        let vectors = direction_vectors(&row_images, &self.images(new, run)?, directions);
        let products = |vector: &[f64]| reference.iter().zip(vector).map(|(m, v)| m * v).collect();
        Ok(Some(vectors.iter().map(products).collect()))
    }
}
