//! Dense linear algebra for Mercer, on row-major slices.
//!
//! faer does the arithmetic, one thread a call. Large jobs are cut into tiles of a fixed size that run on the
//! caller's rayon pool, so results do not depend on the thread count and a job can be stopped between tiles. Nothing
//! that calls it is generic, so faer is compiled once.
//!
//! This crate is an implementation detail of `mercer` and has no stable interface.

mod cholesky;
mod eigen;
mod leading;
mod memory;
mod product;

pub use cholesky::{Cholesky, Failure};
pub use eigen::{symmetric_eigen, symmetric_eigen_while};
pub use leading::{Leading, leading_eigen};
pub use memory::zeros;
pub use product::{View, multiply, multiply_single};
