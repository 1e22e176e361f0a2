//! What is to be predicted.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::Matrix;
use crate::error::ensure;
use crate::{Error, Result};

/// The most classes that a classifier takes.
const MOST_CLASSES: usize = 1000;

/// The sort of answer that a model gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// One of several classes.
    Classify,
    /// One or more numbers.
    Regress,
    /// What is learned without labels: inliers, a density, or principal components.
    Describe,
}

impl Task {
    /// The name that `--task` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Classify => "classify",
            Self::Regress => "regress",
            Self::Describe => "describe",
        }
    }
}

impl FromStr for Task {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = [Self::Classify, Self::Regress, Self::Describe]
            .into_iter()
            .find(|task| task.name() == text);
        found.ok_or_else(|| {
            Error::usage(format!(
                "unknown task `{text}`; use classify, regress or describe"
            ))
        })
    }
}

/// The label of each example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Targets {
    /// Labels as typed. The task decides whether they are classes or numbers.
    Text(Vec<String>),
    /// Classes, in the order that a model's scores will have.
    Classes {
        /// The name of each class.
        names: Vec<String>,
        /// Each example's place in `names`.
        codes: Vec<usize>,
    },
    /// Numbers: a row an example, a column a target.
    Values(Matrix),
}

fn number(text: &str) -> Option<f64> {
    text.trim()
        .parse::<f64>()
        .ok()
        .filter(|value| value.is_finite())
}

impl Targets {
    /// The number of examples.
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Text(labels) => labels.len(),
            Self::Classes { codes, .. } => codes.len(),
            Self::Values(values) => values.rows(),
        }
    }

    pub(crate) fn select(&self, examples: &[usize]) -> Self {
        match self {
            Self::Text(labels) => Self::Text(super::pick(labels, examples)),
            Self::Classes { names, codes } => Self::Classes {
                names: names.clone(),
                codes: super::pick(codes, examples),
            },
            Self::Values(values) => Self::Values(values.select(examples)),
        }
    }

    /// Text is classes, unless it is all numbers that look measured: many distinct values, or seldom repeated ones.
    #[doc(hidden)]
    pub fn guess_task(&self) -> Task {
        let labels = match self {
            Self::Text(labels) => labels,
            Self::Classes { .. } => return Task::Classify,
            Self::Values(_) => return Task::Regress,
        };
        let Some(mut values) = labels
            .iter()
            .map(|label| number(label))
            .collect::<Option<Vec<f64>>>()
        else {
            return Task::Classify;
        };
        values.sort_by(f64::total_cmp);
        let counts: Vec<usize> = values.chunk_by(|a, b| a == b).map(<[f64]>::len).collect();
        let (fewest, most) = (
            counts.iter().min().unwrap_or(&0),
            counts.iter().max().unwrap_or(&0),
        );
        // Class codes are whole and, when there are many, about equally common. Counts and ages thin out in the tails.
        let classes = counts.len() <= 2
            || (values.iter().all(|value| value.fract() == 0.0)
                && 2 * counts.len() <= labels.len()
                && (counts.len() <= 12 || (*fewest >= 3 && *most <= 4 * fewest)));
        if classes {
            Task::Classify
        } else {
            Task::Regress
        }
    }

    /// The targets as [`Classes`](Self::Classes) or [`Values`](Self::Values), whichever `task` needs.
    ///
    /// Classes are sorted, by value if they are all numbers. `1`, `+1` and `1.0` are one class, spelled as first seen,
    /// and so are `True` and `TRUE`.
    #[doc(hidden)]
    pub fn for_task(&self, task: Task) -> Result<Self> {
        match (self, task) {
            (Self::Text(labels), Task::Classify) => classes(labels),
            (Self::Text(labels), _) => {
                let parse = |(i, label): (usize, &String)| {
                    let why = || {
                        format!(
                            "the label `{label}` of example {i} is no number; use --task classify"
                        )
                    };
                    number(label).ok_or_else(|| Error::data(why()))
                };
                let values = Matrix::new(
                    labels.len(),
                    1,
                    labels
                        .iter()
                        .enumerate()
                        .map(parse)
                        .collect::<Result<_>>()?,
                )?;
                values
                    .check_values()
                    .map_err(|error| error.at("the labels"))?;
                Ok(Self::Values(values))
            }
            (Self::Values(values), Task::Classify) => {
                ensure!(
                    values.columns() == 1,
                    "a classifier takes one label an example, not {}",
                    values.columns()
                );
                classes(
                    &values
                        .values()
                        .iter()
                        .map(f64::to_string)
                        .collect::<Vec<_>>(),
                )
            }
            (Self::Classes { names, codes }, Task::Regress) => {
                Self::Text(super::pick(names, codes)).for_task(task)
            }
            _ => Ok(self.clone()),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Text(_) => {}
            Self::Classes { names, codes } => {
                ensure!(
                    codes.iter().all(|&code| code < names.len()),
                    "a class code is beyond the {} names",
                    names.len()
                );
                check_count(names.len())?;
            }
            Self::Values(values) => {
                ensure!(values.columns() > 0, "the targets have no columns");
                values
                    .check_values()
                    .map_err(|error| error.at("the targets"))?;
            }
        }
        Ok(())
    }
}

/// What two spellings of one class have in common.
pub(crate) fn class_key(label: &str) -> String {
    match number(label) {
        // A leading zero marks a code, such as 007, and not a number.
        Some(value)
            if value.fract() == 0.0
                && value.abs() < 1e15
                && (value == 0.0 || !label.starts_with('0')) =>
        {
            (value as i64).to_string()
        }
        // Each program has its own letter case for these.
        _ if ["true", "false"]
            .iter()
            .any(|word| label.eq_ignore_ascii_case(word)) =>
        {
            label.to_lowercase()
        }
        _ => label.to_owned(),
    }
}

fn check_count(classes: usize) -> Result<()> {
    ensure!(
        classes <= MOST_CLASSES,
        "the labels hold {classes} distinct values, over the limit of {MOST_CLASSES} classes; \
         if they are measurements, use regression (--task regress)"
    );
    Ok(())
}

fn classes(labels: &[String]) -> Result<Targets> {
    let (mut spellings, mut keys) = (FxHashMap::default(), FxHashMap::default());
    let mut names: Vec<&String> = Vec::new();
    let mut code = |label| {
        *keys
            .entry(class_key(String::as_str(label)))
            .or_insert_with(|| {
                names.push(label);
                names.len() - 1
            })
    };
    let seen: Vec<usize> = labels
        .iter()
        .map(|label| *spellings.entry(label).or_insert_with(|| code(label)))
        .collect();
    check_count(names.len())?;
    let mut order: Vec<usize> = (0..names.len()).collect();
    match names
        .iter()
        .map(|name| number(name))
        .collect::<Option<Vec<f64>>>()
    {
        Some(values) => order.sort_by(|&a, &b| values[a].total_cmp(&values[b])),
        None => order.sort_by_key(|&class| names[class]),
    }
    let mut rank = vec![0; order.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(place, &class)| rank[class] = place);
    let names = order.iter().map(|&class| names[class].clone()).collect();
    Ok(Targets::Classes {
        names,
        codes: super::pick(&rank, &seen),
    })
}
