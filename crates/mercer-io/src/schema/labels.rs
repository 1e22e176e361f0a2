//! Labels as targets, and the doubts that they raise.

use std::collections::{BTreeMap, BTreeSet};

use mercer::Result;
use mercer::data::{Matrix, Targets};
use rustc_hash::FxHashSet;

use super::survival;
use crate::job::Job;
use crate::readers::table::is_missing;
use crate::wording::{counted, left_out_unlabelled, listed, quoted};

const MAX_SPELLING_WARNINGS: usize = 3;

/// `columns` holds the labels of each label column. An empty label is a missing one.
pub(super) fn targets(mut columns: Vec<Vec<String>>, job: &Job) -> Result<Option<Targets>> {
    if !are_complete(&columns, job)? {
        return Ok(None);
    }
    if job.settings.event_column().is_some() && !columns.is_empty() {
        return survival::targets(&columns).map(Some);
    }
    if columns.len() > 1 {
        return Ok(Some(Targets::Values(parse_numbers(&columns)?)));
    }
    let Some(labels) = columns.pop() else {
        return Ok(None);
    };
    let classes: FxHashSet<&str> = labels.iter().map(String::as_str).collect();
    warn_of_similar_spellings("labels", classes.iter().copied(), job);
    let suspects = classes.iter().filter(|class| is_missing(class.as_bytes()));
    if let Some(class) = suspects.min() {
        job.warn(format!(
            "{} is taken as a class; if it means a missing label, empty those cells",
            quoted(class)
        ));
    }
    Ok(Some(Targets::Text(labels)))
}

/// If examples without a label are to be left out, this gives the others. Until they are, those
/// examples borrow the first one's labels.
pub(super) fn stand_in_for_missing(columns: &mut [Vec<String>], job: &Job) -> Option<Vec<usize>> {
    let count = columns.first()?.len();
    let has_label = |&example: &usize| columns.iter().all(|labels| !labels[example].is_empty());
    let (labelled, unlabelled): (Vec<usize>, Vec<usize>) = (0..count).partition(has_label);
    if !job.leaves_out_unlabelled() || labelled.is_empty() || unlabelled.is_empty() {
        return None;
    }
    job.warn(left_out_unlabelled(unlabelled.len(), "example"));
    for labels in columns {
        for &example in &unlabelled {
            labels[example] = labels[labelled[0]].clone();
        }
    }
    Some(labelled)
}

/// Whether no label is missing. That all are is usual in data to predict, and draws no remark.
fn are_complete(columns: &[Vec<String>], job: &Job) -> Result<bool> {
    let first_gap = |labels: &Vec<String>| labels.iter().position(String::is_empty);
    let Some(first) = columns.iter().filter_map(first_gap).min() else {
        return Ok(true);
    };
    let labels = || columns.iter().flatten();
    let missing = labels().filter(|label| label.is_empty()).count();
    if missing < labels().count() {
        let missing = counted(missing, "label");
        ensure!(
            !job.options.labels_needed,
            "it lacks {missing}, first in example {first} (from 0); \
             label every example, or drop those without"
        );
        job.warn(format!(
            "the data lacks {missing}, so its labels are not used"
        ));
    }
    Ok(false)
}

fn parse_numbers(columns: &[Vec<String>]) -> Result<Matrix> {
    let rows = columns[0].len();
    let mut values = Vec::with_capacity(rows * columns.len());
    for row in 0..rows {
        for labels in columns {
            let Ok(value) = labels[row].parse() else {
                let label = quoted(&labels[row]);
                bail!("the label {label} is no number, and several label columns have to be");
            };
            values.push(value);
        }
    }
    Matrix::new(rows, columns.len(), values)
}

/// Warns of values that differ only by case or spaces.
pub(super) fn warn_of_similar_spellings<'a>(
    what: &str,
    values: impl Iterator<Item = &'a str>,
    job: &Job,
) {
    let mut spellings = BTreeMap::<String, BTreeSet<&str>>::new();
    for value in values {
        // Spellings of one number, or of true or false, are one class.
        if value.parse::<f64>().is_err() && value.to_lowercase().parse::<bool>().is_err() {
            let key = value.to_lowercase().replace(char::is_whitespace, "");
            spellings.entry(key).or_default().insert(value);
        }
    }
    let clashes = spellings.values().filter(|similar| similar.len() > 1);
    for similar in clashes.take(MAX_SPELLING_WARNINGS) {
        let similar = listed(similar);
        job.warn(format!(
            "the {what} {similar} differ only by case or spaces, and are kept apart; \
             spell them alike"
        ));
    }
}
