//! A bounded cache of whole rows, for matrices that are costly to compute and too large to store.
//!
//! Rows carry no label signs and span all examples, so class pairs and folds share them.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::stored::Gather;
use super::{Fill, Gram, Strip, Traits, Value};
use crate::data::pick;
use crate::{Run, parallel};

/// Fewer missing rows than this are not worth preparing every column for.
const SMALLEST_BATCH: usize = 32;

#[derive(Clone)]
struct CachedRow<T> {
    values: Arc<Vec<T>>,
    /// Whether it has been read since the clock's hand last passed it.
    was_read: bool,
}

/// The rows held, under the clock algorithm: a hand goes round, and evicts the first row that has
/// not been read since it last passed.
struct Clock<T> {
    rows: Vec<Option<CachedRow<T>>>,
    held: usize,
    hand: usize,
}

struct Cached<T> {
    source: Arc<dyn Gram>,
    /// The most rows held.
    capacity: usize,
    clock: Mutex<Clock<T>>,
    run: Run,
}

/// Puts `source` behind a cache of about `bytes`.
pub(super) fn wrap(source: Arc<dyn Gram>, bytes: usize, run: &Run) -> Arc<dyn Gram> {
    if source.traits().double {
        Arc::new(Cached::<f64>::new(source, bytes, run))
    } else {
        Arc::new(Cached::<f32>::new(source, bytes, run))
    }
}

impl<T: Value> Cached<T> {
    fn new(source: Arc<dyn Gram>, bytes: usize, run: &Run) -> Self {
        let (rows, columns) = source.shape();
        Self {
            source,
            capacity: bytes / (columns * size_of::<T>()).max(1),
            clock: Mutex::new(Clock {
                rows: vec![None; rows],
                held: 0,
                hand: 0,
            }),
            run: run.clone(),
        }
    }

    fn clock(&self) -> MutexGuard<'_, Clock<T>> {
        self.clock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of `rows` that are held.
    fn look_up(&self, rows: &[usize]) -> Vec<Option<Arc<Vec<T>>>> {
        let mut clock = self.clock();
        let read = |row: &mut CachedRow<T>| {
            row.was_read = true;
            row.values.clone()
        };
        rows.iter()
            .map(|&row| clock.rows[row].as_mut().map(read))
            .collect()
    }

    fn store(&self, row: usize, values: Vec<T>) {
        let mut clock = self.clock();
        while clock.held >= self.capacity {
            let hand = (clock.hand + 1) % clock.rows.len();
            clock.hand = hand;
            // Passing a row clears its mark, and evicts it if it had none.
            let evicted = clock.rows[hand].take_if(|row| !std::mem::take(&mut row.was_read));
            if evicted.is_some() {
                clock.held -= 1;
            }
        }
        let fresh = CachedRow {
            values: Arc::new(values),
            was_read: true,
        };
        if clock.rows[row].replace(fresh).is_none() {
            clock.held += 1;
        }
    }

    /// These whole rows of the source. Each thread takes a strip of columns, so that none is
    /// prepared twice.
    fn compute(&self, rows: &[usize]) -> Vec<Vec<T>> {
        let traits = self.source.traits();
        let columns: Vec<usize> = (0..self.shape().1).collect();
        let mut computed = vec![vec![T::default(); columns.len()]; rows.len()];
        // For each strip, its stretch of every row.
        let mut stretches: Vec<Vec<&mut [T]>> =
            columns.chunks(traits.width).map(|_| Vec::new()).collect();
        for row in &mut computed {
            for (of_strip, stretch) in stretches.iter_mut().zip(row.chunks_mut(traits.width)) {
                of_strip.push(stretch);
            }
        }
        parallel::map(
            columns.chunks(traits.width).zip(stretches),
            |(columns, mut stretches)| {
                let strip = self.source.strip(columns);
                let mut block = Vec::new();
                let bands = rows
                    .chunks(traits.height())
                    .zip(stretches.chunks_mut(traits.height()));
                for (band, stretches) in bands.take_while(|_| !self.run.cancelled()) {
                    block.resize(band.len() * columns.len(), T::default());
                    T::fill(&*strip, band, &mut block);
                    for (stretch, row) in stretches.iter_mut().zip(block.chunks(columns.len())) {
                        stretch.copy_from_slice(row);
                    }
                }
            },
        );
        computed
    }
}

struct CachedStrip<'a, T> {
    cache: &'a Cached<T>,
    columns: Vec<usize>,
    gather: Gather,
    /// Serves the rows that are not held.
    direct: OnceLock<Box<dyn Strip + 'a>>,
}

impl<T: Value> Fill for CachedStrip<'_, T> {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        let width = self.columns.len();
        let mut missing = Vec::new();
        for (place, row) in self.cache.look_up(rows).iter().enumerate() {
            match row {
                Some(row) => self.gather.pick(row, place, out),
                None => missing.push(place),
            }
        }
        if missing.is_empty() || width == 0 {
            return;
        }
        let mut block = vec![T::default(); missing.len() * width];
        let direct = self
            .direct
            .get_or_init(|| self.cache.source.strip(&self.columns));
        T::fill(&**direct, &pick(rows, &missing), &mut block);
        for (place, row) in missing.iter().zip(block.chunks(width)) {
            out[place * width..][..width].copy_from_slice(row);
        }
    }
}

impl<T: Value> Gram for Cached<T> {
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new(CachedStrip {
            cache: self,
            columns: columns.to_vec(),
            gather: Gather::new(columns),
            direct: OnceLock::new(),
        })
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.source.diagonal(i)
    }

    fn traits(&self) -> Traits {
        let source = self.source.traits();
        let (rows, columns) = self.shape();
        let bytes = source.bytes + self.capacity.min(rows) * columns * size_of::<T>();
        Traits {
            cost: 1.0,
            bytes,
            ..source
        }
    }

    /// Computes the missing rows as one batch. Those that it leaves out are computed by the strips.
    fn prefetch(&self, rows: &[usize]) {
        let held = rows.iter().zip(self.look_up(rows));
        let mut missing: Vec<usize> = held
            .filter(|(_, values)| values.is_none())
            .map(|(&row, _)| row)
            .collect();
        missing.sort_unstable();
        missing.dedup();
        // More than half the cache would evict each other.
        missing.truncate(self.capacity / 2);
        if missing.len() >= SMALLEST_BATCH {
            for (&row, values) in missing.iter().zip(self.compute(&missing)) {
                self.store(row, values);
            }
        }
    }
}
