//! Work on many files in parallel. Notes and warnings are held back, so that each is said once
//! and in the files' order.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mercer::{Context, Message, Observer, RemarkKind, Result, message};
use rayon::prelude::*;

use crate::readers::source::{self, Source};

/// The most distinct remarks that are kept of one file, and that are said of all.
const MAX_REMARKS: usize = 20;

#[derive(PartialEq)]
struct Remark {
    kind: RemarkKind,
    message: Message,
}

/// The observer that keeps remarks for later.
#[derive(Default)]
struct HeldRemarks(Mutex<Vec<Remark>>);

impl Observer for HeldRemarks {
    fn remark(&self, kind: RemarkKind, message: &Message) {
        let mut remarks = lock(&self.0);
        if remarks.len() < MAX_REMARKS {
            let message = message.clone();
            remarks.push(Remark { kind, message });
        }
    }
}

struct Silent;

impl Observer for Silent {}

/// `context` with no one listening.
pub(crate) fn silenced(context: &Context) -> Context {
    context.clone().with_observer(Arc::new(Silent))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does `work` on all files. Errors and remarks name their file, and the first error is given.
pub(crate) fn map_files<T: Send>(
    files: &[Source],
    context: &Context,
    work: impl Fn(&Source, &Context) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let held: Vec<Arc<HeldRemarks>> = files.iter().map(|_| Arc::default()).collect();
    let results = map_indices(files.len(), context, |index| {
        context.check()?;
        let context = context.clone().with_observer(held[index].clone());
        work(&files[index], &context).map_err(|error| files[index].locate(error))
    })?;
    say_once(files, &held, context);
    results.into_iter().collect()
}

/// The results of `work` on 0 to `count`, in order.
pub(crate) fn map_indices<T: Send>(
    count: usize,
    context: &Context,
    work: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>> {
    let slots: Vec<Mutex<Option<T>>> = (0..count).map(|_| Mutex::new(None)).collect();
    run_in_parallel(count, context, &|index| {
        *lock(&slots[index]) = Some(work(index));
    })?;
    Ok(slots.iter().filter_map(|slot| lock(slot).take()).collect())
}

/// This is not generic, so that the crate compiles one copy of rayon's scheduler.
fn run_in_parallel(count: usize, context: &Context, work: &(dyn Fn(usize) + Sync)) -> Result<()> {
    context.install(|| {
        (0..count).into_par_iter().for_each(work);
        Ok(())
    })
}

/// Says each distinct remark, with the first file that drew it and the number of others.
fn say_once(files: &[Source], held: &[Arc<HeldRemarks>], context: &Context) {
    struct Tally<'a> {
        remark: Remark,
        first_file: &'a Source,
        repeats: usize,
    }
    let mut tallies: Vec<Tally> = Vec::new();
    for (file, remarks) in files.iter().zip(held) {
        for remark in lock(&remarks.0).drain(..) {
            if let Some(tally) = tallies.iter_mut().find(|tally| tally.remark == remark) {
                tally.repeats += 1;
            } else if tallies.len() < MAX_REMARKS {
                tallies.push(Tally {
                    remark,
                    first_file: file,
                    repeats: 0,
                });
            }
        }
    }
    for tally in tallies {
        let mut names = source::title(tally.first_file.path());
        if tally.repeats > 0 {
            names += &format!(" and {} more", tally.repeats);
        }
        let message = message!["{names}: ", tally.remark.message];
        context.observer().remark(tally.remark.kind, &message);
    }
}
