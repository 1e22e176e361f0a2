//! The search where the kernel is settled, and only the learner's parameters are open.

use std::sync::Arc;

use super::Search;
use super::candidate::{Candidate, EmbeddingPoint, Point, Specs};
use super::leaderboard::{Leaderboard, Record, Status};
use super::race::{self, Path};
use super::search::CLIMBS;
use crate::gram::Gram;
use crate::learner::Scales;
use crate::{Result, Run, Spec};

impl Search<'_> {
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
        let mut board = Leaderboard::default();
        let mut candidates: Vec<Candidate> = learners.start().into_iter().map(candidate).collect();
        for _ in 0..=CLIMBS {
            for candidate in &candidates {
                let learner = learners.at(&candidate.learner);
                // What every fold allows, the whole sample may not.
                let feasible = (self.learner.feasible)(&learner, &self.sample);
                let record = Record {
                    specs: Specs {
                        embedding: embedding.clone(),
                        kernel: self.kernel.clone(),
                        learner,
                    },
                    shape: learners.shape(),
                    steps: learners.steps_from_usual(&candidate.learner),
                    roughness: learners.roughness(&candidate.learner),
                    status: feasible.map_or_else(Status::Failed, |()| Status::Unscored),
                    held_out: Vec::new(),
                };
                board.records.insert(candidate.clone(), record);
            }
            let gram = gram.clone();
            let bytes = gram.traits().bytes;
            race::score(
                self,
                &mut [Path { gram, candidates }],
                bytes,
                &mut board,
                run,
            )?;
            candidates = board.frontier();
            if candidates.is_empty() {
                break;
            }
        }
        let winner = board.winner(self.sample.rows.len());
        let winner = winner.ok_or_else(|| board.failure())?;
        Ok(winner.record.specs.learner.clone())
    }
}
