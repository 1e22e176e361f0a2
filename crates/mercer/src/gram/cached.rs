//! A bounded cache of whole rows, for matrices that are costly to compute and too large to store.
//!
//! Rows carry no label signs and span all examples, so class pairs and folds share them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::stored::Gather;
use super::{Fill, Gram, Strip, Traits, Value};
use crate::Run;

type Row<T> = Arc<Vec<T>>;

/// The rows held, with a clock hand that evicts those not read since it last passed.
struct Shelf<T> {
    rows: Vec<Option<(Row<T>, bool)>>,
    held: usize,
    hand: usize,
}

struct Cached<T> {
    source: Arc<dyn Gram>,
    capacity: usize,
    shelf: Mutex<Shelf<T>>,
    run: Run,
}

/// Puts `source` behind a cache of about `bytes`.
pub(super) fn wrap(source: Arc<dyn Gram>, bytes: usize, run: &Run) -> Arc<dyn Gram> {
    fn build<T: Value>(source: Arc<dyn Gram>, bytes: usize, run: &Run) -> Arc<dyn Gram> {
        let (rows, columns) = source.shape();
        let shelf = Mutex::new(Shelf::<T> {
            rows: vec![None; rows],
            held: 0,
            hand: 0,
        });
        Arc::new(Cached {
            source,
            capacity: bytes / (columns * size_of::<T>()).max(1),
            shelf,
            run: run.clone(),
        })
    }
    if source.traits().double {
        build::<f64>(source, bytes, run)
    } else {
        build::<f32>(source, bytes, run)
    }
}

impl<T: Value> Cached<T> {
    fn shelf(&self) -> MutexGuard<'_, Shelf<T>> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn look_up(&self, rows: &[usize]) -> Vec<Option<Row<T>>> {
        let mut shelf = self.shelf();
        let touch = |(row, read): &mut (Row<T>, bool)| {
            *read = true;
            row.clone()
        };
        rows.iter()
            .map(|&row| shelf.rows[row].as_mut().map(touch))
            .collect()
    }

    fn store(&self, index: usize, row: Vec<T>) {
        let mut shelf = self.shelf();
        while shelf.held >= self.capacity {
            let hand = (shelf.hand + 1) % shelf.rows.len();
            shelf.hand = hand;
            if shelf.rows[hand]
                .take_if(|(_, read)| !std::mem::take(read))
                .is_some()
            {
                shelf.held -= 1;
            }
        }
        if shelf.rows[index].replace((Arc::new(row), true)).is_none() {
            shelf.held += 1;
        }
    }
}

struct CachedStrip<'a, T> {
    cache: &'a Cached<T>,
    columns: Vec<usize>,
    gather: Gather,
    /// Serves the rows that are not held.
    direct: std::sync::OnceLock<Box<dyn Strip + 'a>>,
}

impl<T: Value> Fill for CachedStrip<'_, T> {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        let (width, mut missing) = (self.columns.len(), Vec::new());
        for (place, row) in self.cache.look_up(rows).iter().enumerate() {
            match row {
                Some(row) => self.gather.pick(row, place, out),
                None => missing.push(place),
            }
        }
        if !missing.is_empty() && width > 0 {
            let mut block = vec![T::default(); missing.len() * width];
            let direct = self
                .direct
                .get_or_init(|| self.cache.source.strip(&self.columns));
            T::fill(&**direct, &crate::data::pick(rows, &missing), &mut block);
            missing
                .iter()
                .zip(block.chunks(width))
                .for_each(|(place, row)| out[place * width..][..width].copy_from_slice(row));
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
            direct: Default::default(),
        })
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.source.diagonal(i)
    }

    fn traits(&self) -> Traits {
        let (source, (rows, columns)) = (self.source.traits(), self.shape());
        let bytes = source.bytes + self.capacity.min(rows) * columns * size_of::<T>();
        Traits {
            cost: 1.0,
            bytes,
            ..source
        }
    }

    /// Computes the missing rows as one batch. A few are not worth preparing every column for, and more than half the
    /// cache would evict each other; both are left to the strips.
    fn prefetch(&self, rows: &[usize]) {
        let mut missing: Vec<usize> = rows
            .iter()
            .zip(self.look_up(rows))
            .filter(|pair| pair.1.is_none())
            .map(|pair| *pair.0)
            .collect();
        missing.sort_unstable();
        missing.dedup();
        missing.truncate(self.capacity / 2);
        if missing.len() < 32 {
            return;
        }
        let (traits, all) = (
            self.source.traits(),
            (0..self.shape().1).collect::<Vec<_>>(),
        );
        let mut fresh = vec![vec![T::default(); all.len()]; missing.len()];
        let mut parts: Vec<(&[usize], Vec<&mut [T]>)> = all
            .chunks(traits.width)
            .map(|part| (part, Vec::new()))
            .collect();
        for row in &mut fresh {
            parts
                .iter_mut()
                .zip(row.chunks_mut(traits.width))
                .for_each(|(part, out)| part.1.push(out));
        }
        parts.into_par_iter().for_each(|(part, mut outs)| {
            let (strip, mut block) = (self.source.strip(part), Vec::new());
            let bands = missing
                .chunks(traits.height())
                .zip(outs.chunks_mut(traits.height()));
            for (band, outs) in bands.take_while(|_| !self.run.cancelled()) {
                block.resize(band.len() * part.len(), T::default());
                T::fill(&*strip, band, &mut block);
                outs.iter_mut()
                    .zip(block.chunks(part.len()))
                    .for_each(|(out, row)| out.copy_from_slice(row));
            }
        });
        missing
            .into_iter()
            .zip(fresh)
            .for_each(|(index, row)| self.store(index, row));
    }
}
