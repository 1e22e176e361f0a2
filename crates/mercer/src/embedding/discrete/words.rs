//! `words`: counts of words and of n-grams, which are runs of n words.
//!
//! ```text
//! t = Σᵤ count(u in x)·count(u in y)
//! ```
//!
//! The sum is over all runs u of 1 to `ngrams` words, in lower case. Words end at Unicode's word
//! boundaries (UAX #29).

use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use super::counts::{self, MINMAX, Patterns, SUBLINEAR, Sink, TFIDF};
use crate::data::{Inputs, Kind};
use crate::embedding::{Embedding, Entry, Origin};
use crate::spec::{Domain, Grid};
use crate::{Result, Run, Spec};

pub(super) const WORDS: Entry = Entry {
    name: "words",
    kinds: &[Kind::String],
    keys: &[
        ("ngrams", Domain::Count(1, 16)),
        ("punctuation", Domain::Flag),
        TFIDF,
        SUBLINEAR,
        MINMAX,
    ],
    normalize: true,
    grids,
    build,
    sweep: None,
};

fn grids(spec: &Spec, _: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    let grid = Grid::new(spec).choices("ngrams", &[1, 2, 3], 0..=0, 0);
    Ok(vec![grid])
}

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let words = Words {
        longest: spec.value("ngrams")?,
        punctuation: spec.value_or("punctuation", false)?,
    };
    counts::embedding(words, spec, origin)
}

/// The runs of up to `longest` words. A key is the run in lower case, with single spaces.
struct Words {
    longest: usize,
    /// Whether each mark, symbol or emoji is a word too.
    punctuation: bool,
}

/// A text cut into words.
#[derive(Default)]
struct Tokenised {
    /// The words in lower case with a space after each, so that the key of a run is a slice.
    lower_case: String,
    words: Vec<Word>,
}

struct Word {
    /// Its characters in the text as read.
    positions: Range<usize>,
    /// Its bytes in [`Tokenised::lower_case`].
    bytes: Range<usize>,
}

impl Words {
    fn is_word(&self, segment: &str) -> bool {
        !segment.starts_with(char::is_whitespace)
            && (self.punctuation || segment.contains(char::is_alphanumeric))
    }

    fn tokenise(&self, text: &str) -> Tokenised {
        let mut tokenised = Tokenised::default();
        let mut end = 0;
        for segment in text.split_word_bounds() {
            let start = end;
            end += segment.chars().count();
            if self.is_word(segment) {
                let first_byte = tokenised.lower_case.len();
                tokenised.lower_case.push_str(&segment.to_lowercase());
                tokenised.words.push(Word {
                    positions: start..end,
                    bytes: first_byte..tokenised.lower_case.len(),
                });
                tokenised.lower_case.push(' ');
            }
        }
        tokenised
    }
}

impl Patterns for Words {
    type Example = String;

    fn find(&self, text: &String, sink: &mut impl Sink) -> Result<()> {
        let Tokenised { lower_case, words } = self.tokenise(text);
        for length in 1..=self.longest {
            for ngram in words.windows(length) {
                let bytes = ngram[0].bytes.start..ngram[length - 1].bytes.end;
                let positions = || ngram.iter().flat_map(|word| word.positions.clone());
                sink.add(&lower_case.as_bytes()[bytes], positions)?;
            }
        }
        Ok(())
    }
}
