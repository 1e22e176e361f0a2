//! The core's parser of `NAME[:KEY=VALUE]...`, so that Python never takes a spec apart itself.

use pyo3::prelude::*;

use crate::messages::raise;

#[pyclass(frozen, module = "mercer._core")]
pub(crate) struct Spec(mercer::Spec);

#[pymethods]
impl Spec {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        text.parse().map(Self).map_err(raise)
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The terms of a sum or product.
    #[getter]
    fn terms(&self) -> Vec<Self> {
        self.0.terms().iter().cloned().map(Self).collect()
    }

    /// Whether it is a name alone, without terms or parameters.
    #[getter]
    fn is_bare(&self) -> bool {
        self.0 == mercer::Spec::new(self.0.name())
    }

    /// The kind of example that an embedding of this name is for, if that is telling.
    #[getter]
    fn implied_kind(&self) -> Option<String> {
        mercer_io::kind_of_embedding(&self.0.to_string()).map(|kind| kind.to_string())
    }

    /// The value of `key`, or the first of its list.
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)
    }
}
