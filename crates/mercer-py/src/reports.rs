//! Explanations and reports.

use std::path::PathBuf;

use mercer::explain;
use mercer_report::Report;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::NumpyVector;
use crate::dataset::Batch;
use crate::messages::raise;
use crate::model::Model;
use crate::options::Choices;
use crate::session::Session;

/// The fields of `mercer.Report`.
#[derive(IntoPyObject)]
pub(crate) struct Page {
    lead: String,
    html: String,
    #[pyo3(item("_framed"))]
    framed: String,
}

impl From<Report> for Page {
    fn from(report: Report) -> Self {
        Self {
            lead: report.lead().to_owned(),
            html: report.html(),
            framed: report.framed(),
        }
    }
}

#[pyfunction]
pub(crate) fn save_page(path: PathBuf, html: &str) -> PyResult<()> {
    mercer_io::write_atomic(&path, |out| out.write_all(html.as_bytes())).map_err(raise)
}

#[pyfunction]
pub(crate) fn model_report(model: &Model) -> Page {
    Report::model(&model.0).into()
}

#[pyfunction]
pub(crate) fn fit_report(
    py: Python<'_>,
    model: &Model,
    batch: Batch<'_>,
    choices: Choices,
    session: &Session,
) -> PyResult<Page> {
    let batch = batch.copy(session)?;
    session.run(py, |context| {
        let data = batch.into_dataset()?;
        let options = choices.into_options()?;
        Ok(Report::fit(&model.0, &data, &options, context)?.into())
    })
}

#[pyfunction]
pub(crate) fn projection_report(
    py: Python<'_>,
    model: &Model,
    batch: Batch<'_>,
    session: &Session,
) -> PyResult<Page> {
    let batch = batch.copy(session)?;
    session.run(py, |context| {
        let data = batch.into_dataset()?;
        let projection = model.0.project(&data, context)?;
        Ok(Report::projection(&model.0, &data, &projection).into())
    })
}

/// What `mercer.Explanation` is made from.
#[derive(IntoPyObject)]
pub(crate) struct Explanation<'py> {
    /// The name of each input.
    inputs: Vec<String>,
    examples: Vec<ExplainedExample<'py>>,
    contrasts: Vec<Contrast>,
    report: Page,
}

#[derive(IntoPyObject)]
struct ExplainedExample<'py> {
    /// An array for each input.
    contributions: Vec<NumpyVector<'py>>,
    label: Option<String>,
    score: f64,
    reference: f64,
    /// Training examples, each as its id and its cosine with this one.
    similar: Vec<(String, f64)>,
}

impl<'py> ExplainedExample<'py> {
    fn new(py: Python<'py>, example: explain::Explained) -> Self {
        let to_numpy = |values| PyArray1::from_vec(py, values);
        Self {
            contributions: example.contributions.into_iter().map(to_numpy).collect(),
            label: example.class,
            score: example.score,
            reference: example.reference,
            similar: example.similar,
        }
    }
}

/// The fields of `mercer.Contrast`.
#[derive(IntoPyObject)]
struct Contrast {
    label: Option<String>,
    column: String,
    marker: Option<String>,
    top: f64,
    rest: f64,
    effect: f64,
}

impl Contrast {
    fn new(contrast: explain::Contrast) -> Self {
        Self {
            label: contrast.class,
            column: contrast.column,
            marker: contrast.marker,
            top: contrast.top,
            rest: contrast.rest,
            effect: contrast.effect,
        }
    }
}

#[pyfunction(name = "explain")]
pub(crate) fn explain_examples<'py>(
    py: Python<'py>,
    model: &Model,
    batch: Batch<'_>,
    ids: Option<Vec<String>>,
    label: Option<String>,
    session: &Session,
) -> PyResult<Explanation<'py>> {
    let batch = batch.copy(session)?;
    let (explanation, report) = session.run(py, |context| {
        let mut data = batch.into_dataset()?;
        if let Some(ids) = ids {
            data = data.with_ids(ids)?;
        }
        let explanation = match &label {
            Some(label) => model.0.explain_class(&data, label, context)?,
            None => model.0.explain(&data, context)?,
        };
        let report = Page::from(Report::explanation(&model.0, &data, &explanation));
        Ok((explanation, report))
    })?;
    let examples = explanation.examples.into_iter();
    let contrasts = explanation.contrasts.into_iter();
    Ok(Explanation {
        inputs: explanation.inputs,
        examples: examples
            .map(|example| ExplainedExample::new(py, example))
            .collect(),
        contrasts: contrasts.map(Contrast::new).collect(),
        report,
    })
}
