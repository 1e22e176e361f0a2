//! A model's answers for some examples.

use mercer::metrics::Scores;
use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{NumpyIndices, NumpyMatrix, NumpyVector, numpy_indices, numpy_matrix};
use crate::dataset::Batch;
use crate::messages::raise;
use crate::session::Session;

#[pyclass(frozen, module = "mercer._core")]
pub(crate) struct Prediction(pub(crate) mercer::Prediction);

/// An answer that only some models give, or else an error with this `message`.
fn required<T>(answer: Option<T>, message: &'static str) -> PyResult<T> {
    answer.ok_or_else(|| PyValueError::new_err(message))
}

#[pymethods]
impl Prediction {
    fn decisions<'py>(&self, py: Python<'py>) -> PyResult<NumpyMatrix<'py>> {
        numpy_matrix(py, self.0.decisions().clone())
    }

    fn scores<'py>(&self, py: Python<'py>) -> PyResult<NumpyMatrix<'py>> {
        numpy_matrix(py, self.0.scores().clone())
    }

    /// The index of each predicted class.
    fn codes<'py>(&self, py: Python<'py>) -> NumpyIndices<'py> {
        let examples = 0..self.0.scores().rows();
        numpy_indices(py, examples.map(|i| self.0.class(i)))
    }

    fn quantiles<'py>(&self, py: Python<'py>) -> PyResult<NumpyMatrix<'py>> {
        let message = "this model gives no quantiles; use the learner `quantile`";
        let (_levels, quantiles) = required(self.0.quantiles(), message)?;
        numpy_matrix(py, quantiles)
    }

    fn deviations<'py>(&self, py: Python<'py>) -> PyResult<NumpyMatrix<'py>> {
        let message = "this model gives no deviations; use the learner `gp`";
        numpy_matrix(py, required(self.0.deviations(), message)?.clone())
    }

    fn log_densities<'py>(&self, py: Python<'py>) -> PyResult<NumpyVector<'py>> {
        let message = "a density needs plain vectors and a kernel with a finite integral; \
                       use `novelty` for this model";
        let log_densities = required(self.0.log_densities(), message)?;
        Ok(PyArray1::from_vec(py, log_densities))
    }

    fn novelties<'py>(&self, py: Python<'py>) -> PyResult<NumpyVector<'py>> {
        let message = "this model gives a density; use `score_samples`";
        let novelties = required(self.0.novelties(), message)?;
        Ok(PyArray1::from_slice(py, novelties))
    }

    /// The probability of no event up to each of `times`, a column a time.
    fn survival<'py>(&self, py: Python<'py>, times: Vec<f64>) -> PyResult<NumpyMatrix<'py>> {
        let curves = mercer::catch_faults(|| self.0.survival(&times));
        numpy_matrix(py, curves.map_err(raise)?)
    }

    /// The main metric of these answers against the labels of `batch`.
    fn score(&self, py: Python<'_>, batch: Batch<'_>, session: &Session) -> PyResult<f64> {
        let batch = batch.copy(session)?;
        session.run(py, |_| {
            Ok(Scores::new(&self.0, &batch.into_dataset()?)?.score())
        })
    }

    /// The lower ends and the upper ends.
    fn intervals<'py>(
        &self,
        py: Python<'py>,
        level: f64,
    ) -> PyResult<(NumpyMatrix<'py>, NumpyMatrix<'py>)> {
        let (lower, upper) = self.0.intervals(level).map_err(raise)?;
        Ok((numpy_matrix(py, lower)?, numpy_matrix(py, upper)?))
    }
}
