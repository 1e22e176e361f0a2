//! Losses, as the [risk solver](super::risk) sees them: a value and two derivatives.

/// A convex loss, for the learners `risk` and `risk-classifier`; see
/// [`Options::loss`](crate::Options::loss).
///
/// ```
/// /// The Poisson deviance of a count, for a function that predicts the logarithm of its mean.
/// struct Poisson;
///
/// impl mercer::Loss for Poisson {
///     fn evaluate(
///         &self,
///         count: f64,
///         values: &[f64],
///         _smoothing: f64,
///         gradient: &mut [f64],
///         curvatures: &mut [f64],
///     ) -> f64 {
///         let mean = values[0].exp();
///         gradient[0] = mean - count;
///         curvatures[0] = mean;
///         mean - count * values[0]
///     }
/// }
/// ```
pub trait Loss: Send + Sync {
    /// The loss of one example, given its `target` and the `values` of the fitted functions there.
    /// For classes the target is the class's number and there is a function a class; otherwise
    /// there is one function.
    ///
    /// It sets the first derivative by each value in `gradient`, and the second in `curvatures`. A
    /// loss with kinks rounds them off over a stretch of width `smoothing`, which the solver
    /// narrows step by step.
    fn evaluate(
        &self,
        target: f64,
        values: &[f64],
        smoothing: f64,
        gradient: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64;

    /// Whether `smoothing` makes a difference.
    fn has_kinks(&self) -> bool {
        false
    }
}

/// max(0, x) with its kink rounded off, from which the hinge and pinball losses are made.
///
/// Between −width/2 and width/2 it is the parabola (x + width/2)²/(2·width), which meets both
/// straight parts with their derivatives.
pub(super) struct Ramp {
    pub(super) value: f64,
    pub(super) derivative: f64,
    pub(super) curvature: f64,
}

impl Ramp {
    #[inline]
    pub(super) fn at(x: f64, width: f64) -> Self {
        match x / width + 0.5 {
            ..=0.0 => Self {
                value: 0.0,
                derivative: 0.0,
                curvature: 0.0,
            },
            1.0.. => Self {
                value: x,
                derivative: 1.0,
                curvature: 0.0,
            },
            derivative => Self {
                value: 0.5 * width * derivative * derivative,
                derivative,
                curvature: 1.0 / width,
            },
        }
    }
}
