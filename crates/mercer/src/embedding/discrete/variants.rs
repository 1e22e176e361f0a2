//! Counting substrings that need not match in full, for `mismatch` and `gapped`.
//!
//! Each substring of k characters counts towards each of its variants: the patterns that a few
//! changes make of it. With one change, `AC` has these variants:
//!
//! | Change | Variants |
//! |---|---|
//! | a substitution over the alphabet `ACG` | `AC`, `CC`, `GC`, `AA`, `AG` |
//! | a gap | `_C`, `A_` |

use std::sync::Arc;

use super::counts::{self, ENTRY_BYTES, LABEL_END, Patterns, Sink};
use super::letters::Letters;
use super::profile::{Lengths, Profile, listed_counts};
use super::{Structure, strands};
use crate::data::Inputs;
use crate::embedding::{Arrays, Embedding, Origin};
use crate::error::ensure;
use crate::spec::Grid;
use crate::{Result, Spec};

/// A pattern is a list of code points, in which this stands for a gap. It is no character itself.
const GAP: u32 = u32::MAX;

/// The parameter of a spec that gives the number of changes.
pub(super) struct ChangeParameter {
    pub(super) key: &'static str,
    /// Its value if it is left out.
    pub(super) usual: usize,
    /// The places in which two substrings with a common variant may differ, for each change.
    pub(super) differences_per_change: usize,
}

/// Searches `k`, and fixes the number of changes.
pub(super) fn grids(
    spec: &Spec,
    inputs: &Inputs,
    parameter: &ChangeParameter,
) -> Result<Vec<Grid>> {
    let profile = Profile::of_inputs(inputs)?;
    // At least one place of the shortest pattern must stay unchanged.
    let shortest = listed_counts(spec, "k").min();
    let max_changes = shortest.unwrap_or(profile.median_length) - 1;
    let changes = listed_counts(spec, parameter.key)
        .max()
        .unwrap_or(parameter.usual.min(max_changes));
    // Only the places that must agree make a match rare, so the others come on top.
    let usual = profile.informative_length() + parameter.differences_per_change * changes;
    let lengths = Lengths {
        usual: usual.min(profile.median_length),
        reach: 2,
        least: changes + 1,
    };
    Ok(vec![lengths.grid(spec).default(parameter.key, changes)])
}

/// What one change does to a place of a substring.
pub(super) enum Change {
    /// It puts another letter of this ascending alphabet there. A variant may have fewer changes
    /// than are allowed.
    Substitute { alphabet: Vec<char> },
    /// It puts a gap there. A variant has all the changes that are allowed.
    Gap,
}

/// The variants of the substrings of `k` characters. A key is a variant in UTF-8, with
/// [`LABEL_END`] for a gap.
pub(super) struct Variants {
    pub(super) k: usize,
    pub(super) changes: usize,
    pub(super) change: Change,
    pub(super) both_strands: bool,
    pub(super) letters: Letters,
}

impl Variants {
    /// The embedding that counts these. A short spec can ask for a vast number of variants, so that
    /// is refused before any is made.
    pub(super) fn into_embedding(self, spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
        let k = self.k;
        ensure!(
            self.changes < k,
            usage: "`{spec}` would match any {k} characters with any others; raise `k`"
        );
        if let Origin::Training(inputs, run) = origin {
            let entries = self.max_entries(String::from_inputs(inputs)?);
            run.afford(
                entries * ENTRY_BYTES as f64,
                &format!("`{spec}`"),
                "allow fewer changes, or use `spectrum`",
            )?;
        }
        counts::embedding(self, spec, origin)
    }

    /// An upper bound on the non-zero counts of all `strings` together.
    fn max_entries(&self, strings: &[String]) -> f64 {
        let Self { k, changes, .. } = *self;
        let variants_per_substring: f64;
        let possible_patterns: f64;
        match &self.change {
            Change::Substitute { alphabet } => {
                let letters = alphabet.len().max(1) as f64;
                // Choose m places, and one of the other letters for each.
                variants_per_substring = (0..=changes)
                    .map(|m| binomial(k, m) * (letters - 1.0).powi(m as i32))
                    .sum();
                possible_patterns = letters.powi(k as i32);
            }
            Change::Gap => {
                let letters = Profile::of(strings).alphabet().len() as f64;
                variants_per_substring = binomial(k, changes);
                possible_patterns = variants_per_substring * letters.powi((k - changes) as i32);
            }
        }
        let entries = |string: &String| {
            let substrings = (string.size() + 1).saturating_sub(k);
            (substrings as f64 * variants_per_substring).min(possible_patterns)
        };
        strings.iter().map(entries).sum()
    }

