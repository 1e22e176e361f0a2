//! Training on some rows of a Gram matrix and predicting for others.

use std::slice;

use super::folds::Split;
use crate::data::Matrix;
use crate::gram::Gram;
use crate::learner::{Expansion, Learner, Link, Sample, leave_out, ridge_link};
use crate::memory::Footprint;
use crate::run::Meter;
use crate::{Result, Run, Spec, parallel};

/// The values of a machine's functions at a split's test rows, and how to read them.
pub(super) struct Decisions {
    link: Link,
    values: Matrix,
}

/// A candidate's scores at the test rows of one split.
pub(super) struct FoldScores<'a> {
    pub(super) split: &'a Split,
    pub(super) link: Link,
    /// A row for each test row, as [`Case::scores`](crate::scoring::Case) describes it.
    pub(super) scores: Matrix,
}

/// Predictions for the test rows of several splits, each from a machine trained without it.
pub(crate) struct OutOfFold {
    pub(crate) link: Link,
    pub(crate) rows: Vec<usize>,
    /// The values of the machine's functions at each of `rows`.
    pub(crate) values: Matrix,
}

impl OutOfFold {
    /// The predictions of all `parts`, one after another, if there are any.
    pub(crate) fn join(parts: Vec<Self>) -> Result<Option<Self>> {
        let Some(first) = parts.first() else {
            return Ok(None);
        };
        let values: Vec<&[f64]> = parts.iter().flat_map(|part| part.values.iter()).collect();
        Ok(Some(Self {
            link: first.link.clone(),
            rows: parts.iter().flat_map(|part| part.rows.clone()).collect(),
            values: Matrix::from_rows(&values)?,
        }))
    }
}

impl Decisions {
    /// Scores take less room than the values of a function for each pair of classes.
    pub(super) fn into_scores(self, split: &Split) -> FoldScores<'_> {
        let Self { link, mut values } = self;
        let scores = if matches!(link, Link::Quantiles { .. }) {
            for row in 0..values.rows() {
                values.row_mut(row).sort_by(f64::total_cmp);
            }
            values
        } else {
            link.score_rows(&values)
        };
        FoldScores {
            split,
            link,
            scores,
        }
    }
}

/// Trains each of `specs` on one split of `sample`, and predicts for its test rows. A spec that
/// cannot be fitted has an error of its own.
pub(super) fn predict_held_out(
    learner: &Learner,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    split: &Split,
    run: &Run,
) -> Result<Vec<Result<Decisions>>> {
    let sample = &Sample {
        rows: &split.train,
        trial: true,
        ..*sample
    };
    if split.is_whole() {
        let predictions = leave_out::predictions(specs, gram, sample, run);
        run.check()?;
        let decisions = |values: Result<Matrix>| {
            values.map(|values| Decisions {
                link: ridge_link(sample.targets),
                values,
            })
        };
        return Ok(predictions.into_iter().map(decisions).collect());
    }

    let mut verdicts = Vec::new();
    let mut feasible_specs = Vec::new();
    for spec in specs {
        let verdict = (learner.feasible)(spec, sample);
        if verdict.is_ok() {
            feasible_specs.push(spec.clone());
        }
        verdicts.push(verdict);
    }
    let mut machines = (learner.fit)(&feasible_specs, gram, sample, run).into_iter();
    run.check()?;

    // All functions are evaluated together, so that each kernel value is computed once.
    let mut functions = Vec::new();
    let mut layouts: Vec<Result<(Link, Vec<usize>)>> = Vec::new();
    for verdict in verdicts {
        match verdict.map(|()| machines.next()) {
            Ok(Some(Ok(machine))) => {
                let start = functions.len();
                functions.extend(machine.expansion.0);
                layouts.push(Ok((machine.link, (start..functions.len()).collect())));
            }
            Ok(Some(Err(error))) | Err(error) => layouts.push(Err(error)),
            Ok(None) => unreachable!("a learner gives a result for each spec"),
        }
    }
    let all_values = Expansion(functions).evaluate(gram, &split.test, run)?;
    let decisions = |layout: Result<(Link, Vec<usize>)>| {
        let (link, columns) = layout?;
        let values = all_values.select_columns(&columns);
        Ok(Decisions { link, values })
    };
    Ok(layouts.into_iter().map(decisions).collect())
}

/// The predictions of `spec` for the test rows of `splits`. Splits on which it cannot be fitted are
/// left out, and if that is all of them there are none.
pub(crate) fn out_of_fold(
    learner: &Learner,
    spec: &Spec,
    gram: &dyn Gram,
    sample: &Sample,
    splits: &[Split],
    run: &Run,
) -> Result<Option<OutOfFold>> {
    let meter = Meter::new(run, "calibrating", splits.len());
    let predict = |split: &Split, run: &Run| {
        let specs = slice::from_ref(spec);
        let decisions = predict_held_out(learner, specs, gram, sample, split, run)?.remove(0);
        meter.add(1)?;
        Ok(decisions.ok())
    };
    let footprint = Footprint {
        shared: gram.traits().bytes,
        each: learner.workspace(sample.rows.len()),
    };
    let quiet = run.untracked().quietly();
    let folds = parallel::try_map_within(splits, footprint, &quiet, predict)?;

    let part = |(split, decisions): (&Split, Option<Decisions>)| {
        let Decisions { link, values } = decisions?;
        let rows = split.test.clone();
        Some(OutOfFold { link, rows, values })
    };
    OutOfFold::join(splits.iter().zip(folds).filter_map(part).collect())
}
