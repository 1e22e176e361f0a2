//! The scoreboard of a search: which candidates go on, which to try next, and which wins.

use std::collections::BTreeMap;

use super::validation::Loss;
use crate::{Error, Spec};

/// A candidate is dropped if its first fold is this many standard errors behind the best first fold.
const HOPELESS: f64 = 2.0;
/// How much a step of roughness counts against a candidate, beside a step away from the usual values.
const SMOOTHER: f64 = 0.25;

/// One candidate that a search tried.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// Its embedding.
    pub embedding: Spec,
    /// Its kernel.
    pub kernel: Spec,
    /// Its learner.
    pub learner: Spec,
    /// Its [`search_metric`](crate::Model::search_metric). The best of these is optimistic, as it was picked for being high.
    pub score: f64,
    /// `false` if it was dropped after one fold, on which `score` then rests.
    pub complete: bool,
}

/// A candidate's place: which of the competing embedding grids, and a point in each of the three grids.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Point {
    pub(super) grid: usize,
    /// For the embedding, the kernel and the learner.
    pub(super) indices: [Vec<usize>; 3],
}

pub(super) struct Record {
    pub(super) specs: [Spec; 3],
    pub(super) roughness: f64,
    /// Its steps from the usual values.
    pub(super) oddness: f64,
    /// The number of values on each axis.
    pub(super) shape: [Vec<usize>; 3],
    /// The loss so far, or why there is none.
    pub(super) loss: Result<Loss, Error>,
    pub(super) complete: bool,
}

#[derive(Default)]
pub(super) struct Board {
    pub(super) records: BTreeMap<Point, Record>,
    best_first: Option<Loss>,
}

impl Board {
    /// Takes note of a first fold's loss.
    pub(super) fn race(&mut self, loss: Loss) {
        self.best_first = self
            .best_first
            .filter(|best| best.mean() <= loss.mean())
            .or(Some(loss));
    }

    pub(super) fn is_hopeless(&self, first: &Loss) -> bool {
        let behind = |best: Loss| {
            first.mean() - best.mean()
                > HOPELESS * ((first.variance() + best.variance()) / first.count).sqrt()
        };
        self.best_first.is_some_and(behind)
    }

    fn finished(&self) -> impl Iterator<Item = (&Point, &Record, Loss)> {
        let complete = self.records.iter().filter(|entry| entry.1.complete);
        complete.filter_map(|(point, record)| {
            Some((
                point,
                record,
                *record
                    .loss
                    .as_ref()
                    .ok()
                    .filter(|loss| loss.mean().is_finite())?,
            ))
        })
    }

    /// The points one step from `point` along one axis.
    fn neighbours(point: &Point, record: &Record) -> Vec<Point> {
        let mut neighbours = Vec::new();
        for (part, shape) in record.shape.iter().enumerate() {
            for (axis, &size) in shape.iter().enumerate() {
                let index = point.indices[part][axis];
                for index in [index.wrapping_sub(1), index + 1]
                    .into_iter()
                    .filter(|&index| index < size)
                {
                    let mut neighbour = point.clone();
                    neighbour.indices[part][axis] = index;
                    neighbours.push(neighbour);
                }
            }
        }
        neighbours
    }

    /// The candidate of least loss; of equals, the one nearest the usual values, so that a plateau is not walked.
    pub(super) fn leader(&self) -> Option<(&Point, &Record, Loss)> {
        self.finished().min_by(|a, b| {
            a.2.mean()
                .total_cmp(&b.2.mean())
                .then(a.1.oddness.total_cmp(&b.1.oddness))
        })
    }

    /// The untried neighbours of the leader. There are some only while it lies on the edge of what was tried.
    pub(super) fn frontier(&self) -> Vec<Point> {
        let neighbours = self
            .leader()
            .map(|(point, record, _)| Self::neighbours(point, record))
            .unwrap_or_default();
        neighbours
            .into_iter()
            .filter(|point| !self.records.contains_key(point))
            .collect()
    }

    /// The candidate to keep, after cross-validation on this many `examples`.
    ///
    /// Among many candidates, one wins by luck. So each step away from the usual values must earn about one example's
    /// loss, and at most a quarter of a standard error; and a step towards a smoother model must earn less than one
    /// towards a rougher.
    pub(super) fn winner(&self, examples: usize) -> Option<(&Point, &Record, Loss)> {
        let (best, examples) = (self.leader()?.2, examples as f64);
        let step = (0.25 * (best.variance() / examples).sqrt())
            .min(1.5 * best.variance() / best.mean() / examples)
            .max(1e-15);
        let cost = |(_, record, loss): &(&Point, &Record, Loss)| {
            loss.mean() + step * (record.oddness + SMOOTHER * record.roughness)
        };
        self.finished().min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }

    /// Why no candidate could be scored.
    pub(super) fn failure(&self) -> Error {
        let first = self
            .records
            .values()
            .find_map(|record| record.loss.clone().err());
        first.unwrap_or_else(|| {
            Error::data("no candidate gave a finite score; scale the data and its labels")
        })
    }

    pub(super) fn trials(&self) -> Vec<Trial> {
        let trial = |record: &Record| {
            let ([embedding, kernel, learner], score) = (
                record.specs.clone(),
                1.0 - record.loss.as_ref().ok()?.mean(),
            );
            score.is_finite().then_some(Trial {
                embedding,
                kernel,
                learner,
                score,
                complete: record.complete,
            })
        };
        self.records.values().filter_map(trial).collect()
    }
}
