//! Fitted models.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use mercer::data::Matrix;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::arrays::{NumpyIndices, NumpyMatrix, NumpyVector, numpy_indices, numpy_matrix};
use crate::dataset::Batch;
use crate::inputs::pack;
use crate::messages::{Finding, findings, raise};
use crate::options::FunctionEmbedding;
use crate::prediction::Prediction;
use crate::session::Session;

/// The fields of `mercer.Claim`.
#[derive(IntoPyObject)]
struct Claim {
    verdict: String,
    reason: String,
}

/// The fields of `mercer.Approximation`.
#[derive(IntoPyObject)]
pub(crate) struct Approximation {
    method: String,
    size: usize,
    error: Option<f64>,
}

impl From<mercer::Approximation> for Approximation {
    fn from(approximation: mercer::Approximation) -> Self {
        Self {
            method: approximation.method,
            size: approximation.size,
            error: approximation.error,
        }
    }
}

/// One fitted function Σ αᵢk(xᵢ, ·) + b.
#[derive(IntoPyObject)]
struct Function<'py> {
    /// The index of each xᵢ among the model's support examples.
    support: NumpyIndices<'py>,
    coefficients: NumpyVector<'py>,
    bias: f64,
    iterations: usize,
    objective: Option<f64>,
}

/// An item of an estimator's `trials_`.
#[derive(IntoPyObject)]
struct Trial {
    embedding: String,
    kernel: String,
    learner: String,
    score: f64,
    complete: bool,
}

