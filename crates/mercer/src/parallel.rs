//! Parallel maps over tasks that each do real work, such as a bag, a fold or a band of rows.
//!
//! rayon compiles its scheduler anew for each closure. Here it is compiled once, at the price of a
//! lock for each item. So small pieces of work go in bands, as in [`for_each_row`].

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::memory::Footprint;
use crate::{Result, Run};

/// Up to so many items, each is a task of its own, as their costs often differ widely.
const TASKS: usize = 1024;

/// `work` of each item, in order.
pub(crate) fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    results(items, usize::MAX, work, |_| true).collect()
}

/// `work` of each item, in order, or the error of the first item that fails, however many threads
/// there are.
pub(crate) fn try_map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    results(items, usize::MAX, work, Result::is_ok).collect()
}

/// As [`try_map`], for work that gives nothing back.
pub(crate) fn try_each<I: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<()> + Sync,
) -> Result<()> {
    results(items, usize::MAX, work, Result::is_ok).collect()
}

/// As [`try_each`], where the items are begun in their order. If the longest come first, the threads
/// finish together.
pub(crate) fn try_each_in_turn<I: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<()> + Sync,
) -> Result<()> {
    results(items, rayon::current_num_threads(), work, Result::is_ok).collect()
}

/// Calls `work` with the index and the values of each row, where a row is `width` of the `values`.
pub(crate) fn for_each_row(
    values: &mut [f64],
    width: usize,
    rows_a_task: usize,
    work: &(dyn Fn(usize, &mut [f64]) + Sync),
) {
    let width = width.max(1);
    let bands = values.chunks_mut(rows_a_task * width).enumerate();
    map(bands, |(band, values)| {
        for (place, row) in values.chunks_mut(width).enumerate() {
            work(band * rows_a_task + place, row);
        }
    });
}

/// As [`try_map`], for tasks that together must stay within the memory budget of `run`.
///
/// The free memory is cut into as many equal shares as `footprint` allows, and only that many tasks
/// run at once, each with a `Run` that knows only its share. Tasks that are refused memory run
/// again with shares twice as large, and at last one at a time with the whole budget, so nothing is
/// refused that fits alone. Shares never depend on the number of threads, and so neither do
/// results.
pub(crate) fn try_map_within<I: Sync, T: Send>(
    items: &[I],
    footprint: Footprint,
    run: &Run,
    work: impl Fn(&I, &Run) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let free = run.memory().saturating_sub(footprint.shared);
    let mut shares = free / footprint.each.max(1);
    let mut finished: Vec<Option<Result<T>>> = items.iter().map(|_| None).collect();
    let mut waiting: Vec<usize> = (0..items.len()).collect();
    while !waiting.is_empty() {
        shares = shares.clamp(1, waiting.len());
        // Gives no result if the share was too small.
        let attempt = |place: usize| {
            if shares == 1 {
                return (place, Some(work(&items[place], run)));
            }
            let task = run.share(free / shares);
            let result = work(&items[place], &task);
            (place, (!task.was_refused()).then_some(result))
        };
        let has_not_failed = |(_, result): &(_, _)| !matches!(result, Some(Err(_)));
        for (place, result) in results(
            std::mem::take(&mut waiting),
            shares,
            attempt,
            has_not_failed,
        ) {
            finished[place] = result;
            match finished[place] {
                None => waiting.push(place),
                Some(Ok(_)) => {}
                // Only an earlier item's error could still take the place of this one.
                Some(Err(_)) => break,
            }
        }
        shares /= 2;
    }
    finished.into_iter().flatten().collect()
}

/// The results in order, with at most `at_once` under way at a time. Those after the first that
/// fails `is_good` may be left out.
fn results<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    at_once: usize,
    work: impl Fn(I) -> T + Sync,
    is_good: fn(&T) -> bool,
) -> impl Iterator<Item = T> {
    let slots: Vec<_> = items
        .into_iter()
        .map(|item| Mutex::new((Some(item), None)))
        .collect();
    schedule(slots.len(), at_once, &|place| {
        let (item, result) = &mut *slots[place].lock().unwrap_or_else(PoisonError::into_inner);
        *result = item.take().map(&work);
        result.as_ref().is_some_and(is_good)
    });
    slots.into_iter().map_while(|slot| {
        let (_, result) = slot.into_inner().unwrap_or_else(PoisonError::into_inner);
        result
    })
}

