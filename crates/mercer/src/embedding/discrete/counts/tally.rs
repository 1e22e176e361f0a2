//! Counting the patterns of many examples, with one number for each pattern.

use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::{Patterns, Sink};
use crate::{Error, Result, Run, Spec, parallel};

/// The memory that one count of one example takes on its way to the kernel matrix.
pub(in super::super) const ENTRY_BYTES: usize = 28;
/// The memory that a pattern takes beyond its key.
const PATTERN_BYTES: usize = 64;
/// The examples are read in this many series at once. More would repeat more of the vocabulary.
const SERIES: usize = 8;
/// The bytes of keys between two looks at the budget and the cancel flag.
const PAUSE: usize = 1 << 19;

type Numbers = FxHashMap<Box<[u8]>, u32>;

/// Patterns are numbered in the order first seen, so an example's numbers do not depend on later examples.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) numbers: Numbers,
    /// The (number, count) of each example's patterns, by rising number.
    pub(super) examples: Vec<Vec<(u32, f64)>>,
}

fn next_number(numbers: &Numbers) -> Result<u32> {
    let number = u32::try_from(numbers.len())
        .ok()
        .filter(|&number| number < u32::MAX);
    number.ok_or_else(|| {
        Error::data("the examples have over four billion distinct patterns; count shorter ones")
    })
}

impl Tally {
    pub(super) fn of<P: Patterns>(
        patterns: &P,
        items: &[&P::Item],
        spec: &Spec,
        run: &Run,
    ) -> Result<Self> {
        let budget = Budget {
            spent: 0.into(),
            what: format!("just a part of the features of `{spec}`"),
            run,
        };
        let series = |items: &[&P::Item]| {
            let (tally, counts, seen) = Default::default();
            let mut counter = Counter {
                tally,
                counts,
                seen,
                read: 0,
                owed: 0,
                budget: &budget,
            };
            for item in items {
                patterns.find(item, &mut counter)?;
                counter.end_example();
            }
            counter.settle().map(|()| counter.tally)
        };
        let length = items
            .len()
            .div_ceil(if P::NESTED { 1 } else { SERIES })
            .max(1);
        let mut parts = parallel::try_map(items.chunks(length), series)?.into_iter();
        let mut tally = parts.next().unwrap_or_default();
        parts.try_for_each(|part| run.check().and_then(|()| tally.append(part)))?;
        parallel::map(&mut tally.examples, |example| {
            example.sort_unstable_by_key(|entry| entry.0)
        });
        Ok(tally)
    }

    fn append(&mut self, mut other: Self) -> Result<()> {
        let mut keys: Vec<Box<[u8]>> = vec![Box::default(); other.numbers.len()];
        other
            .numbers
            .into_iter()
            .for_each(|(key, number)| keys[number as usize] = key);
        let renumber =
            |key| next_number(&self.numbers).map(|next| *self.numbers.entry(key).or_insert(next));
        let numbers = keys.into_iter().map(renumber).collect::<Result<Vec<_>>>()?;
        other
            .examples
            .iter_mut()
            .flatten()
            .for_each(|entry| entry.0 = numbers[entry.0 as usize]);
        self.examples.append(&mut other.examples);
        Ok(())
    }

    /// How many examples have each pattern.
    pub(super) fn holders(&self) -> Vec<usize> {
        let mut holders = vec![0; self.numbers.len()];
        self.examples
            .iter()
            .flatten()
            .for_each(|entry| holders[entry.0 as usize] += 1);
        holders
    }
}

/// How many patterns there are is known only once they are counted, so memory is accounted for along the way.
struct Budget<'a> {
    spent: AtomicU64,
    what: String,
    run: &'a Run,
}

struct Counter<'a> {
    tally: Tally,
    /// The counts in the example being read, by number, and the numbers of those above 0.
    counts: Vec<u64>,
    seen: Vec<u32>,
    /// The bytes of keys read, and of memory taken, since the last pause.
    read: usize,
    owed: usize,
    budget: &'a Budget<'a>,
}

impl Counter<'_> {
    fn end_example(&mut self) {
        let entry = |number: u32| {
            (
                number,
                std::mem::take(&mut self.counts[number as usize]) as f64,
            )
        };
        self.tally
            .examples
            .push(self.seen.drain(..).map(entry).collect());
    }

    fn settle(&mut self) -> Result<()> {
        let (Budget { spent, what, run }, owed) = (self.budget, self.owed as u64);
        (self.read, self.owed) = (0, 0);
        let spent = spent.fetch_add(owed, Ordering::Relaxed) + owed;
        run.afford(
            spent as f64,
            what,
            "count shorter patterns or use fewer examples",
        )?;
        run.check()
    }

    fn enter(&mut self, key: &[u8]) -> Result<u32> {
        let number = next_number(&self.tally.numbers)?;
        self.tally.numbers.insert(key.into(), number);
        self.counts.push(0);
        self.owed += PATTERN_BYTES + key.len();
        Ok(number)
    }
}

impl Sink for Counter<'_> {
    fn add<I>(&mut self, key: &[u8], _: impl FnOnce() -> I) -> Result<u32> {
        let number = match self.tally.numbers.get(key) {
            Some(&number) => number,
            None => self.enter(key)?,
        };
        let count = &mut self.counts[number as usize];
        if *count == 0 {
            self.seen.push(number);
            self.owed += ENTRY_BYTES;
        }
        *count += 1;
        self.read += 8 + key.len();
        if self.read > PAUSE {
            self.settle()?;
        }
        Ok(number)
    }
}
