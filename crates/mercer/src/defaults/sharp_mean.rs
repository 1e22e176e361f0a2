//! A mean embedding with a tuned bandwidth, for points of many columns.
//!
//! Wide points, such as the words of a text, are all about equally far apart but for their few true
//! neighbours. Only a narrow, exact kernel finds those, and how narrow depends on the data. Its
//! matrix is then nearly diagonal, so in a sum of equal traces the other views would drown it.

use std::slice;

use super::{Examples, VIEW_GAMMA, ViewSum};
use crate::data::{Inputs, Matrix, Task};
use crate::gram::{self, Gram};
use crate::random::Random;
use crate::spec::tidy;
use crate::{Result, Run, Spec, learner, select, stats};

/// Points count as wide from this many columns.
const FEWEST_COLUMNS: usize = 64;
/// The most pairs of points times their columns, which exact work does in a few seconds.
const MOST_WORK: f64 = 2e11;
/// The most bags for which that and the folds below are cheap.
const MOST_BAGS: usize = 2000;
/// The gammas that are tried, times the median squared distance between points.
const GAMMAS: [f64; 5] = [0.5, 2.0, 8.0, 32.0, 128.0];
/// In the sum, it counts this many times as much as the usual mean embedding, which comes first.
const SHARE: f64 = 2.0;
const FOLDS: usize = 5;
/// The penalty under which kernels are compared, for a variance of 1. Rankings change little with it.
const PENALTY: f64 = 0.3;
/// The best of several kernels leads by luck. So it replaces the sum only if its correlation with
/// the labels is higher by this many times 1/√n, which is the standard error of a small one.
const CLEAR_LEAD: f64 = 1.0;

/// `sum` with the best mean embedding as one more term, or that alone if it is clearly better.
/// `distance` is the median squared distance between points.
pub(super) fn compete(
    sum: ViewSum,
    examples: &Examples,
    distance: f64,
    run: &Run,
) -> Result<ViewSum> {
    let Examples {
        inputs, catalogue, ..
    } = *examples;
    let work = (inputs.points() as f64).powi(2) * inputs.width() as f64;
    let is_cheap = work <= MOST_WORK && inputs.len() <= MOST_BAGS;
    if inputs.width() < FEWEST_COLUMNS || !is_cheap || !matches!(inputs, Inputs::Bags(_)) {
        return Ok(sum.label_free());
    }
    let Some(skill_of_sum) = skill(&*sum.label_free_gram()?, examples, run)? else {
        return Ok(sum);
    };

    // At unit length, a bag's image no longer shrinks with its size.
    let spec = |gamma: f64| {
        let mean = Spec::new("mean").with("base", "gaussian");
        let exact = mean.with("gamma", tidy(gamma / distance)).with("error", 0);
        exact.with("normalize", true).with("view", "sharp")
    };
    let kernel = Spec::new("gaussian")
        .with("gamma", VIEW_GAMMA)
        .with("view", "sharp");
    let mut best: Option<(f64, ViewSum)> = None;
    for applied in catalogue.apply_all(&GAMMAS.map(spec), inputs, None, run)? {
        let candidate = ViewSum::of_applied(applied, &kernel, run)?;
        let skill = skill(&*candidate.gram()?, examples, run)?.unwrap_or(f64::MIN);
        if best.as_ref().is_none_or(|(best, _)| skill > *best) {
            best = Some((skill, candidate));
        }
    }
    let Some((skill, sharp)) = best else {
        return Ok(sum);
    };
    if skill > skill_of_sum + CLEAR_LEAD / (inputs.len() as f64).sqrt() {
        return Ok(sharp);
    }
    let mut shares = sum.shares();
    shares.push(SHARE * shares[0]);
    let mut both = ViewSum::join(vec![sum, sharp]);
    both.reweigh(&shares);
    Ok(both)
}

/// The correlation of ridge's held-out predictions with the targets, if there are folds. Unlike an
/// error it ignores their scale, which is tiny under a nearly diagonal matrix.
fn skill(gram: &dyn Gram, examples: &Examples, run: &Run) -> Result<Option<f64>> {
    let sample = &examples.sample;
    let task = if sample.classes().is_ok() {
        Task::Classify
    } else {
        Task::Regress
    };
    let spec = learner::default(task, true).with(
        "alpha",
        PENALTY * sample.weight(sample.rows) / sample.rows.len() as f64,
    );
    let ridge = learner::find(&spec)?;
    let gram = gram::materialise::<f64>(gram, true, run)?;
    let random = &mut Random::new(run.seed, "bandwidth folds");
    let mut correlations = Vec::new();
    for split in select::splits(sample.rows, sample.targets, sample.groups, FOLDS, random) {
        let split = slice::from_ref(&split);
        if let Some(fold) = select::out_of_fold(ridge, &spec, &gram, sample, split, run)? {
            let predicted = centred(fold.values);
            let truth = centred(sample.targets_as_numbers(&fold.rows)?);
            let lengths = stats::dot(&predicted, &predicted) * stats::dot(&truth, &truth);
            correlations.push(if lengths > 0.0 {
                stats::dot(&predicted, &truth) / lengths.sqrt()
            } else {
                0.0
            });
        }
    }
    let count = correlations.len();
    Ok((count > 0).then(|| correlations.iter().sum::<f64>() / count as f64))
}

/// The values of `matrix`, each less the mean of its column.
fn centred(mut matrix: Matrix) -> Vec<f64> {
    for column in 0..matrix.columns() {
        let (mean, _) = stats::moments(matrix.iter().map(|row| (row[column], 1.0)));
        for row in 0..matrix.rows() {
            matrix.row_mut(row)[column] -= mean;
        }
    }
    matrix.into_values()
}
