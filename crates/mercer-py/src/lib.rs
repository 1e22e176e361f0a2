//! `mercer._core`, the private module through which the Python package calls the core.
//!
//! It only moves values across. What Python users see is in `python/mercer`, and `_core.pyi` there gives the types.
#![cfg(feature = "python")]

mod arrays;
mod dataset;
mod inputs;
mod jobs;
mod model;
mod options;
mod remote;
mod reports;
mod session;

/// Every call copies its arrays. This allocator takes huge pages, as NumPy does, and so spares most page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule(name = "_core")]
mod extension {
    #[pymodule_export]
    use crate::inputs::Held;
    #[pymodule_export]
    use crate::jobs::{command, compare, evaluate, fit, gram, read};
    #[pymodule_export]
    use crate::model::{Model, Prediction};
    #[pymodule_export]
    use crate::remote::perform;
    #[pymodule_export]
    use crate::reports::{explain, fit_report, model_report, projection_report, save_page};
    #[pymodule_export]
    use crate::session::Session;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
