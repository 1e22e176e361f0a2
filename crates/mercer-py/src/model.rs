//! Fitted models and their answers.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple, PyType};

use crate::arrays::{Table, places, table};
use crate::dataset::Batch;
use crate::inputs::pack;
use crate::options::Features;
use crate::session::{Session, raise};

type Places<'py> = Bound<'py, PyArray1<isize>>;

/// A function's support examples, their coefficients, its bias, the solver's steps, and its objective.
type Function<'py> = (
    Places<'py>,
    Bound<'py, PyArray1<f64>>,
    f64,
    usize,
    Option<f64>,
);

#[pyclass(frozen, module = "mercer._core")]
pub(crate) struct Model(pub(crate) mercer::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| mercer::Model::from_bytes_with(bytes, Arc::new(Features)))
            .map(Self)
            .map_err(raise)
    }

    /// A pickle holds the bytes of the model file.
    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let bytes = py.detach(|| self.0.to_bytes()).map_err(raise)?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &bytes),)))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let write = |bytes: Vec<u8>| mercer_io::write_atomic(&path, |out| out.write_all(&bytes));
        py.detach(|| self.0.to_bytes().and_then(write))
            .map_err(raise)
    }

    fn predict(&self, py: Python<'_>, batch: Batch<'_>, session: &Session) -> PyResult<Prediction> {
        let data = batch.take(session)?;
        session
            .run(py, |context| self.0.predict(&data()?, context))
            .map(Prediction)
    }

    fn predict_with_intervals(
        &self,
        py: Python<'_>,
        batch: Batch<'_>,
        session: &Session,
    ) -> PyResult<Prediction> {
        let data = batch.take(session)?;
        session
            .run(py, |context| {
                self.0.predict_with_intervals(&data()?, context)
            })
            .map(Prediction)
    }

    fn project<'py>(
        &self,
        py: Python<'py>,
        batch: Batch<'_>,
        session: &Session,
    ) -> PyResult<Table<'py>> {
        let data = batch.take(session)?;
        table(
            py,
            session
                .run(py, |context| self.0.project(&data()?, context))?
                .coordinates,
        )
    }

    /// The eigenvalue of each axis, and the sum of all, those left out included.
    fn eigenvalues(&self) -> (&[f64], f64) {
        self.0.eigenvalues().unwrap_or_default()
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
    ) -> PyResult<Table<'py>> {
        let data = batch.take(session)?;
        table(
            py,
            session.run(py, |context| {
                self.0.inner_products(&other.0, &data()?, context)
            })?,
        )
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
    fn universal(&self) -> (String, String) {
        let claim = self.0.universal();
        (claim.verdict.to_string(), claim.reason)
    }

    #[getter]
    fn approximation(&self) -> Option<(String, usize, Option<f64>)> {
        self.0
            .approximation()
            .map(|it| (it.method, it.size, it.error))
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
    fn support<'py>(&self, py: Python<'py>) -> Places<'py> {
        places(py, self.0.support().iter().copied())
    }

    /// What the first term of the embedding keeps of the support examples, packed.
    fn kept<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        pack(py, &self.0.kept()[0])
    }

    fn functions<'py>(&self, py: Python<'py>) -> Vec<Function<'py>> {
        let one = |function: &mercer::Function| {
            let (examples, coefficients): (Vec<usize>, Vec<f64>) =
                function.terms.iter().copied().unzip();
            (
                places(py, examples),
                PyArray1::from_vec(py, coefficients),
                function.bias,
                function.iterations,
                function.objective,
            )
        };
        self.0.expansion().functions().iter().map(one).collect()
    }

    #[getter]
    fn search_score(&self) -> Option<f64> {
        self.0.search_score()
    }

    #[getter]
    fn trials(&self) -> Vec<(String, String, String, f64, bool)> {
        let one = |t: &mercer::Trial| {
            (
                t.embedding.to_string(),
                t.kernel.to_string(),
                t.learner.to_string(),
                t.score,
                t.complete,
            )
        };
        self.0.trials().iter().map(one).collect()
    }
}

/// An answer that only some models give.
fn offered<T>(answer: Option<T>, otherwise: &'static str) -> PyResult<T> {
    answer.ok_or_else(|| PyValueError::new_err(otherwise))
}

#[pyclass(frozen, module = "mercer._core")]
pub(crate) struct Prediction(mercer::Prediction);

#[pymethods]
impl Prediction {
    fn decisions<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        table(py, self.0.decisions().clone())
    }

    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        table(py, self.0.scores().clone())
    }

    /// The place of each predicted class.
    fn codes<'py>(&self, py: Python<'py>) -> Places<'py> {
        places(py, (0..self.0.scores().rows()).map(|i| self.0.class(i)))
    }

    fn quantiles<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        table(
            py,
            offered(
                self.0.quantiles(),
                "this model gives no quantiles; use the learner `quantile`",
            )?
            .1,
        )
    }

    fn deviations<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        table(
            py,
            offered(
                self.0.deviations(),
                "this model gives no deviations; use the learner `gp`",
            )?
            .clone(),
        )
    }

    fn log_densities<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let cure = "a density needs plain vectors and a kernel with a finite integral; use `novelty` for this model";
        Ok(PyArray1::from_vec(
            py,
            offered(self.0.log_densities(), cure)?,
        ))
    }

    fn novelties<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_slice(
            py,
            offered(
                self.0.novelties(),
                "this model gives a density; use `score_samples`",
            )?,
        ))
    }

    fn probabilities<'py>(&self, py: Python<'py>, session: &Session) -> PyResult<Table<'py>> {
        table(
            py,
            session.run(py, |context| self.0.probabilities(context))?,
        )
    }

    fn intervals<'py>(&self, py: Python<'py>, level: f64) -> PyResult<(Table<'py>, Table<'py>)> {
        let (lower, upper) = self.0.intervals(level).map_err(raise)?;
        Ok((table(py, lower)?, table(py, upper)?))
    }
}
