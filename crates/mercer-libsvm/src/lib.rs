//! LIBSVM's three programs over Mercer's solver, with their flags, defaults and files.
//!
//! The `mercer libsvm` command picks a program, [`train`], [`predict`] or [`scale`], and lends it a
//! [`Host`] through which to reach the user. This crate's Rust interface is not stable.

mod examples;
mod flags;
mod folds;
mod lines;
mod model;
mod model_file;
mod numbers;
mod parameters;
pub mod predict;
mod probability;
#[cfg(any(test, feature = "fuzzing"))]
mod probe;
mod ranges;
pub mod scale;
mod scores;
mod session;
pub mod train;
mod trainer;

#[cfg(feature = "fuzzing")]
pub use probe::probe;
pub use session::{Contents, Host, StartHost};
