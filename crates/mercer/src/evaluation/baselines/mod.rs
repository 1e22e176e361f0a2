//! What a user would try before a kernel machine, scored on the same folds.

mod contenders;
mod forest;
mod method;
mod summaries;

use contenders::{BAG_MEANS, Contender};

use super::plan::Plan;
use super::study::Study;
use crate::metrics::{Scores, sign, title, written};
use crate::{ErrorKind, Result, Run, message, sort};

/// A simple method's scores on the folds of an evaluation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baseline {
    /// What it is, such as `forest on quantiles`.
    pub name: String,
    /// Its scores, with the same main metric as the model's.
    pub scores: Scores,
    /// The 95% interval `[low, high]` for the model's main metric less this one's, unless the
    /// examples are too few.
    pub difference: Option<[f64; 2]>,
}

impl super::Evaluation {
    /// Whether the model beat the strongest baseline, in a sentence.
    pub fn verdict(&self) -> String {
        let metric = &self.scores.metrics[0];
        let Some(Baseline {
            name,
            difference: Some(difference),
            ..
        }) = self.baselines.first()
        else {
            return "There are too few examples to tell Mercer from a baseline.".into();
        };
        let sign = sign(metric.name);
        let outcome = if difference.iter().all(|end| sign * end > 0.0) {
            "Mercer beat"
        } else if difference.iter().all(|end| sign * end < 0.0) {
            "Mercer lost to"
        } else {
            "Mercer did not clearly beat"
        };
        let [low, high] = difference.map(|end| written(metric.name, end));
        format!(
            "{outcome} the strongest baseline, {name}: the difference in {} is between {low} and {high}.",
            title(metric.name)
        )
    }
}

pub(super) struct Compared {
    pub(super) plainest_name: &'static str,
    pub(super) plainest: Scores,
    /// The strongest first.
    pub(super) all: Vec<Baseline>,
}

/// Scores every baseline that suits the study, beside the model's `scores`.
pub(super) fn compare(study: &Study, plan: &Plan, scores: &Scores, run: &Run) -> Result<Compared> {
    let quiet = &run.quietly();
    let score = |contender: &Contender, run: &Run| -> Result<Baseline> {
        let mut outcomes = Vec::new();
        for (place, fold) in plan.folds.iter().enumerate() {
            let [training, test] = contender.sides.cut(fold);
            let run = &run.steps(place..place + 1, plan.folds.len());
            outcomes.push(
                contender
                    .method
                    .test(&training, &test, &study.options, run)?,
            );
        }
        let theirs = plan.score(outcomes, study.goal);
        Ok(Baseline {
            name: contender.name.clone(),
            difference: plan.difference(scores, &theirs),
            scores: theirs,
        })
    };
    let (constant, mut plainest_name) = Contender::constant(study)?;
    let mut all = vec![score(&constant, quiet)?];

    let contenders = Contender::all(study, &quiet.untracked())?;
    for (place, contender) in contenders.iter().enumerate() {
        match score(contender, &quiet.steps(place..place + 1, contenders.len())) {
            Ok(baseline) => all.push(baseline),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            // The model's own score is worth having without it.
            Err(error) => {
                let name = &contender.name;
                run.warn(message![
                    "the baseline `{name}` is left out: ",
                    error.message().clone()
                ]);
            }
        }
    }
    let mut plainest = all[0].scores.clone();
    if let Some(means) = all.iter().find(|baseline| baseline.name == BAG_MEANS) {
        plainest_name = BAG_MEANS;
        plainest = means.scores.clone();
    }
    let main = scores.metrics[0].name;
    let loss = |baseline: &Baseline| match baseline.scores.metric(main) {
        Some(metric) if !metric.pooled.is_nan() => -sign(main) * metric.pooled,
        _ => f64::INFINITY,
    };
    sort::by_value(&mut all, loss);
    Ok(Compared {
        plainest_name,
        plainest,
        all,
    })
}
