//! The area under the ROC curve: the chance that an example of a class scores higher for it than an
//! example of another class does. A tie counts as half.

use super::{Case, HeldOut, Scorer, Style, mean_of_defined};
use crate::data::Task;

pub(crate) const SCORER: Scorer = Scorer {
    name: "auc",
    title: "AUC",
    reported_for: Some(Task::Classify),
    style: Style::Fraction,
    higher_is_better: true,
    value,
    estimate: None,
};

/// The mean over the classes, and then over the folds, whose scores are on different scales.
fn value(held_out: &HeldOut) -> f64 {
    let mut fold_areas = Vec::new();
    for fold in &held_out.folds {
        let classes = 0..held_out.width();
        let areas: Vec<f64> = classes.map(|class| area(fold, class)).collect();
        fold_areas.push(mean_of_defined(&areas));
    }
    mean_of_defined(&fold_areas)
}

/// The area for `class` against the rest, or NaN if `cases` lack either.
fn area(cases: &[Case], class: usize) -> f64 {
    let mut ranked: Vec<&Case> = cases.iter().collect();
    ranked.sort_by(|a, b| a.scores[class].total_cmp(&b.scores[class]));
    let mut ordered_pairs = 0.0;
    let mut positives = 0.0;
    let mut negatives = 0.0;
    for tied in ranked.chunk_by(|a, b| a.scores[class] == b.scores[class]) {
        let mut tied_positives = 0.0;
        let mut tied_negatives = 0.0;
        for case in tied {
            if case.class == class {
                tied_positives += case.weight;
            } else {
                tied_negatives += case.weight;
            }
        }
        ordered_pairs += tied_positives * (negatives + tied_negatives / 2.0);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    ordered_pairs / (positives * negatives)
}
