//! Embeddings of signals.

use super::Entry;
use crate::Spec;
use crate::data::Signals;

pub(super) const ENTRIES: &[&Entry] = &[];

/// The specs that compete when the user names no embedding.
pub(super) fn defaults(_: &Signals) -> Vec<Spec> {
    vec![Spec::new("l2")]
}
