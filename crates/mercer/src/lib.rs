//! Kernel machines for data that is not a row of numbers.
//!
//! A model is three choices. An [embedding] places each example in a Hilbert space, a [kernel]
//! compares two embedded examples, and a learner sees only kernel values. Each is a [`Spec`], and
//! whatever a spec leaves out, [`fit`] chooses from the data. Items that are hidden from these
//! pages serve Mercer's own front ends, and may change in any release.
//!
//! ```
//! use mercer::data::{Bags, Dataset, Inputs, Matrix, Targets};
//! use mercer::{Context, Model, Options};
//!
//! // Rings of two sizes. All have the same mean, so only their shape tells them apart.
//! let ring = |i: usize| {
//!     let radius = if i % 2 == 0 { 1.0 } else { 2.0 };
//!     Matrix::from_fn(8, 2, |point, axis| radius * (point as f64 * 0.785 + i as f64 + axis as f64 * 1.571).sin())
//! };
//! let bags = Bags::from_matrices(&(0..20).map(ring).collect::<Vec<_>>())?;
//! let labels = (0..20).map(|i| ["small", "large"][i % 2].to_string()).collect();
//! let data = Dataset::new(Inputs::Bags(bags))?.with_targets(Targets::Text(labels))?;
//!
//! let context = Context::default();
//! let model = mercer::fit(&data, &Options::default(), &context)?;
//! let model = Model::from_bytes(&model.to_bytes()?)?;
//! assert_eq!(model.predict(&data, &context)?.label(1), "large");
//! assert_eq!(mercer::evaluate(&data, &Options::default(), 5, 1, &context)?.scores.score(), 1.0);
//! # Ok::<(), mercer::Error>(())
//! ```

mod alignment;
mod arrays;
mod audit;
mod backend;
mod claim;
mod comparison;
mod context;
pub mod data;
mod defaults;
mod device;
mod distribution;
pub mod embedding;
mod error;
mod evaluation;
mod executor;
pub mod explain;
mod fault;
mod feature;
mod finding;
mod gram;
pub mod kernel;
mod learner;
mod matrix;
mod memory;
mod message;
pub mod metrics;
mod model;
mod novelty;
#[doc(hidden)]
pub mod npy;
mod observer;
mod options;
mod parallel;
mod populations;
mod precision;
mod projection;
mod random;
mod rank;
mod register;
mod run;
mod scaler;
mod scoring;
mod select;
mod sort;
mod spec;
mod stage;
mod stats;
mod training;

pub use claim::{Approximation, Claim, Verdict};
#[doc(hidden)]
pub use comparison::pool;
pub use comparison::{Comparison, compare, compare_sets};
pub use context::Context;
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use evaluation::{Answers, PredictionTable, evaluate_fitted};
pub use evaluation::{Baseline, Evaluation, Folds, PermutationTest, Protocol};
pub use evaluation::{evaluate, evaluate_on, evaluate_with};
#[doc(hidden)]
pub use fault::catch_faults;
#[doc(hidden)]
pub use feature::FeatureMark;
pub use finding::Finding;
pub use learner::{Expansion, Function, Loss};
pub use matrix::{KernelMatrix, gram};
#[doc(hidden)]
pub use memory::parse_memory;
#[doc(hidden)]
pub use message::setting;
pub use message::{Message, Setting};
pub use model::{Blocks, Extras, Model, Prediction};
pub use observer::Observer;
#[doc(hidden)]
pub use observer::RemarkKind;
pub use options::{ClassWeights, Options, Scale};
pub use populations::{Condition, Gate, Population, Populations, populations};
pub use precision::Precision;
pub use projection::{Projection, eigenfunctions, project};
pub use rank::Rank;
pub use run::Run;
pub use select::{Specs, Trial};
pub use spec::Spec;
pub use training::fit;

/// Both ends of work on other machines. This serves the Python package and is not stable.
#[doc(hidden)]
pub mod remote {
    pub use crate::backend::dask::worker::perform;
    pub use crate::executor::{Executor, Report};
}
