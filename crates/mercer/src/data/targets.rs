//! What is to be predicted.

use std::str::FromStr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Matrix, pick};
use crate::error::ensure;
use crate::{Error, Result, message, setting, sort};

/// The most classes that a classifier takes. More distinct labels are likely measurements, and an
/// SVM would fit a function for each pair.
const MOST_CLASSES: usize = 1000;
/// Up to this many distinct whole numbers are taken for class codes however uneven their counts.
const FEW_CODES: usize = 12;
/// More codes than that must each label at least this many examples.
const LEAST_CLASS_SIZE: usize = 3;
/// The commonest of many codes may be at most this many times as common as the rarest.
const MOST_IMBALANCE: usize = 4;
/// Whole numbers below this are exact in an f64, so distinct ones stay distinct classes.
const EXACT_INTEGERS: f64 = 1e15;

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
    /// The risk of an event, learned from times that may be censored.
    Survival,
}

impl Task {
    /// The name that the option `task` takes, and that this parses from.
    pub fn name(self) -> &'static str {
        match self {
            Self::Classify => "classify",
            Self::Regress => "regress",
            Self::Describe => "describe",
            Self::Survival => "survival",
        }
    }
}

impl FromStr for Task {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = [
            Self::Classify,
            Self::Regress,
            Self::Describe,
            Self::Survival,
        ]
        .into_iter()
        .find(|task| task.name() == text);
        found.ok_or_else(|| {
            Error::usage(format!(
                "unknown task `{text}`; use classify, regress, survival or describe"
            ))
        })
    }
}

/// The label of each example, which a model learns to predict.
///
/// [`Text`](Self::Text) is the simplest to give. The other variants settle the task themselves.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Targets {
    /// Labels as typed. The task decides whether they are classes or numbers.
    Text(Vec<String>),
    /// Classes, in the order that a model's scores will have.
    Classes {
        /// The name of each class.
        names: Vec<String>,
        /// Each example's index in `names`.
        codes: Vec<usize>,
    },
    /// Numbers: a row an example, a column a target.
    Values(Matrix),
    /// Times to an event.
    Survival {
        /// When each example had its event, or was last seen without it.
        times: Vec<f64>,
        /// Whether the event was seen. If not, the example is censored at its time.
        events: Vec<bool>,
    },
}

impl Targets {
    /// A row for each of `rows`: its numbers, or a 1 in the column of its class, or for a time to
    /// an event how much sooner than usual it came. Text has no columns.
    pub(crate) fn as_numbers(&self, rows: &[usize]) -> Matrix {
        match self {
            Self::Text(_) => Matrix::zeros(rows.len(), 0),
            Self::Classes { names, codes } => Matrix::from_fn(rows.len(), names.len(), |i, k| {
                f64::from(codes[rows[i]] == k)
            }),
            Self::Values(values) => values.select(rows),
            Self::Survival { times, events } => {
                martingale_residuals(&pick(times, rows), &pick(events, rows))
            }
        }
    }

