//! Counting the patterns of many examples.
//!
//! The examples are cut into a few batches, which are counted in parallel, each with a vocabulary
//! of its own. Those are then merged in order. So ids count up in the order that patterns first
//! occur, as if one thread had read everything, and an example's ids do not depend on later ones.

use std::sync::atomic::{AtomicU64, Ordering};

use super::bases::BaseWords;
use super::vocabulary::Vocabulary;
use super::{Patterns, Sink};
use crate::{Result, Run, Spec, parallel};

/// The memory that one count of one example takes on its way to the kernel matrix: 16 bytes in the
/// tally, and 12 in the sparse vector.
pub(in crate::embedding::discrete) const ENTRY_BYTES: usize = 28;
/// The memory that a pattern takes in a vocabulary, beyond its key.
const PATTERN_BYTES: usize = 64;
/// More batches would keep more threads busy, but repeat more of the vocabulary.
const BATCHES: usize = 8;
/// The work between two looks at the memory budget and the cancel flag, in bytes of keys hashed.
const WORK_BETWEEN_CHECKS: usize = 1 << 19;
/// The work that any occurrence takes beyond its key, so that short keys lead to a check too.
const WORK_PER_OCCURRENCE: usize = 8;

#[derive(Default)]
pub(super) struct Tally {
    pub(super) ids: Vocabulary,
    /// Each example as a sparse vector: the (id, count) of its patterns, by rising id.
    pub(super) counts: Vec<Vec<(u32, f64)>>,
}

impl Tally {
    pub(super) fn of<P: Patterns>(
        patterns: &P,
        examples: &[&P::Example],
        spec: &Spec,
        run: &Run,
    ) -> Result<Self> {
        let budget = Budget {
            spent: AtomicU64::new(0),
            what: format!("just a part of the features of `{spec}`"),
            run,
        };
        let batches = if P::KEYS_HOLD_IDS { 1 } else { BATCHES };
        let batch_size = examples.len().div_ceil(batches).max(1);
        let tallies = parallel::try_map(examples.chunks(batch_size), |batch| {
            let mut counter = Counter::new(&budget);
            for example in batch {
                patterns.find(example, &mut counter)?;
                counter.end_example();
            }
            counter.check()?;
            Ok(counter.tally)
        })?;
        Self::merge(tallies, run)
    }

    fn merge(tallies: Vec<Self>, run: &Run) -> Result<Self> {
        let mut tallies = tallies.into_iter();
        let mut merged = tallies.next().unwrap_or_default();
        for tally in tallies {
            run.check()?;
            merged.append(tally)?;
        }
        parallel::map(&mut merged.counts, |counts| {
            counts.sort_unstable_by_key(|&(id, _)| id);
        });
        Ok(merged)
    }

    /// Adds the examples of `later`, with their ids translated into this vocabulary.
    fn append(&mut self, mut later: Self) -> Result<()> {
        let keys = later.ids.keys().into_iter();
        let new_ids: Vec<u32> = keys.map(|key| self.ids.enter(key)).collect::<Result<_>>()?;
        for counts in &mut later.counts {
            for (id, _) in counts {
                *id = new_ids[*id as usize];
            }
        }
        self.counts.append(&mut later.counts);
        Ok(())
    }
}

/// The memory that all batches have taken. How many patterns there are is known only once they are
/// counted, so it is added up along the way.
struct Budget<'a> {
    spent: AtomicU64,
    /// What the error says that the memory is for.
    what: String,
    run: &'a Run,
}

impl Budget<'_> {
    fn spend(&self, bytes: u64) -> Result<()> {
        let spent = self.spent.fetch_add(bytes, Ordering::Relaxed) + bytes;
        let cure = "count shorter patterns or use fewer examples";
        self.run.afford(spent as f64, &self.what, cure)
    }
}

/// The sink that counts one batch of examples.
struct Counter<'a> {
    tally: Tally,
    base_words: BaseWords,
    /// The count of every pattern in the example being read, by id.
    current_counts: Vec<u64>,
    /// The ids whose count is above 0, so that ending an example need not visit the others.
    current_ids: Vec<u32>,
    work_since_check: usize,
    bytes_since_check: usize,
    budget: &'a Budget<'a>,
}

impl<'a> Counter<'a> {
    fn new(budget: &'a Budget<'a>) -> Self {
        Self {
            tally: Tally::default(),
            base_words: BaseWords::default(),
            current_counts: Vec::new(),
            current_ids: Vec::new(),
            work_since_check: 0,
            bytes_since_check: 0,
            budget,
        }
    }

    /// Moves the current counts into the tally, which leaves them all at 0.
    fn end_example(&mut self) {
        let entries = self.current_ids.drain(..).map(|id| {
            let count = std::mem::take(&mut self.current_counts[id as usize]);
            (id, count as f64)
        });
        self.tally.counts.push(entries.collect());
    }

    /// Fails if the patterns so far do not fit in memory, or if the job is cancelled.
    fn check(&mut self) -> Result<()> {
        self.work_since_check = 0;
        let bytes = std::mem::take(&mut self.bytes_since_check);
        self.budget.spend(bytes as u64)?;
        self.budget.run.check()
    }
}

impl Sink for Counter<'_> {
    fn add<I>(&mut self, key: &[u8], _positions: impl FnOnce() -> I) -> Result<u32> {
        let id = self.base_words.enter(key, &mut self.tally.ids)?;
        if id as usize == self.current_counts.len() {
            self.current_counts.push(0);
            self.bytes_since_check += PATTERN_BYTES + key.len();
        }
        let count = &mut self.current_counts[id as usize];
        if *count == 0 {
            self.current_ids.push(id);
            self.bytes_since_check += ENTRY_BYTES;
        }
        *count += 1;

        self.work_since_check += WORK_PER_OCCURRENCE + key.len();
        if self.work_since_check > WORK_BETWEEN_CHECKS {
            self.check()?;
        }
        Ok(id)
    }
}
