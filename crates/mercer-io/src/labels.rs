//! Labels: their own file, and the doubts that they raise.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use mercer::data::{Matrix, Targets};
use mercer::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{counted, listed, quoted};
use crate::examples::About;
use crate::formats::Format;
use crate::formats::npy::Array;
use crate::job::Job;
use crate::layouts;
use crate::settings::Dialect;
use crate::table::is_missing;

/// `columns` holds the labels of each label column. An empty label is a missing one.
pub(crate) fn targets(mut columns: Vec<Vec<String>>, job: &Job) -> Result<Option<Targets>> {
    let missing = columns
        .iter()
        .flatten()
        .filter(|label| label.is_empty())
        .count();
    if missing > 0 {
        if missing < columns.iter().flatten().count() {
            let first = columns
                .iter()
                .filter_map(|column| column.iter().position(String::is_empty))
                .min()
                .unwrap_or(0);
            let missing = counted(missing, "label");
            ensure!(
                !job.options.labels_needed,
                "it lacks {missing}, first in example {first} (from 0); label every example, or drop those without"
            );
            job.warn(&format!(
                "the data lacks {missing}, so its labels are not used"
            ));
        }
        return Ok(None);
    }
    if columns.len() > 1 {
        let number = |label: &String| {
            let why = || {
                format!(
                    "the label {} is no number, and several label columns have to be",
                    quoted(label)
                )
            };
            label.parse::<f64>().map_err(|_| Error::data(why()))
        };
        let rows =
            (0..columns[0].len()).flat_map(|row| columns.iter().map(move |column| &column[row]));
        let values = rows.map(number).collect::<Result<_>>()?;
        return Ok(Some(Targets::Values(Matrix::new(
            columns[0].len(),
            columns.len(),
            values,
        )?)));
    }
    Ok(columns.pop().map(|labels| {
        let distinct: FxHashSet<&str> = labels.iter().map(String::as_str).collect();
        warn_of_twins("labels", distinct.iter().copied(), job);
        if let Some(label) = distinct
            .iter()
            .filter(|label| is_missing(label.as_bytes()))
            .min()
        {
            job.warn(&format!(
                "{} is taken as a class; if it means a missing label, empty those cells",
                quoted(label)
            ));
        }
        Targets::Text(labels)
    }))
}

/// Warns of values that differ only by case or spaces.
pub(crate) fn warn_of_twins<'a>(what: &str, values: impl Iterator<Item = &'a str>, job: &Job) {
    let mut spellings = BTreeMap::<String, BTreeSet<&str>>::new();
    // Spellings of one number, or of true or false, are one class.
    for value in values.filter(|value| {
        value.parse::<f64>().is_err() && value.to_lowercase().parse::<bool>().is_err()
    }) {
        spellings
            .entry(value.to_lowercase().replace(char::is_whitespace, ""))
            .or_default()
            .insert(value);
    }
    for twins in spellings.values().filter(|twins| twins.len() > 1).take(3) {
        let twins = listed(twins);
        job.warn(&format!(
            "the {what} {twins} differ only by case or spaces, and are kept apart; spell them alike"
        ));
    }
}

/// Takes the labels, and any groups and example weights, of `count` examples from their own file.
pub(crate) fn join(path: &Path, about: &mut About, count: usize, job: &Job) -> Result<()> {
    let source = job.source(path)?;
    let own = if Format::of(&source, &Dialect::default())? == Format::Npy {
        let names = |error| {
            Error::data(format!(
                "{error}. Names of classes go in a text file, one a line"
            ))
        };
        let array = Array::open(&source, job.context).map_err(names)?;
        let (width, values) = (array.width(), array.load(job.context)?);
        let column = |first| {
            values
                .iter()
                .skip(first)
                .step_by(width)
                .map(f64::to_string)
                .collect()
        };
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "a label is NaN or infinite; label every example"
        );
        About {
            labels: (0..width).map(column).collect(),
            ..About::default()
        }
    } else {
        layouts::label_table(&source, count, job)?
    };
    let places: Vec<usize> = if own.ids.is_empty() || about.ids.is_empty() {
        let found = own.labels.first().map_or(0, Vec::len);
        ensure!(
            found == count,
            "it has {} for {}; give one each",
            counted(found, "label"),
            counted(count, "example")
        );
        (0..count).collect()
    } else {
        let index: FxHashMap<&String, usize> = own.ids.iter().zip(0..).collect();
        let absent = |id| {
            Error::data(format!(
                "it has no label for the id {}; add one",
                quoted(id)
            ))
        };
        about
            .ids
            .iter()
            .map(|id| index.get(id).copied().ok_or_else(|| absent(id)))
            .collect::<Result<_>>()?
    };
    about.labels = own
        .labels
        .iter()
        .map(|labels| pick(labels, &places))
        .collect();
    if !own.weights.is_empty() {
        about.weights = pick(&own.weights, &places);
    }
    if !own.groups.is_empty() {
        about.groups = pick(&own.groups, &places);
    }
    if about.ids.is_empty() {
        about.ids = own.ids;
    }
    Ok(())
}

fn pick<T: Clone>(items: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| items[place].clone()).collect()
}
