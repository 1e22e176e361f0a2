//! A p-value for the whole procedure: how often shuffled labels score as well as the true ones.

use super::plan::Plan;
use super::shuffle::Shuffler;
use super::study::{Study, Tested};
use crate::data::{Dataset, Targets};
use crate::metrics::{Outcomes, Scores, held_out};
use crate::run::Meter;
use crate::scoring::Scorer;
use crate::{Error, ErrorKind, Result, Run};

/// Scores that differ by less than this are a tie, which counts against the model.
const ROUNDING: f64 = 1e-9;

/// The main metric under the true labels and under shuffled ones.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PermutationTest {
    /// The share of the labellings, the true one included, that score at least as well as it does.
    /// It is never 0.
    pub p_value: f64,
    /// The pooled score of the true labels, computed exactly as those of `null` are. It comes from
    /// the first repeat alone, so it may differ a little from the evaluation's.
    pub observed: f64,
    /// The score under each shuffle. NaN where a shuffle left a fold nothing to learn, which counts
    /// against the model.
    pub null: Vec<f64>,
}

/// The test with so many `permutations`, of the procedure that gave `scores`.
pub(super) fn test(
    study: &Study,
    plan: &Plan,
    scores: &Scores,
    permutations: usize,
    run: &Run,
) -> Result<Option<PermutationTest>> {
    let Some(scorer) = Scorer::find(scores.metrics[0].name).filter(|_| permutations > 0) else {
        return Ok(None);
    };
    let score =
        |outcomes: &[Outcomes]| (scorer.value)(&held_out(outcomes, scores.positive).pooled());
    let meter = Meter::new(run, "permuting", permutations);
    let quiet = &run.untracked().quietly();
    let mut null = Vec::new();
    let observed;
    if let Some(test) = &study.sides.test {
        // No model has seen the test set's labels, so only they need to move.
        let mut outcomes = scores.folds[0].clone();
        let truth = outcomes.truth.clone();
        let mut shuffler = Shuffler::new(test, &truth, &[], run.seed);
        observed = score(&scores.folds);
        for _ in 0..permutations {
            outcomes.truth = truth.select(&shuffler.draw());
            null.push(score(std::slice::from_ref(&outcomes)));
            meter.add(1)?;
        }
    } else {
        let data = &study.sides.data;
        let truth = data
            .targets()
            .ok_or_else(|| Error::data("the data has no labels"))?;
        let folds = plan.first_repeat();
        let mut shuffler = Shuffler::new(data, truth, folds, run.seed);
        let rerun = |targets: &Targets| -> Result<f64> {
            let mut outcomes = Vec::new();
            for fold in folds {
                let [training, test] = study.sides.cut(fold);
                let relabel = |side: Dataset, rows| side.with_targets(targets.select(rows));
                let training = relabel(training.into_owned(), &fold.train)?;
                let test = relabel(test.into_owned(), &fold.test)?;
                outcomes.push(Tested::new(&training, &test, &study.options, quiet)?.outcomes);
            }
            Ok(score(&outcomes))
        };
        observed = score(&scores.folds[..folds.len()]);
        for _ in 0..permutations {
            null.push(match rerun(&truth.select(&shuffler.draw())) {
                Err(error) if error.kind() == ErrorKind::Data => f64::NAN,
                score => score?,
            });
            meter.add(1)?;
        }
    }
    let is_worse = |value: &&f64| scorer.sign() * (observed - **value) > ROUNDING * observed.abs();
    let as_good = permutations - null.iter().filter(is_worse).count();
    Ok(Some(PermutationTest {
        p_value: (as_good + 1) as f64 / (permutations + 1) as f64,
        observed,
        null,
    }))
}
