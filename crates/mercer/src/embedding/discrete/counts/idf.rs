//! Inverse document frequencies, learned from the training examples.
//!
//! ```text
//! idf(u) = 1 + ln((1 + n)/(1 + d))
//! ```
//!
//! Here d of the n training examples have the pattern u. For a pattern that none has, d is 0.

use rustc_hash::FxHashMap;

use super::tally::Tally;
use crate::Result;
use crate::embedding::Arrays;
use crate::error::ensure;
use crate::sort;

pub(super) struct Idf {
    /// d, by the key of each pattern. A model file has these under the name `holders`.
    document_frequencies: FxHashMap<Box<[u8]>, usize>,
    /// n.
    examples: usize,
}

impl Idf {
    /// The keys of `tally` must be UTF-8, as a model file stores them as text.
    pub(super) fn learn(tally: &Tally) -> Self {
        let mut by_id = vec![0; tally.ids.len()];
        for &(id, _) in tally.counts.iter().flatten() {
            by_id[id as usize] += 1;
        }
        let keys = tally.ids.keys().into_iter().map(Box::from);
        Self {
            document_frequencies: keys.zip(by_id).collect(),
            examples: tally.counts.len(),
        }
    }

    pub(super) fn weight(&self, key: &[u8]) -> f64 {
        let frequency = self.document_frequencies.get(key).copied().unwrap_or(0);
        1.0 + libm::log((1.0 + self.examples as f64) / (1.0 + frequency as f64))
    }

    pub(super) fn save(&self, state: &mut Arrays) {
        // Sorted, so that the file does not depend on the order of a hash table.
        let mut entries = Vec::from_iter(&self.document_frequencies);
        sort::by(&mut entries, Ord::cmp);
        let terms = entries.iter().map(|(key, _)| String::from_utf8_lossy(key));
        state.put_texts("terms", terms);
        state.put_counts("holders", entries.iter().map(|&(_, &frequency)| frequency));
        state.put_counts("examples", [self.examples]);
    }

    pub(super) fn restore(state: &Arrays) -> Result<Self> {
        let terms = state.texts("terms")?;
        let frequencies = state.counts::<usize>("holders")?;
        let examples = state.counts::<usize>("examples")?;
        ensure!(
            terms.len() == frequencies.len()
                && examples.len() == 1
                && frequencies.iter().all(|&count| count <= examples[0]),
            "the saved document frequencies do not match their terms"
        );
        let keys = terms.into_iter().map(|term| term.into_bytes().into());
        Ok(Self {
            document_frequencies: keys.zip(frequencies).collect(),
            examples: examples[0],
        })
    }
}
