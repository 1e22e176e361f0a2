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

#[macro_use]
mod error;

mod columns;
mod examples;
mod fcs;
mod formats;
mod frame;
mod job;
mod labels;
mod layouts;
mod limits;
mod options;
mod points;
mod read;
mod remarks;
mod settings;
mod source;
mod table;
mod text;
mod write;

#[doc(hidden)]
pub use formats::libsvm::read_libsvm;
#[doc(hidden)]
pub use formats::npy::write_npy;
#[doc(hidden)]
pub use frame::{Column, Frame};
pub use options::ReadOptions;
#[doc(hidden)]
pub use points::open_cohort;
pub use read::read;
#[doc(hidden)]
pub use read::{read_frame, read_with_places};
#[doc(hidden)]
pub use write::check_outputs;
pub use write::write_atomic;
