//! The crate's one parallel loop, so that rayon's scheduler is compiled once.

use rayon::prelude::*;

/// Calls `work` with the index and the values of each part, as a task of its own.
pub(crate) fn for_each(parts: Vec<&mut [f64]>, work: &(dyn Fn(usize, &mut [f64]) + Sync)) {
    parts
        .into_par_iter()
        .enumerate()
        .with_max_len(1)
        .for_each(|(index, part)| work(index, part));
}

/// Likewise for each chunk of `len` values.
pub(crate) fn for_each_chunk(
    values: &mut [f64],
    len: usize,
    work: &(dyn Fn(usize, &mut [f64]) + Sync),
) {
    for_each(values.chunks_mut(len.max(1)).collect(), work);
}
