//! The embeddings that a search has applied to its examples, kept while it may come back to them.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;
use std::sync::Arc;

use super::Search;
use super::candidate::EmbeddingPoint;
use super::leaderboard::Leaderboard;
use crate::data::Inputs;
use crate::embedding::{Applied, Images};
use crate::gram::{self, Gram};
use crate::kernel::{self, Kernel};
use crate::spec::Grid;
use crate::{Result, Run, Spec};

/// The most embeddings that are applied at once. One pass over the points serves them all.
const LARGEST_BATCH: usize = 8;
/// A batch may take one part in this many of the budget.
const BATCH_SHARE: usize = 3;
/// Where batches can be this large, there is also room to keep the embeddings next to the leader's.
const ROOMY_BATCH: usize = 4;

/// The examples under one embedding.
pub(super) struct Space<'i> {
    pub(super) applied: Applied<'i>,
    /// The kernels that suit the distances in this space.
    pub(super) kernels: Grid,
    /// For each term of the kernel, the inner products or distances that it is a function of, and
    /// the largest squared norm.
    pub(super) measures: Vec<(Arc<dyn Gram>, f64)>,
}

pub(super) struct Spaces<'i> {
    inputs: &'i Inputs,
    /// How many embeddings the budget has room to apply at once.
    pub(super) batch_size: usize,
    pub(super) held: BTreeMap<EmbeddingPoint, Space<'i>>,
    failed: BTreeSet<EmbeddingPoint>,
}

impl<'i> Spaces<'i> {
    pub(super) fn new(inputs: &'i Inputs, run: &Run) -> Self {
        // Each may hold a matrix of inner products and one of distances.
        let bytes_each = 2 * size_of::<f64>() * inputs.len().pow(2);
        Self {
            inputs,
            batch_size: (run.memory() / BATCH_SHARE / bytes_each).clamp(1, LARGEST_BATCH),
            held: BTreeMap::new(),
            failed: BTreeSet::new(),
        }
    }

    /// The memory that all of them hold.
    pub(super) fn bytes(&self) -> usize {
        let mut bytes = 0;
        for space in self.held.values() {
            bytes += space.applied.images.bytes();
            for (measure, _) in &space.measures {
                bytes += measure.traits().bytes;
            }
        }
        bytes
    }

    /// Applies the embeddings of `batch`, all from one grid, that are not at hand. Those that fail
    /// are noted on the `board`, and never tried again.
    pub(super) fn embed(
        &mut self,
        search: &Search,
        batch: &[EmbeddingPoint],
        board: &mut Leaderboard,
        run: &Run,
    ) -> Result<()> {
        let mut missing = batch.to_vec();
        missing.retain(|point| !self.held.contains_key(point) && !self.failed.contains(point));
        let spec = |point: &EmbeddingPoint| search.embeddings[point.grid].at(&point.point);
        let specs: Vec<Spec> = missing.iter().map(spec).collect();
        let results = apply_each(search, &specs, self.inputs, run)?;

        let all_images = results.iter().flatten().map(|applied| &applied.images);
        let mut taken = self.bytes() + all_images.map(Images::bytes).sum::<usize>();
        for ((point, spec), applied) in missing.into_iter().zip(specs).zip(results) {
            let run = &run.untracked().less_memory(taken);
            match applied.and_then(|applied| Space::new(search, applied, run)) {
                Ok(space) => {
                    for (measure, _) in &space.measures {
                        taken += measure.traits().bytes;
                    }
                    self.held.insert(point, space);
                }
                Err(error) => {
                    board.skip(spec, error)?;
                    self.failed.insert(point);
                }
            }
        }
        Ok(())
    }

    /// Keeps the embedding of the leader and, if there is room, of its neighbours and of the winner
    /// so far.
    pub(super) fn evict(&mut self, board: &Leaderboard) {
        let Some((leader, winner)) = board.leader().zip(board.winner(self.inputs.len())) else {
            return self.held.clear();
        };
        let leader = &leader.candidate.embedding;
        let winner = &winner.candidate.embedding;
        let has_room = self.batch_size >= ROOMY_BATCH;
        self.held.retain(|point, _| {
            point == leader || (has_room && (point == winner || point.is_next_to(leader)))
        });
    }
}

/// The result of applying each of `specs`. Only cancellation fails them all.
fn apply_each<'i>(
    search: &Search,
    specs: &[Spec],
    inputs: &'i Inputs,
    run: &Run,
) -> Result<Vec<Result<Applied<'i>>>> {
    if specs.is_empty() {
        return Ok(Vec::new());
    }
    let swept = search
        .catalogue
        .apply_all(specs, inputs, search.sample.labels(), run);
    run.check()?;
    match swept {
        Ok(all) => Ok(all.into_iter().map(Ok).collect()),
        Err(error) if specs.len() == 1 => Ok(vec![Err(error)]),
        // They shared their work, so only trying each alone tells which is at fault.
        Err(_) => {
            let run = &run.untracked();
            let mut results = Vec::new();
            for spec in specs {
                results.extend(apply_each(search, slice::from_ref(spec), inputs, run)?);
            }
            Ok(results)
        }
    }
}

impl<'i> Space<'i> {
    fn new(search: &Search, applied: Applied<'i>, run: &Run) -> Result<Self> {
        let images = &applied.images;
        let kernels = kernel::grid(search.kernel, &images.geometries(search.kernel, run)?)?;
        // The roughest kernel of the first grid asks the most of the distances.
        let build = |point: &Vec<usize>| Kernel::new(&kernels.at(point));
        let start = kernels.start();
        let roughest = match start.iter().rev().map(build).find(Result::is_ok) {
            Some(kernel) => kernel?,
            None => Kernel::new(&kernels.usual())?,
        };
        let mut measures = Vec::new();
        let mut run = run.clone();
        for (measure, largest_norm) in images.measures(&roughest, search.precision)? {
            let measure = gram::keep(measure, true, &run)?;
            run = run.less_memory(measure.traits().bytes);
            measures.push((measure, largest_norm));
        }
        Ok(Self {
            applied,
            kernels,
            measures,
        })
    }
}
