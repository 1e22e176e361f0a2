//! `spectrum`: counts of substrings.
//!
//! ```text
//! t = Σᵤ count(u in x)·count(u in y)
//! ```
//!
//! The sum is over all strings u of `k` characters, or of `from` to `k`. Occurrences may overlap.

use std::ops::Range;
use std::sync::Arc;

use super::char_boundaries;
use super::counts::{self, MINMAX, Patterns, SUBLINEAR, Sink, TFIDF};
use super::letters::Letters;
use super::profile::{Lengths, Profile, listed_counts};
use super::strands::{self, REVCOMP};
use crate::data::{Inputs, Kind};
use crate::embedding::{Arrays, Embedding, Entry, Origin};
use crate::error::ensure;
use crate::spec::{Domain, Grid};
use crate::{Result, Run, Spec};

pub(super) const SPECTRUM: Entry = Entry {
    name: "spectrum",
    kinds: &[Kind::String],
    keys: &[
        ("k", Domain::Count(1, 1000)),
        ("from", Domain::Count(1, 1000)),
        REVCOMP,
        TFIDF,
        SUBLINEAR,
        MINMAX,
    ],
    normalize: true,
    grids,
    build,
    sweep: None,
};

fn grids(spec: &Spec, inputs: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    let informative = Profile::of_inputs(inputs)?.informative_length();
    let from = listed_counts(spec, "from").max();
    let lengths = Lengths {
        // With shorter substrings to fall back on, longer ones do no harm.
        usual: informative + usize::from(from.is_some()),
        reach: 4,
        least: from.unwrap_or(1),
    };
    Ok(vec![lengths.grid(spec)])
}

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let longest = spec.value("k")?;
    let shortest = spec.value_or("from", longest)?;
    ensure!(
        shortest <= longest,
        usage: "`{spec}` counts substrings of `from` to `k` characters; lower `from`"
    );
    let spectrum = Spectrum {
        shortest,
        longest,
        both_strands: strands::both_strands(spec, origin)?,
        letters: Letters::of(origin)?,
    };
    counts::embedding(spectrum, spec, origin)
}

/// The substrings of `shortest` to `longest` characters. A key is the substring's own bytes.
struct Spectrum {
    shortest: usize,
    longest: usize,
    both_strands: bool,
    letters: Letters,
}

impl Patterns for Spectrum {
    type Example = String;

    fn find(&self, text: &String, sink: &mut impl Sink) -> Result<()> {
        let text = &*self.letters.read(text);
        let strands = self.both_strands.then(|| Strands::of(text));
        let boundaries = char_boundaries(text);
        for length in self.shortest..=self.longest {
            for (start, window) in boundaries.windows(length + 1).enumerate() {
                let bytes = window[0]..window[length];
                let key = match &strands {
                    Some(strands) => strands.lesser(bytes),
                    None => &text.as_bytes()[bytes],
                };
                if !self.letters.has_unknown(key) {
                    sink.add(key, || start..start + length)?;
                }
            }
        }
        Ok(())
    }

    fn state(&self) -> Arrays {
        self.letters.state()
    }
}

/// A sequence and its reverse complement. Only ASCII letters change, so both have as many bytes as
/// the text that they came from.
struct Strands {
    forward: Vec<u8>,
    reverse: Vec<u8>,
}

impl Strands {
    fn of(text: &str) -> Self {
        let forward: String = text.chars().map(strands::base).collect();
        let reverse: String = forward.chars().rev().map(strands::complement).collect();
        Self {
            forward: forward.into_bytes(),
            reverse: reverse.into_bytes(),
        }
    }

    /// The substring at `bytes` or its reverse complement, whichever sorts first.
    #[inline]
    fn lesser(&self, bytes: Range<usize>) -> &[u8] {
        let total = self.forward.len();
        let mirrored = total - bytes.end..total - bytes.start;
        std::cmp::min(&self.forward[bytes], &self.reverse[mirrored])
    }
}
