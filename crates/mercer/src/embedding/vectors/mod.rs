//! Embeddings of vectors and of given kernel values.

pub(crate) mod columns;
mod identity;
mod monomials;
mod precomputed;
mod scaled;

pub(crate) use scaled::scaled_by;

use super::Entry;

pub(super) const ENTRIES: &[&Entry] = &[
    &identity::IDENTITY,
    &scaled::SCALED,
    &monomials::MONOMIALS,
    &columns::ROBUST,
    &columns::RANKS,
    &precomputed::PRECOMPUTED,
];
