//! Counts of substrings: anywhere in a string, or at their own position.

use super::Item;
use super::counts::{Patterns, SUBLINEAR, Sink, TFIDF, counted};
use super::letters::{self, Profile, REVCOMP, boundaries};
use crate::data::Kind;
use crate::embedding::Entry;
use crate::error::ensure;
use crate::spec::{Domain::Count, Grid};
use crate::{Claim, Result, Verdict};

pub(super) const SPECTRUM: Entry = Entry {
    name: "spectrum",
    kinds: &[Kind::String],
    keys: &[
        ("k", Count(1, 1000)),
        ("from", Count(1, 1000)),
        REVCOMP,
        TFIDF,
        SUBLINEAR,
    ],
    normalize: true,
    grids: |spec, inputs, _| {
        let (usual, from) = (
            Profile::of(String::all(inputs)?).telling_length(),
            letters::largest(spec, "from"),
        );
        // With shorter substrings to fall back on, longer ones do no harm.
        Ok(vec![letters::lengths(
            spec,
            usual + usize::from(from.is_some()),
            4,
            from.unwrap_or(1),
        )])
    },
    build: |spec, origin| {
        let longest = spec.value("k")?;
        let shortest = spec.value_or("from", longest)?;
        ensure!(shortest <= longest, usage: "`{spec}` counts substrings of `from` to `k` characters; lower `from`");
        counted(
            Spectrum {
                shortest,
                longest,
                both_strands: letters::both_strands(spec, origin)?,
            },
            spec,
            origin,
        )
    },
    sweep: None,
};

/// How often each substring of `shortest` to `longest` characters occurs.
struct Spectrum {
    shortest: usize,
    longest: usize,
    both_strands: bool,
}

impl Patterns for Spectrum {
    type Item = String;

    fn find(&self, text: &String, sink: &mut impl Sink) -> Result<()> {
        let strands = self.both_strands.then(|| {
            let forward: String = text.chars().map(letters::base).collect();
            let reverse: String = forward.chars().rev().map(letters::complement).collect();
            (forward.into_bytes(), reverse.into_bytes())
        });
        let (at, total) = (boundaries(text), text.len());
        for length in self.shortest..=self.longest {
            for (start, window) in at.windows(length + 1).enumerate() {
                let (from, to) = (window[0], window[length]);
                let key = match &strands {
                    Some((forward, reverse)) => {
                        std::cmp::min(&forward[from..to], &reverse[total - to..total - from])
                    }
                    None => &text.as_bytes()[from..to],
                };
                sink.add(key, || start..start + length)?;
            }
        }
        Ok(())
    }
}

pub(super) const POSITIONAL: Entry = Entry {
    name: "positional",
    keys: &[("k", Count(1, 255))],
    grids: |spec, inputs, run| {
        if !Profile::of(String::all(inputs)?).aligned {
            run.warn(
                "`positional` compares the strings from their first characters, but their lengths differ; align them",
            );
        }
        Ok(vec![Grid::new(spec).choices(
            "k",
            &[1, 2, 3, 5, 8],
            2..=2,
            2,
        )])
    },
    build: |spec, origin| counted(Positional(spec.value("k")?), spec, origin),
    ..SPECTRUM
};

/// The weighted-degree kernel: a match of d ≤ k characters at one position adds 2(k − d + 1) / (k(k + 1)).
struct Positional(u8);

impl Patterns for Positional {
    type Item = String;

    fn find(&self, text: &String, sink: &mut impl Sink) -> Result<()> {
        let (at, mut key) = (boundaries(text), Vec::new());
        for length in 1..=self.0 {
            for (start, window) in at.windows(usize::from(length) + 1).enumerate() {
                key.clear();
                key.push(length);
                key.extend_from_slice(&start.to_le_bytes());
                key.extend_from_slice(&text.as_bytes()[window[0]..window[usize::from(length)]]);
                sink.add(&key, || start..start + usize::from(length))?;
            }
        }
        Ok(())
    }

    fn weight(&self, key: &[u8]) -> f64 {
        let (k, length) = (f64::from(self.0), f64::from(key[0]));
        (2.0 * (k - length + 1.0) / (k * (k + 1.0))).sqrt()
    }

    fn injective(&self) -> Option<Claim> {
        Some(Claim::new(
            Verdict::Yes,
            "`positional` keeps every character with its position",
        ))
    }
}