/// Pickles name this class, so it keeps its name, its module and its constructor.
#[pyclass(frozen, module = "mercer._core")]
pub(crate) struct Model(pub(crate) mercer::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| mercer::Model::from_bytes_with(bytes, Arc::new(FunctionEmbedding)))
            .map(Self)
            .map_err(raise)
    }

    /// A pickle holds the bytes of the model file.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let bytes = py.detach(|| self.0.to_bytes()).map_err(raise)?;
        let arguments = (PyBytes::new(py, &bytes),);
        (py.get_type::<Self>(), arguments).into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let write = || {
            let bytes = self.0.to_bytes()?;
            mercer_io::write_atomic(&path, |out| out.write_all(&bytes))
        };
        py.detach(write).map_err(raise)
    }

    fn predict(
        &self,
        py: Python<'_>,
        batch: Batch<'_>,
        with_intervals: bool,
        session: &Session,
    ) -> PyResult<Prediction> {
        let batch = batch.copy(session)?;
        let prediction = session.run(py, |context| {
            let data = batch.into_dataset()?;
            if with_intervals {
                self.0.predict_with_intervals(&data, context)
            } else {
                self.0.predict(&data, context)
            }
        })?;
        Ok(Prediction(prediction))
    }

    /// One `answer` of a classifier, a row an example. It predicts in blocks, so it never holds the
    /// value of every pair of classes.
    fn classify<'py>(
        &self,
        py: Python<'py>,
        batch: Batch<'_>,
        answer: &str,
        session: &Session,
    ) -> PyResult<NumpyMatrix<'py>> {
        let batch = batch.copy(session)?;
        let width = if answer == "codes" {
            1
        } else {
            self.0.classes().len()
        };
        let answers = session.run(py, |context| {
            let data = batch.into_dataset()?;
            let count = data.inputs().len();
            let mut answers = mercer_linalg::zeros(count * width);
            for block in self
                .0
                .predict_blocks(&data, mercer::Extras::default(), context)?
            {
                let (examples, prediction) = block?;
                let rows = match answer {
                    "codes" => {
                        Matrix::from_fn(examples.len(), 1, |i, _| prediction.class(i) as f64)
                    }
                    "probabilities" => prediction.probabilities(context)?,
                    "untied" => prediction.scores_without_ties(),
                    _ => prediction.scores().clone(),
                };
                answers[examples.start * width..examples.end * width]
                    .copy_from_slice(rows.values());
            }
            Matrix::new(count, width, answers)
        })?;
        numpy_matrix(py, answers)
    }

    fn novelty_p<'py>(
        &self,
        py: Python<'py>,
        batch: Batch<'_>,
        session: &Session,
    ) -> PyResult<NumpyVector<'py>> {
        let batch = batch.copy(session)?;
        let mut extras = mercer::Extras::default();
        extras.novelty = true;
        let prediction = session.run(py, |context| {
            self.0.predict_with(&batch.into_dataset()?, extras, context)
        })?;
        Ok(PyArray1::from_slice(
            py,
            prediction.novelty_p().unwrap_or_default(),
        ))
    }

    /// The posterior covariance between the examples, for each target.
    fn covariances<'py>(
        &self,
        py: Python<'py>,
        batch: Batch<'_>,
        session: &Session,
    ) -> PyResult<Vec<NumpyMatrix<'py>>> {
        let batch = batch.copy(session)?;
        let matrices = session.run(py, |context| {
            self.0.covariances(&batch.into_dataset()?, context)
        })?;
        matrices
            .into_iter()
            .map(|matrix| numpy_matrix(py, matrix))
            .collect()
    }

    fn project<'py>(
        &self,
        py: Python<'py>,
        batch: Batch<'_>,
        session: &Session,
    ) -> PyResult<NumpyMatrix<'py>> {
        let batch = batch.copy(session)?;
        let projection = session.run(py, |context| {
            self.0.project(&batch.into_dataset()?, context)
        })?;
        numpy_matrix(py, projection.coordinates)
    }

    fn norms(&self, py: Python<'_>, session: &Session) -> PyResult<Vec<f64>> {
        session.run(py, |context| self.0.norms(context))
    }

    fn margins(&self, py: Python<'_>, session: &Session) -> PyResult<Vec<f64>> {
        session.run(py, |context| self.0.margins(context))
    }

    fn inner_products<'py>(
        &self,
        py: Python<'py>,
        other: &Self,
        batch: Batch<'_>,
        session: &Session,
    ) -> PyResult<NumpyMatrix<'py>> {
        let batch = batch.copy(session)?;
        let products = session.run(py, |context| {
            let data = batch.into_dataset()?;
            self.0.inner_products(&other.0, &data, context)
        })?;
        numpy_matrix(py, products)
    }

    /// The eigenvalue of each axis.
    #[getter]
    fn eigenvalues(&self) -> &[f64] {
        let (eigenvalues, _sum) = self.0.eigenvalues().unwrap_or_default();
        eigenvalues
    }

    /// The sum of all eigenvalues, those of the axes that were left out included.
    #[getter]
    fn eigenvalue_sum(&self) -> f64 {
        let (_eigenvalues, sum) = self.0.eigenvalues().unwrap_or_default();
        sum
    }

    #[getter]
    fn embedding(&self) -> String {
        self.0.embedding().to_string()
    }

    #[getter]
    fn kernel(&self) -> String {
        self.0.kernel().to_string()
    }

    #[getter]
    fn learner(&self) -> String {
        self.0.learner().to_string()
    }

    #[getter]
    fn universal(&self) -> Claim {
        let claim = self.0.universal();
        Claim {
            verdict: claim.verdict.to_string(),
            reason: claim.reason,
        }
    }

    #[getter]
    fn approximation(&self) -> Option<Approximation> {
        self.0.approximation().map(Approximation::from)
    }

    /// Whether the support examples are the landmarks of the low-rank route.
    #[getter]
    fn is_low_rank(&self) -> bool {
        self.0.rank().is_some()
    }

    #[getter]
    fn task(&self) -> &'static str {
        self.0.task().name()
    }

    #[getter]
    fn classes(&self) -> &[String] {
        self.0.classes()
    }

    #[getter]
    fn event_times(&self) -> &[f64] {
        self.0.event_times()
    }

    #[getter]
    fn kind(&self) -> String {
        self.0.kind().to_string()
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    #[getter]
    fn examples(&self) -> usize {
        self.0.examples()
    }

    #[getter]
    fn columns(&self) -> Option<&[String]> {
        self.0.columns()
    }

    #[getter]
    fn recipe(&self) -> &BTreeMap<String, String> {
        self.0.recipe()
    }

    #[getter]
    fn support<'py>(&self, py: Python<'py>) -> NumpyIndices<'py> {
        numpy_indices(py, self.0.support().iter().copied())
    }

    /// What the first term of the embedding keeps of the support examples, packed.
    fn support_examples<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        pack(py, &self.0.kept()[0])
    }

    fn functions<'py>(&self, py: Python<'py>) -> Vec<Function<'py>> {
        let mut functions = Vec::new();
        for function in self.0.expansion().functions() {
            let (support, coefficients): (Vec<usize>, Vec<f64>) =
                function.terms.iter().copied().unzip();
            functions.push(Function {
                support: numpy_indices(py, support),
                coefficients: PyArray1::from_vec(py, coefficients),
                bias: function.bias,
                iterations: function.iterations,
                objective: function.objective,
            });
        }
        functions
    }

    #[getter]
    fn findings(&self) -> Vec<Finding> {
        findings(self.0.findings())
    }

    #[getter]
    fn importances(&self) -> Vec<(String, f64)> {
        self.0.importances()
    }

    #[getter]
    fn column_importances(&self) -> Option<Vec<f64>> {
        self.0.column_importances().map(<[f64]>::to_vec)
    }

    #[getter]
    fn search_score(&self) -> Option<f64> {
        self.0.search_score()
    }

    #[getter]
    fn trials(&self) -> Vec<Trial> {
        let convert = |trial: &mercer::Trial| Trial {
            embedding: trial.embedding.to_string(),
            kernel: trial.kernel.to_string(),
            learner: trial.learner.to_string(),
            score: trial.score,
            complete: trial.complete,
        };
        self.0.trials().iter().map(convert).collect()
    }
}
