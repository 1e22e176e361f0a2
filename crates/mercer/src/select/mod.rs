//! Choosing open parameters by cross-validation.

mod board;
mod folds;
mod search;
mod validation;

pub use board::Trial;
pub(crate) use folds::{Split, splits, subsample};
pub(crate) use search::{Choice, Search};
pub(crate) use validation::{calibrate, metric, out_of_fold};
