//! Both ends of work on other machines. `mercer/_dask.py` carries the bytes between them.

use mercer::embedding::distributions::remote::{self, Executor, Report};
use mercer::{Context, Error, ErrorKind};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::session::raise;

/// A Python generator function that takes parts and jobs, and yields `(job, result)`, or `None` while it waits.
pub(crate) struct Workers(pub(crate) Py<PyAny>);

/// The inverse of [`raise`]. What is no failure of the core is one of the cluster.
fn lower(py: Python<'_>, error: &PyErr) -> Error {
    let kinds = [
        (error.is_instance_of::<PyMemoryError>(py), ErrorKind::Memory),
        (error.is_instance_of::<PyOSError>(py), ErrorKind::Io),
        (error.is_instance_of::<PyValueError>(py), ErrorKind::Data),
    ];
    match kinds.into_iter().find(|kind| kind.0) {
        Some((_, kind)) => Error::new(kind, error.value(py).to_string()),
        None => Error::new(ErrorKind::Io, format!("the executor failed with {error}")),
    }
}

impl Executor for Workers {
    fn run(&self, parts: &[Vec<u8>], jobs: &[Vec<usize>], report: Report) -> mercer::Result<()> {
        Python::attach(|py| {
            let failed = |error: PyErr| lower(py, &error);
            let parts: Vec<_> = parts.iter().map(|part| PyBytes::new(py, part)).collect();
            let results = self
                .0
                .bind(py)
                .call1((parts, jobs.to_vec()))
                .map_err(failed)?;
            let outcome = results.try_iter().map_err(failed)?.try_for_each(|item| {
                let finished: Option<(usize, PyBackedBytes)> =
                    item.and_then(|item| item.extract()).map_err(failed)?;
                py.detach(|| report(finished.as_ref().map(|(job, bytes)| (*job, &bytes[..]))))
            });
            outcome.and(results.call_method0("close").map(drop).map_err(failed))
        })
    }
}

/// Does one job on one thread, as a worker has a slot for each of its own.
#[pyfunction]
pub(crate) fn perform(py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Bound<'_, PyBytes>> {
    let (context, parts) = (
        Context::default().with_threads(1),
        parts.iter().map(|part| &part[..]).collect::<Vec<_>>(),
    );
    let result = py.detach(|| {
        remote::perform(
            &parts,
            &|addresses| mercer_io::open_cohort(addresses, &context),
            &context,
        )
    });
    Ok(PyBytes::new(py, &result.map_err(raise)?))
}
