//! `mismatch`: counts of substrings that may have a few characters changed.
//!
//! ```text
//! ρ(x)ᵤ = the number of substrings of x that differ from u in at most m places
//! t = Σᵤ ρ(x)ᵤ·ρ(y)ᵤ
//! ```
//!
//! The sum is over all strings u of `k` letters. The letters are those of the training strings, and
//! the model stores them; any other character is always a mismatch. [`variants`] does the counting.

use std::sync::Arc;

use super::counts::{MINMAX, SUBLINEAR};
use super::letters::Letters;
use super::profile::Profile;
use super::strands::{self, REVCOMP};
use super::variants::{self, Change, ChangeParameter, Variants};
use crate::data::Kind;
use crate::embedding::{Embedding, Entry, Origin};
use crate::spec::Domain;
use crate::{Result, Spec};

pub(super) const MISMATCH: Entry = Entry {
    name: "mismatch",
    kinds: &[Kind::String],
    keys: &[
        ("k", Domain::Count(1, 64)),
        ("m", Domain::Count(0, 16)),
        REVCOMP,
        SUBLINEAR,
        MINMAX,
    ],
    normalize: true,
    grids: |spec, inputs, _| variants::grids(spec, inputs, &MISMATCHES),
    build,
    sweep: None,
};

const MISMATCHES: ChangeParameter = ChangeParameter {
    key: "m",
    usual: 1,
    // Each of two substrings may differ from the pattern in a place of its own.
    differences_per_change: 2,
};

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let both_strands = strands::both_strands(spec, origin)?;
    let letters = Letters::of(origin)?;
    let alphabet = letters.alphabet(alphabet(origin, both_strands)?);
    let variants = Variants {
        k: spec.value("k")?,
        changes: spec.value("m")?,
        change: Change::Substitute { alphabet },
        both_strands,
        letters,
    };
    variants.into_embedding(spec, origin)
}

/// The characters that patterns are made of.
fn alphabet(origin: Origin, both_strands: bool) -> Result<Vec<char>> {
    let mut alphabet = match origin {
        Origin::Training(inputs, _) => Profile::of_inputs(inputs)?.alphabet(),
        Origin::Saved(state) => state.texts("alphabet")?.concat().chars().collect(),
    };
    if both_strands {
        // The other strand has the complement of every base.
        let bases = alphabet.into_iter().map(strands::base);
        alphabet = bases
            .flat_map(|base| [base, strands::complement(base)])
            .collect();
    }
    Ok(alphabet)
}
