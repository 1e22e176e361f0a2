//! The core's functions.

use std::ffi::OsString;
use std::path::PathBuf;

use mercer::metrics::Scores;
use mercer_io::ReadOptions;
use mercer_report::Report;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::arrays::{Table, table};
use crate::dataset::{Batch, describe};
use crate::model::Model;
use crate::options::Choices;
use crate::reports::page;
use crate::session::Session;

#[pyfunction]
pub(crate) fn fit(
    py: Python<'_>,
    batch: Batch<'_>,
    choices: Choices,
    session: &Session,
) -> PyResult<Model> {
    let data = batch.take(session)?;
    session
        .run(py, |context| {
            mercer::fit(&data()?, &choices.options()?, context)
        })
        .map(Model)
}

#[pyfunction]
pub(crate) fn gram<'py>(
    py: Python<'py>,
    batch: Batch<'_>,
    other: Option<Batch<'_>>,
    choices: Choices,
    session: &Session,
) -> PyResult<Table<'py>> {
    let (data, other) = (
        batch.take(session)?,
        other.map(|other| other.take(session)).transpose()?,
    );
    let matrix = session.run(py, |context| {
        mercer::gram(
            &data()?,
            other.map(|other| other()).transpose()?.as_ref(),
            &choices.options()?,
            context,
        )
    })?;
    table(py, matrix.values)
}

/// The fields of `mercer.Evaluation`.
#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    batch: Batch<'_>,
    choices: Choices,
    folds: usize,
    repeats: usize,
    session: &Session,
) -> PyResult<Bound<'py, PyDict>> {
    let data = batch.take(session)?;
    let done = session.run(py, |context| {
        mercer::evaluate(&data()?, &choices.options()?, folds, repeats, context)
    })?;
    let values = |scores: &Scores| {
        scores
            .metrics
            .iter()
            .map(|metric| (metric.name, metric.value))
            .into_py_dict(py)
    };
    let spreads = done
        .scores
        .metrics
        .iter()
        .map(|metric| (metric.name, metric.spread.unwrap_or(f64::NAN)));
    let facts = PyDict::new(py);
    facts.set_item("metric", done.scores.metrics[0].name)?;
    facts.set_item("score", done.scores.score())?;
    facts.set_item("metrics", values(&done.scores)?)?;
    facts.set_item("spreads", spreads.into_py_dict(py)?)?;
    facts.set_item("baseline", done.baseline_name)?;
    facts.set_item("baseline_score", done.baseline.score())?;
    facts.set_item("baseline_metrics", values(&done.baseline)?)?;
    facts.set_item("classes", done.scores.classes)?;
    facts.set_item("confusion", done.scores.confusion)?;
    Ok(facts)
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
    let (data, other) = (
        batch.take(session)?,
        other.map(|other| other.take(session)).transpose()?,
    );
    let done = session.run(py, |context| match other {
        Some(other) => mercer::compare_sets(
            &data()?,
            &other()?,
            &choices.options()?,
            permutations,
            context,
        ),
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
    facts.set_item(
        "approximation",
        done.approximation.map(|it| (it.method, it.size, it.error)),
    )?;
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
        settings
            .iter()
            .try_for_each(|(name, value)| options.set(name, value))?;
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
