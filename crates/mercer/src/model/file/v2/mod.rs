//! Model format 2: the manifest and arrays of format 1, and optional sections.
//!
//! A section is a folder of arrays, `sections/NAME/*`, which only the models that need it have. Each
//! is a module here with a `SECTION`. Once it is released, its names and meaning are frozen.
//!
//! A section may change what a model predicts, so a file with an unknown one is refused.

mod batches;
mod goal;
mod importances;
mod novelty;
mod survival;

use super::archive::Archive;
use super::{damaged, v1};
use crate::arrays::Arrays;
use crate::embedding::Catalogue;
use crate::{Error, Model, Result};

pub(super) const VERSION: u64 = 2;

/// The folder that holds each section's own.
const FOLDER: &str = "sections";

/// An optional part of a model.
struct Section {
    name: &'static str,
    /// The section's arrays, or `None` if the model lacks this part.
    store: fn(&Model) -> Option<Arrays>,
    /// Adds the part to a model that was read without it. The file may be damaged, so this checks
    /// every size that prediction relies on.
    restore: fn(&mut Model, &Arrays) -> Result<()>,
}

/// Every section, in the order in which they are restored.
const SECTIONS: &[Section] = &[
    batches::SECTION,
    goal::SECTION,
    importances::SECTION,
    novelty::SECTION,
    survival::SECTION,
];

pub(super) fn write(model: &Model) -> Result<Vec<u8>> {
    let mut sections = Arrays::default();
    for section in SECTIONS {
        if let Some(arrays) = (section.store)(model) {
            sections.put_folder(&format!("{FOLDER}/{}", section.name), arrays);
        }
    }
    v1::write(model, VERSION, sections)
}

pub(super) fn read(json: &[u8], archive: &mut Archive, catalogue: &Catalogue) -> Result<Model> {
    let (mut model, mut arrays) = v1::read(json, archive, catalogue)?;
    let mut unread = arrays.take_folder(FOLDER);
    for section in SECTIONS {
        let arrays = unread.take_folder(section.name);
        if !arrays.0.is_empty() {
            (section.restore)(&mut model, &arrays).map_err(damaged)?;
        }
    }
    match unread.0.keys().next() {
        None => Ok(model),
        Some(array) => Err(Error::data(format!(
            "the model is from a newer release, as it holds `{FOLDER}/{array}`; upgrade Mercer"
        ))),
    }
}
