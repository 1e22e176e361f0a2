//! The directions of limited-memory BFGS.
//!
//! A step s that changed the gradient by y shows that the true Hessian takes s to about y. L-BFGS
//! corrects an estimate of the Hessian to agree with such pairs, without ever forming the result.

use super::hessian::Hessian;
use crate::data::Matrix;
use crate::learner::dense::{add_scaled, inner_product};

/// A step s, and the change y that it made to the gradient.
struct Pair {
    step: Matrix,
    gradient_change: Matrix,
    /// ⟨s, y⟩, which is positive.
    curvature: f64,
}

/// A Hessian, and the steps that were taken since it was made.
pub(super) struct Lbfgs {
    hessian: Hessian,
    history: Vec<Pair>,
}

impl Lbfgs {
    pub(super) fn new(hessian: Hessian) -> Self {
        let history = Vec::new();
        Self { hessian, history }
    }

    /// The corrected inverse Hessian times `gradient`, by the two-loop recursion. It points uphill.
    pub(super) fn direction(&self, gradient: &Matrix) -> Matrix {
        let mut direction = gradient.clone();
        let mut shares = Vec::new();
        for pair in self.history.iter().rev() {
            let share = inner_product(&pair.step, &direction) / pair.curvature;
            add_scaled(&mut direction, -share, &pair.gradient_change);
            shares.push(share);
        }
        self.hessian.solve(&mut direction);
        for (pair, share) in self.history.iter().zip(shares.into_iter().rev()) {
            let returned = inner_product(&pair.gradient_change, &direction) / pair.curvature;
            add_scaled(&mut direction, share - returned, &pair.step);
        }
        direction
    }

    /// Learns from a `step` that took the gradient from `before` to `after`.
    pub(super) fn record(&mut self, step: Matrix, before: &Matrix, after: &Matrix) {
        let mut gradient_change = after.clone();
        add_scaled(&mut gradient_change, -1.0, before);
        let curvature = inner_product(&step, &gradient_change);
        // Any other pair would make the estimate indefinite.
        if curvature > 0.0 {
            self.history.push(Pair {
                step,
                gradient_change,
                curvature,
            });
        }
    }
}