/// Calls `work` with each place below `count`, at most `at_once` at a time, but may skip those
/// after one for which it gave false.
fn schedule(count: usize, at_once: usize, work: &(dyn Fn(usize) -> bool + Sync)) {
    let first_failure = AtomicUsize::new(usize::MAX);
    let visit = |place: usize| {
        if place < first_failure.load(Ordering::Relaxed) && !work(place) {
            first_failure.fetch_min(place, Ordering::Relaxed);
        }
    };
    if count <= at_once {
        return spread(count, &visit);
    }
    // A thread that waits inside one task may steal another, so the number of threads does not
    // limit the tasks under way, and a semaphore could block a thread on a permit that it holds
    // itself. A fixed number of workers that take tasks from a queue never wait for one another.
    let next = AtomicUsize::new(0);
    spread(at_once.min(rayon::current_num_threads()), &|_| {
        loop {
            match next.fetch_add(1, Ordering::Relaxed) {
                place if place < count => visit(place),
                _ => break,
            }
        }
    });
}

/// Calls `work` with each place below `count`, on any thread.
fn spread(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count)
        .into_par_iter()
        .with_max_len(count.div_ceil(TASKS).max(1))
        .for_each(work);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Error, ErrorKind, Precision};

    #[test]
    fn results_keep_their_order() {
        for count in [0, 1, 7, 3 * TASKS + 1] {
            let squares: Vec<usize> = (0..count).map(|i| i * i).collect();
            assert_eq!(map(0..count, |i| i * i), squares);
            assert_eq!(try_map(0..count, |i| Ok(i * i)).unwrap(), squares);
        }
    }

    #[test]
    fn each_row_is_given_its_own_index() {
        let mut values = [0.0; 14];
        for_each_row(&mut values, 2, 3, &|index, row| row.fill(index as f64));
        assert!((0..14).all(|place| values[place] == (place / 2) as f64));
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

    const BUDGET: usize = 12_000;

    /// Runs `work` on this many threads with a budget of [`BUDGET`].
    fn with_budget<T: Send>(threads: usize, work: impl Fn(&Run) -> Result<T> + Sync) -> Result<T> {
        let context = Context::default().with_threads(threads).with_memory(BUDGET);
        context.install(|| work(&Run::new(&context, Precision::Single, 0)))
    }

    #[test]
    fn nested_tasks_that_use_all_that_they_may_stay_within_the_budget() {
        let shares = |threads: usize| {
            let in_use = AtomicUsize::new(0);
            let leaf = |_: &(), run: &Run| {
                let total = in_use.fetch_add(run.memory(), Ordering::SeqCst) + run.memory();
                assert!(total <= BUDGET - 3000);
                // Waiting for these invites the thread to steal other tasks.
                map(0..8, |_| std::thread::yield_now());
                in_use.fetch_sub(run.memory(), Ordering::SeqCst);
                Ok(run.memory())
            };
            let outer = Footprint {
                shared: 3000,
                each: 2500,
            };
            let inner = Footprint {
                shared: 0,
                each: 1400,
            };
            let branch = |_: &(), run: &Run| try_map_within(&[(); 5], inner, run, leaf);
            with_budget(threads, |run| try_map_within(&[(); 20], outer, run, branch)).unwrap()
        };
        for threads in [1, 2, 16] {
            assert_eq!(shares(threads), vec![vec![1500; 5]; 20]);
        }
    }

    #[test]
    fn a_task_is_refused_only_if_it_does_not_fit_alone() {
        let too_low = Footprint { shared: 0, each: 1 };
        let needs = [10, BUDGET, 5000, BUDGET + 1, 2000, 10];
        for threads in [1, 4] {
            // The refusal happens in a nested task, and does not reach its result.
            let fits = |&need: &usize, run: &Run| {
                let ask = |_: &(), run: &Run| Ok(run.afford(need as f64, "it", "stop").is_ok());
                Ok(try_map_within(&[(); 3], too_low, run, ask)? == [true; 3])
            };
            let fitted = with_budget(threads, |run| try_map_within(&needs, too_low, run, fits));
            assert_eq!(fitted.unwrap(), [true, true, true, false, true, true]);

            let ask = |&need: &usize, run: &Run| run.afford(need as f64, "it", "stop");
            let asked = with_budget(threads, |run| try_map_within(&needs, too_low, run, ask));
            let error = asked.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Memory);
            assert!(error.to_string().contains("budget of 11.7 KiB"), "{error}");
        }
    }
}