    /// The number of examples.
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Text(labels) => labels.len(),
            Self::Classes { codes, .. } => codes.len(),
            Self::Values(values) => values.rows(),
            Self::Survival { times, .. } => times.len(),
        }
    }

    pub(crate) fn select(&self, examples: &[usize]) -> Self {
        match self {
            Self::Text(labels) => Self::Text(pick(labels, examples)),
            Self::Classes { names, codes } => Self::Classes {
                names: names.clone(),
                codes: pick(codes, examples),
            },
            Self::Values(values) => Self::Values(values.select(examples)),
            Self::Survival { times, events } => Self::Survival {
                times: pick(times, examples),
                events: pick(events, examples),
            },
        }
    }

    /// Text is classes, unless it is all numbers that look measured: many distinct values, or
    /// seldom repeated ones.
    #[doc(hidden)]
    pub fn guess_task(&self) -> Task {
        let is_measured = match self {
            Self::Text(labels) => numbers(labels).is_some_and(|values| !are_class_codes(values)),
            Self::Classes { .. } => false,
            Self::Values(_) => true,
            Self::Survival { .. } => return Task::Survival,
        };
        if is_measured {
            Task::Regress
        } else {
            Task::Classify
        }
    }

    /// A label such as `unknown` or `$1,200` that would make a class of each of many measurements.
    pub(crate) fn word_among_measurements(&self) -> Option<&str> {
        let Self::Text(labels) = self else {
            return None;
        };
        let word = labels.iter().find(|label| number(label).is_none())?;
        let is_ornament = |letter: char| "$€£¥%, ".contains(letter);
        let is_amount = |label: &&String| number(&label.replace(is_ornament, "")).is_some();
        let distinct: FxHashSet<&String> = labels.iter().collect();
        let amounts = distinct.into_iter().filter(is_amount).count();
        (amounts > FEW_CODES && 2 * amounts > labels.len()).then_some(word)
    }

    /// The targets as [`Classes`](Self::Classes), [`Values`](Self::Values) or
    /// [`Survival`](Self::Survival), whichever `task` needs.
    ///
    /// Classes are sorted, by value if they are all numbers. `1`, `+1` and `1.0` are one class,
    /// spelled as first seen, and so are `True` and `TRUE`.
    #[doc(hidden)]
    pub fn for_task(&self, task: Task) -> Result<Self> {
        match (self, task) {
            (Self::Survival { .. }, Task::Classify | Task::Regress) => Err(Error::usage(message![
                "the labels are times to an event, which only the learner `cox` takes; \
                 use that, or leave out ",
                setting("event")
            ])),
            (Self::Survival { .. }, _) => Ok(self.clone()),
            (_, Task::Survival) => Err(Error::usage(message![
                "a survival model needs to know which examples had their event; give that with ",
                setting("event")
            ])),
            (Self::Text(labels), Task::Classify) => as_classes(labels),
            (Self::Text(labels), _) => as_values(labels),
            (Self::Values(values), Task::Classify) => {
                ensure!(
                    values.columns() == 1,
                    "a classifier takes one label an example, not {}",
                    values.columns()
                );
                let labels: Vec<String> = values.values().iter().map(f64::to_string).collect();
                as_classes(&labels)
            }
            (Self::Classes { names, codes }, Task::Regress) => as_values(&pick(names, codes)),
            _ => Ok(self.clone()),
        }
    }

    /// Checks what the variants' own types cannot.
    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Text(_) => {}
            Self::Classes { names, codes } => {
                ensure!(
                    codes.iter().all(|&code| code < names.len()),
                    "a class code is beyond the {} names",
                    names.len()
                );
                check_class_count(names.len())?;
            }
            Self::Values(values) => {
                ensure!(values.columns() > 0, "the targets have no columns");
                values
                    .check_values()
                    .map_err(|error| error.at("the targets"))?;
            }
            Self::Survival { times, events } => {
                ensure!(
                    times.len() == events.len(),
                    "there are {} times and {} events; give one of each an example",
                    times.len(),
                    events.len()
                );
                for (example, time) in times.iter().enumerate() {
                    ensure!(
                        time.is_finite() && *time >= 0.0,
                        "example {example} (from 0) has the time {time}; \
                         a time to an event must be finite and not negative"
                    );
                }
            }
        }
        Ok(())
    }
}

/// Each example's events less those that were to be expected by its time, if all had one hazard.
/// That is the gradient of Cox's likelihood at equal risks, so what predicts it predicts risk.
fn martingale_residuals(times: &[f64], events: &[bool]) -> Matrix {
    let order = sort::order_of(times);
    let mut residuals = Matrix::zeros(times.len(), 1);
    let mut at_risk = times.len();
    // Nelson and Aalen's estimate of the cumulative hazard.
    let mut hazard = 0.0;
    for tied in order.chunk_by(|&a, &b| times[a] == times[b]) {
        hazard += tied.iter().filter(|&&i| events[i]).count() as f64 / at_risk as f64;
        at_risk -= tied.len();
        for &i in tied {
            residuals.row_mut(i)[0] = f64::from(events[i]) - hazard;
        }
    }
    residuals
}

