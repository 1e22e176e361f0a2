//! Inverse document frequencies, learned from the training examples.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::embedding::Arrays;
use crate::error::ensure;

/// A pattern that d of n training examples have weighs 1 + ln((1 + n) / (1 + d)). For an unseen one d is 0.
pub(super) struct Idf {
    holders: FxHashMap<Box<[u8]>, usize>,
    examples: usize,
}

impl Idf {
    /// The keys of `holders` must be UTF-8.
    pub(super) fn new(holders: FxHashMap<Box<[u8]>, usize>, examples: usize) -> Self {
        Self { holders, examples }
    }

    pub(super) fn weight(&self, key: &[u8]) -> f64 {
        let holders = self.holders.get(key).copied().unwrap_or(0);
        1.0 + libm::log((1.0 + self.examples as f64) / (1.0 + holders as f64))
    }

    pub(super) fn save(&self, state: &mut Arrays) {
        let mut terms: Vec<_> = self.holders.iter().collect();
        terms.sort_unstable();
        state.put_texts(
            "terms",
            terms.iter().map(|term| String::from_utf8_lossy(term.0)),
        );
        state.put_counts("holders", terms.iter().map(|term| *term.1));
        state.put_counts("examples", [self.examples]);
    }

    pub(super) fn restore(state: &Arrays) -> Result<Self> {
        let (terms, holders) = (state.texts("terms")?, state.counts::<usize>("holders")?);
        let examples = state.counts::<usize>("examples")?;
        ensure!(
            terms.len() == holders.len()
                && examples.len() == 1
                && holders.iter().all(|&count| count <= examples[0]),
            "the saved document frequencies do not match their terms"
        );
        Ok(Self::new(
            terms
                .into_iter()
                .map(|term| term.into_bytes().into())
                .zip(holders)
                .collect(),
            examples[0],
        ))
    }
}
