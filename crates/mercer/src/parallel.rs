//! Parallel maps over tasks that each do real work, such as a bag, a fold or a band of rows.
//!
//! rayon compiles its scheduler anew for each closure. Here it is compiled once, at the price of a lock for each item,
//! so loops over single rows or numbers call rayon themselves.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::Result;

/// Up to so many items, each is a task of its own, as their costs often differ widely.
const TASKS: usize = 1024;

/// Calls `work` with each place below `count`, but may skip those after one for which it gave false.
fn schedule(count: usize, work: &(dyn Fn(usize) -> bool + Sync)) {
    let failed = AtomicUsize::new(usize::MAX);
    (0..count)
        .into_par_iter()
        .with_max_len(count.div_ceil(TASKS).max(1))
        .for_each(|place| {
            if place < failed.load(Ordering::Relaxed) && !work(place) {
                failed.fetch_min(place, Ordering::Relaxed);
            }
        });
}

/// The results in order. Those after the first that is not `good` may be left out.
fn results<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
    good: fn(&T) -> bool,
) -> impl Iterator<Item = T> {
    let slots: Vec<_> = items
        .into_iter()
        .map(|item| Mutex::new((Some(item), None)))
        .collect();
    schedule(slots.len(), &|place| {
        let (item, result) = &mut *slots[place].lock().unwrap_or_else(PoisonError::into_inner);
        *result = item.take().map(&work);
        result.as_ref().is_some_and(good)
    });
    slots
        .into_iter()
        .map_while(|slot| slot.into_inner().unwrap_or_else(PoisonError::into_inner).1)
}

/// `work` of each item, in order.
pub(crate) fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    results(items, work, |_| true).collect()
}

/// `work` of each item, in order, or the error of the first item that fails, however many threads there are.
pub(crate) fn try_map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    results(items, work, Result::is_ok).collect()
}

/// As [`try_map`], for work that gives nothing back.
pub(crate) fn try_each<I: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<()> + Sync,
) -> Result<()> {
    results(items, work, Result::is_ok).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Error};

    #[test]
    fn results_keep_their_order() {
        for count in [0, 1, 7, 3 * TASKS + 1] {
            let squares: Vec<usize> = (0..count).map(|i| i * i).collect();
            assert_eq!(map(0..count, |i| i * i), squares);
            assert_eq!(try_map(0..count, |i| Ok(i * i)).unwrap(), squares);
        }
    }

    #[test]
    fn the_first_error_wins_and_ends_the_work() {
        for threads in [1, 4] {
            let calls = AtomicUsize::new(0);
            let work = |i: usize| {
                calls.fetch_add(1, Ordering::Relaxed);
                if i < 400 {
                    Ok(())
                } else {
                    Err(Error::data(format!("item {i}")))
                }
            };
            let error = Context::default()
                .with_threads(threads)
                .install(|| try_each(0..1000, work))
                .unwrap_err();
            assert_eq!(error.to_string(), "item 400");
            assert!(threads > 1 || calls.into_inner() == 401);
        }
    }
}
