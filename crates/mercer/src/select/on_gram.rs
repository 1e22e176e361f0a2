//! The search where the kernel is settled, and only the learner's parameters are open.

use std::sync::Arc;

use super::Search;
use super::candidate::{Candidate, EmbeddingPoint, Point, Specs};
use super::leaderboard::{Leaderboard, Record};
use super::race::{self, Path};
use crate::gram::Gram;
use crate::learner::Scales;
use crate::{Result, Run, Spec};

impl<'a> Search<'a> {
    /// The learner that [`run`](Self::run) would choose, given the matrix of the search's one kernel
    /// on this `embedding`.
    pub(crate) fn run_on_gram(
        &self,
        embedding: &Spec,
        gram: &Arc<dyn Gram>,
        run: &Run,
    ) -> Result<Spec> {
        let scales = Scales::of(&**gram, &self.sample, run)?;
        let learners = (self.learner.grid)(self.learner_spec, &scales);
        let candidate = |learner: Point| Candidate {
            embedding: EmbeddingPoint {
                grid: 0,
                point: Point::new(),
            },
            kernel: Point::new(),
            learner,
        };
        let score = |candidates: Vec<Candidate>, board: &mut Leaderboard<'a>, run: &Run| {
            for candidate in &candidates {
                let specs = Specs {
                    embedding: embedding.clone(),
                    kernel: self.kernel.clone(),
                    learner: learners.at(&candidate.learner),
                };
                let record = Record::new(specs, &[(&learners, &candidate.learner)]);
                self.enter(candidate, record, board);
            }
            let bytes = gram.traits().bytes;
            let gram = gram.clone();
            race::score(self, &mut [Path { gram, candidates }], bytes, board, run)
        };
        let mut board = Leaderboard::default();
        let first_grid = learners.start().into_iter().map(candidate).collect();
        score(first_grid, &mut board, &run.steps(0..1, 2))?;
        board.climb(&run.steps(1..2, 2), score)?;
        let winner = board.winner(self.sample.rows.len());
        let winner = winner.ok_or_else(|| board.failure())?;
        Ok(winner.record.specs.learner.clone())
    }
}
