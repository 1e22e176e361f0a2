//! The few examples that a figure has room for, and the labels that colour them.

use mercer::data::{Dataset, Targets, Task};

/// At most `limit` of `items`: the middle one of each of that many equal stretches.
pub(crate) fn thin<T: Clone>(items: &[T], limit: usize) -> Vec<T> {
    let indices = spaced_indices(items.len(), limit);
    indices.into_iter().map(|i| items[i].clone()).collect()
}

/// The indices that [`thin`] takes of `total` items.
pub(crate) fn spaced_indices(total: usize, limit: usize) -> Vec<usize> {
    let count = total.min(limit);
    (0..count)
        .map(|k| (2 * k + 1) * total / (2 * count))
        .collect()
}

/// The examples whose weight is not 0.
pub(crate) fn rows_that_count(data: &Dataset) -> Vec<usize> {
    let counts = |&row: &usize| data.weights().is_none_or(|weights| weights[row] > 0.0);
    (0..data.inputs().len()).filter(counts).collect()
}

/// What is known of each example.
pub(crate) enum Labels {
    Classes {
        names: Vec<String>,
        codes: Vec<usize>,
    },
    /// Of several targets, the first.
    Values(Vec<f64>),
    Unknown,
}

impl Labels {
    /// The labels of `data`, as a model of this `task` reads them, or else as they look.
    pub(crate) fn of(data: &Dataset, task: Task) -> Self {
        let Some(targets) = data.targets() else {
            return Self::Unknown;
        };
        let task = match task {
            Task::Describe => targets.guess_task(),
            task => task,
        };
        match targets.for_task(task) {
            Ok(Targets::Classes { names, codes }) => Self::Classes { names, codes },
            Ok(Targets::Values(values)) => Self::Values(values.iter().map(|row| row[0]).collect()),
            Ok(Targets::Survival { times, .. }) => Self::Values(times),
            _ => Self::Unknown,
        }
    }

    /// At most `limit` of the examples of `data`, ordered by label. Each class gets an equal share,
    /// so that small ones show.
    pub(crate) fn sample(&self, data: &Dataset, limit: usize) -> Vec<usize> {
        let mut rows = rows_that_count(data);
        match self {
            Self::Classes { codes, .. } => {
                rows.sort_by_key(|&row| codes[row]);
                let classes = runs_by_class(&rows, codes);
                let share = largest_share(&classes, limit);
                rows = classes
                    .iter()
                    .flat_map(|class| thin(class, share))
                    .collect();
            }
            Self::Values(values) => rows.sort_by(|&a, &b| values[a].total_cmp(&values[b])),
            Self::Unknown => {}
        }
        thin(&rows, limit)
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Classes { names, codes } => Self::Classes {
                names: names.clone(),
                codes: rows.iter().map(|&row| codes[row]).collect(),
            },
            Self::Values(values) => Self::Values(rows.iter().map(|&row| values[row]).collect()),
            Self::Unknown => Self::Unknown,
        }
    }
}

/// Cuts `rows`, which are ordered by class, wherever the class changes.
pub(crate) fn runs_by_class<'a>(rows: &'a [usize], codes: &[usize]) -> Vec<&'a [usize]> {
    rows.chunk_by(|&a, &b| codes[a] == codes[b]).collect()
}

/// The most examples, but at least 1, that each class may have for all to stay within `limit`.
fn largest_share(classes: &[&[usize]], limit: usize) -> usize {
    let total =
        |share: usize| -> usize { classes.iter().map(|class| class.len().min(share)).sum() };
    (1..=limit)
        .take_while(|&share| total(share) <= limit)
        .last()
        .unwrap_or(1)
}
