//! What columns mean: their roles, the features and labels that they hold, and the data set that
//! these make.

pub(crate) mod columns;
pub(crate) mod example_index;
pub(crate) mod features;
mod labels;
pub(crate) mod parts;
pub(crate) mod roles;
mod survival;
pub(crate) mod ucr;
