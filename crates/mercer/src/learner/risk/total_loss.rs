//! The loss of all examples together, which is what the solver asks about.

use crate::data::Matrix;
use crate::learner::dense::dot;
use crate::learner::loss::Loss;
use crate::learner::sample::Observation;
use crate::parallel;

/// The examples that one task sums. It is fixed, so that threads do not change the order of a sum.
const CHUNK: usize = 8192;

/// A convex function of the outputs at every example. Each matrix has a row an example and a column
/// an output. Kinks are rounded over the width `smoothing`.
pub(crate) trait TotalLoss: Sync {
    /// `c` times the loss at `values`, with its derivatives.
    fn derivatives(&self, values: &Matrix, c: f64, smoothing: f64) -> Derivatives;

    /// The inner product of `direction` with the gradient at `values` − `length`·`direction`.
    fn derivative_along(
        &self,
        values: &Matrix,
        direction: &Matrix,
        length: f64,
        smoothing: f64,
    ) -> f64;

    /// Whether `smoothing` makes a difference.
    fn has_kinks(&self) -> bool;

    /// The weight of some example, as the scale of what one adds to the loss.
    fn example_weight(&self) -> f64;
}

/// A multiple C of a total loss, at one point.
pub(crate) struct Derivatives {
    pub(crate) total_loss: f64,
    /// The derivative g by each output.
    pub(crate) gradients: Matrix,
    /// The second derivative h by each, or a bound on it. It only preconditions.
    pub(crate) curvatures: Matrix,
}

/// Σ wᵢ·L(yᵢ, outputs at xᵢ), for a loss L of one example.
pub(crate) struct SumOfLosses<'a> {
    loss: &'a dyn Loss,
    observations: &'a [Observation],
}

impl<'a> SumOfLosses<'a> {
    pub(in crate::learner) fn new(loss: &'a dyn Loss, observations: &'a [Observation]) -> Self {
        Self { loss, observations }
    }
}

impl TotalLoss for SumOfLosses<'_> {
    fn derivatives(&self, values: &Matrix, c: f64, smoothing: f64) -> Derivatives {
        let outputs = values.columns();
        let mut gradients = Matrix::zeros(values.rows(), outputs);
        let mut curvatures = Matrix::zeros(values.rows(), outputs);
        let fill_chunk = |first: usize, gradients: &mut [f64], curvatures: &mut [f64]| {
            let rows = gradients
                .chunks_mut(outputs)
                .zip(curvatures.chunks_mut(outputs));
            let mut total = 0.0;
            for (i, (gradient, curvature)) in (first..).zip(rows) {
                let Observation { target, weight } = self.observations[i];
                let loss =
                    self.loss
                        .evaluate(target, values.row(i), smoothing, gradient, curvature);
                for derivative in gradient.iter_mut().chain(curvature) {
                    *derivative *= c * weight;
                }
                total += c * weight * loss;
            }
            total
        };
        let gradient_chunks = gradients.values_mut().chunks_mut(CHUNK * outputs);
        let curvature_chunks = curvatures.values_mut().chunks_mut(CHUNK * outputs);
        let chunks = gradient_chunks.zip(curvature_chunks).enumerate();
        let losses = parallel::map(chunks, |(chunk, (gradients, curvatures))| {
            fill_chunk(chunk * CHUNK, gradients, curvatures)
        });
        Derivatives {
            total_loss: losses.iter().sum(),
            gradients,
            curvatures,
        }
    }

    fn derivative_along(
        &self,
        values: &Matrix,
        direction: &Matrix,
        length: f64,
        smoothing: f64,
    ) -> f64 {
        let outputs = values.columns();
        let sum_chunk = |first: usize| {
            let mut moved = vec![0.0; outputs];
            let mut gradient = vec![0.0; outputs];
            let mut curvatures = vec![0.0; outputs];
            let mut total = 0.0;
            let chunk = (first..first + CHUNK).zip(&self.observations[first..]);
            for (i, &Observation { target, weight }) in chunk {
                let along = direction.row(i);
                for ((value, now), along) in moved.iter_mut().zip(values.row(i)).zip(along) {
                    *value = now - length * along;
                }
                self.loss
                    .evaluate(target, &moved, smoothing, &mut gradient, &mut curvatures);
                total += weight * dot(&gradient, along);
            }
            total
        };
        let firsts = (0..self.observations.len()).step_by(CHUNK);
        parallel::map(firsts, sum_chunk).iter().sum()
    }

    fn has_kinks(&self) -> bool {
        self.loss.has_kinks()
    }

    fn example_weight(&self) -> f64 {
        self.observations[0].weight
    }
}
