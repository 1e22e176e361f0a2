//! Both ends of work on other machines. `mercer/_dask.py` carries the bytes between them.

use mercer::remote::{self, Executor, Report};
use mercer::{Context, Error, ErrorKind};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::messages::raise;

/// A Python generator function that takes parts and jobs. It yields a job's number and result as
/// each one finishes, or `None` while it waits.
pub(crate) struct Workers(pub(crate) Py<PyAny>);

/// The inverse of [`raise`]. What is no failure of the core is one of the cluster.
fn core_error(py: Python<'_>, exception: &PyErr) -> Error {
    let kind = if exception.is_instance_of::<PyMemoryError>(py) {
        ErrorKind::Memory
    } else if exception.is_instance_of::<PyOSError>(py) {
        ErrorKind::Io
    } else if exception.is_instance_of::<PyValueError>(py) {
        ErrorKind::Data
    } else {
        let message = format!("the executor failed with {exception}");
        return Error::new(ErrorKind::Io, message);
    };
    Error::new(kind, exception.value(py).to_string())
}

impl Executor for Workers {
    fn run(&self, parts: &[Vec<u8>], jobs: &[Vec<usize>], report: Report) -> mercer::Result<()> {
        Python::attach(|py| {
            let failed = |exception: PyErr| core_error(py, &exception);
            let parts: Vec<_> = parts.iter().map(|part| PyBytes::new(py, part)).collect();
            let run_jobs = self.0.bind(py);
            let results = run_jobs.call1((parts, jobs.to_vec())).map_err(failed)?;
            let reported = results.try_iter().map_err(failed)?.try_for_each(|item| {
                let finished: Option<(usize, PyBackedBytes)> =
                    item.and_then(|item| item.extract()).map_err(failed)?;
                py.detach(|| report(finished.as_ref().map(|(job, bytes)| (*job, &bytes[..]))))
            });
            // Closing the generator cancels the jobs that a failure has left undone.
            let closed = results.call_method0("close").map(drop).map_err(failed);
            reported.and(closed)
        })
    }
}

/// Does one job on one thread, as a worker has a slot for each of its own.
#[pyfunction]
pub(crate) fn perform(py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Bound<'_, PyBytes>> {
    let context = Context::default().with_threads(1);
    let parts: Vec<&[u8]> = parts.iter().map(|part| &part[..]).collect();
    let result = py.detach(|| {
        remote::perform(
            &parts,
            &|addresses| mercer_io::open_cohort(addresses, &context),
            &context,
        )
    });
    Ok(PyBytes::new(py, &result.map_err(raise)?))
}
