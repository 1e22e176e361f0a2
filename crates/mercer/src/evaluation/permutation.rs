//! A p-value for the whole procedure: how often shuffled labels score as well as the true ones.

use super::folds::Fold;
use super::plan::Plan;
use super::shuffle::Shuffler;
use super::study::{Study, Tested, labels_of};
use crate::data::Dataset;
use crate::memory::Footprint;
use crate::metrics::{Outcomes, Scores, held_out};
use crate::run::Meter;
use crate::scoring::Scorer;
use crate::training::Refitter;
use crate::{ErrorKind, Options, Result, Run, parallel};

/// The most permutations that run at once...
const MOST_AT_ONCE: usize = 64;
/// ...or where each repeats the whole fit.
const WHOLE_FITS_AT_ONCE: usize = 4;
/// Scores that differ by less than this are a tie, which counts against the model.
const ROUNDING: f64 = 1e-9;

/// The main metric under the true labels and under shuffled ones.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PermutationTest {
    /// The share of the labellings, the true one included, that score at least as well as it does.
    /// It is never 0.
    pub p_value: f64,
    /// The pooled score of the true labels, computed exactly as those of `null` are: on the first
    /// repeat, and with what needs no labels learned once. So it may differ a little from the
    /// evaluation's.
    pub observed: f64,
    /// The score under each shuffle. NaN where a shuffle left a fold nothing to learn, which counts
    /// against the model.
    pub null: Vec<f64>,
}

/// Gives the outcomes of each fold, when each example has the label of its entry in a shuffle.
type Procedure<'p> = &'p (dyn Fn(&[usize], &Run) -> Result<Vec<Outcomes>> + Sync);

/// A test that is ready to run on any procedure.
struct Test<'a> {
    scorer: &'static Scorer,
    positive: Option<usize>,
    shuffler: Shuffler,
    permutations: usize,
    folds: &'a [Fold],
}

/// The test with so many `permutations`, of the procedure that gave `scores`. `rows` are the
/// examples that have a weight.
pub(super) fn test(
    study: &Study,
    plan: &Plan,
    rows: &[usize],
    scores: &Scores,
    permutations: usize,
    run: &Run,
) -> Result<Option<PermutationTest>> {
    let Some(scorer) = Scorer::find(scores.metrics[0].name).filter(|_| permutations > 0) else {
        return Ok(None);
    };
    let data = &study.sides.data;
    let folds = plan.first_repeat();
    let shuffler = match &study.sides.test {
        Some(test) => Shuffler::new(test, &folds[0].test, &scores.folds[0].truth, &[], run.seed),
        None => Shuffler::new(data, rows, labels_of(data)?, folds, run.seed),
    };
    let test = Test {
        scorer,
        positive: scores.positive,
        shuffler,
        permutations,
        folds,
    };
    let observed = test.score(&scores.folds[..folds.len()]);
    if study.sides.test.is_some() {
        return test.of_test_set(&scores.folds[0], observed, run).map(Some);
    }
    match test.on_one_kernel(study, run)? {
        Some(outcome) => Ok(Some(outcome)),
        None => test.of_whole_fits(study, observed, run).map(Some),
    }
}

impl Test<'_> {
    /// No model has seen a test set's labels, so only they need to move.
    fn of_test_set(
        &self,
        outcomes: &Outcomes,
        observed: f64,
        run: &Run,
    ) -> Result<PermutationTest> {
        let relabel = |sources: &[usize], _: &Run| {
            let truth = outcomes.truth.select(sources);
            Ok(vec![Outcomes {
                truth,
                ..outcomes.clone()
            }])
        };
        self.run(&relabel, observed, 0, run)
    }

    /// Computes the kernel once, unless labels would choose it.
    fn on_one_kernel(&self, study: &Study, run: &Run) -> Result<Option<PermutationTest>> {
        // Calibration costs five more fits, so it is left out unless the metric was asked for and
        // depends on it.
        let needs_calibration = study
            .goal
            .metric
            .is_some_and(Scorer::depends_on_calibration);
        let options = Options {
            calibrate: study.options.calibrate && needs_calibration,
            ..study.options.clone()
        };
        let data = &study.sides.data;
        Refitter::with_new_kernel(data, &options, run, &|refitter, run| {
            let refit = |sources: &[usize], run: &Run| {
                let outcomes = |fold: &Fold| Ok(study.refit(refitter, fold, sources, run)?.1);
                let folds = self.shuffler.follow(self.folds, sources);
                folds.iter().map(outcomes).collect::<Result<Vec<_>>>()
            };
            let own_labels: Vec<usize> = (0..data.inputs.len()).collect();
            let observed = self.score(&refit(&own_labels, &run.untracked().quietly())?);
            self.run(&refit, observed, refitter.workspace(), run)
        })
    }

    fn of_whole_fits(&self, study: &Study, observed: f64, run: &Run) -> Result<PermutationTest> {
        run.note("labels help to choose this kernel, so each permutation repeats the whole fit");
        let truth = labels_of(&study.sides.data)?;
        let fit = |sources: &[usize], run: &Run| {
            let targets = truth.select(sources);
            let relabel = |side: Dataset, rows| side.with_targets(targets.select(rows));
            let mut outcomes = Vec::new();
            for fold in self.shuffler.follow(self.folds, sources).iter() {
                let [training, test] = study.sides.cut(fold);
                let training = relabel(training.into_owned(), &fold.train)?;
                let test = relabel(test.into_owned(), &fold.test)?;
                outcomes.push(Tested::new(&training, &test, &study.options, run)?.outcomes);
            }
            Ok(outcomes)
        };
        self.run(&fit, observed, run.memory() / WHOLE_FITS_AT_ONCE, run)
    }

    fn score(&self, outcomes: &[Outcomes]) -> f64 {
        (self.scorer.value)(&held_out(outcomes, self.positive).pooled())
    }

    /// Sets the `observed` score against those of a `procedure` that takes about so many `bytes`.
    fn run(
        &self,
        procedure: Procedure,
        observed: f64,
        bytes: usize,
        run: &Run,
    ) -> Result<PermutationTest> {
        let meter = Meter::new(run, "permuting", self.permutations);
        let score = |&number: &usize, run: &Run| {
            let score = match procedure(&self.shuffler.draw(number), run) {
                Err(error) if error.kind() == ErrorKind::Data => f64::NAN,
                outcomes => self.score(&outcomes?),
            };
            meter.add(1)?;
            Ok(score)
        };
        let numbers: Vec<usize> = (0..self.permutations).collect();
        // A share of the memory that is only just enough would change how a fit is made.
        let footprint = Footprint {
            shared: 0,
            each: bytes.max(run.memory() / MOST_AT_ONCE),
        };
        let null =
            parallel::try_map_within(&numbers, footprint, &run.untracked().quietly(), score)?;
        let is_worse =
            |value: &&f64| self.scorer.sign() * (observed - **value) > ROUNDING * observed.abs();
        let as_good = null.len() - null.iter().filter(is_worse).count();
        Ok(PermutationTest {
            p_value: (as_good + 1) as f64 / (null.len() + 1) as f64,
            observed,
            null,
        })
    }
}
