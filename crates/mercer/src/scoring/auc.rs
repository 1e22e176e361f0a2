//! The area under the ROC curve: the chance that an example of a class scores higher for it than an
//! example of another class does. A tie counts as half.

use super::held_out::ties;
use super::{Bounds, Case, HeldOut, Scorer, Style, mean_of_defined};
use crate::data::Task;

pub(crate) const SCORER: Scorer = Scorer {
    name: "auc",
    title: "AUC",
    reported_for: Some(Task::Classify),
    style: Style::Fraction,
    bounds: Bounds::Share,
    higher_is_better: true,
    ranks: true,
    value,
    estimate: None,
};

/// The mean over the folds, whose scores may be on different scales.
fn value(held_out: &HeldOut) -> f64 {
    let of_fold = |fold: &Vec<Case>| held_out.over_classes(&|class| area(fold, class));
    mean_of_defined(&held_out.folds.iter().map(of_fold).collect::<Vec<_>>())
}

/// The area for `class` against the rest, or NaN if `cases` lack either.
fn area(cases: &[Case], class: usize) -> f64 {
    let mut ordered_pairs = 0.0;
    let mut positives = 0.0;
    let mut negatives = 0.0;
    for tie in ties(cases.iter(), class) {
        ordered_pairs += tie.negatives * (positives + tie.positives / 2.0);
        positives += tie.positives;
        negatives += tie.negatives;
    }
    ordered_pairs / (positives * negatives)
}
