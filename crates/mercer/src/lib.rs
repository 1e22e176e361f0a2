//! Kernel machines for data that is not a row of numbers.

mod context;
pub mod data;
mod error;
mod random;

pub use context::{Context, Observer, Precision, Run};
pub use error::{Error, ErrorKind, Result};
