//! F1: the harmonic mean of a class's precision and recall, which is
//! 2·(correct) / (examples of the class + predictions of it).

use super::{Bounds, HeldOut, Scorer, Style};
use crate::data::Task;

pub(crate) const SCORER: Scorer = Scorer {
    name: "f1",
    title: "F1",
    reported_for: Some(Task::Classify),
    style: Style::Fraction,
    bounds: Bounds::Share,
    higher_is_better: true,
    ranks: false,
    value,
    estimate: None,
};

fn value(held_out: &HeldOut) -> f64 {
    let totals = held_out.class_totals();
    held_out.over_classes(&|class| match totals.all.get(class) {
        Some(all) => 2.0 * totals.correct[class] / (all + totals.predicted[class]),
        None => f64::NAN,
    })
}