    fn code_points(&self, text: &str) -> Vec<u32> {
        let text = self.letters.read(text);
        if self.both_strands {
            text.chars().map(strands::base).map(u32::from).collect()
        } else {
            text.chars().map(u32::from).collect()
        }
    }
}

impl Patterns for Variants {
    type Example = String;

    fn find(&self, text: &String, sink: &mut impl Sink) -> Result<()> {
        let code_points = self.code_points(text);
        let mut pattern = vec![0; self.k];
        let mut bytes = Vec::new();
        let mut other_strand = vec![0; self.k];
        for (start, substring) in code_points.windows(self.k).enumerate() {
            let is_unknown = |&code_point: &u32| {
                char::from_u32(code_point).is_some_and(|letter| self.letters.is_unknown(letter))
            };
            let has_unknown = substring.iter().any(is_unknown);
            let mut count = |variant: &[u32]| {
                if has_unknown && variant.iter().any(is_unknown) {
                    return Ok(());
                }
                let mut key = variant;
                if self.both_strands {
                    reverse_complement(variant, &mut other_strand);
                    key = key.min(&other_strand[..]);
                }
                // An explanation credits only the characters that the variant has kept.
                let unchanged = || {
                    (0..self.k)
                        .filter(|&place| variant[place] == substring[place])
                        .map(|place| start + place)
                };
                encode(key, &mut bytes);
                sink.add(&bytes, unchanged)?;
                Ok(())
            };
            pattern.copy_from_slice(substring);
            match &self.change {
                Change::Substitute { alphabet } => {
                    substitute(&mut pattern, alphabet, 0, self.changes, &mut count)?;
                }
                Change::Gap => insert_gaps(&mut pattern, 0, self.changes, &mut count)?,
            }
        }
        Ok(())
    }

    fn state(&self) -> Arrays {
        let mut state = self.letters.state();
        if let Change::Substitute { alphabet } = &self.change {
            state.put_texts("alphabet", [String::from_iter(alphabet)]);
        }
        state
    }
}

/// Visits each string over `alphabet` that at most `changes` substitutions, at or after the place
/// `from`, make of `pattern`. Changes are made from left to right, so none is visited twice.
fn substitute(
    pattern: &mut [u32],
    alphabet: &[char],
    from: usize,
    changes: usize,
    visit: &mut impl FnMut(&[u32]) -> Result<()>,
) -> Result<()> {
    let is_foreign = |code_point: u32| {
        let found = alphabet.binary_search_by_key(&code_point, |&letter| letter.into());
        found.is_err()
    };
    // No variant has a character from outside the alphabet. While one remains, the pattern is no
    // variant, and the next change must not pass it by.
    let first_foreign = (from..pattern.len()).find(|&place| is_foreign(pattern[place]));
    if first_foreign.is_none() {
        visit(pattern)?;
    }
    if changes == 0 {
        return Ok(());
    }
    let end = first_foreign.map_or(pattern.len(), |place| place + 1);
    for place in from..end {
        let original = pattern[place];
        for &letter in alphabet {
            if u32::from(letter) != original {
                pattern[place] = letter.into();
                substitute(pattern, alphabet, place + 1, changes - 1, visit)?;
            }
        }
        pattern[place] = original;
    }
    Ok(())
}

/// Visits each way to turn exactly `gaps` places of `pattern`, at or after `from`, into gaps.
fn insert_gaps(
    pattern: &mut [u32],
    from: usize,
    gaps: usize,
    visit: &mut impl FnMut(&[u32]) -> Result<()>,
) -> Result<()> {
    if gaps == 0 {
        return visit(pattern);
    }
    for place in from..pattern.len() {
        let original = std::mem::replace(&mut pattern[place], GAP);
        insert_gaps(pattern, place + 1, gaps - 1, visit)?;
        pattern[place] = original;
    }
    Ok(())
}

/// Sets `bytes` to the key of `pattern`.
#[inline]
fn encode(pattern: &[u32], bytes: &mut Vec<u8>) {
    bytes.clear();
    for &code_point in pattern {
        match char::from_u32(code_point) {
            Some(letter) if letter.is_ascii() => bytes.push(letter as u8),
            Some(letter) => bytes.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            None => bytes.push(LABEL_END),
        }
    }
}

/// Writes `pattern` as the other strand has it. A gap stays a gap.
#[inline]
fn reverse_complement(pattern: &[u32], out: &mut [u32]) {
    for (out, &code_point) in out.iter_mut().zip(pattern.iter().rev()) {
        let base = char::from_u32(code_point);
        *out = base.map_or(GAP, |base| strands::complement(base).into());
    }
}

/// The number of ways to choose `k` of `n` things. It is a float, as it may be huge.
fn binomial(n: usize, k: usize) -> f64 {
    (0..k).map(|i| (n - i) as f64 / (i + 1) as f64).product()
}
