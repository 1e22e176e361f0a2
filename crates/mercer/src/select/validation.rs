//! Training on some rows of a Gram matrix and predicting for others.

use std::slice;

use super::folds::Split;
use crate::data::Matrix;
use crate::gram::Gram;
use crate::learner::{Expansion, Learner, Link, Machine, Sample, leave_out, ridge_link};
use crate::memory::Footprint;
use crate::run::Meter;
use crate::{Result, Run, Spec, parallel, sort};

/// With more functions than this, the machines of a split are evaluated one by one, to save memory.
const MOST_TOGETHER: usize = 4096;

/// What is kept of a machine's values at a split's test rows, and how to read them.
pub(super) struct Decisions {
    link: Link,
    values: Matrix,
}

/// Gives what to keep of a machine's values at one row. It is less than all, where there is a
/// function for each pair of classes.
type Summary<'a> = dyn Fn(&Link, &[f64], usize) -> Vec<f64> + Sync + 'a;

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
    /// The values of the machine's functions at each of `rows`; or if those are votes, the row's
    /// scores and then its [`own_margins`](Link::own_margins).
    pub(crate) values: Matrix,
}

impl OutOfFold {
    /// The [`scores`](Link::scores) of each row.
    pub(crate) fn scores(&self) -> Matrix {
        match self.link {
            Link::Vote { classes, .. } => self.values.select_columns(&Vec::from_iter(0..classes)),
            _ => self.link.score_rows(&self.values),
        }
    }

    /// The [`own_margins`](Link::own_margins) of each row, given the class of every example.
    pub(crate) fn own_margins(&self, codes: &[usize]) -> Result<Matrix> {
        let of_row = |(values, &row): (&[f64], &usize)| match self.link {
            Link::Vote { classes, .. } => values[classes..].to_vec(),
            _ => self.link.own_margins(values, codes[row]),
        };
        let margins: Vec<_> = self.values.iter().zip(&self.rows).map(of_row).collect();
        Matrix::from_rows(&margins)
    }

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
    /// The scores of `split`, if these were summarised by [`scores`].
    pub(super) fn into_scores(self, split: &Split) -> FoldScores<'_> {
        FoldScores {
            split,
            link: self.link,
            scores: self.values,
        }
    }
}

/// The summary that a metric needs.
pub(super) fn scores(link: &Link, values: &[f64], _row: usize) -> Vec<f64> {
    if matches!(link, Link::Quantiles { .. }) {
        let mut quantiles = values.to_vec();
        sort::numbers(&mut quantiles);
        return quantiles;
    }
    let mut scores = vec![0.0; link.width(values.len())];
    link.scores(values, &mut scores);
    scores
}

/// Trains each of `specs` on one split of `sample`, and predicts for its test rows. A spec that
/// cannot be fitted has an error of its own.
pub(super) fn predict_held_out(
    learner: &Learner,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    split: &Split,
    summary: &Summary,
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

    let mut fitted = Vec::new();
    for verdict in &mut verdicts {
        if verdict.is_ok()
            && let Some(machine) = machines.next()
        {
            *verdict = machine.map(|machine| fitted.push(machine));
        }
    }
    let mut predicted = evaluate(fitted, gram, &split.test, summary, run)?.into_iter();
    let decisions = |verdict: Result<()>| match verdict.map(|()| predicted.next()) {
        Ok(Some(decisions)) => Ok(decisions),
        Ok(None) => unreachable!("a learner gives a result for each spec"),
        Err(error) => Err(error),
    };
    Ok(verdicts.into_iter().map(decisions).collect())
}

/// The `summary` of each machine's values at these `rows`. Machines are evaluated together, so that
/// each kernel value is computed once.
fn evaluate(
    machines: Vec<Machine>,
    gram: &dyn Gram,
    rows: &[usize],
    summary: &Summary,
    run: &Run,
) -> Result<Vec<Decisions>> {
    let mut all = Vec::new();
    let mut machines = machines.into_iter().peekable();
    while machines.peek().is_some() {
        let mut together = Expansion::default();
        let mut parts = Vec::new();
        while let Some(machine) = machines.next_if(|_| together.0.len() < MOST_TOGETHER) {
            let start = together.0.len();
            together.0.extend(machine.expansion.0);
            parts.push((machine.link, start..together.0.len(), Vec::new()));
        }
        for block in rows.chunks(Expansion::block_size(together.0.len(), run)) {
            let values = together.evaluate(gram, block, run)?;
            for (link, functions, kept) in &mut parts {
                for (values, &row) in values.iter().zip(block) {
                    kept.push(summary(link, &values[functions.clone()], row));
                }
            }
        }
        for (link, _, kept) in parts {
            let values = Matrix::from_rows(&kept)?;
            all.push(Decisions { link, values });
        }
    }
    Ok(all)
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
    let summary = |link: &Link, values: &[f64], row: usize| match (link, sample.classes()) {
        (Link::Vote { .. }, Ok((_, codes))) => [
            scores(link, values, row),
            link.own_margins(values, codes[row]),
        ]
        .concat(),
        _ => values.to_vec(),
    };
    let predict = |split: &Split, run: &Run| {
        let specs = slice::from_ref(spec);
        let decisions =
            predict_held_out(learner, specs, gram, sample, split, &summary, run)?.remove(0);
        meter.add(1)?;
        Ok(decisions.ok())
    };
    let footprint = Footprint {
        shared: gram.traits().bytes,
        each: learner.workspace(sample.rows.len()) + learner.solution_bytes(sample),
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