/// The finite number that `label` spells, if any.
fn number(label: &str) -> Option<f64> {
    let value: f64 = label.trim().parse().ok()?;
    value.is_finite().then_some(value)
}

/// The numbers that `labels` spell, if they all do.
fn numbers(labels: &[String]) -> Option<Vec<f64>> {
    labels.iter().map(|label| number(label)).collect()
}

/// Whether numeric labels look like the codes of classes, and not like measurements.
fn are_class_codes(mut values: Vec<f64>) -> bool {
    sort::numbers(&mut values);
    let counts: Vec<usize> = values.chunk_by(|a, b| a == b).map(<[f64]>::len).collect();
    if counts.len() <= 2 {
        return true;
    }
    let are_whole = values.iter().all(|value| value.fract() == 0.0);
    let are_repeated = 2 * counts.len() <= values.len();
    // Many classes are about equally common, whereas counts and ages thin out in the tails.
    let rarest = counts.iter().copied().min().unwrap_or(0);
    let commonest = counts.iter().copied().max().unwrap_or(0);
    let are_balanced = rarest >= LEAST_CLASS_SIZE && commonest <= MOST_IMBALANCE * rarest;
    are_whole && are_repeated && (counts.len() <= FEW_CODES || are_balanced)
}

/// What two spellings of one class have in common.
pub(crate) fn class_key(label: &str) -> String {
    if let Some(value) = number(label) {
        let is_whole = value.fract() == 0.0 && value.abs() < EXACT_INTEGERS;
        // A leading zero marks a code, such as 007, and not a number.
        let is_padded = label.starts_with('0') && value != 0.0;
        if is_whole && !is_padded {
            return (value as i64).to_string();
        }
    }
    // Each program has its own letter case for these.
    if label.eq_ignore_ascii_case("true") || label.eq_ignore_ascii_case("false") {
        return label.to_lowercase();
    }
    label.to_owned()
}

fn check_class_count(classes: usize) -> Result<()> {
    ensure!(
        classes <= MOST_CLASSES,
        [
            "the labels hold {classes} distinct values, over the limit of {MOST_CLASSES} classes; \
             if they are measurements, use regression (",
            setting("task").to("regress"),
            ")"
        ]
    );
    Ok(())
}

/// Labels as one column of numbers.
fn as_values(labels: &[String]) -> Result<Targets> {
    let mut values = Vec::with_capacity(labels.len());
    for (i, label) in labels.iter().enumerate() {
        let Some(value) = number(label) else {
            return Err(Error::data(message![
                "the label `{label}` of example {i} is no number; use ",
                setting("task").to("classify")
            ]));
        };
        values.push(value);
    }
    let values = Matrix::new(labels.len(), 1, values)?;
    values
        .check_values()
        .map_err(|error| error.at("the labels"))?;
    Ok(Targets::Values(values))
}

/// Labels as sorted classes.
fn as_classes(labels: &[String]) -> Result<Targets> {
    // Number the classes as they first appear. A key is costly, so each spelling gets one once.
    let mut names = Vec::new();
    let mut code_of_key = FxHashMap::default();
    let mut code_of_spelling = FxHashMap::default();
    let mut codes = Vec::with_capacity(labels.len());
    for label in labels {
        let code = code_of_spelling.entry(label).or_insert_with(|| {
            *code_of_key.entry(class_key(label)).or_insert_with(|| {
                names.push(label.clone());
                names.len() - 1
            })
        });
        codes.push(*code);
    }
    check_class_count(names.len())?;

    let mut order: Vec<usize> = (0..names.len()).collect();
    match numbers(&names) {
        Some(values) => sort::by_value(&mut order, |&code| values[code]),
        None => sort::by_key(&mut order, |&code| &names[code]),
    }
    let mut sorted_code = vec![0; order.len()];
    for (rank, &code) in order.iter().enumerate() {
        sorted_code[code] = rank;
    }
    Ok(Targets::Classes {
        names: pick(&names, &order),
        codes: pick(&sorted_code, &codes),
    })
}
