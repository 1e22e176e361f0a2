//! The model file: which format a file is in, and which one is written.
//!
//! Each format is a module with its own types, so that the run-time ones can change while old files
//! still open. A new, optional part of a model is a section of [`v2`]. Any other change to what a
//! file means is a new module, a new arm in [`Model::open`], and new fixtures in the tests.

mod archive;
mod v1;
mod v2;

use std::fmt::Display;
use std::sync::Arc;

use serde::Deserialize;

use super::Model;
use crate::embedding::{Catalogue, Embedding};
use crate::error::ensure;
use crate::{Error, Result};
use archive::Archive;

/// What every version's manifest calls the format.
const FORMAT: &str = "mercer-model";
/// The version that is written, which is the newest that can be read.
const NEWEST: u64 = v2::VERSION;

const NOT_A_MODEL: &str = "this is not a Mercer model file; make one with `mercer fit`";
const CUT_SHORT: &str =
    "the model file is cut short or damaged; copy it again, or fit the model again";

/// The part of the manifest that every version has.
#[derive(Deserialize)]
struct Stamp {
    format: String,
    version: u64,
}

impl Model {
    /// The contents of a `.mercer` file. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        v2::write(self)
    }

    /// Whether `start`, the first 64 bytes or more of a file, looks like a model file's.
    #[doc(hidden)]
    pub fn is_model(start: &[u8]) -> bool {
        archive::has_signature(start)
    }

    /// Opens the contents of a `.mercer` file saved by this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::open(bytes, &Catalogue(None))
    }

    /// As [`from_bytes`](Self::from_bytes), for a model that was fitted with your own `embedding`.
    pub fn from_bytes_with(bytes: &[u8], embedding: Arc<dyn Embedding>) -> Result<Self> {
        Self::open(bytes, &Catalogue(Some(embedding)))
    }

    fn open(bytes: &[u8], catalogue: &Catalogue) -> Result<Self> {
        let began_well = archive::could_be_start(bytes);
        let Ok(mut archive) = Archive::open(bytes) else {
            return Err(Error::data(if began_well {
                CUT_SHORT
            } else {
                NOT_A_MODEL
            }));
        };
        let manifest = match archive.manifest() {
            Ok(manifest) => manifest,
            Err(error) if began_well => return Err(damaged(error)),
            Err(_) => return Err(Error::data(NOT_A_MODEL)),
        };
        let stamp: Stamp =
            serde_json::from_slice(&manifest).map_err(|_| Error::data(NOT_A_MODEL))?;
        ensure!(stamp.format == FORMAT, "{NOT_A_MODEL}");
        match stamp.version {
            0 => Err(damaged("it has no format version")),
            v1::VERSION => Ok(v1::read(&manifest, &mut archive, catalogue)?.0),
            v2::VERSION => v2::read(&manifest, &mut archive, catalogue),
            version => Err(Error::data(format!(
                "the model file has format version {version}, from a newer release; \
                 this one reads up to {NEWEST}, so upgrade Mercer"
            ))),
        }
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::data(format!(
        "the model file is damaged ({cause}); copy it again, or fit the model again"
    ))
}
