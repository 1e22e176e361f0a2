//! The default for a table: a linear and a Laplace kernel on robust scores, and a Gaussian kernel
//! on ranks, under column weights that are learned for as many rounds as help.

use super::{Examples, ViewSum};
use crate::data::{Inputs, Labels};
use crate::embedding::columns::{self, Rounds, Steps};
use crate::random::Random;
use crate::{Result, Run, Spec, select};

const MOST_ROUNDS: usize = 4;
/// A round is kept if it cuts the held-out squared error by this share.
const LEAST_GAIN: f64 = 0.005;
/// With fewer rows, the folds cannot tell whether a round helps.
const FEWEST_ROWS: usize = 40;
const FOLDS: usize = 5;
/// Held-out rows enough to compare two rounds. A large table has them in its first fold.
const HELD_OUT_ROWS: usize = 2000;
/// The values that the views of a large table may hold, which take 512 MiB.
const MOST_CELLS: usize = 1 << 26;
/// A column below this weight may be left out to save memory. The typical weight is 1.
const SLIGHT_WEIGHT: f64 = 0.3;

pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    let inputs = examples.inputs;
    let features = MOST_CELLS / inputs.len();
    let Some(labels) = examples.sample.labels() else {
        let embedding = views(inputs, 0, &vec![1.0; inputs.width()], features, run)?;
        return ViewSum::new(examples, &embedding, &columns::kernel(), run);
    };
    let count = helpful_rounds(examples, labels, &run.steps(0..3, 4))?;
    let rounds = Rounds::new(inputs, labels, run)?;
    let embedding = views(inputs, count, &rounds.weights(count)?, features, run)?;
    let importances = rounds.importances(count)?;
    let mut sum = ViewSum::new(
        examples,
        &embedding,
        &columns::kernel(),
        &run.steps(3..4, 4),
    )?;
    sum.importances = Some(importances);
    Ok(sum)
}

/// Weights flatter the leave-one-out scores of the labels that they saw. So rounds are compared on
/// folds, each of which learns its own weights.
fn helpful_rounds(examples: &Examples, labels: Labels, run: &Run) -> Result<usize> {
    let Examples { inputs, sample, .. } = *examples;
    if sample.rows.len() < FEWEST_ROWS || inputs.width() < 2 {
        return Ok(0);
    }
    // Calibration cuts the same folds, and so finds their weights already learned.
    let random = &mut Random::new(run.seed, "calibration");
    let mut splits = select::splits(sample.rows, sample.targets, sample.groups, FOLDS, random);
    splits.truncate((FOLDS * HELD_OUT_ROWS).div_ceil(sample.rows.len()));
    let mut folds = Vec::new();
    for split in &splits {
        let training = Labels {
            rows: &split.train,
            ..labels
        };
        let stride = split.test.len().div_ceil(HELD_OUT_ROWS).max(1);
        let held_out: Vec<usize> = split.test.iter().copied().step_by(stride).collect();
        folds.push((Rounds::new(inputs, training, run)?, held_out));
    }

    let error_after = |count: usize| -> Result<f64> {
        run.progress(
            "weighing the columns",
            count as f64 / (MOST_ROUNDS + 1) as f64,
        );
        let errors = folds
            .iter()
            .map(|(rounds, held_out)| rounds.error(count, held_out));
        errors.sum()
    };
    let mut least_error = error_after(0)?;
    for count in 0..MOST_ROUNDS {
        let error = error_after(count + 1)?;
        let helps = error < (1.0 - LEAST_GAIN) * least_error;
        if !helps {
            return Ok(count);
        }
        least_error = error;
    }
    Ok(MOST_ROUNDS)
}

/// The two views, which may have so many `features` between them.
///
/// A table that is too long for that saves first on columns of slight weight, in the ranks and then
/// in the robust scores. Fewer steps come last, as they blur the columns that matter.
fn views(
    inputs: &Inputs,
    rounds: usize,
    weights: &[f64],
    features: usize,
    run: &Run,
) -> Result<Spec> {
    let mut robust = Spec::new("robust").with("rounds", rounds);
    let mut ranks = Spec::new("ranks").with("rounds", rounds);
    let columns = weights.len();
    let mut steps = Steps::within(usize::MAX, inputs, weights, run)?;
    if columns + steps.features > features {
        let unless_slight = |&weight: &f64| if weight < SLIGHT_WEIGHT { 0.0 } else { weight };
        let kept: Vec<f64> = weights.iter().map(unless_slight).collect();
        let weighty = kept.iter().filter(|&&weight| weight > 0.0).count();
        steps = Steps::within(features.saturating_sub(weighty), inputs, &kept, run)?;
        if weighty < columns {
            ranks = ranks.with("columns", weighty);
        }
        let scored = features.saturating_sub(steps.features).max(weighty);
        if scored < columns {
            robust = robust.with("columns", scored);
        }
    }
    let ranks = ranks.with("steps", steps.count);
    Ok(Spec::combine("sum", vec![robust, ranks]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Matrix;
    use crate::{Context, Precision};

    #[test]
    fn a_long_table_gives_up_slight_columns_before_steps() {
        let random = &mut Random::new(0, "table");
        let inputs = Inputs::Dense(Matrix::from_fn(200, 10, |_, _| random.normal()));
        let mut weights = [0.1; 10];
        weights[..2].fill(2.2);
        let run = Run::new(&Context::default(), Precision::Double, 0);
        // The columns of the robust scores and of the ranks, and the steps.
        for (features, expected) in [
            (170, [None, None, Some("16")]),
            (42, [None, Some("2"), Some("16")]),
            (37, [Some("5"), Some("2"), Some("16")]),
            (20, [Some("2"), Some("2"), Some("9")]),
            (1, [Some("2"), Some("2"), Some("1")]),
        ] {
            let sum = views(&inputs, 1, &weights, features, &run).unwrap();
            let [robust, ranks] = sum.terms() else {
                panic!("{sum} is no pair of views");
            };
            let found = [
                robust.get("columns"),
                ranks.get("columns"),
                ranks.get("steps"),
            ];
            assert_eq!(found, expected, "{features} features");
        }
    }
}
