//! Scoring candidates on the folds. With enough examples it is a race: only those that do well on
//! the first fold get the others.

use std::sync::Arc;

use super::candidate::Candidate;
use super::folds::Split;
use super::leaderboard::{Leaderboard, Record, Status};
use super::validation::{self, FoldScores};
use super::{Search, metric_for};
use crate::data::Targets;
use crate::gram::Gram;
use crate::learner::gp::Evidence;
use crate::learner::{Link, Tuning};
use crate::memory::Footprint;
use crate::run::Meter;
use crate::scoring::{Case, Estimate, HeldOut};
use crate::{Result, Run, Spec, parallel};

/// A first fold of this many examples can tell poor candidates from good ones.
const FEWEST_TO_SCREEN: usize = 80;
/// The held-out scores of the candidates being scored may take one part in this many of the budget,
/// and those that are kept afterwards another.
const SCORES_SHARE: usize = 8;

/// Candidates that differ only in the learner's parameters. They are fitted in one pass over their
/// Gram matrix, each starting from the solution of the last.
pub(super) struct Path {
    pub(super) gram: Arc<dyn Gram>,
    /// Those that are still in the race.
    pub(super) candidates: Vec<Candidate>,
}

/// What one split says of one candidate.
enum Outcome<'a> {
    Scores(FoldScores<'a>),
    /// A Gaussian process's mean log marginal likelihood, for which nothing is held out.
    Likelihood(f64),
}

/// Scores every candidate of `paths`, while the embeddings hold `embedded_bytes`.
pub(super) fn score<'a>(
    search: &Search<'a>,
    paths: &mut [Path],
    embedded_bytes: usize,
    board: &mut Leaderboard<'a>,
    run: &Run,
) -> Result<()> {
    // A metric needs all of a candidate's scores at once, so only so many can be under way.
    let room = run.memory() / SCORES_SHARE;
    let longest = paths.iter().map(|path| path.candidates.len()).max();
    let path_bytes = longest.unwrap_or(0) * held_out_bytes(search);
    let at_once = (room / path_bytes.max(1)).max(1);
    let heats = paths.len().div_ceil(at_once);
    for (heat, paths) in paths.chunks_mut(at_once).enumerate() {
        let race = Race {
            search,
            shared_bytes: embedded_bytes + board.held_out_bytes() + paths.len() * path_bytes,
        };
        race.run(paths, board, &run.steps(heat..heat + 1, heats))?;
        board.trim_held_out(room);
    }
    Ok(())
}

/// About the memory that one candidate's scores on all splits take.
fn held_out_bytes(search: &Search) -> usize {
    let width = match search.sample.targets {
        Some(Targets::Classes { names, .. }) => names.len(),
        Some(Targets::Values(values)) => values.columns(),
        _ => 1,
    };
    let cases: usize = search.splits.iter().map(|split| split.test.len()).sum();
    size_of::<f64>() * width * cases
}

struct Race<'s, 'a> {
    search: &'s Search<'a>,
    /// The memory that stays taken while the folds are fitted.
    shared_bytes: usize,
}

