//! The update of f at many examples x, after some coefficients have changed by Δ:
//!
//! ```text
//! f(x) ← f(x) + Σₑ Δₑ·K(e, x)
//! ```
//!
//! A large problem spends most of its time here. Each strip of columns is summed by one thread in a
//! fixed order, so the result is the same with any number of threads.

use mercer_simd::Real;
use rayon::prelude::*;

use super::state::{Change, State};
use crate::Run;
use crate::data::pick;
use crate::gram::{Gram, Strip};

/// The changes that are applied together. It bounds the rows that a cache must hold at once.
const BATCH: usize = 2048;
/// Less work than this, in nanoseconds, is not worth handing to another thread.
const LEAST_TASK_NANOSECONDS: f64 = 3e4;
/// Likewise for preparing fewer strips than this.
const LEAST_TASK_STRIPS: usize = 4;

/// Some examples as columns of the Gram matrix, prepared once for many updates.
pub(super) struct Columns<'a> {
    gram: &'a dyn Gram,
    parts: Vec<Part<'a>>,
}

/// As many of those examples as make a good strip.
struct Part<'a> {
    examples: Vec<usize>,
    strip: Box<dyn Strip + 'a>,
}

impl<'a> Columns<'a> {
    pub(super) fn new(gram: &'a dyn Gram, state: &State, examples: &[usize]) -> Self {
        let prepare = |examples: &[usize]| Part {
            examples: examples.to_vec(),
            strip: gram.strip(&pick(&state.rows, examples)),
        };
        let parts = examples
            .par_chunks(gram.traits().width)
            .with_min_len(LEAST_TASK_STRIPS)
            .map(prepare)
            .collect();
        Self { gram, parts }
    }

    /// Adds the effect of `changes` to f at these examples. A cancelled job leaves f unfinished.
    pub(super) fn update_fitted(&self, state: &mut State, changes: &[Change], run: &Run) {
        let traits = self.gram.traits();
        for batch in changes.chunks(BATCH) {
            let row_of = |change: &Change| state.rows[change.example];
            let rows: Vec<usize> = batch.iter().map(row_of).collect();
            self.gram.prefetch(&rows);

            let part_nanoseconds = traits.cost * (rows.len() * traits.width) as f64;
            let parts_per_task = 1 + (LEAST_TASK_NANOSECONDS / part_nanoseconds) as usize;
            let sums: Vec<Vec<f64>> = self
                .parts
                .par_iter()
                .with_min_len(parts_per_task)
                .map_init(Vec::new, |tile, part| {
                    part.sums(&rows, batch, traits.height(), tile, run)
                })
                .collect();

            for (part, sums) in self.parts.iter().zip(sums) {
                for (&example, sum) in part.examples.iter().zip(sums) {
                    state.fitted[example] += sum;
                }
            }
        }
    }
}

impl Part<'_> {
    /// Σₑ Δₑ·K(e, x) at each example x, where `rows` are those of the `changes`. The kernel values
    /// pass through `tile`, `height` rows at a time, so they are used while still in cache.
    fn sums(
        &self,
        rows: &[usize],
        changes: &[Change],
        height: usize,
        tile: &mut Vec<f32>,
        run: &Run,
    ) -> Vec<f64> {
        let width = self.examples.len();
        let mut sums = vec![0.0; width];
        for (rows, changes) in rows.chunks(height).zip(changes.chunks(height)) {
            if run.cancelled() {
                break;
            }
            tile.resize(rows.len() * width, 0.0);
            self.strip.single(rows, tile);
            let amounts = changes.iter().map(|change| change.amount);
            let terms: Vec<(f64, &[f32])> = amounts.zip(tile.chunks(width)).collect();
            f32::combine(&terms, &mut sums);
        }
        sums
    }
}
