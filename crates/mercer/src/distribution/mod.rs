//! The arithmetic of distributions on the CPU: their exact inner products, and their features.
//!
//! A distribution is a weighted list of [atoms](atoms::Atoms), and a [base](base::Base) is a kernel
//! between two of those. [`products`] sums it over all pairs of atoms, and [`features`] stands in
//! for it with finitely many means. `embedding::distributions` decides which to use, and `backend`
//! where.

pub(crate) mod atoms;
pub(crate) mod base;
pub(crate) mod cells;
mod distinct;
mod factored;
pub(crate) mod features;
mod intervals;
pub(crate) mod means;
pub(crate) mod mixture;
pub(crate) mod pairs;
pub(crate) mod products;
pub(crate) mod quantiles;
pub(crate) mod sample;
pub(crate) mod summary;
mod table;
pub(crate) mod tiled;
