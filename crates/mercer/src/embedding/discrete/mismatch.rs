//! Counts of substrings that need not match in full: with a few characters changed, or a few left out.

use std::sync::Arc;

use super::Item;
use super::counts::{ENTRY_BYTES, Patterns, SUBLINEAR, Sink, counted};
use super::letters::{self, Profile, REVCOMP};
use super::spectrum::SPECTRUM;
use crate::data::Inputs;
use crate::embedding::{Arrays, Embedding, Entry, Origin};
use crate::error::ensure;
use crate::spec::{Domain::Count, Grid};
use crate::{Result, Spec};

/// Stands for any character in a pattern. It is not a character itself.
const GAP: u32 = u32::MAX;

pub(super) const MISMATCH: Entry = Entry {
    name: "mismatch",
    keys: &[("k", Count(1, 64)), ("m", Count(0, 16)), REVCOMP, SUBLINEAR],
    grids: |spec, inputs, _| grid(spec, inputs, "m", 1, 2),
    build: |spec, origin| {
        let both_strands = letters::both_strands(spec, origin)?;
        let mut alphabet = match origin {
            Origin::Training(inputs, _) => Profile::of(String::all(inputs)?).alphabet(),
            Origin::Saved(state) => state.texts("alphabet")?.concat().chars().collect(),
        };
        if both_strands {
            alphabet = alphabet
                .into_iter()
                .map(letters::base)
                .flat_map(|base| [base, letters::complement(base)])
                .collect();
        }
        alphabet.sort_unstable();
        alphabet.dedup();
        let (k, changes) = (spec.value("k")?, spec.value("m")?);
        Variants {
            k,
            changes,
            alphabet: Some(alphabet),
            both_strands,
        }
        .build(spec, origin)
    },
    ..SPECTRUM
};

pub(super) const GAPPED: Entry = Entry {
    name: "gapped",
    keys: &[
        ("k", Count(1, 64)),
        ("gaps", Count(0, 16)),
        REVCOMP,
        SUBLINEAR,
    ],
    grids: |spec, inputs, _| grid(spec, inputs, "gaps", 2, 1),
    build: |spec, origin| {
        let (k, changes, both_strands) = (
            spec.value("k")?,
            spec.value("gaps")?,
            letters::both_strands(spec, origin)?,
        );
        Variants {
            k,
            changes,
            alphabet: None,
            both_strands,
        }
        .build(spec, origin)
    },
    ..SPECTRUM
};

/// The candidates for `k`, where `key` counts the changes. Two substrings that share a pattern may differ in `loosens`
/// places for each change, so `k` is longer by as much than for exact matches.
fn grid(
    spec: &Spec,
    inputs: &Inputs,
    key: &str,
    usual: usize,
    loosens: usize,
) -> Result<Vec<Grid>> {
    let profile = Profile::of(String::all(inputs)?);
    let shortest = spec
        .values("k")
        .iter()
        .filter_map(|k| k.parse().ok())
        .min()
        .unwrap_or(profile.length);
    let changes = letters::largest(spec, key).unwrap_or(usual.min(shortest - 1));
    let k = (profile.telling_length() + loosens * changes).min(profile.length);
    Ok(vec![
        letters::lengths(spec, k, 2, changes + 1).default(key, changes),
    ])
}

/// Each substring of `k` characters counts towards each of its variants.
struct Variants {
    k: usize,
    changes: usize,
    /// If given, the variants are the strings over it that differ in at most `changes` places. Otherwise they are
    /// the substring with gaps in exactly that many.
    alphabet: Option<Vec<char>>,
    both_strands: bool,
}

fn choose(n: usize, k: usize) -> f64 {
    (0..k).map(|i| (n - i) as f64 / (i + 1) as f64).product()
}

