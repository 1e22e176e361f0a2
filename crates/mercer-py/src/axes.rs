//! The reader's rules for the axis of signals, which hold for arrays and frames too.

use mercer::data::Signals;
use pyo3::prelude::*;

use crate::arrays::vector;

#[pyfunction]
pub(crate) fn numbers_with_unit(headings: Vec<String>) -> Option<Vec<f64>> {
    mercer_io::numbers_with_unit(&headings)
}

#[pyfunction]
pub(crate) fn are_channels_first(values: Bound<'_, PyAny>, shape: [usize; 2]) -> PyResult<bool> {
    Ok(Signals::are_channels_first(&vector::<f64>(&values)?, shape))
}
