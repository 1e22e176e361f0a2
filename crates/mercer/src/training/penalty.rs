//! The stage that settles ridge: its penalty and, for many examples, its rank.

use std::slice;

use super::choice::Choice;
use super::job::Job;
use super::problem::Problem;
use crate::learner::{Sample, ridge_link};
use crate::random::Random;
use crate::select::{self, OutOfFold, PenaltySearch, squared_error};
use crate::{Rank, Result, Run, Trial, message, setting};

/// A solution at rank r takes about 2·n·r² operations. This bound on n·r² is a minute or two.
const MOST_WORK: f64 = 4.4e12;
/// The budget that a rank r needs, in bytes for each of r² entries: the five matrices of f64 that
/// a basis asks for, and a margin.
const BYTES_PER_ENTRY: f64 = 48.0;
/// Twice the rank takes four times as long, so it must cut the squared error by this share.
const LEAST_GAIN: f64 = 0.01;
/// A last step to the largest rank that time and memory allow is tried if it is by this factor.
const LEAST_STEP: f64 = 1.25;

/// Does nothing unless the job [tunes its penalty](Job::tunes_penalty) or
/// [grows its rank](Job::grows_rank).
pub(super) fn tune(job: &Job, choice: &mut Choice, problem: &mut Problem, run: &Run) -> Result<()> {
    if job.tunes_penalty {
        choose_penalty(job, choice, problem, &run.steps(0..1, 2))?;
    }
    if job.grows_rank {
        grow_rank(job, choice, problem, &run.steps(1..2, 2))?;
    }
    Ok(())
}

/// The penalty is the ratio of noise to signal, which does not depend on the number of examples.
/// So one that was chosen on a subsample serves them all.
fn choose_penalty(job: &Job, choice: &mut Choice, problem: &mut Problem, run: &Run) -> Result<()> {
    let sample = job.tuning_sample();
    let is_open = job.learner_spec.values("alpha").len() != 1;
    // A search has given any warning already.
    let quiet = &run.quietly();
    if !is_open || !job.can_hold_out(if job.needs_search { quiet } else { run }) {
        return Ok(());
    }
    // The search has settled whatever else was listed.
    let mut spec = problem.learner_spec.clone().without("alpha");
    if !job.learner_spec.values("alpha").is_empty() {
        spec = spec.with_values("alpha", job.learner_spec.values("alpha"));
    }
    let search = PenaltySearch {
        learner: job.learner,
        spec: &spec,
        sample,
        goal: job.goal,
    };
    let penalties = search.run(&*problem.gram, run)?;
    let best = &penalties.tried[penalties.best];
    problem.learner_spec = best.spec.clone();
    choice.score = Some(best.score);
    choice
        .trials
        .extend(penalties.tried.iter().map(|penalty| Trial {
            embedding: choice.composite.spec(),
            kernel: choice.kernel.clone(),
            learner: penalty.spec.clone(),
            score: penalty.score,
            complete: true,
        }));
    choice.held_out = Some(OutOfFold {
        link: ridge_link(sample.targets),
        rows: sample.rows.to_vec(),
        values: penalties.held_out,
    });
    Ok(())
}

/// Doubles the rank while that pays on a held-out fold of a pilot sample.
fn grow_rank(job: &Job, choice: &mut Choice, problem: &mut Problem, run: &Run) -> Result<()> {
    let all = job.sample();
    let examples = all.rows.len();
    let random = &mut Random::new(run.seed, "pilot");
    let rows = select::subsample(examples, Rank::PILOT_EXAMPLES, all.targets, random);
    let pilot = Sample { rows: &rows, ..all };
    let folds = job.folds(&pilot, 1, "rank", run);
    let largest = (MOST_WORK / examples as f64)
        .min(run.less_memory(problem.gram.traits().bytes).memory() as f64 / BYTES_PER_ENTRY)
        .sqrt() as usize;
    let largest = largest.min(Rank::LARGEST_RANK).min(examples / 2);

    let mut least_error = f64::INFINITY;
    let mut rank = all.rank.unwrap_or(1);
    while let Some(fold) = folds.first() {
        let sample = Sample {
            rank: Some(rank),
            ..pilot
        };
        let spec = &problem.learner_spec;
        let fold = slice::from_ref(fold);
        let scores = select::out_of_fold(job.learner, spec, &*problem.gram, &sample, fold, run)?;
        let Some(scores) = scores else {
            break;
        };
        let error = squared_error(&sample, &scores.rows, &scores.values)?;
        let has_paid = error < (1.0 - LEAST_GAIN) * least_error;
        if has_paid {
            least_error = error;
            problem.rank = Some(rank);
            // This model is nearer to the final one than the one that chose the penalty.
            choice.held_out = Some(scores);
        }
        let next = (2 * rank).min(largest);
        if !has_paid || (next as f64) < LEAST_STEP * rank as f64 {
            break;
        }
        rank = next;
    }
    let rank = problem.rank.unwrap_or(rank);
    run.note(message![
        "{examples} examples take the low-rank route, with rank {rank} (see ",
        setting("rank"),
        ")"
    ]);
    Ok(())
}
