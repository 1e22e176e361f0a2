//! The folds of an evaluation, and the scoring of any predictions that were made on them.

use super::folds::{Cutter, Fold, Scheme};
use crate::audit::Fingerprints;
use crate::data::{Dataset, numbered, pick};
use crate::metrics::{Outcomes, Scores};
use crate::random::Random;
use crate::scoring::{Goal, Sampling};
use crate::{Finding, Result, Run, message};

pub(super) struct Plan<'a> {
    /// At least one.
    pub(super) folds: Vec<Fold>,
    pub(super) description: String,
    /// The examples that the folds' test rows refer to.
    tested: &'a Dataset,
    /// The independent unit of each of them that is tested, numbered in random order.
    units: Vec<usize>,
    sampling: Sampling,
}

impl<'a> Plan<'a> {
    /// The plan for a `scheme` that `cutter` made, which tests on `test` if there is one.
    pub(super) fn new(scheme: Scheme, cutter: &Cutter<'a>, test: Option<&'a Dataset>) -> Self {
        let Scheme { folds, description } = scheme;
        let tested = test.unwrap_or(cutter.data);
        let mut rows: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
        Random::new(cutter.run.seed, "jackknife").shuffle(&mut rows);
        let mut units = vec![0; tested.inputs.len()];
        for (&row, unit) in rows.iter().zip(numbered(&pick(&tested.units(), &rows))) {
            units[row] = unit;
        }
        let trained: usize = folds.iter().map(|fold| fold.train.len()).sum();
        let held_out_share = 1.0 - trained as f64 / (folds.len() * cutter.rows.len()) as f64;
        let sampling = match test {
            Some(_) => Sampling::TestSet,
            None => Sampling::Folds { held_out_share },
        };
        Self {
            folds,
            description,
            tested,
            units,
            sampling,
        }
    }

    /// The folds of the first repeat.
    pub(super) fn first_repeat(&self) -> &[Fold] {
        &self.folds[..self.folds.partition_point(|fold| fold.repeat == 1)]
    }

    /// The scores of the `outcomes` of each fold, with their intervals.
    pub(super) fn score(&self, mut outcomes: Vec<Outcomes>, goal: Goal) -> Scores {
        for (outcomes, fold) in outcomes.iter_mut().zip(&self.folds) {
            outcomes.examples.clone_from(&fold.test);
            outcomes.ids = fold.test.iter().map(|&row| self.tested.id(row)).collect();
            outcomes.repeat = fold.repeat;
            outcomes.fold.clone_from(&fold.name);
        }
        let mut scores = Scores::of_folds(outcomes, goal);
        scores.add_intervals(&self.units, self.sampling);
        scores
    }

    /// The interval for the main metric of `ours` less that of `theirs`.
    pub(super) fn difference(&self, ours: &Scores, theirs: &Scores) -> Option<[f64; 2]> {
        let name = ours.metrics[0].name;
        let theirs = theirs.jackknife(name, &self.units)?;
        ours.jackknife(name, &self.units)?
            .difference(&theirs, self.sampling)
    }

    /// The finding, if test examples have copies among those of `data` that train for them.
    pub(super) fn duplicates(&self, data: &Dataset, run: &Run) -> Result<Option<Finding>> {
        let fingerprints = Fingerprints::of(data, run)?;
        if let Sampling::TestSet = self.sampling {
            let tested = Fingerprints::of(self.tested, run)?;
            return Ok(fingerprints.in_test_set(data, &tested, self.tested));
        }
        let mut fold_of_row = vec![None; data.inputs.len()];
        for (place, fold) in self.first_repeat().iter().enumerate() {
            for &row in &fold.test {
                fold_of_row[row] = Some(place);
            }
        }
        Ok(fingerprints.across_folds(
            data,
            &fold_of_row,
            message![". Remove the copies, or put them in one fold"],
        ))
    }
}
