//! Counting the patterns of one new example, under the ids of a known vocabulary.

use rustc_hash::FxHashMap;

use super::Sink;
use super::vocabulary::Vocabulary;
use crate::{Result, Run};

/// The occurrences between two looks at the cancel flag.
const OCCURRENCES_BETWEEN_CHECKS: usize = 1 << 14;

/// A new example as a sparse vector.
pub(super) struct Image {
    pub(super) patterns: Vec<Counted>,
}

pub(super) struct Counted {
    pub(super) id: u32,
    pub(super) count: f64,
    pub(super) coordinate: f64,
}

impl Image {
    pub(super) fn total(&self) -> f64 {
        self.patterns.iter().map(|it| it.coordinate).sum()
    }

    pub(super) fn squared_norm(&self) -> f64 {
        self.patterns.iter().map(|it| it.coordinate.powi(2)).sum()
    }
}

/// The sink that counts one example.
///
/// A pattern that is not known adds nothing to any product with a known example. It still gets an
/// id, beyond the known ones, because it adds to this example's norm.
pub(super) struct Lookup<'a> {
    known: &'a Vocabulary,
    pub(super) unknown: Vocabulary,
    pub(super) counts: FxHashMap<u32, f64>,
    occurrences: usize,
    run: &'a Run,
}

impl<'a> Lookup<'a> {
    pub(super) fn new(known: &'a Vocabulary, run: &'a Run) -> Self {
        Self {
            known,
            unknown: Vocabulary::after(known),
            counts: FxHashMap::default(),
            occurrences: 0,
            run,
        }
    }

    pub(super) fn id(&mut self, key: &[u8]) -> Result<u32> {
        self.known
            .get(key)
            .map_or_else(|| self.unknown.enter(key), Ok)
    }
}

impl Sink for Lookup<'_> {
    fn add<I>(&mut self, key: &[u8], _positions: impl FnOnce() -> I) -> Result<u32> {
        let id = self.id(key)?;
        *self.counts.entry(id).or_default() += 1.0;
        self.occurrences += 1;
        if self.occurrences.is_multiple_of(OCCURRENCES_BETWEEN_CHECKS) {
            self.run.check()?;
        }
        Ok(id)
    }
}
