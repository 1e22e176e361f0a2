//! Explanations and reports.

use std::path::PathBuf;

use mercer::data::Dataset;
use mercer::explain::Explained;
use mercer_report::Report;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::dataset::Batch;
use crate::model::Model;
use crate::options::Choices;
use crate::session::{Session, raise};

/// The fields of `mercer.Report`.
pub(crate) type Page = (String, String, String);

pub(crate) fn page(report: &Report) -> Page {
    (report.lead().to_owned(), report.html(), report.framed())
}

#[pyfunction]
pub(crate) fn save_page(path: PathBuf, html: &str) -> PyResult<()> {
    mercer_io::write_atomic(&path, |out| out.write_all(html.as_bytes())).map_err(raise)
}

#[pyfunction]
pub(crate) fn model_report(model: &Model) -> Page {
    page(&Report::model(&model.0))
}

#[pyfunction]
pub(crate) fn fit_report(
    py: Python<'_>,
    model: &Model,
    batch: Batch<'_>,
    choices: Choices,
    session: &Session,
) -> PyResult<Page> {
    let data = batch.take(session)?;
    session.run(py, |context| {
        Ok(page(&Report::fit(
            &model.0,
            &data()?,
            &choices.options()?,
            context,
        )?))
    })
}

#[pyfunction]
pub(crate) fn projection_report(
    py: Python<'_>,
    model: &Model,
    batch: Batch<'_>,
    session: &Session,
) -> PyResult<Page> {
    let data = batch.take(session)?;
    session.run(py, |context| {
        let data = data()?;
        Ok(page(&Report::projection(
            &model.0,
            &data,
            &model.0.project(&data, context)?,
        )))
    })
}

#[pyfunction]
pub(crate) fn explain<'py>(
    py: Python<'py>,
    model: &Model,
    batch: Batch<'_>,
    ids: Option<Vec<String>>,
    session: &Session,
) -> PyResult<Bound<'py, PyDict>> {
    let data = batch.take(session)?;
    let (report, explanation) = session.run(py, |context| {
        let data = ids.into_iter().try_fold(data()?, Dataset::with_ids)?;
        let explanation = model.0.explain(&data, context)?;
        Ok((
            page(&Report::explanation(&model.0, &data, &explanation)),
            explanation,
        ))
    })?;
    let example = |own: Explained| {
        let contributions: Vec<_> = own
            .contributions
            .into_iter()
            .map(|values| PyArray1::from_vec(py, values))
            .collect();
        (
            contributions,
            own.class,
            own.score,
            own.reference,
            own.similar,
        )
    };
    let contrasts = explanation
        .contrasts
        .into_iter()
        .map(|own| (own.class, own.column, own.top, own.rest, own.effect));
    let facts = PyDict::new(py);
    facts.set_item("inputs", explanation.inputs)?;
    facts.set_item(
        "examples",
        explanation
            .examples
            .into_iter()
            .map(example)
            .collect::<Vec<_>>(),
    )?;
    facts.set_item("contrasts", contrasts.collect::<Vec<_>>())?;
    facts.set_item("report", report)?;
    Ok(facts)
}
