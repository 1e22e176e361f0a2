//! `mercer._core`, the private module through which the Python package calls the core.
//!
//! It only moves values across. What Python users see is in `python/mercer`, and `_core.pyi` there
//! gives the types. A struct that derives `IntoPyObject` arrives in Python as a dict.
#![cfg(feature = "python")]

mod arrays;
mod axes;
mod dataset;
mod evaluation;
mod inputs;
mod jobs;
mod messages;
mod model;
mod options;
mod populations;
mod prediction;
mod reading;
mod remote;
mod reports;
mod session;
mod spec;

/// Every call copies its arrays. This allocator takes huge pages, as NumPy does, and so spares most
/// page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule(name = "_core")]
mod extension {
    #[pymodule_export]
    use crate::axes::{are_channels_first, numbers_with_unit};
    #[pymodule_export]
    use crate::evaluation::evaluate;
    #[pymodule_export]
    use crate::inputs::{Held, check_kind};
    #[pymodule_export]
    use crate::jobs::{command, compare, fit, gram};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::populations::populations;
    #[pymodule_export]
    use crate::prediction::Prediction;
    #[pymodule_export]
    use crate::reading::{read, read_frame, write_fcs};
    #[pymodule_export]
    use crate::remote::perform;
    #[pymodule_export]
    use crate::reports::{
        explain_examples, fit_report, model_report, projection_report, save_page,
    };
    #[pymodule_export]
    use crate::session::{Session, default_memory, parse_memory};
    #[pymodule_export]
    use crate::spec::Spec;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
