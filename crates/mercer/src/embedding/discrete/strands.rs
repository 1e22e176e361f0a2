//! The two strands of DNA.
//!
//! A sequence may have been read from either strand, and the other strand holds its reverse
//! complement: the paired bases in the opposite order. With `revcomp=true` a pattern and its
//! reverse complement are one feature, whose key is the lesser of the two.

use super::profile::Profile;
use crate::embedding::Origin;
use crate::error::ensure;
use crate::spec::{Domain, Key};
use crate::{Result, Spec};

pub(super) const REVCOMP: Key = ("revcomp", Domain::Flag);

/// The largest share of characters that may be no bases. It is laxer than [`Profile::is_nucleic`],
/// as the strings may be one fold of data that passed that test as a whole.
const MAX_FOREIGN_SHARE: f64 = 0.15;

/// Whether `spec` counts both strands, which only sequences of bases have.
pub(super) fn both_strands(spec: &Spec, origin: Origin) -> Result<bool> {
    let both_strands = spec.value_or("revcomp", false)?;
    if both_strands && let Origin::Training(inputs, _) = origin {
        ensure!(
            Profile::of_inputs(inputs)?.share(is_foreign) <= MAX_FOREIGN_SHARE,
            usage: "`{spec}` needs DNA or RNA, but the strings have other letters; \
                    leave out `revcomp`"
        );
    }
    Ok(both_strands)
}

/// Whether `letter` is no IUPAC code of a base or a gap.
fn is_foreign(letter: char) -> bool {
    !"ACGTURYKMBVDHSWN-.".contains(letter.to_ascii_uppercase())
}

/// `letter` as a base of DNA: in upper case, and with U as T.
pub(super) fn base(letter: char) -> char {
    match letter.to_ascii_uppercase() {
        'U' => 'T',
        other => other,
    }
}

/// The [`base`] that pairs with this one. IUPAC's codes for sets of bases pair too, and anything
/// else stays itself.
pub(super) fn complement(base: char) -> char {
    match base {
        'A' => 'T',
        'T' => 'A',
        'C' => 'G',
        'G' => 'C',
        'R' => 'Y',
        'Y' => 'R',
        'K' => 'M',
        'M' => 'K',
        'B' => 'V',
        'V' => 'B',
        'D' => 'H',
        'H' => 'D',
        other => other,
    }
}
