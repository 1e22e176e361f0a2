//! The core's functions: fitting, kernel matrices, two-sample tests and the command.

use std::ffi::OsString;

use mercer_report::Report;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::{NumpyMatrix, NumpyVector, numpy_matrix};
use crate::dataset::{Batch, OwnedBatch};
use crate::messages::{Finding, findings};
use crate::model::{Approximation, Model};
use crate::options::Choices;
use crate::reports::Page;
use crate::session::Session;

#[pyfunction]
pub(crate) fn fit(
    py: Python<'_>,
    batch: Batch<'_>,
    choices: Choices,
    session: &Session,
) -> PyResult<Model> {
    let batch = batch.copy(session)?;
    let model = session.run(py, |context| {
        mercer::fit(
            &batch.into_training_set()?,
            &choices.into_options()?,
            context,
        )
    })?;
    Ok(Model(model))
}

#[pyfunction]
pub(crate) fn gram<'py>(
    py: Python<'py>,
    batch: Batch<'_>,
    other: Option<Batch<'_>>,
    choices: Choices,
    session: &Session,
) -> PyResult<NumpyMatrix<'py>> {
    let batch = batch.copy(session)?;
    let other = other.map(|other| other.copy(session)).transpose()?;
    let matrix = session.run(py, |context| {
        let data = batch.into_training_set()?;
        let other = other.map(OwnedBatch::into_dataset).transpose()?;
        mercer::gram(&data, other.as_ref(), &choices.into_options()?, context)
    })?;
    numpy_matrix(py, matrix.values)
}

/// The fields of `mercer.Comparison`.
#[derive(IntoPyObject)]
pub(crate) struct Comparison<'py> {
    statistic: f64,
    p_value: f64,
    biased: f64,
    null: NumpyVector<'py>,
    embedding: String,
    kernel: String,
    approximation: Option<Approximation>,
    findings: Vec<Finding>,
    report: Page,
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
) -> PyResult<Comparison<'py>> {
    let batch = batch.copy(session)?;
    let other = other.map(|other| other.copy(session)).transpose()?;
    let comparison = session.run(py, |context| {
        let data = batch.into_training_set()?;
        let other = other.map(OwnedBatch::into_dataset).transpose()?;
        let options = choices.into_options()?;
        match other {
            Some(other) => mercer::compare_sets(&data, &other, &options, permutations, context),
            None => mercer::compare(&data, &options, permutations, context),
        }
    })?;
    let report = Page::from(Report::comparison(&comparison));
    Ok(Comparison {
        statistic: comparison.statistic,
        p_value: comparison.p_value,
        biased: comparison.biased,
        findings: findings(&comparison.findings),
        null: PyArray1::from_vec(py, comparison.null),
        embedding: comparison.embedding.to_string(),
        kernel: comparison.kernel.to_string(),
        approximation: comparison.approximation.map(Approximation::from),
        report,
    })
}

/// Runs the `mercer` command, and gives its exit code. The first argument is the program's name.
#[pyfunction]
pub(crate) fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| mercer_cli::run(arguments))
}
