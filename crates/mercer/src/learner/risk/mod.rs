//! The representer theorem as code: one solver for any convex loss.
//!
//! The minimiser of ½‖f‖² + C·Σ wᵢL(yᵢ, f(xᵢ)) lies in the span of the examples' kernel functions, so it is found in
//! the coordinates of a [`Basis`](super::basis::Basis).

mod learners;
mod quantile;
mod solver;

pub(super) use learners::{LOGISTIC, RISK, RISK_CLASSIFIER};
pub(super) use quantile::QUANTILE;
pub(crate) use solver::Risk;

/// A convex loss, for the learners `risk` and `risk-classifier`; see [`Options::loss`](crate::Options::loss).
///
/// ```
/// /// The Poisson deviance of a count, for a function that predicts the logarithm of its mean.
/// struct Poisson;
///
/// impl mercer::Loss for Poisson {
///     fn evaluate(&self, count: f64, values: &[f64], _: f64, slopes: &mut [f64], curvatures: &mut [f64]) -> f64 {
///         let mean = values[0].exp();
///         (slopes[0], curvatures[0]) = (mean - count, mean);
///         mean - count * values[0]
///     }
/// }
/// ```
pub trait Loss: Send + Sync {
    /// The loss of one example, given its `target` and the `values` of the fitted functions there. For classes the
    /// target is the class's number and there is a function a class; otherwise there is one function.
    ///
    /// It sets the first and second derivative by each value. A loss with kinks rounds them off over a stretch of
    /// width `smoothing`, which the solver narrows step by step.
    fn evaluate(
        &self,
        target: f64,
        values: &[f64],
        smoothing: f64,
        slopes: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64;

    /// Whether `smoothing` makes a difference.
    fn has_kinks(&self) -> bool {
        false
    }
}

/// max(0, x) with its kink rounded off over `width`, and its two derivatives.
pub(crate) fn ramp(x: f64, width: f64) -> [f64; 3] {
    match x / width + 0.5 {
        ..=0.0 => [0.0; 3],
        1.0.. => [x, 1.0, 0.0],
        slope => [0.5 * width * slope * slope, slope, 1.0 / width],
    }
}
