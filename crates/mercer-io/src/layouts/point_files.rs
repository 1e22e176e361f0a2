//! Bags that have files of their own. Small ones are loaded, and large ones stay on disk.

use std::sync::Arc;

use mercer::data::{Bags, Cohort, Inputs, Kind};
use mercer::{Result, message};

use crate::job::Job;
use crate::readers::source::Source;
use crate::schema::columns::Selector;
use crate::schema::parts::{DatasetParts, Metadata};
use crate::wording::{counted, see};
use crate::{limits, points};

/// The options that act on files of points.
pub(super) const OPTIONS: &[&str] = &[
    "columns",
    "drop",
    "missing",
    "weight",
    "compensate",
    "spillover",
    "arcsinh",
    "subsample",
];

/// Up to this many points in all are held in memory.
const MAX_LOADED_POINTS: usize = 200_000;
/// Loaded points may take this fraction of the memory budget, as training copies them.
const BUDGET_SHARE: usize = 4;

/// A file that is one example, or with the kind vector, one for each point.
pub(super) fn read_lone(source: &Source, job: &Job) -> Result<DatasetParts> {
    job.allow_options("a file of points", OPTIONS)?;
    let sources = &[vec![source.clone()]];
    let selector = Selector::of(job);
    if job.wanted_kind() != Some(Kind::Vector) {
        return read(sources, selector, Metadata::of_file(source.path()), job);
    }
    let files = points::survey(sources, selector, job.settings.weight.as_deref(), job)?;
    let loaded = files.load(job.context)?;
    let metadata = Metadata {
        weights: loaded.weights,
        ..Metadata::default()
    };
    let inputs = Inputs::Dense(loaded.points);
    let parts = DatasetParts::new(inputs, files.columns().to_vec(), metadata);
    Ok(parts.prepared_by(loaded.preparations))
}

/// The files of each example, given the example of each of `sources`.
pub(super) fn pool(sources: Vec<Source>, example_of_file: &[usize], job: &Job) -> Vec<Vec<Source>> {
    let files = sources.len();
    let examples = example_of_file.iter().max().map_or(0, |last| last + 1);
    let mut bags = vec![Vec::new(); examples];
    for (source, &example) in sources.into_iter().zip(example_of_file) {
        bags[example].push(source);
    }
    if examples < files {
        let examples = counted(examples, "example");
        job.note(message![
            "pooled the {files} files into {examples}, as some share an id",
            see("id")
        ]);
    }
    bags
}

/// `sources` has the files of each bag.
pub(super) fn read(
    sources: &[Vec<Source>],
    selector: Selector,
    metadata: Metadata,
    job: &Job,
) -> Result<DatasetParts> {
    let files = points::survey(sources, selector, job.settings.weight.as_deref(), job)?;
    let paths = |files: &Vec<Source>| files.iter().map(|it| it.path().to_owned()).collect();
    job.point_files.replace(sources.iter().map(paths).collect());
    let columns = files.columns().to_vec();
    let points = files.total_points();
    let fits = || limits::check_memory(BUDGET_SHARE * points * columns.len(), job.context).is_ok();
    if points > MAX_LOADED_POINTS || !fits() {
        let inputs = Inputs::Cohort(Cohort::new(Arc::new(files)));
        return Ok(DatasetParts::new(inputs, columns, metadata));
    }
    let loaded = files.load(job.context)?;
    let mut bags = Bags::new(loaded.points, loaded.offsets)?;
    if !loaded.weights.is_empty() {
        bags = bags.with_weights(loaded.weights)?;
    }
    Ok(DatasetParts::new(Inputs::Bags(bags), columns, metadata).prepared_by(loaded.preparations))
}
