//! The search over embeddings, kernels and learners.
//!
//! It scores a first grid of candidates, and then climbs: while the leader has untried neighbours,
//! they are tried. Inner products are computed once for each embedding, and serve every kernel,
//! fold and learner. A candidate that fails drops out, and only cancellation ends the search early.

use std::collections::BTreeMap;

use super::Search;
use super::candidate::{Candidate, EmbeddingPoint, Point, Specs, Trial};
use super::leaderboard::{Leaderboard, Record, Skipped, Status};
use super::race::{self, Path};
use super::spaces::{Space, Spaces};
use super::validation::FoldScores;
use crate::data::{Inputs, Matrix};
use crate::embedding::Applied;
use crate::kernel::Kernel;
use crate::learner::Scales;
use crate::spec::Grid;
use crate::stage::Stage;
use crate::{Result, Run, message, sort};

/// The outcome of a search.
pub(crate) struct Winner<'i> {
    pub(crate) specs: Specs,
    pub(crate) score: f64,
    /// Its embedding of the searched examples, if that is still at hand.
    pub(crate) applied: Option<Applied<'i>>,
    /// Its scores at the test rows of each split that it was judged on, one split after another.
    /// There are none if the budget had no room for them, or if nothing was held out.
    pub(crate) held_out_scores: Option<Matrix>,
    /// Every candidate that was scored.
    pub(crate) trials: Vec<Trial>,
}

/// Which candidates to try on one embedding.
enum Wanted {
    /// The starting points of the kernel's grid and of the learner's, which depend on the data.
    FirstGrid,
    These(Vec<Candidate>),
}

impl<'a> Search<'a> {
    /// Searches on `inputs`, the examples of the sample.
    pub(crate) fn run<'i>(&self, inputs: &'i Inputs, run: &Run) -> Result<Winner<'i>> {
        let mut spaces = Spaces::new(inputs, run);
        let mut board = Leaderboard::default();
        let [starting, climbing] = run.quietly().stages([Stage::Search, Stage::Climb]);
        self.round(&self.first_grid(), &mut spaces, &mut board, &starting)?;
        board.climb(&climbing, |candidates, board, run| {
            self.round(&by_embedding(candidates), &mut spaces, board, run)
        })?;
        self.finish(spaces, &board, run)
    }

    fn first_grid(&self) -> BTreeMap<EmbeddingPoint, Wanted> {
        let mut wanted = BTreeMap::new();
        for (grid, embeddings) in self.embeddings.iter().enumerate() {
            for point in embeddings.start() {
                wanted.insert(EmbeddingPoint { grid, point }, Wanted::FirstGrid);
            }
        }
        wanted
    }

    /// Scores the `wanted` candidates, as many embeddings at a time as there is room for.
    fn round(
        &self,
        wanted: &BTreeMap<EmbeddingPoint, Wanted>,
        spaces: &mut Spaces,
        board: &mut Leaderboard<'a>,
        run: &Run,
    ) -> Result<()> {
        let embeddings: Vec<EmbeddingPoint> = wanted.keys().cloned().collect();
        let batch_size = spaces.batch_size;
        let by_grid = embeddings.chunk_by(|a, b| a.grid == b.grid);
        let mut done = 0;
        for batch in by_grid.flat_map(|same_grid| same_grid.chunks(batch_size)) {
            let run = run.steps(done..done + batch.len(), embeddings.len());
            let [embedding, scoring] = run.stages([Stage::Embed, Stage::Solve]);
            spaces.embed(self, batch, board, &embedding)?;
            let mut paths = Vec::new();
            for point in batch {
                if let Some(space) = spaces.held.get(point) {
                    let entrants = Entrants {
                        search: self,
                        embedding: point,
                        space,
                        wanted: &wanted[point],
                    };
                    paths.extend(entrants.enter(board, &run.untracked())?);
                }
            }
            race::score(self, &mut paths, spaces.bytes(), board, &scoring)?;
            spaces.evict(board);
            done += batch.len();
        }
        Ok(())
    }

    /// Gives `candidate` its `record` on the `board`.
    pub(super) fn enter<'r>(
        &self,
        candidate: &Candidate,
        mut record: Record<'r>,
        board: &mut Leaderboard<'r>,
    ) {
        // What every fold allows, the whole sample may not.
        if let Status::Unscored = record.status
            && let Err(error) = (self.learner.feasible)(&record.specs.learner, &self.sample)
        {
            record.status = Status::Failed(error);
        }
        board.records.insert(candidate.clone(), record);
    }

    fn finish<'i>(
        &self,
        mut spaces: Spaces<'i>,
        board: &Leaderboard,
        run: &Run,
    ) -> Result<Winner<'i>> {
        let Some(winner) = board.winner(self.sample.rows.len()) else {
            return Err(board.failure());
        };
        if let Some(Skipped { spec, error }) = &board.skipped {
            let cause = error.message().clone();
            run.warn(message!["the search went on without `{spec}`: ", cause]);
        }
        let space = spaces.held.remove(&winner.candidate.embedding);
        Ok(Winner {
            specs: winner.record.specs.clone(),
            score: winner.estimate.score(),
            applied: space.map(|space| space.applied),
            held_out_scores: stack(&winner.record.held_out)?,
            trials: board.trials(),
        })
    }
}

