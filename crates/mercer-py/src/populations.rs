//! Populations of points that differ between classes.

use mercer::data::Targets;
use mercer_report::Report;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::NumpyVector;
use crate::dataset::Batch;
use crate::options::Choices;
use crate::reports::Page;
use crate::session::Session;

/// What `mercer.Populations` is made from.
#[derive(IntoPyObject)]
pub(crate) struct Populations<'py> {
    populations: Vec<Population<'py>>,
    memberships: Vec<Bound<'py, PyArray1<u8>>>,
    classes: Vec<String>,
    columns: Vec<String>,
    report: Page,
}

#[derive(IntoPyObject)]
struct Population<'py> {
    favours: String,
    effect: f64,
    q_value: f64,
    gate: String,
    gate_precision: f64,
    gate_recall: f64,
    mean_shares: Vec<f64>,
    medians: Vec<f64>,
    shares: NumpyVector<'py>,
}

/// The `labels` come as text, so that the core decides whether they are classes or numbers.
#[pyfunction]
pub(crate) fn populations<'py>(
    py: Python<'py>,
    batch: Batch<'_>,
    labels: Vec<String>,
    choices: Choices,
    permutations: usize,
    session: &Session,
) -> PyResult<Populations<'py>> {
    let batch = batch.copy(session)?;
    let (found, report) = session.run(py, |context| {
        let data = batch.into_dataset()?.with_targets(Targets::Text(labels))?;
        let found = mercer::populations(&data, &choices.into_options()?, permutations, context)?;
        let report = Page::from(Report::populations(&found, &data));
        Ok((found, report))
    })?;
    let convert = |population: mercer::Population| Population {
        favours: population.favours,
        effect: population.effect,
        q_value: population.q_value,
        gate: population.gate.to_string(),
        gate_precision: population.gate.precision,
        gate_recall: population.gate.recall,
        mean_shares: population.mean_shares,
        medians: population.medians,
        shares: PyArray1::from_vec(py, population.shares),
    };
    let to_numpy = |numbers| PyArray1::from_vec(py, numbers);
    Ok(Populations {
        populations: found.list.into_iter().map(convert).collect(),
        memberships: found.memberships.into_iter().map(to_numpy).collect(),
        classes: found.classes,
        columns: found.columns,
        report,
    })
}
