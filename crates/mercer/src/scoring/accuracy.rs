//! Accuracy: the share of the examples whose class is predicted correctly.

use super::{Bounds, Estimate, HeldOut, Scorer, Style};
use crate::data::Task;

pub(crate) const SCORER: Scorer = Scorer {
    name: "accuracy",
    title: "accuracy",
    reported_for: Some(Task::Classify),
    style: Style::Percent,
    bounds: Bounds::Share,
    higher_is_better: true,
    ranks: false,
    value,
    estimate: Some(estimate),
};

fn value(held_out: &HeldOut) -> f64 {
    let totals = held_out.class_totals();
    totals.correct.iter().sum::<f64>() / totals.all.iter().sum::<f64>()
}

fn estimate(held_out: &HeldOut) -> Estimate {
    Estimate::of_losses(held_out, &mut |case| {
        f64::from(case.predicted != case.class)
    })
}