impl Variants {
    fn build(self, spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
        let Self { k, changes, .. } = self;
        ensure!(changes < k, usage: "`{spec}` would match any {k} characters with any others; raise `k`");
        if let Origin::Training(inputs, run) = origin {
            let strings = String::all(inputs)?;
            // The variants of one substring, and how many patterns there are.
            let (each, all) = match &self.alphabet {
                Some(alphabet) => {
                    let size = alphabet.len().max(1) as f64;
                    (
                        (0..=changes)
                            .map(|m| choose(k, m) * (size - 1.0).powi(m as i32))
                            .sum(),
                        size.powi(k as i32),
                    )
                }
                None => {
                    let size = Profile::of(strings).alphabet().len() as f64;
                    (
                        choose(k, changes),
                        choose(k, changes) * size.powi((k - changes) as i32),
                    )
                }
            };
            let entries: f64 = strings
                .iter()
                .map(|x| ((x.size() + 1).saturating_sub(k) as f64 * each).min(all))
                .sum();
            run.afford(
                entries * ENTRY_BYTES as f64,
                &format!("`{spec}`"),
                "allow fewer changes, or use `spectrum`",
            )?;
        }
        counted(self, spec, origin)
    }

    /// Calls `found` with each way to finish `pattern` from place `from` on, with `left` changes still to spend.
    /// It recurses once for each change.
    fn vary(
        &self,
        pattern: &mut [u32],
        from: usize,
        left: usize,
        found: &mut impl FnMut(&[u32]) -> Result<()>,
    ) -> Result<()> {
        let is_letter = |alphabet: &[char], code: u32| {
            alphabet
                .binary_search_by_key(&code, |&letter| letter.into())
                .is_ok()
        };
        // A character from outside the alphabet is in no variant, so it must be among the changes.
        let foreign = self
            .alphabet
            .as_ref()
            .and_then(|alphabet| (from..self.k).find(|&at| !is_letter(alphabet, pattern[at])));
        if foreign.is_none() && (left == 0 || self.alphabet.is_some()) {
            found(pattern)?;
        }
        for at in (from..foreign.map_or(self.k, |at| at + 1)).filter(|_| left > 0) {
            let own = pattern[at];
            let letters = self
                .alphabet
                .iter()
                .flatten()
                .map(|&letter| u32::from(letter));
            for other in letters
                .chain(self.alphabet.is_none().then_some(GAP))
                .filter(|&other| other != own)
            {
                pattern[at] = other;
                self.vary(pattern, at + 1, left - 1, found)?;
            }
            pattern[at] = own;
        }
        Ok(())
    }
}

impl Patterns for Variants {
    type Item = String;

    fn find(&self, text: &String, sink: &mut impl Sink) -> Result<()> {
        let code = |letter| {
            u32::from(if self.both_strands {
                letters::base(letter)
            } else {
                letter
            })
        };
        let pair =
            |code: u32| char::from_u32(code).map_or(code, |base| letters::complement(base).into());
        let codes: Vec<u32> = text.chars().map(code).collect();
        let (mut pattern, mut reverse) = (vec![0; self.k], vec![0; self.k]);
        for (start, window) in codes.windows(self.k).enumerate() {
            pattern.copy_from_slice(window);
            self.vary(&mut pattern, 0, self.changes, &mut |variant| {
                let mut key = variant;
                if self.both_strands {
                    reverse
                        .iter_mut()
                        .zip(variant.iter().rev())
                        .for_each(|(out, &code)| *out = pair(code));
                    key = key.min(&reverse[..]);
                }
                let matching = || {
                    (0..self.k)
                        .filter(|&at| variant[at] == window[at])
                        .map(|at| start + at)
                };
                sink.add(bytemuck::cast_slice(key), matching).map(drop)
            })?;
        }
        Ok(())
    }

    fn state(&self) -> Arrays {
        let mut state = Arrays::default();
        self.alphabet
            .iter()
            .for_each(|alphabet| state.put_texts("alphabet", [String::from_iter(alphabet)]));
        state
    }
}
