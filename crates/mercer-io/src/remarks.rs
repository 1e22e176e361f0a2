//! Notes and warnings about many files, held back so that each is said once and in the files' order.

use std::sync::{Arc, Mutex, PoisonError};

use mercer::{Context, Observer, Result};
use rayon::prelude::*;

use crate::source::{self, Source};

/// Each message, and whether it is a warning.
#[derive(Default)]
pub(crate) struct Remarks(Mutex<Vec<(bool, String)>>);

impl Remarks {
    fn add(&self, is_warning: bool, message: &str) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() < 20 {
            all.push((is_warning, message.to_owned()));
        }
    }
}

impl Observer for Remarks {
    fn note(&self, message: &str) {
        self.add(false, message);
    }

    fn warn(&self, message: &str) {
        self.add(true, message);
    }
}

/// Does `work` on all files in parallel. Errors and remarks name their file.
pub(crate) fn each_file<T: Send>(
    files: &[Source],
    context: &Context,
    work: impl Fn(usize, &Context) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let remarks: Vec<Arc<Remarks>> = files.iter().map(|_| Arc::default()).collect();
    let one = |place: usize| {
        context.check()?;
        work(
            place,
            &context.clone().with_observer(remarks[place].clone()),
        )
        .map_err(|error| files[place].blame(error))
    };
    let results: Vec<Result<T>> =
        context.install(|| Ok((0..files.len()).into_par_iter().map(one).collect()))?;
    let mut said: Vec<((bool, String), &Source, usize)> = Vec::new();
    for (file, remarks) in files.iter().zip(&remarks) {
        for remark in remarks
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .drain(..)
        {
            match said.iter().position(|earlier| earlier.0 == remark) {
                Some(place) => said[place].2 += 1,
                None if said.len() < 20 => said.push((remark, file, 0)),
                None => {}
            }
        }
    }
    for ((is_warning, message), file, others) in said {
        let others = if others == 0 {
            String::new()
        } else {
            format!(" and {others} more")
        };
        let message = format!("{}{others}: {message}", source::title(file.path()));
        if is_warning {
            context.observer().warn(&message)
        } else {
            context.observer().note(&message)
        }
    }
    results.into_iter().collect()
}
