//! Bytes to rows: a module for each format. None knows what the rows mean.

pub(crate) mod axis;
pub(crate) mod fasta;
pub(crate) mod fcs;
pub(crate) mod format;
pub(crate) mod image;
pub(crate) mod libsvm;
pub(crate) mod moment;
pub(crate) mod npy;
mod scalar;
pub(crate) mod smiles;
pub(crate) mod source;
pub(crate) mod spillover;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod ts;
pub(crate) mod tu;
pub(crate) mod wav;

/// The values that are read at a time from a file of numbers: 2 MiB, so that they stay in cache.
pub(crate) const CHUNK_VALUES: usize = 1 << 18;
