//! What a set of strings looks like, and the two strands of DNA.

use rustc_hash::FxHashMap;

use super::Item;
use crate::embedding::Origin;
use crate::error::ensure;
use crate::spec::{Domain, Grid, Key};
use crate::{Result, Spec};

/// Makes a pattern and its reverse complement one feature.
pub(super) const REVCOMP: Key = ("revcomp", Domain::Flag);

/// Facts about strings that defaults are chosen by. No labels go into them.
pub(super) struct Profile {
    /// The characters in use, in order, with how often each occurs.
    counts: Vec<(char, usize)>,
    pub(super) total: usize,
    /// The median length, and at least 1.
    pub(super) length: usize,
    /// Whether all are of one length.
    pub(super) aligned: bool,
}

impl Profile {
    pub(super) fn of(strings: &[String]) -> Self {
        let mut counts = FxHashMap::<char, usize>::default();
        strings
            .iter()
            .flat_map(|string| string.chars())
            .for_each(|letter| *counts.entry(letter).or_default() += 1);
        let (mut counts, mut lengths) = (
            Vec::from_iter(counts),
            Vec::from_iter(strings.iter().map(Item::size)),
        );
        counts.sort_unstable();
        lengths.sort_unstable();
        let length = lengths
            .get(lengths.len() / 2)
            .map_or(1, |&median| median.max(1));
        Self {
            counts,
            total: lengths.iter().sum(),
            length,
            aligned: lengths.first() == lengths.last(),
        }
    }

    pub(super) fn alphabet(&self) -> Vec<char> {
        self.counts.iter().map(|entry| entry.0).collect()
    }

    /// The share of the characters that pass `test`.
    pub(super) fn share(&self, test: impl Fn(char) -> bool) -> f64 {
        let passed: usize = self
            .counts
            .iter()
            .filter(|entry| test(entry.0))
            .map(|entry| entry.1)
            .sum();
        passed as f64 / self.total.max(1) as f64
    }

    /// Whether these are DNA or RNA. A few ambiguity codes and alignment gaps are no objection.
    pub(super) fn is_nucleic(&self) -> bool {
        self.share(|letter| "ACGTUN-".contains(letter.to_ascii_uppercase())) >= 0.9
    }

    /// The length at which a pattern is rare enough to mean something: a typical string has a given one by chance
    /// about one time in 40. That is 6 for 100 bases, and 3 for a protein or a sentence.
    pub(super) fn telling_length(&self) -> usize {
        let agree: f64 = self
            .counts
            .iter()
            .map(|entry| (entry.1 as f64 / self.total as f64).powi(2))
            .sum();
        let length = libm::log(40.0 * self.length as f64) / -libm::log(agree.clamp(1e-3, 0.5));
        (length.round() as usize)
            .min(self.length.div_ceil(2))
            .max(1)
    }
}

/// Searches `k` from `usual`, up to `steps` either way but not below `least`, which is at least 1.
pub(super) fn lengths(spec: &Spec, usual: usize, steps: usize, least: usize) -> Grid {
    let usual = usual.max(least);
    let values: Vec<usize> = (usual.saturating_sub(steps).max(least)..=usual + steps).collect();
    let place = usual - values[0];
    Grid::new(spec).choices("k", &values, place..=place, place)
}

/// The largest whole number that `spec` gives for `key`.
pub(super) fn largest(spec: &Spec, key: &str) -> Option<usize> {
    spec.values(key)
        .iter()
        .filter_map(|value| value.parse().ok())
        .max()
}

/// Whether `spec` counts both strands, which only sequences of bases have.
pub(super) fn both_strands(spec: &Spec, origin: Origin) -> Result<bool> {
    let both = spec.value_or(REVCOMP.0, false)?;
    if let (true, Origin::Training(inputs, _)) = (both, origin) {
        // Laxer than `is_nucleic`, as this may be a fold of data that passed that test.
        let foreign = Profile::of(String::all(inputs)?).share(is_foreign);
        ensure!(foreign <= 0.15, usage: "`{spec}` needs DNA or RNA, but the strings have other letters; leave out `revcomp`");
    }
    Ok(both)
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

/// The [`base`] that pairs with this one. IUPAC's codes for sets of bases pair too; anything else stays itself.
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

/// Where each character of `text` begins, and where the last ends.
pub(super) fn boundaries(text: &str) -> Vec<usize> {
    text.char_indices()
        .map(|entry| entry.0)
        .chain([text.len()])
        .collect()
}
