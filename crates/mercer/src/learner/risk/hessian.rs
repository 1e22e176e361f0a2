//! The preconditioner: an estimate of the Hessian I + Φᵀdiag(h)Φ, factorised.
//!
//! All functions share one, made from their mean curvature. The *leading* coordinates and the bias
//! get a full matrix. An exact basis has too many coordinates for that, and the later ones, which
//! carry little variance, get only a diagonal.

use mercer_linalg::Cholesky;

use crate::data::Matrix;
use crate::learner::basis::Design;
use crate::learner::dense;
use crate::{Error, Result, Run};

/// The diagonal is raised by this factor, as under a huge C rounding would swamp the identity.
const DIAGONAL_SAFETY: f64 = 1.0 + 1e-11;

pub(super) struct Hessian {
    /// For the leading coordinates and then the bias.
    factor: Cholesky,
    /// The diagonal of Φᵀdiag(h)Φ for the other coordinates.
    tail: Vec<f64>,
    /// The curvature of each free constant.
    constants: Vec<f64>,
}

impl Hessian {
    /// From the `curvatures` h, a row an example and a column an output, of which the first
    /// `functions` are functions. `floor` is added for each bias and constant, which no penalty
    /// curves.
    pub(super) fn new(
        design: &Design,
        curvatures: &Matrix,
        functions: usize,
        has_bias: bool,
        floor: f64,
        run: &Run,
    ) -> Result<Self> {
        let mean = |example: &[f64]| example[..functions].iter().sum::<f64>() / functions as f64;
        let shared: Vec<f64> = curvatures.iter().map(mean).collect();
        let (moments, tail) = design.curvature(&shared)?;

        let bias = moments.rows() - 1;
        let entry = |i: usize, j: usize| {
            let involves_bias = i.max(j) == bias;
            if i == j {
                moments.row(i)[j] * DIAGONAL_SAFETY + if involves_bias { floor } else { 1.0 }
            } else if involves_bias && !has_bias {
                0.0
            } else {
                moments.row(i)[j]
            }
        };
        let Some(factor) = dense::factor(bias + 1, entry, run)? else {
            return Err(Error::data(
                "the loss overflows or is not convex on this data; \
                 scale the data and labels, or lower c",
            ));
        };

        let total = |output: usize| curvatures.iter().map(|row| row[output]).sum::<f64>() + floor;
        Ok(Self {
            factor,
            tail,
            constants: (functions..curvatures.columns()).map(total).collect(),
        })
    }

    /// Whether the full matrix covers every coordinate.
    pub(super) fn is_complete(&self) -> bool {
        self.tail.is_empty()
    }

    /// Multiplies `direction` by the inverse. It has a row an output: coordinates, then a bias.
    pub(super) fn solve(&self, direction: &mut Matrix) {
        let functions = direction.rows() - self.constants.len();
        let bias = direction.columns() - 1;
        let leading = bias - self.tail.len();

        let mut solved = Matrix::from_fn(functions, leading + 1, |k, j| {
            direction.row(k)[if j < leading { j } else { bias }]
        });
        self.factor.solve(solved.values_mut());
        for (k, solved) in solved.iter().enumerate() {
            let row = direction.row_mut(k);
            row[..leading].copy_from_slice(&solved[..leading]);
            for (entry, curvature) in row[leading..].iter_mut().zip(&self.tail) {
                *entry /= 1.0 + curvature;
            }
            row[bias] = solved[leading];
        }
        for (k, curvature) in (functions..).zip(&self.constants) {
            direction.row_mut(k)[bias] /= curvature;
        }
    }
}
