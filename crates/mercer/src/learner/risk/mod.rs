//! The representer theorem as code: one solver for any convex loss L.
//!
//! # The problem
//!
//! ```text
//! minimise   ½‖f‖² + C·Σᵢ wᵢ·L(yᵢ, f(xᵢ) + b)
//! ```
//!
//! The best f lies in the span of the examples' kernel functions. A [`Basis`](super::basis::Basis)
//! gives that span orthonormal coordinates φ, in which f = ⟨θ, φ(·)⟩ and ‖f‖ = ‖θ‖. With a row
//! φ(xᵢ) of Φ for each example, the objective then has
//!
//! ```text
//! gradient   θ + Φᵀg          where gᵢ = C·wᵢ·L′
//! Hessian    I + Φᵀdiag(h)Φ   where hᵢ = C·wᵢ·L″
//! ```
//!
//! A loss may see several *outputs*: some functions, such as one a class, and then some free
//! constants, such as a margin. Biases and constants are not penalised. The solver sees only the
//! [`total_loss`] of all examples, so that need not be a sum: Cox's partial likelihood is not.
//!
//! # How it is solved
//!
//! [`solver`] takes the directions of [`lbfgs`], preconditioned by a recent [`hessian`], as far as
//! a [`line_search`] says. An iteration costs one product with Φ and one with Φᵀ, so time is linear
//! in the number of examples at a fixed rank.

mod hessian;
mod lbfgs;
mod learners;
mod line_search;
mod solver;
mod total_loss;

pub(super) use learners::{LOGISTIC, RISK, RISK_CLASSIFIER};
pub(super) use solver::{Outputs, Risk, Smoothing};
pub(super) use total_loss::{Derivatives, SumOfLosses, TotalLoss};
