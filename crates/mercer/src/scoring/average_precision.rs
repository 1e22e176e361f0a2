//! Average precision: the mean, over the examples of a class, of the precision that is reached when
//! the threshold comes down to each. It is the area under the precision-recall curve.

use super::held_out::ties;
use super::{Bounds, HeldOut, Scorer, Style};
use crate::data::Task;

pub(crate) const SCORER: Scorer = Scorer {
    name: "average_precision",
    title: "average precision",
    reported_for: Some(Task::Classify),
    style: Style::Fraction,
    bounds: Bounds::Share,
    higher_is_better: true,
    ranks: true,
    value,
    estimate: None,
};

/// All folds are ranked together. With few positives, the mean over folds would be far too high.
fn value(held_out: &HeldOut) -> f64 {
    held_out.over_classes(&|class| {
        let mut area = 0.0;
        let mut found = 0.0;
        let mut called = 0.0;
        for tie in ties(held_out.cases(), class) {
            found += tie.positives;
            called += tie.positives + tie.negatives;
            if tie.positives > 0.0 {
                area += tie.positives * found / called;
            }
        }
        area / found
    })
}
