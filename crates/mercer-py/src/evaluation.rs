//! An evaluation, from Python's arguments to the fields of `mercer.Evaluation`.

use mercer::metrics::{Metric, Scores};
use mercer::{Answers, Folds, Protocol};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{NumpyIndices, NumpyMatrix, NumpyVector, numpy_indices, numpy_matrix};
use crate::dataset::Batch;
use crate::messages::{Finding, findings};
use crate::options::Choices;
use crate::session::Session;

type Dict<'py> = Bound<'py, PyDict>;

/// The folds that the user asked for.
#[derive(FromPyObject)]
pub(crate) enum Scheme {
    /// Their number, or `loo`.
    Named(String),
    /// The training and the test examples of each.
    Given(Vec<(Vec<usize>, Vec<usize>)>),
}

#[derive(IntoPyObject)]
pub(crate) struct Evaluation<'py> {
    metric: &'static str,
    score: f64,
    metrics: Dict<'py>,
    spreads: Dict<'py>,
    pooled: Dict<'py>,
    intervals: Dict<'py>,
    baseline: &'static str,
    baseline_score: f64,
    baseline_metrics: Dict<'py>,
    baselines: Vec<Baseline<'py>>,
    verdict: String,
    p_value: Option<f64>,
    null: Option<NumpyVector<'py>>,
    batches_left_out: Option<Dict<'py>>,
    findings: Vec<Finding>,
    predictions: Predictions<'py>,
    classes: Vec<String>,
    positive: Option<String>,
    confusion: Vec<Vec<usize>>,
}

/// The fields of `mercer.Baseline`.
#[derive(IntoPyObject)]
struct Baseline<'py> {
    name: String,
    score: f64,
    metrics: Dict<'py>,
    difference: Option<(f64, f64)>,
}

/// What `mercer.Evaluation.predictions` is made from.
#[derive(IntoPyObject)]
struct Predictions<'py> {
    examples: NumpyIndices<'py>,
    repeats: NumpyIndices<'py>,
    folds: Vec<String>,
    /// The index of each class, or else a column for each target.
    labels: Bound<'py, PyAny>,
    predictions: Bound<'py, PyAny>,
    probabilities: Option<NumpyMatrix<'py>>,
}

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    batch: Batch<'_>,
    choices: Choices,
    folds: Option<Scheme>,
    repeats: usize,
    permutations: usize,
    session: &Session,
) -> PyResult<Evaluation<'py>> {
    let batch = batch.copy(session)?;
    let evaluation = session.run(py, |context| {
        let mut protocol = Protocol::default();
        protocol.folds = match folds {
            Some(Scheme::Named(name)) => name.parse()?,
            Some(Scheme::Given(given)) => Folds::Given(given),
            None => Folds::Usual,
        };
        protocol.repeats = repeats;
        protocol.permutations = permutations;
        let data = batch.into_training_set()?;
        mercer::evaluate_with(&data, &choices.into_options()?, &protocol, context)
    })?;
    Evaluation::new(py, &evaluation)
}

impl<'py> Evaluation<'py> {
    fn new(py: Python<'py>, evaluation: &mercer::Evaluation) -> PyResult<Self> {
        let pooled = |scores: &Scores| by_name(py, scores, |metric| metric.pooled);
        let mut baselines = Vec::new();
        for baseline in &evaluation.baselines {
            baselines.push(Baseline {
                name: baseline.name.clone(),
                score: baseline.scores.score(),
                metrics: pooled(&baseline.scores)?,
                difference: baseline.difference.map(Into::into),
            });
        }
        let scores = &evaluation.scores;
        let test = evaluation.permutation_test.as_ref();
        Ok(Self {
            metric: scores.metrics[0].name,
            score: scores.score(),
            metrics: by_name(py, scores, |metric| metric.value)?,
            spreads: by_name(py, scores, |metric| metric.spread.unwrap_or(f64::NAN))?,
            pooled: pooled(scores)?,
            intervals: by_name(py, scores, |metric| metric.interval.map(<(f64, f64)>::from))?,
            baseline: evaluation.baseline_name,
            baseline_score: evaluation.baseline.score(),
            baseline_metrics: by_name(py, &evaluation.baseline, |metric| metric.value)?,
            baselines,
            verdict: evaluation.verdict(),
            p_value: test.map(|test| test.p_value),
            null: test.map(|test| PyArray1::from_slice(py, &test.null)),
            batches_left_out: evaluation
                .batches_left_out
                .as_ref()
                .map(pooled)
                .transpose()?,
            findings: findings(&evaluation.findings),
            predictions: Predictions::new(py, evaluation.predictions())?,
            classes: scores.classes.clone(),
            positive: scores.positive.map(|class| scores.classes[class].clone()),
            confusion: scores.confusion.clone(),
        })
    }
}

impl<'py> Predictions<'py> {
    fn new(py: Python<'py>, table: mercer::PredictionTable) -> PyResult<Self> {
        let array = |answers: Answers| match answers {
            Answers::Classes(codes) => Ok(numpy_indices(py, codes).into_any()),
            Answers::Values(values) => numpy_matrix(py, values).map(Bound::into_any),
        };
        Ok(Self {
            examples: numpy_indices(py, table.examples),
            repeats: numpy_indices(py, table.repeats),
            folds: table.folds,
            labels: array(table.labels)?,
            predictions: array(table.predictions)?,
            probabilities: table
                .probabilities
                .map(|values| numpy_matrix(py, values))
                .transpose()?,
        })
    }
}

/// This `figure` of each metric.
fn by_name<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    scores: &Scores,
    figure: fn(&Metric) -> T,
) -> PyResult<Dict<'py>> {
    let figures = PyDict::new(py);
    for metric in &scores.metrics {
        figures.set_item(metric.name, figure(metric))?;
    }
    Ok(figures)
}
