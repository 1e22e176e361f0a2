//! Training on some rows of a kernel matrix and judging on others.

use rayon::prelude::*;

use super::Split;
use crate::data::{Matrix, Targets};
use crate::gram::Gram;
use crate::learner::{Calibration, Expansion, Learner, Link, Machine, Sample};
use crate::stats::argmax;
use crate::{Result, Run, Spec};

/// Weighted sums of the losses of held-out examples.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Loss {
    pub(super) count: f64,
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Loss {
    pub(super) fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            weight: self.weight + other.weight,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        }
    }

    /// The error rate, or the squared error as a share of the targets' variance.
    pub(super) fn mean(&self) -> f64 {
        self.sum / self.weight
    }

    /// The variance of one example's loss.
    pub(super) fn variance(&self) -> f64 {
        (self.squares / self.weight - self.mean().powi(2)).max(0.0)
    }
}

/// For each spec, its link and the values of its functions at the split's test rows.
fn held_out(
    learner: &Learner,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    split: &Split,
    run: &Run,
) -> Result<Vec<Result<(Link, Matrix)>>> {
    let sample = &Sample { rows: &split.train, ..*sample };
    let feasible: Vec<Result<()>> = specs.iter().map(|spec| (learner.feasible)(spec, sample)).collect();
    let tried: Vec<Spec> =
        specs.iter().zip(&feasible).filter(|pair| pair.1.is_ok()).map(|pair| pair.0.clone()).collect();
    let mut fitted = (learner.fit)(&tried, gram, sample, run).into_iter();
    // All functions are evaluated together, so that each kernel value is computed once.
    let mut functions = Vec::new();
    let mut place = |Machine { expansion, link, .. }: Machine| {
        let start = functions.len();
        functions.extend(expansion.0);
        (link, (start..functions.len()).collect::<Vec<_>>())
    };
    let placed: Vec<Result<_>> = feasible
        .into_iter()
        .filter_map(|ok| ok.map(|()| fitted.next()).transpose())
        .map(|fit| Ok(place(fit??)))
        .collect();
    run.check()?;
    let values = Expansion(functions).evaluate(gram, &split.test, run)?;
    Ok(placed.into_iter().map(|own| own.map(|(link, columns)| (link, values.select_columns(&columns)))).collect())
}

/// Each spec's loss on one split.
pub(super) fn losses(
    learner: &Learner,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    split: &Split,
    run: &Run,
) -> Result<Vec<Result<Loss>>> {
    let variances: Vec<f64> = (0..sample.values().map_or(0, Matrix::columns))
        .map(|target| Ok(Some(sample.moments(target)?.1.powi(2)).filter(|&variance| variance > 0.0).unwrap_or(1.0)))
        .collect::<Result<_>>()?;
    let loss = |(link, values): (Link, Matrix)| {
        let mut scores = vec![0.0; link.width(values.columns())];
        let each = split.test.iter().zip(values.iter()).map(|(&row, values)| {
            link.scores(values, &mut scores);
            let loss = match sample.targets {
                Some(Targets::Classes { codes, .. }) => f64::from(argmax(&scores) != codes[row]),
                Some(Targets::Values(truth)) => {
                    let errors = scores.iter().zip(truth.row(row)).zip(&variances);
                    errors.map(|((predicted, truth), variance)| (predicted - truth).powi(2) / variance).sum::<f64>()
                        / variances.len() as f64
                }
                _ => 0.0,
            };
            let weight = sample.weights[row];
            Loss { count: 1.0, weight, sum: weight * loss, squares: weight * loss * loss }
        });
        each.fold(Loss::default(), Loss::merge)
    };
    Ok(held_out(learner, specs, gram, sample, split, run)?.into_iter().map(|own| own.map(loss)).collect())
}

/// Learns probabilities or intervals from the held-out predictions of `spec`. Splits on which it cannot be fitted are
/// left out.
pub(crate) fn calibrate(
    learner: &Learner,
    spec: &Spec,
    gram: &dyn Gram,
    sample: &Sample,
    splits: &[Split],
    run: &Run,
) -> Result<Option<Calibration>> {
    let (meter, quiet) = (crate::context::Meter::new(run, "calibrating", splits.len()), &run.part(0.0, 0.0).quietly());
    let one = |split: &Split| {
        let values = held_out(learner, std::slice::from_ref(spec), gram, sample, split, quiet)?.remove(0);
        meter.add(1).map(|()| values.ok())
    };
    let results = splits.par_iter().map(one).collect::<Result<Vec<_>>>()?;
    let (mut rows, mut values, mut link) = (Vec::new(), Vec::new(), None);
    for (split, (own, held)) in
        splits.iter().zip(&results).filter_map(|(split, result)| Some((split, result.as_ref()?)))
    {
        rows.extend(&split.test);
        values.extend(held.iter());
        link = Some(own);
    }
    let (values, pick) = (Matrix::from_rows(&values)?, crate::data::pick::<f64>);
    Ok(match (link, sample.targets) {
        (Some(&Link::Vote { classes, .. }), Some(Targets::Classes { codes, .. })) => Some(Calibration::of_pairs(
            &values,
            classes,
            &crate::data::pick(codes, &rows),
            &pick(sample.weights, &rows),
        )),
        (Some(Link::Value), Some(Targets::Values(truth))) => {
            Some(Calibration::of_errors(&values, &truth.select(&rows)))
        }
        _ => None,
    })
}
