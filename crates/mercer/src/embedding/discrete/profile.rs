//! What a set of strings looks like, and which lengths of pattern are worth trying on it.

use rustc_hash::FxHashMap;

use super::Structure;
use crate::data::Inputs;
use crate::spec::Grid;
use crate::{Result, Spec};

/// A pattern is informative once a typical string holds it by chance only one time in this many.
const RARITY: f64 = 40.0;

/// The facts about strings that defaults are chosen by. No labels go into them.
pub(super) struct Profile {
    /// The characters in use, in ascending order, with how often each occurs.
    counts: Vec<(char, usize)>,
    /// The number of characters in all the strings together.
    pub(super) characters: usize,
    /// At least 1.
    pub(super) median_length: usize,
    /// Whether all the strings have one length.
    pub(super) aligned: bool,
}

impl Profile {
    pub(super) fn of(strings: &[String]) -> Self {
        let mut counts = FxHashMap::<char, usize>::default();
        for string in strings {
            for letter in string.chars() {
                *counts.entry(letter).or_default() += 1;
            }
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable();

        let mut lengths: Vec<usize> = strings.iter().map(Structure::size).collect();
        lengths.sort_unstable();
        let median = lengths.get(lengths.len() / 2);
        Self {
            counts,
            characters: lengths.iter().sum(),
            median_length: median.map_or(1, |&length| length.max(1)),
            aligned: lengths.first() == lengths.last(),
        }
    }

    /// The profile of `inputs`, which must be strings.
    pub(super) fn of_inputs(inputs: &Inputs) -> Result<Self> {
        String::from_inputs(inputs).map(Self::of)
    }

    /// The characters in use, in ascending order.
    pub(super) fn alphabet(&self) -> Vec<char> {
        self.counts.iter().map(|&(letter, _)| letter).collect()
    }

    /// The share of the characters that pass `test`.
    pub(super) fn share(&self, test: fn(char) -> bool) -> f64 {
        let mut passed = 0;
        for &(letter, count) in &self.counts {
            if test(letter) {
                passed += count;
            }
        }
        passed as f64 / self.characters.max(1) as f64
    }

    /// Whether these are DNA or RNA. Up to a tenth may be other letters, such as ambiguity codes.
    pub(super) fn is_nucleic(&self) -> bool {
        self.share(|letter| "ACGTUN-".contains(letter.to_ascii_uppercase())) >= 0.9
    }

    /// Whether these could be proteins: nearly all capitals, alignment gaps and stop marks.
    pub(super) fn is_protein(&self) -> bool {
        self.share(|letter| letter.is_ascii_uppercase() || "-*".contains(letter)) >= 0.99
    }

    /// Whether these are made of words: at least one character in 20 is white space.
    pub(super) fn is_prose(&self) -> bool {
        self.share(char::is_whitespace) >= 0.05
    }

    /// The length at which a pattern is rare enough to mean something. That is 6 for 100 bases, and
    /// 3 for a protein or a sentence.
    ///
    /// If two random characters agree with chance p, a string of n characters holds a given pattern
    /// of k about n·pᵏ times by chance. This solves n·pᵏ = 1/[`RARITY`] for k.
    pub(super) fn informative_length(&self) -> usize {
        let agreement: f64 = self
            .counts
            .iter()
            .map(|&(_, count)| (count as f64 / self.characters as f64).powi(2))
            .sum();
        // As if there were 2 to 1,000 letters: with a single one, no length would be rare.
        let agreement = agreement.clamp(1e-3, 0.5);
        let length = libm::log(RARITY * self.median_length as f64) / -libm::log(agreement);
        // A short string must still have room for several patterns.
        let longest = self.median_length.div_ceil(2);
        (length.round() as usize).min(longest).max(1)
    }
}

/// The values of `k`, the length of a pattern, that a search may try.
pub(super) struct Lengths {
    /// Where the search starts.
    pub(super) usual: usize,
    /// How far it may go either way.
    pub(super) reach: usize,
    /// It never goes below this, which is at least 1.
    pub(super) least: usize,
}

impl Lengths {
    /// The grid that searches these lengths, unless `spec` gives `k`.
    pub(super) fn grid(&self, spec: &Spec) -> Grid {
        let usual = self.usual.max(self.least);
        let shortest = usual.saturating_sub(self.reach).max(self.least);
        let lengths: Vec<usize> = (shortest..=usual + self.reach).collect();
        let start = usual - shortest;
        Grid::new(spec).choices("k", &lengths, start..=start, start)
    }
}

/// The whole numbers that `spec` lists for `key`.
pub(super) fn listed_counts(spec: &Spec, key: &str) -> impl Iterator<Item = usize> {
    let values = spec.values(key).iter();
    values.filter_map(|value| value.parse().ok())
}
