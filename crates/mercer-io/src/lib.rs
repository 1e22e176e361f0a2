//! File readers and safe writers for Mercer.
#![allow(dead_code)]

#[macro_use]
mod error;
mod formats;
mod limits;
mod options;
mod settings;
mod source;
mod text;
mod write;

pub use formats::libsvm::read_libsvm;
pub use options::ReadOptions;
pub use write::{check_output, write_atomic, write_npy};

/// Reads LIBSVM text as a data set.
pub fn read(
    path: &std::path::Path,
    _options: &ReadOptions,
    context: &mercer::Context,
) -> mercer::Result<mercer::data::Dataset> {
    let (labels, vectors) = read_libsvm(path, context)?;
    mercer::data::Dataset::new(mercer::data::Inputs::Sparse(vectors))?.with_targets(mercer::data::Targets::Text(labels))
}
