//! The vectorised inner loops of Mercer, on plain slices.
//!
//! Each loop has one generic body, compiled for AVX-512, AVX2, NEON and plain scalars and chosen at
//! run time. Nothing here starts a thread or knows of the domain.
//!
//! A loop is a struct that holds its arguments and implements [`pulp::WithSimd`]. All that it calls
//! is `#[inline(always)]`, as only inlined code is compiled for the chosen instruction set.
//!
//! This crate is an implementation detail of `mercer` and has no stable interface.

// Loops over a few registers go by index, which the compiler unrolls most reliably.
#![allow(clippy::needless_range_loop)]

mod dispatch;
mod elementary;
mod float;
mod gaussian_sums;
pub mod matrix;
mod panels;
pub mod ranks;
mod real;
mod shape;
pub mod smo;
mod soft_cells;
mod sort;
mod sums;
#[cfg(test)]
mod tests;
mod tile;
pub mod waves;
pub mod windows;

pub use float::Float;
pub use panels::{Panels, Row};
pub use real::{Real, SumGaussians};
pub use shape::Shape;
pub use soft_cells::CELL_GROUP;
pub use sort::{SORTED_COLUMNS, sort, sort_columns};
pub use sums::{axpy, dot};
pub use tile::{Metric, TALL};