impl<'a> Race<'_, 'a> {
    fn run(&self, paths: &mut [Path], board: &mut Leaderboard<'a>, run: &Run) -> Result<()> {
        let splits = self.search.splits;
        if splits.len() == 1 || splits[0].test.len() < FEWEST_TO_SCREEN {
            return self.advance(paths, splits, Status::Complete, board, run);
        }
        // The first fold takes nearly half of the time, as it is the only one that all run.
        let (first, rest) = splits.split_at(1);
        self.advance(paths, first, Status::Screened, board, &run.steps(0..2, 5))?;
        for candidate in paths.iter().flat_map(|path| &path.candidates) {
            board.note_first_fold(candidate);
        }
        for path in paths.iter_mut() {
            path.candidates.retain(|candidate| !board.is_out(candidate));
        }
        self.advance(paths, rest, Status::Complete, board, &run.steps(2..5, 5))
    }

    /// Runs `splits`, and gives each candidate that does not fail the status that it has `reached`.
    fn advance(
        &self,
        paths: &[Path],
        splits: &'a [Split],
        reached: fn(Estimate) -> Status,
        board: &mut Leaderboard<'a>,
        run: &Run,
    ) -> Result<()> {
        let mut tasks: Vec<(&Path, &Split)> = Vec::new();
        for path in paths.iter().filter(|path| !path.candidates.is_empty()) {
            tasks.extend(splits.iter().map(|split| (path, split)));
        }
        let meter = Meter::new(run, "tuning", tasks.len());
        let validate = |&(path, split): &(&Path, &'a Split), run: &Run| {
            let spec = |candidate| board.records[candidate].specs.learner.clone();
            let specs: Vec<Spec> = path.candidates.iter().map(spec).collect();
            let outcomes = self.validate(&specs, &*path.gram, split, run);
            // Only cancellation ends the search; any other error fails these candidates alone.
            meter.add(1)?;
            Ok(outcomes.unwrap_or_else(|error| specs.iter().map(|_| Err(error.clone())).collect()))
        };
        let Search {
            learner, sample, ..
        } = self.search;
        let longest = paths.iter().map(|path| path.candidates.len()).max();
        let solutions = longest.unwrap_or(0) * learner.solution_bytes(sample);
        let footprint = Footprint {
            shared: self.shared_bytes,
            each: learner.workspace(sample.rows.len()) + solutions,
        };
        let outcomes = parallel::try_map_within(&tasks, footprint, &run.untracked(), validate)?;
        for ((path, _), outcomes) in tasks.iter().zip(outcomes) {
            for (candidate, outcome) in path.candidates.iter().zip(outcomes) {
                if let Some(record) = board.records.get_mut(candidate) {
                    enter(record, outcome, reached);
                }
            }
        }

        let candidates: Vec<&Candidate> = paths.iter().flat_map(|path| &path.candidates).collect();
        let estimates = parallel::map(&candidates, |&candidate| {
            self.judge(&board.records[candidate].held_out)
        });
        for (candidate, estimate) in candidates.into_iter().zip(estimates) {
            if let Some((record, estimate)) = board.records.get_mut(candidate).zip(estimate) {
                record.status = reached(estimate);
            }
        }
        Ok(())
    }

    /// The outcome of each of the learner's `specs` on one split.
    fn validate(
        &self,
        specs: &[Spec],
        gram: &dyn Gram,
        split: &'a Split,
        run: &Run,
    ) -> Result<Vec<Result<Outcome<'a>>>> {
        let learner = self.search.learner;
        let sample = &self.search.sample;
        let mut outcomes = Vec::new();
        if learner.tuning() == Tuning::Evidence {
            let evidence = Evidence::new(gram, sample, run)?;
            for spec in specs {
                let best = evidence.maximise(spec);
                outcomes.push(best.map(|(_, likelihood)| Outcome::Likelihood(likelihood)));
            }
        } else {
            let scores = &validation::scores;
            for fold in
                validation::predict_held_out(learner, specs, gram, sample, split, scores, run)?
            {
                outcomes.push(fold.map(|decisions| Outcome::Scores(decisions.into_scores(split))));
            }
        }
        Ok(outcomes)
    }

    /// The search's metric of these scores, if there are any.
    fn judge(&self, folds: &[FoldScores]) -> Option<Estimate> {
        let link = &folds.first()?.link;
        let sample = &self.search.sample;
        let mut held_out = HeldOut::new(Vec::new());
        held_out.sample = Some(sample);
        if let Link::Quantiles { levels } = link {
            held_out.levels = levels;
        }
        for fold in folds {
            let rows = fold.split.test.iter().copied();
            let cases = Case::list(rows, &fold.scores, sample.targets, sample.weights);
            held_out.folds.push(cases);
        }
        let goal = self.search.goal;
        Some(goal.judge(metric_for(goal, self.search.learner, link), held_out))
    }
}

/// Adds the outcome of one split to a candidate's record. Its first failure is final.
fn enter<'a>(
    record: &mut Record<'a>,
    outcome: Result<Outcome<'a>>,
    reached: fn(Estimate) -> Status,
) {
    if matches!(record.status, Status::Failed(_)) {
        return;
    }
    match outcome {
        Ok(Outcome::Scores(fold)) if fold.split.is_whole() => record.held_out = vec![fold],
        Ok(Outcome::Scores(fold)) => record.held_out.push(fold),
        Ok(Outcome::Likelihood(likelihood)) => record.status = reached(Estimate::exact(likelihood)),
        Err(error) => {
            record.status = Status::Failed(error);
            record.held_out = Vec::new();
        }
    }
}
