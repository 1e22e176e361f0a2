//! Embeddings of distributions.

mod distinct;
mod mean;
pub(super) mod pairs;

use super::Entry;

pub(super) const ENTRIES: &[&Entry] = &[&mean::MEAN];
