//! Balanced accuracy: the mean over the classes of each one's recall.

use super::{Bounds, HeldOut, Scorer, Style, mean_of_defined};
use crate::data::Task;

pub(crate) const SCORER: Scorer = Scorer {
    name: "balanced_accuracy",
    title: "balanced accuracy",
    reported_for: Some(Task::Classify),
    style: Style::Percent,
    bounds: Bounds::Share,
    higher_is_better: true,
    ranks: false,
    value,
    estimate: None,
};

fn value(held_out: &HeldOut) -> f64 {
    let totals = held_out.class_totals();
    let recall = |class: usize| totals.correct[class] / totals.all[class];
    let recalls: Vec<f64> = (0..totals.all.len()).map(recall).collect();
    mean_of_defined(&recalls)
}
