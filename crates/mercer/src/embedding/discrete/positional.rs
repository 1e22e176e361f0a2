//! `positional`: the weighted-degree kernel, which matches substrings only at the same position.
//!
//! ```text
//! t = Σ w(d)·(the number of positions at which x and y have the same d characters)
//! w(d) = 2(k − d + 1)/(k(k + 1))
//! ```
//!
//! The sum is over d = 1 to `k`, and the weights w add up to 1. They fall with d because a long
//! match also counts through each shorter match inside it.

use std::sync::Arc;

use super::char_boundaries;
use super::counts::{self, Patterns, Sink};
use super::letters::Letters;
use super::profile::Profile;
use crate::data::{Inputs, Kind};
use crate::embedding::{Arrays, Embedding, Entry, Origin};
use crate::spec::{Domain, Grid};
use crate::{Claim, Result, Run, Spec, Verdict};

pub(super) const POSITIONAL: Entry = Entry {
    name: "positional",
    kinds: &[Kind::String],
    keys: &[("k", Domain::Count(1, u8::MAX as usize))],
    normalize: true,
    grids,
    build,
    sweep: None,
};

fn grids(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
    if !Profile::of_inputs(inputs)?.aligned {
        run.warn(
            "`positional` compares the strings from their first characters, but their lengths \
             differ; align them",
        );
    }
    let grid = Grid::new(spec).choices("k", &[1, 2, 3, 5, 8], 2..=2, 2);
    Ok(vec![grid])
}

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let longest = spec.value("k")?;
    let letters = Letters::of(origin)?;
    counts::embedding(Positional { longest, letters }, spec, origin)
}

/// The substrings of up to `longest` characters, each with its position. A key is one byte for the
/// length, then the position, and then the substring.
struct Positional {
    longest: u8,
    letters: Letters,
}

impl Patterns for Positional {
    type Example = String;

    fn find(&self, text: &String, sink: &mut impl Sink) -> Result<()> {
        let text = &*self.letters.read(text);
        let boundaries = char_boundaries(text);
        let mut key = Vec::new();
        for length_byte in 1..=self.longest {
            let length = usize::from(length_byte);
            for (start, window) in boundaries.windows(length + 1).enumerate() {
                let substring = &text.as_bytes()[window[0]..window[length]];
                if self.letters.has_unknown(substring) {
                    continue;
                }
                key.clear();
                key.push(length_byte);
                key.extend_from_slice(&start.to_le_bytes());
                key.extend_from_slice(substring);
                sink.add(&key, || start..start + length)?;
            }
        }
        Ok(())
    }

    /// √w(d), since t multiplies a coordinate of each string.
    fn weight(&self, key: &[u8]) -> f64 {
        let k = f64::from(self.longest);
        let length = f64::from(key[0]);
        (2.0 * (k - length + 1.0) / (k * (k + 1.0))).sqrt()
    }

    fn state(&self) -> Arrays {
        self.letters.state()
    }

    fn injective(&self) -> Option<Claim> {
        let reason = "`positional` keeps every character with its position";
        Some(Claim::new(Verdict::Yes, reason))
    }
}
