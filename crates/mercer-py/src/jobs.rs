//! The core's functions.

use std::ffi::OsString;
use std::path::PathBuf;

use mercer::metrics::Scores;
use mercer_io::ReadOptions;
use mercer_report::Report;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Table, table};
use crate::dataset::{Batch, describe};
use crate::model::Model;
use crate::options::Choices;
use crate::reports::page;
use crate::session::Session;

#[pyfunction]
pub(crate) fn fit(py: Python<'_>, batch: Batch<'_>, choices: Choices, session: &Session) -> PyResult<Model> {
    let data = batch.take(session)?;
    session.run(py, |context| mercer::fit(&data()?, &choices.options()?, context)).map(Model)
}

#[pyfunction]
pub(crate) fn gram<'py>(
    py: Python<'py>,
    batch: Batch<'_>,
    other: Option<Batch<'_>>,
    choices: Choices,
    session: &Session,
) -> PyResult<Table<'py>> {
    let (data, other) = (batch.take(session)?, other.map(|other| other.take(session)).transpose()?);
    let matrix = session.run(py, |context| {
        mercer::gram(&data()?, other.map(|other| other()).transpose()?.as_ref(), &choices.options()?, context)
    })?;
    table(py, matrix.values)
}

/// Each metric's name and value, the main one first.
type Metrics = Vec<(&'static str, f64)>;

/// The model's metrics, the baseline's name, and the baseline's metrics.
#[pyfunction]
pub(crate) fn evaluate(
    py: Python<'_>,
    batch: Batch<'_>,
    choices: Choices,
    folds: usize,
    repeats: usize,
    session: &Session,
) -> PyResult<(Metrics, &'static str, Metrics)> {
    let data = batch.take(session)?;
    let done = session.run(py, |context| mercer::evaluate(&data()?, &choices.options()?, folds, repeats, context))?;
    let metrics = |scores: &Scores| scores.metrics.iter().map(|metric| (metric.name, metric.value)).collect();
    Ok((metrics(&done.scores), done.baseline_name, metrics(&done.baseline)))
}

/// The two-sample test between two batches, or between the two classes of one.
#[pyfunction]
pub(crate) fn compare<'py>(
    py: Python<'py>,
    batch: Batch<'_>,
    other: Option<Batch<'_>>,
    choices: Choices,
    permutations: usize,
    session: &Session,
) -> PyResult<Bound<'py, PyDict>> {
    let (data, other) = (batch.take(session)?, other.map(|other| other.take(session)).transpose()?);
    let done = session.run(py, |context| match other {
        Some(other) => mercer::compare_sets(&data()?, &other()?, &choices.options()?, permutations, context),
        None => mercer::compare(&data()?, &choices.options()?, permutations, context),
    })?;
    let facts = PyDict::new(py);
    facts.set_item("report", page(&Report::comparison(&done)))?;
    facts.set_item("statistic", done.statistic)?;
    facts.set_item("p_value", done.p_value)?;
    facts.set_item("biased", done.biased)?;
    facts.set_item("null", PyArray1::from_vec(py, done.null))?;
    facts.set_item("embedding", done.embedding.to_string())?;
    facts.set_item("kernel", done.kernel.to_string())?;
    facts.set_item("approximation", done.approximation.map(|it| (it.method, it.size, it.error)))?;
    Ok(facts)
}

#[pyfunction]
pub(crate) fn read<'py>(
    py: Python<'py>,
    path: PathBuf,
    settings: Vec<(String, String)>,
    like: Option<Bound<'_, Model>>,
    session: &Session,
) -> PyResult<Bound<'py, PyDict>> {
    let like = like.as_ref().map(|model| &model.get().0);
    let data = session.run(py, |context| {
        let mut options = ReadOptions::default();
        settings.iter().try_for_each(|(name, value)| options.set(name, value))?;
        if let Some(model) = like {
            options = options.like(model.kind(), model.columns(), model.recipe());
        }
        mercer_io::read(&path, &options, context)
    })?;
    describe(py, &data)
}

/// Runs the `mercer` command, and gives its exit code. The first argument is the program's name.
#[pyfunction]
pub(crate) fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| mercer_cli::run(arguments))
}
