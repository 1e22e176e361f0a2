//! The few examples that a figure has room for, and what colours them.

use mercer::data::{Dataset, Targets, Task};

/// At most `most` of `items`, evenly spaced.
pub(crate) fn thin<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    let count = items.len().min(most);
    (0..count)
        .map(|k| items[(2 * k + 1) * items.len() / (2 * count)].clone())
        .collect()
}

pub(crate) fn places(count: usize, most: usize) -> Vec<usize> {
    thin(&(0..count).collect::<Vec<_>>(), most)
}

/// What is known of each example.
pub(crate) enum Labels {
    Classes {
        names: Vec<String>,
        codes: Vec<usize>,
    },
    Values(Vec<f64>),
    Unknown,
}

impl Labels {
    /// The labels of `data`, as a model of this `task` reads them, or else as they look.
    pub(crate) fn of(data: &Dataset, task: Task) -> Self {
        let task = |targets: &Targets| {
            if task == Task::Describe {
                targets.guess_task()
            } else {
                task
            }
        };
        match data
            .targets()
            .and_then(|targets| targets.for_task(task(targets)).ok())
        {
            Some(Targets::Classes { names, codes }) => Self::Classes { names, codes },
            Some(Targets::Values(values)) => {
                Self::Values(values.iter().map(|row| row[0]).collect())
            }
            _ => Self::Unknown,
        }
    }

    /// At most `most` of the examples of `data` that count, ordered by label. Small classes get an equal share.
    pub(crate) fn sample(&self, data: &Dataset, most: usize) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..data.inputs().len()).collect();
        rows.retain(|&row| data.weights().is_none_or(|weights| weights[row] > 0.0));
        match self {
            Self::Classes { codes, .. } => {
                rows.sort_by_key(|&row| codes[row]);
                let classes: Vec<&[usize]> = rows.chunk_by(|&a, &b| codes[a] == codes[b]).collect();
                let fits = |each: &usize| {
                    classes
                        .iter()
                        .map(|class| class.len().min(*each))
                        .sum::<usize>()
                        <= most
                };
                let each = (1..=most).take_while(fits).last().unwrap_or(1);
                rows = classes.iter().flat_map(|class| thin(class, each)).collect();
            }
            Self::Values(values) => rows.sort_by(|&a, &b| values[a].total_cmp(&values[b])),
            Self::Unknown => {}
        }
        thin(&rows, most)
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