fn by_embedding(candidates: Vec<Candidate>) -> BTreeMap<EmbeddingPoint, Wanted> {
    let mut wanted = BTreeMap::new();
    for candidate in candidates {
        let entry = wanted.entry(candidate.embedding.clone());
        if let Wanted::These(candidates) = entry.or_insert(Wanted::These(Vec::new())) {
            candidates.push(candidate);
        }
    }
    wanted
}

/// The scores of all `folds` as one matrix, if there are any.
fn stack(folds: &[FoldScores]) -> Result<Option<Matrix>> {
    let rows: Vec<&[f64]> = folds.iter().flat_map(|fold| fold.scores.iter()).collect();
    if rows.is_empty() {
        return Ok(None);
    }
    Matrix::from_rows(&rows).map(Some)
}

/// The candidates that are wanted on one embedding.
struct Entrants<'a> {
    search: &'a Search<'a>,
    embedding: &'a EmbeddingPoint,
    space: &'a Space<'a>,
    wanted: &'a Wanted,
}

impl Entrants<'_> {
    /// Gives each a record on the `board`, and gives a path for each kernel that works.
    fn enter(&self, board: &mut Leaderboard, run: &Run) -> Result<Vec<Path>> {
        let mut kernels = match self.wanted {
            Wanted::FirstGrid => self.space.kernels.start(),
            Wanted::These(candidates) => candidates.iter().map(|c| c.kernel.clone()).collect(),
        };
        sort::by(&mut kernels, Ord::cmp);
        kernels.dedup();
        let mut paths = Vec::new();
        for point in kernels {
            match self.enter_path(&point, board, run) {
                Ok(path) => paths.extend(path),
                Err(error) => board.skip(self.space.kernels.at(&point), error)?,
            }
        }
        Ok(paths)
    }

    /// Enters those that have the kernel at `point`. A kernel that overflows or diverges on these
    /// examples is routine at the end of a ladder: its candidates fail, and there is no path.
    fn enter_path(
        &self,
        point: &Point,
        board: &mut Leaderboard,
        run: &Run,
    ) -> Result<Option<Path>> {
        let search = self.search;
        let kernel = Kernel::new(&self.space.kernels.at(point))?;
        let gram = kernel.gram(&self.space.measures);
        let scales = match &gram {
            Ok(gram) => Scales::of(&**gram, &search.sample, run)?,
            Err(_) => Scales {
                spread: 1.0,
                target: 1.0,
            },
        };
        let learners = (search.learner.grid)(search.learner_spec, &scales);
        let candidates = self.candidates(point, &learners);
        for candidate in &candidates {
            let mut record = self.record(candidate, &kernel, &learners);
            if let Err(error) = &gram {
                record.status = Status::Failed(error.clone());
            }
            search.enter(candidate, record, board);
        }
        Ok(gram.ok().map(|gram| Path { gram, candidates }))
    }

    /// Those that have the `kernel` at this point.
    fn candidates(&self, kernel: &Point, learners: &Grid) -> Vec<Candidate> {
        match self.wanted {
            Wanted::These(candidates) => {
                let has_kernel = |candidate: &&Candidate| candidate.kernel == *kernel;
                candidates.iter().filter(has_kernel).cloned().collect()
            }
            Wanted::FirstGrid => {
                let candidate = |learner| Candidate {
                    embedding: self.embedding.clone(),
                    kernel: kernel.clone(),
                    learner,
                };
                learners.start().into_iter().map(candidate).collect()
            }
        }
    }

    fn record<'r>(&self, candidate: &Candidate, kernel: &Kernel, learners: &Grid) -> Record<'r> {
        let embeddings = &self.search.embeddings[self.embedding.grid];
        let specs = Specs {
            embedding: embeddings.at(&self.embedding.point),
            kernel: kernel.spec.clone(),
            learner: learners.at(&candidate.learner),
        };
        let points = [
            (embeddings, &self.embedding.point),
            (&self.space.kernels, &candidate.kernel),
            (learners, &candidate.learner),
        ];
        Record::new(specs, &points)
    }
}
