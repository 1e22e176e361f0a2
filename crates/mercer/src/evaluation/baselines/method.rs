//! How a baseline is trained and tested on one fold.

use super::forest::{self, Examples};
use crate::data::{Dataset, Matrix, Targets};
use crate::evaluation::study::Tested;
use crate::metrics::Outcomes;
use crate::scoring::Standardiser;
use crate::stats::moments;
use crate::training::TrainingSet;
use crate::{Error, Options, Result, Run};

/// A forest for numbers tries a third of the columns at a node, as is usual, up to so many.
const MOST_CANDIDATES: usize = 32;

pub(super) enum Method {
    /// The best prediction that ignores the inputs.
    Constant,
    /// A forest on a table.
    Forest,
    /// One of Mercer's own models.
    Machine(Box<Options>),
}

impl Method {
    /// `options` are the user's, whose metric and class weights a baseline follows too.
    pub(super) fn test(
        &self,
        training: &Dataset,
        test: &Dataset,
        options: &Options,
        run: &Run,
    ) -> Result<Outcomes> {
        match self {
            Self::Constant => constant(training, test),
            Self::Forest => forest(training, test, options, run),
            Self::Machine(options) => Ok(Tested::new(training, test, options, run)?.outcomes),
        }
    }
}

/// The names of the classes, if any, and the labels as numbers: for classes a column of 0 and 1 each.
fn as_numbers(targets: Option<&Targets>) -> Result<(Vec<&str>, Matrix)> {
    match targets {
        Some(Targets::Classes { names, codes }) => Ok((
            names.iter().map(String::as_str).collect(),
            Matrix::from_fn(codes.len(), names.len(), |row, class| {
                f64::from(codes[row] == class)
            }),
        )),
        Some(Targets::Values(values)) => Ok((Vec::new(), values.clone())),
        // Only the order of risks counts, so any constant will do.
        Some(Targets::Survival { times, .. }) => Ok((Vec::new(), Matrix::zeros(times.len(), 1))),
        _ => Err(Error::data("the data has no classes or numbers as labels")),
    }
}

fn constant(training: &Dataset, test: &Dataset) -> Result<Outcomes> {
    let (classes, targets) = as_numbers(training.targets())?;
    let weights = training.weights_or_ones();
    let mean = |column: usize| {
        let (mean, _) = moments(
            targets
                .iter()
                .map(|row| row[column])
                .zip(weights.iter().copied()),
        );
        mean
    };
    let means: Vec<f64> = (0..targets.columns()).map(mean).collect();
    let scores = Matrix::from_fn(test.inputs.len(), means.len(), |_, column| means[column]);
    let mut outcomes = Outcomes::new(test, &classes, scores.clone())?;
    outcomes.ranking = Matrix::zeros(scores.rows(), scores.columns());
    outcomes.probabilities = (!classes.is_empty()).then_some(scores);
    Ok(outcomes)
}

fn forest(training: &Dataset, test: &Dataset, options: &Options, run: &Run) -> Result<Outcomes> {
    let task = options.task.unwrap_or(crate::data::Task::Regress);
    let training = TrainingSet::new(training, task, options)?;
    let (classes, targets) = as_numbers(training.targets.as_ref())?;
    let (Some(features), Some(test_features)) = (training.inputs.table(), test.inputs.table())
    else {
        return Err(Error::usage("a forest needs a table"));
    };
    let weights = &training.weights;
    let candidates = match classes[..] {
        [] => features.columns().div_ceil(3).min(MOST_CANDIDATES),
        _ => features.columns().isqrt(),
    };
    let examples = Examples {
        features,
        targets: &targets,
        weights,
    };
    let predicted = forest::predict(&examples, candidates, test_features, run)?;
    let mut outcomes = Outcomes::new(test, &classes, predicted.test.clone())?;
    if let Some(labels @ Targets::Classes { .. }) = &training.targets {
        let goal = options.goal(task, Some(labels), &training.counts)?;
        if let Some(offsets) = goal.offsets(&predicted.held_out, labels, weights) {
            for (score, offset) in outcomes
                .scores
                .values_mut()
                .iter_mut()
                .zip(offsets.iter().cycle())
            {
                *score += offset;
            }
        }
        // A forest's mean score for a class is that class's share of the targets.
        outcomes.ranking = Standardiser::new(&targets, weights).apply(&predicted.test);
        outcomes.probabilities = Some(predicted.test);
    }
    Ok(outcomes)
}
