//! File readers and safe writers for Mercer.
//!
//! [`read`] takes any supported file or folder to a [`Dataset`](mercer::data::Dataset):
//!
//! ```
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("cells.csv");
//! std::fs::write(&path, "donor,label,x\na,sick,0.5\nb,well,2\na,sick,0.7\n").unwrap();
//! let mut options = mercer_io::ReadOptions::default();
//! options.set("id", "donor")?;
//! let data = mercer_io::read(&path, &options, &mercer::Context::default())?;
//! assert_eq!((data.inputs().len(), data.inputs().points()), (2, 3));
//! # Ok::<(), mercer::Error>(())
//! ```

// The layers, of which each imports only those above it in this list:
//
// - `readers`: bytes to rows, a module for each format.
// - `recipe`: how data was read, which a model keeps so as to read new data alike.
// - `job`: the options and the recipe of one call.
// - `schema`: what columns mean: roles, labels and features.
// - `points`: bags with a file each, and the transforms of points.
// - `layouts`: rows to examples, a module for each way to lay data out.
// - `read`: the way in.

#[macro_use]
mod error;

mod batch;
mod embedding;
mod frame;
mod job;
mod layouts;
mod limits;
mod options;
mod origins;
mod points;
mod read;
mod readers;
mod recipe;
mod schema;
mod settings;
mod temporary;
mod wording;
mod write;

#[doc(hidden)]
pub use embedding::kind_of_embedding;
#[doc(hidden)]
pub use frame::{Column, Frame};
#[doc(hidden)]
pub use layouts::units::numbers_with_unit;
pub use options::ReadOptions;
pub use origins::{Annotation, Origins};
#[doc(hidden)]
pub use points::open_cohort;
#[doc(hidden)]
pub use read::read_frame;
pub use read::{read, read_with_origins};
#[doc(hidden)]
pub use readers::libsvm::read_libsvm;
#[doc(hidden)]
pub use readers::npy::write_npy;
#[doc(hidden)]
pub use temporary::remove_temporary_files;
#[doc(hidden)]
pub use write::check_outputs;
pub use write::write_atomic;
