//! What every layout hands over, and its way into a data set.

use std::path::Path;

use mercer::data::{Dataset, Inputs, Task};
use mercer::{Result, setting};

use super::features::{Encoded, Preparation};
use super::labels;
use crate::job::Job;
use crate::readers::source;
use crate::wording::{listed, quoted};

pub(crate) struct DatasetParts {
    /// The main input, and the names of its value columns.
    pub(crate) inputs: Inputs,
    columns: Vec<String>,
    /// For each of those, the column of the table that it was made from.
    sources: Vec<String>,
    preparations: Vec<Preparation>,
    pub(crate) metadata: Metadata,
}

/// What is known about each example, beside its main input. Whatever is not known is empty.
#[derive(Default)]
pub(crate) struct Metadata {
    pub(crate) ids: Vec<String>,
    /// A list for each label column.
    pub(crate) labels: Vec<Vec<String>>,
    /// Whether the file declares its labels to be classes or numbers.
    pub(crate) task: Option<Task>,
    pub(crate) weights: Vec<f64>,
    pub(crate) groups: Vec<String>,
    pub(crate) batches: Vec<String>,
    pub(crate) folds: Vec<String>,
    /// The time of each example.
    pub(crate) order: Vec<f64>,
    pub(crate) covariates: Vec<Covariate>,
    /// The places in the file of the examples that were dropped, in rising order.
    pub(crate) dropped: Vec<usize>,
}

/// A further input of mixed data.
pub(crate) struct Covariate {
    pub(crate) name: String,
    pub(crate) features: Encoded,
}

impl Metadata {
    /// That of a lone example, which is named after its file.
    pub(crate) fn of_file(path: &Path) -> Self {
        Self::new(vec![source::file_name(path)], None)
    }

    pub(crate) fn new(ids: Vec<String>, labels: Option<Vec<String>>) -> Self {
        Self {
            ids,
            labels: labels.into_iter().collect(),
            ..Self::default()
        }
    }

    /// The place in the file of each of the `count` examples that were kept.
    pub(crate) fn places(&self, count: usize) -> impl Iterator<Item = usize> {
        let all = 0..count + self.dropped.len();
        all.filter(|place| self.dropped.binary_search(place).is_err())
    }

    /// What messages call an example.
    pub(crate) fn describe(&self, example: usize) -> String {
        match self.ids.get(example) {
            Some(id) => format!("example {}", quoted(id)),
            None => format!("example {example}"),
        }
    }
}

impl DatasetParts {
    pub(crate) fn new(inputs: Inputs, columns: Vec<String>, metadata: Metadata) -> Self {
        Self {
            inputs,
            sources: columns.clone(),
            columns,
            preparations: Vec::new(),
            metadata,
        }
    }

    pub(crate) fn of_vectors(features: Encoded, metadata: Metadata) -> Self {
        Self {
            sources: features.sources,
            preparations: features.preparations,
            ..Self::new(Inputs::Dense(features.matrix), features.names, metadata)
        }
    }

    /// Says what was done to the columns of the main input, which has to be vectors or bags.
    pub(crate) fn prepared_by(self, preparations: Vec<Preparation>) -> Self {
        Self {
            preparations,
            ..self
        }
    }

    pub(crate) fn into_dataset(mut self, job: &Job) -> Result<Dataset> {
        let count = self.inputs.len();
        job.learn().kind = self.inputs.kind().to_string();
        if !self.metadata.covariates.is_empty() {
            self = self.into_mixed(job);
        }
        let mut metadata = self.metadata;
        if metadata.ids.is_empty() {
            metadata.ids = metadata
                .places(count)
                .map(|place| place.to_string())
                .collect();
        }
        let mut data = Dataset::new(self.inputs)?
            .with_ids(metadata.ids)?
            .with_columns(self.columns)?
            .with_sources(&self.sources);
        for preparation in &self.preparations {
            data = preparation.declare(data)?;
        }
        let labelled = labels::stand_in_for_missing(&mut metadata.labels, job);
        match labels::targets(metadata.labels, job)? {
            Some(targets) => {
                // Labels stay as typed if they suggest the declared task by themselves, or cannot
                // serve it, as words cannot serve a regression.
                let task = metadata.task.filter(|&task| task != targets.guess_task());
                let declared = task.and_then(|task| targets.for_task(task).ok());
                data = data.with_targets(declared.unwrap_or(targets))?;
            }
            None if job.options.labels_needed => bail!(
                "it holds no labels; give them with ",
                setting("labels").to("FILE")
            ),
            None => {}
        }
        check_found("example-weight", !metadata.weights.is_empty(), job)?;
        check_found("group", !metadata.groups.is_empty(), job)?;
        check_found("batch", !metadata.batches.is_empty(), job)?;
        check_found("fold-column", !metadata.folds.is_empty(), job)?;
        check_found("order", !metadata.order.is_empty(), job)?;
        if are_usable_weights(&metadata.weights, count, job) {
            data = data.with_weights(metadata.weights)?;
        }
        if !metadata.folds.is_empty() {
            data = data.with_folds(metadata.folds)?;
        }
        if !metadata.order.is_empty() {
            data = data.with_order(metadata.order)?;
        }
        if !metadata.groups.is_empty() {
            data = data.with_groups(metadata.groups)?;
        }
        if !metadata.batches.is_empty() {
            data = data.with_batches(metadata.batches)?;
        }
        Ok(match labelled {
            Some(examples) => data.select(&examples),
            None => data,
        })
    }

    /// Makes named inputs of the main one and the covariates, whose columns follow its own.
    fn into_mixed(mut self, job: &Job) -> Self {
        let mut inputs = vec![(job.learn().main_input.clone(), self.inputs)];
        for Covariate { name, features } in std::mem::take(&mut self.metadata.covariates) {
            for preparation in features.preparations {
                let preparation = preparation.shifted(self.columns.len());
                self.preparations.push(preparation);
            }
            self.columns.extend(features.names);
            self.sources.extend(features.sources);
            inputs.push((name, Inputs::Dense(features.matrix)));
        }
        let names = listed(inputs.iter().map(|(name, _)| name));
        job.note(format!("the inputs are named {names}"));
        self.inputs = Inputs::Named(inputs);
        self
    }
}

/// A column that an option names may be in the data or in the file of labels, so it is only now
/// known to be absent.
fn check_found(option: &str, is_found: bool, job: &Job) -> Result<()> {
    ensure!(
        is_found || !job.is_given(option) || job.is_replay(),
        "neither it nor the labels have the column that ",
        setting(option),
        " names"
    );
    Ok(())
}

/// Data to predict may leave its weights blank or zero.
fn are_usable_weights(weights: &[f64], examples: usize, job: &Job) -> bool {
    let known = weights.iter().filter(|weight| !weight.is_nan()).count();
    if 0 < known && known < examples {
        job.warn("some example weights are missing, so none is used");
    }
    known == examples && (!job.is_replay() || weights.iter().any(|&weight| weight != 0.0))
}
