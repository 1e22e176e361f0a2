//! What a search knows of its candidates: which go on, which to try next, and which wins.

use std::collections::BTreeMap;

use super::candidate::{Candidate, Point, Specs, Trial};
use super::validation::FoldScores;
use crate::scoring::Estimate;
use crate::spec::Grid;
use crate::{Error, ErrorKind, Result, Run, Spec, sort};

/// Rounds of climbing, which is enough to cross any ladder.
const CLIMBS: usize = 12;
/// A candidate is dropped if its first fold is this many standard errors behind the best one's.
const HOPELESS: f64 = 2.0;
/// A step away from the usual values must earn the loss of this many examples...
const STEP_IN_EXAMPLES: f64 = 1.5;
/// ...or this many standard errors, if that is less.
const STEP_IN_STANDARD_ERRORS: f64 = 0.25;
/// It must earn something even where the losses are all 0, so that ties are broken.
const LEAST_STEP: f64 = 1e-15;
/// How much a step of roughness counts against a candidate, beside a step from the usual values.
const ROUGHNESS_WEIGHT: f64 = 0.25;

/// How far a candidate has come.
pub(super) enum Status {
    Unscored,
    /// It has been scored on the first fold alone.
    Screened(Estimate),
    /// It has been scored on every fold.
    Complete(Estimate),
    Failed(Error),
}

/// What is known of one candidate.
pub(super) struct Record<'a> {
    pub(super) specs: Specs,
    /// The number of values on each axis of its three grids.
    pub(super) shape: Vec<usize>,
    /// Its steps from the usual values, in any direction.
    pub(super) steps: f64,
    /// Its steps towards a rougher model, less those towards a smoother.
    pub(super) roughness: f64,
    pub(super) status: Status,
    /// Its scores on the folds so far. It is emptied if the budget has no room to keep them.
    pub(super) held_out: Vec<FoldScores<'a>>,
}

impl Record<'_> {
    /// That of a candidate with these `specs`, which lies at these points of its grids.
    pub(super) fn new(specs: Specs, points: &[(&Grid, &Point)]) -> Self {
        let mut record = Self {
            specs,
            shape: Vec::new(),
            steps: 0.0,
            roughness: 0.0,
            status: Status::Unscored,
            held_out: Vec::new(),
        };
        for (grid, point) in points {
            record.shape.extend(grid.shape());
            record.steps += grid.steps_from_usual(point);
            record.roughness += grid.roughness(point);
        }
        record
    }

    fn held_out_bytes(&self) -> usize {
        let values = self.held_out.iter().map(|fold| fold.scores.values());
        values.map(size_of_val).sum()
    }
}

/// A candidate that has a finite loss on all folds.
#[derive(Clone, Copy)]
pub(super) struct Finisher<'a> {
    pub(super) candidate: &'a Candidate,
    pub(super) record: &'a Record<'a>,
    pub(super) estimate: Estimate,
}

/// An embedding or a kernel that failed, so that its candidates were never entered.
pub(super) struct Skipped {
    pub(super) spec: Spec,
    pub(super) error: Error,
}

#[derive(Default)]
pub(super) struct Leaderboard<'a> {
    pub(super) records: BTreeMap<Candidate, Record<'a>>,
    /// The first of them, if there were any.
    pub(super) skipped: Option<Skipped>,
    best_first_fold: Option<Estimate>,
}

