//! `gapped`: counts of patterns with gaps, which match any character.
//!
//! ```text
//! ρ(x)ᵤ = the number of substrings of x that agree with u wherever u has no gap
//! t = Σᵤ ρ(x)ᵤ·ρ(y)ᵤ
//! ```
//!
//! The sum is over all patterns u of `k` places, of which exactly `gaps` are gaps. Unlike that of
//! `mismatch`, the cost does not grow with the alphabet. [`variants`] does the counting.

use std::sync::Arc;

use super::counts::{MINMAX, SUBLINEAR};
use super::letters::Letters;
use super::strands::{self, REVCOMP};
use super::variants::{self, Change, ChangeParameter, Variants};
use crate::data::Kind;
use crate::embedding::{Embedding, Entry, Origin};
use crate::spec::Domain;
use crate::{Result, Spec};

pub(super) const GAPPED: Entry = Entry {
    name: "gapped",
    kinds: &[Kind::String],
    keys: &[
        ("k", Domain::Count(1, 64)),
        ("gaps", Domain::Count(0, 16)),
        REVCOMP,
        SUBLINEAR,
        MINMAX,
    ],
    normalize: true,
    grids: |spec, inputs, _| variants::grids(spec, inputs, &GAPS),
    build,
    sweep: None,
};

const GAPS: ChangeParameter = ChangeParameter {
    key: "gaps",
    usual: 2,
    // Two substrings that fit one pattern differ only at its gaps.
    differences_per_change: 1,
};

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let variants = Variants {
        k: spec.value("k")?,
        changes: spec.value("gaps")?,
        change: Change::Gap,
        both_strands: strands::both_strands(spec, origin)?,
        letters: Letters::of(origin)?,
    };
    variants.into_embedding(spec, origin)
}
