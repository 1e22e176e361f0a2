//! The vectorised inner loops of Mercer, on plain slices.
//!
//! Each loop has one generic body, compiled for AVX-512, AVX2, NEON and plain scalars and chosen at run time. The
//! scalar build is the twin that the tests hold the others to. Nothing here knows of threads or of the domain.
//!
//! This crate is an implementation detail of `mercer` and has no stable interface.

mod fused;
mod lanes;
mod real;
mod shape;
pub mod smo;
mod sums;
mod tile;
pub mod waves;

pub use lanes::Float;
pub use real::{Real, SumGaussians};
pub use shape::Shape;
pub use sums::{axpy, dot};
pub use tile::{Metric, Panels, Row, TALL};

#[cfg(test)]
mod tests;
