//! Counts of words and of short runs of words.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::counts::{Patterns, SUBLINEAR, Sink, TFIDF, counted};
use super::spectrum::SPECTRUM;
use crate::Result;
use crate::embedding::Entry;
use crate::spec::{Domain, Grid};

pub(super) const WORDS: Entry = Entry {
    name: "words",
    keys: &[
        ("ngrams", Domain::Count(1, 16)),
        ("punctuation", Domain::Flag),
        TFIDF,
        SUBLINEAR,
    ],
    grids: |spec, _, _| {
        Ok(vec![Grid::new(spec).choices(
            "ngrams",
            &[1, 2, 3],
            0..=0,
            0,
        )])
    },
    build: |spec, origin| {
        counted(
            Words {
                longest: spec.value("ngrams")?,
                punctuation: spec.value_or("punctuation", false)?,
            },
            spec,
            origin,
        )
    },
    ..SPECTRUM
};

/// How often each run of up to `longest` words occurs, in any letter case. Words end where Unicode says (UAX #29).
struct Words {
    longest: usize,
    /// Whether each mark, symbol or emoji is a word too.
    punctuation: bool,
}

struct Word {
    /// Its characters in the text as read.
    positions: Range<usize>,
    /// Its bytes in the folded text.
    bytes: Range<usize>,
}

impl Words {
    /// The words of `text` in lower case with a space after each, so that a run of them is a slice.
    fn fold(&self, text: &str) -> (String, Vec<Word>) {
        let (mut folded, mut words, mut end) = (String::new(), Vec::new(), 0);
        for segment in text.split_word_bounds() {
            let start = end;
            end += segment.chars().count();
            if !segment.starts_with(char::is_whitespace)
                && (self.punctuation || segment.contains(char::is_alphanumeric))
            {
                let from = folded.len();
                folded.push_str(&segment.to_lowercase());
                words.push(Word {
                    positions: start..end,
                    bytes: from..folded.len(),
                });
                folded.push(' ');
            }
        }
        (folded, words)
    }
}

impl Patterns for Words {
    type Item = String;

    fn find(&self, text: &String, sink: &mut impl Sink) -> Result<()> {
        let (folded, words) = self.fold(text);
        for run in (1..=self.longest).flat_map(|length| words.windows(length)) {
            let key = &folded.as_bytes()[run[0].bytes.start..run[run.len() - 1].bytes.end];
            sink.add(key, || run.iter().flat_map(|word| word.positions.clone()))?;
        }
        Ok(())
    }
}
