//! The means or summaries of a cohort's bags on disk, so that a stopped run resumes and a repeated one does not
//! read them again.
//!
//! An entry is a file of its key, its values and a checksum. One that does not match is computed
//! anew.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use crate::arrays::{Array, Arrays};
use crate::data::{Cohort, Inputs};
use crate::{Error, ErrorKind, Result, Run};

/// A hash that is the same in every run of one build.
pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Text that changes whenever the numbers of `state` do.
pub(super) fn digest(state: &Arrays) -> String {
    let digest = |array: &Array| match array {
        Array::Numbers(matrix) => hash(bytemuck::cast_slice::<f64, u8>(matrix.values())),
        _ => 0,
    };
    let digests: Vec<u64> = state.0.values().map(digest).collect();
    format!("{digests:x?}")
}

/// The entries of one pass, by bag and feature map.
pub(super) enum Cache<'a> {
    /// The bags are in memory, or the user gave no folder.
    Off,
    On {
        cohort: &'a Cohort,
        folder: &'a Path,
        map_fingerprints: Vec<String>,
    },
}

impl<'a> Cache<'a> {
    /// `maps` has a text for each map, which changes whenever its values would.
    pub(super) fn new(inputs: &'a Inputs, maps: Vec<String>, run: &'a Run) -> Self {
        let version = env!("CARGO_PKG_VERSION");
        let fingerprint = |map: String| format!("{version} {map} {:?}", run.precision);
        match (inputs, run.context.cache()) {
            (Inputs::Cohort(cohort), Some(folder)) => Self::On {
                cohort,
                folder,
                map_fingerprints: maps.into_iter().map(fingerprint).collect(),
            },
            _ => Self::Off,
        }
    }

    /// `None` if nothing is cached, or if a change to this bag could not be detected.
    fn entry(&self, bag: usize, map: usize) -> Option<Entry> {
        let Self::On {
            cohort,
            folder,
            map_fingerprints,
        } = self
        else {
            return None;
        };
        let key = format!("{}\n{}\n", cohort.fingerprint(bag)?, map_fingerprints[map]);
        let path = folder.join(format!("{:016x}.means", hash(&key)));
        Some(Entry { path, key })
    }

    /// The means of `bag` under maps of these lengths. Some may not be there.
    pub(super) fn read(&self, bag: usize, lens: &[usize]) -> Vec<Option<Vec<f64>>> {
        let read = |map: usize| {
            self.read_any(bag, map)
                .filter(|means| means.len() == lens[map])
        };
        (0..lens.len()).map(read).collect()
    }

    /// The values of `bag` under one map, however many they are.
    pub(super) fn read_any(&self, bag: usize, map: usize) -> Option<Vec<f64>> {
        self.entry(bag, map)?.read()
    }

    /// Stores the `means` of one bag under one map.
    pub(super) fn write(&self, bag: usize, map: usize, means: &[f64]) -> Result<()> {
        let Some(entry) = self.entry(bag, map) else {
            return Ok(());
        };
        entry.write(means).map_err(|error| {
            let path = entry.path.display();
            Error::new(
                ErrorKind::Io,
                format!("cannot write the cache's {path}: {error}; give another folder, or none"),
            )
        })
    }
}

/// The file of one bag's means under one map.
struct Entry {
    path: PathBuf,
    /// The file starts with this, as its name is only a hash of it.
    key: String,
}

impl Entry {
    /// The values, if they are there and sound.
    fn read(&self) -> Option<Vec<f64>> {
        let file = fs::read(&self.path).ok()?;
        let after_key = file.strip_prefix(self.key.as_bytes())?;
        let (body, checksum) = after_key.split_last_chunk::<8>()?;
        if *checksum != hash(body).to_le_bytes() {
            return None;
        }
        let (words, _) = body.as_chunks::<8>();
        Some(words.iter().copied().map(f64::from_le_bytes).collect())
    }

    /// Writes the entry whole or not at all.
    fn write(&self, values: &[f64]) -> io::Result<()> {
        let body: Vec<u8> = values.iter().copied().flat_map(f64::to_le_bytes).collect();
        let checksum = hash(&body[..]).to_le_bytes();
        let file = [self.key.as_bytes(), &body, &checksum].concat();

        // Other threads and processes may be writing the same entry, so each has its own draft.
        static DRAFTS: AtomicUsize = AtomicUsize::new(0);
        let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let extension = format!("{}-{number}.part", std::process::id());
        let draft = self.path.with_extension(extension);

        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder)?;
        }
        let written = fs::write(&draft, file).and_then(|()| fs::rename(&draft, &self.path));
        if written.is_err() {
            // The first error is the one to report.
            let _ = fs::remove_file(&draft);
        }
        written
    }
}