impl Leaderboard<'_> {
    /// Takes note that `spec` failed. The search goes on without it, unless it was cancelled.
    pub(super) fn skip(&mut self, spec: Spec, error: Error) -> Result<()> {
        if error.kind() == ErrorKind::Interrupted {
            return Err(error);
        }
        self.skipped.get_or_insert(Skipped { spec, error });
        Ok(())
    }

    /// Lets the first fold of `candidate` set the pace, if it is the best so far.
    pub(super) fn note_first_fold(&mut self, candidate: &Candidate) {
        let Status::Screened(estimate) = self.records[candidate].status else {
            return;
        };
        let still_best = self
            .best_first_fold
            .filter(|best| best.loss <= estimate.loss);
        self.best_first_fold = still_best.or(Some(estimate));
    }

    /// Whether `candidate` has failed, or its first fold is too far behind for it to win.
    pub(super) fn is_out(&self, candidate: &Candidate) -> bool {
        match (&self.records[candidate].status, self.best_first_fold) {
            (Status::Failed(_), _) => true,
            (Status::Screened(first), Some(best)) => {
                let standard_error = ((first.variance + best.variance) / first.cases).sqrt();
                first.loss - best.loss > HOPELESS * standard_error
            }
            _ => false,
        }
    }

    fn finishers(&self) -> impl Iterator<Item = Finisher<'_>> {
        let records = self.records.iter();
        records.filter_map(|(candidate, record)| match record.status {
            Status::Complete(estimate) if estimate.loss.is_finite() => Some(Finisher {
                candidate,
                record,
                estimate,
            }),
            _ => None,
        })
    }

    /// The candidate of least loss; of equals, the one nearest the usual values, so that a plateau
    /// is not walked.
    pub(super) fn leader(&self) -> Option<Finisher<'_>> {
        self.finishers().min_by(|a, b| {
            let by_loss = a.estimate.loss.total_cmp(&b.estimate.loss);
            by_loss.then(a.record.steps.total_cmp(&b.record.steps))
        })
    }

    /// Has `score` try the leader's untried neighbours, for as long as it has some.
    pub(super) fn climb(
        &mut self,
        run: &Run,
        mut score: impl FnMut(Vec<Candidate>, &mut Self, &Run) -> Result<()>,
    ) -> Result<()> {
        let mut run = run.clone();
        for _ in 0..CLIMBS {
            let candidates = self.frontier();
            if candidates.is_empty() {
                break;
            }
            // The number of rounds is not known, so each fills half of the progress that is left.
            score(candidates, self, &run.steps(0..1, 2))?;
            run = run.steps(1..2, 2);
        }
        Ok(())
    }

    /// The leader's untried neighbours. There are some only while it lies on the edge of what was
    /// tried.
    fn frontier(&self) -> Vec<Candidate> {
        let Some(leader) = self.leader() else {
            return Vec::new();
        };
        let mut neighbours = leader.candidate.neighbours(&leader.record.shape);
        neighbours.retain(|neighbour| !self.records.contains_key(neighbour));
        neighbours
    }

    /// The candidate to keep, after cross-validation on this many `examples`.
    ///
    /// Among many candidates, one leads by luck. So each step away from the usual values has a
    /// price, which is lower for a step towards a smoother model than towards a rougher.
    pub(super) fn winner(&self, examples: usize) -> Option<Finisher<'_>> {
        let best = self.leader()?.estimate;
        let examples = examples as f64;
        let standard_error = (best.variance / examples).sqrt();
        // Variance over mean is about the loss of an example that has any, such as 1 for a mistake.
        let price = (STEP_IN_STANDARD_ERRORS * standard_error)
            .min(STEP_IN_EXAMPLES * best.variance / best.loss / examples)
            .max(LEAST_STEP);
        let cost = |finisher: &Finisher| {
            let steps = finisher.record.steps + ROUGHNESS_WEIGHT * finisher.record.roughness;
            finisher.estimate.loss + price * steps
        };
        self.finishers().min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }

    /// Why there is no winner.
    pub(super) fn failure(&self) -> Error {
        if let Some(skipped) = &self.skipped {
            return skipped.error.clone();
        }
        for record in self.records.values() {
            if let Status::Failed(error) = &record.status {
                return error.clone();
            }
        }
        Error::data("no candidate gave a finite score; scale the data and its labels")
    }

    /// The memory that all held-out scores take.
    pub(super) fn held_out_bytes(&self) -> usize {
        self.records.values().map(Record::held_out_bytes).sum()
    }

    /// Forgets held-out scores until the rest fit in `room` bytes, those of the worst first.
    pub(super) fn trim_held_out(&mut self, room: usize) {
        let mut bytes = self.held_out_bytes();
        if bytes <= room {
            return;
        }
        let loss = |record: &Record| match record.status {
            Status::Complete(estimate) if estimate.loss.is_finite() => estimate.loss,
            _ => f64::INFINITY,
        };
        let mut best_first: Vec<&mut Record> = self.records.values_mut().collect();
        sort::by_value(&mut best_first, |record| loss(record));
        while bytes > room
            && let Some(worst) = best_first.pop()
        {
            bytes -= worst.held_out_bytes();
            worst.held_out = Vec::new();
        }
    }

    /// Every candidate that has a finite score.
    pub(super) fn trials(&self) -> Vec<Trial> {
        let mut trials = Vec::new();
        for Record { specs, status, .. } in self.records.values() {
            if let Status::Screened(estimate) | Status::Complete(estimate) = status
                && estimate.score().is_finite()
            {
                trials.push(Trial {
                    embedding: specs.embedding.clone(),
                    kernel: specs.kernel.clone(),
                    learner: specs.learner.clone(),
                    score: estimate.score(),
                    complete: matches!(status, Status::Complete(_)),
                });
            }
        }
        trials
    }
}
