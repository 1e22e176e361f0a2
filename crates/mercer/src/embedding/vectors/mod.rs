//! Embeddings of vectors and of given kernel values.

mod identity;
mod monomials;
mod precomputed;

use super::Entry;

pub(super) const ENTRIES: &[&Entry] = &[
    &identity::IDENTITY,
    &monomials::MONOMIALS,
    &precomputed::PRECOMPUTED,
];
