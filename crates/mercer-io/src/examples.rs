//! What every reader hands over, and its way into a data set.

use mercer::Result;
use mercer::data::{Dataset, Inputs, Matrix};

use crate::error::{listed, quoted};
use crate::job::Job;
use crate::labels;

pub(crate) struct Examples {
    pub(crate) inputs: Inputs,
    pub(crate) columns: Vec<String>,
    pub(crate) about: About,
}

/// What is known about each example. Whatever is not known is empty.
#[derive(Default)]
pub(crate) struct About {
    pub(crate) ids: Vec<String>,
    /// A list for each label column.
    pub(crate) labels: Vec<Vec<String>>,
    pub(crate) weights: Vec<f64>,
    pub(crate) groups: Vec<String>,
    /// The further inputs of mixed data, each with its name and its columns' names.
    pub(crate) covariates: Vec<(String, Matrix, Vec<String>)>,
}

impl About {
    /// What messages call an example.
    pub(crate) fn name(&self, example: usize) -> String {
        format!(
            "example {}",
            self.ids
                .get(example)
                .map_or(example.to_string(), |id| quoted(id))
        )
    }

    /// A lone example, named after its file.
    pub(crate) fn lone(path: &std::path::Path) -> Self {
        Self {
            ids: vec![
                path.file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
            ],
            ..Self::default()
        }
    }
}

impl Examples {
    pub(crate) fn into_dataset(self, job: &Job) -> Result<Dataset> {
        let Self {
            mut inputs,
            mut columns,
            mut about,
        } = self;
        let count = inputs.len();
        if let Some(path) = &job.settings.labels {
            labels::join(path, &mut about, count, job).map_err(|error| error.at(path.display()))?;
        }
        job.learn().kind = inputs.kind().to_string();
        if !about.covariates.is_empty() {
            let mut parts = vec![(job.learn().main.clone(), inputs)];
            for (name, matrix, names) in about.covariates {
                parts.push((name, Inputs::Dense(matrix)));
                columns.extend(names);
            }
            job.note(&format!(
                "the inputs are named {}",
                listed(parts.iter().map(|part| &part.0))
            ));
            inputs = Inputs::Named(parts);
        }
        let ids = if about.ids.is_empty() {
            (0..count).map(|row| row.to_string()).collect()
        } else {
            about.ids
        };
        let mut data = Dataset::new(inputs)?.with_ids(ids)?.with_columns(columns)?;
        match labels::targets(about.labels, job)? {
            Some(targets) => data = data.with_targets(targets)?,
            None if job.options.labels_needed => {
                bail!("it holds no labels; give them with --labels FILE")
            }
            None => {}
        }
        for (option, found) in [
            ("example-weight", about.weights.len()),
            ("group", about.groups.len()),
        ] {
            let is_needed = job.is_given(option) && job.earlier.is_none();
            ensure!(
                found > 0 || !is_needed,
                "neither it nor the labels have the column that --{option} names"
            );
        }
        // Data to predict may leave its weights blank or zero.
        let known = about
            .weights
            .iter()
            .filter(|weight| !weight.is_nan())
            .count();
        if 0 < known && known < count {
            job.warn("some example weights are missing, so none is used");
        } else if known == count
            && (job.earlier.is_none() || about.weights.iter().any(|&weight| weight != 0.0))
        {
            data = data.with_weights(about.weights)?;
        }
        if !about.groups.is_empty() {
            data = data.with_groups(about.groups)?;
        }
        job.record(data)
    }
}
