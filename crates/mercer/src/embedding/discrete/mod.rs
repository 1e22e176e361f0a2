//! Embeddings of strings, graphs and trees.

use super::Entry;
use crate::Spec;
use crate::data::Inputs;

pub(super) const ENTRIES: &[&Entry] = &[];

/// The specs that compete when the user names no embedding.
pub(super) fn defaults(_: &Inputs) -> Vec<Spec> {
    vec![Spec::new("spectrum")]
}
