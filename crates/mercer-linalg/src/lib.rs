//! Dense linear algebra for Mercer, on row-major slices of f64.
//!
//! The algorithms are here, and their inner loops in `mercer_simd::matrix`. Large jobs are cut into
//! bands of a fixed size that run on the caller's rayon pool, so results do not depend on the
//! thread count and a job can be stopped between bands.
//!
//! This crate is an implementation detail of `mercer` and has no stable interface.

mod cholesky;
mod eigen;
mod leading;
mod memory;
mod parallel;
mod product;
mod triangular;

pub use cholesky::{Cholesky, Failure};
pub use eigen::{symmetric_eigen, symmetric_eigen_while};
pub use leading::{Leading, leading_eigen};
pub use memory::{OutOfMemory, zeros};
pub use mercer_simd::matrix::View;
pub use product::{add_lower_square, multiply};
