//! The means of a cohort's bags on disk, so that a stopped run resumes and a repeated one does not read them again.
//!
//! An entry is its key, its values and a checksum. One that does not match is computed anew.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use super::features::FeatureMap;
use crate::arrays::Array;
use crate::data::{Cohort, Inputs};
use crate::{Error, ErrorKind, Result, Run};

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Text that changes whenever the means under `map` would.
fn describe(map: &FeatureMap, run: &Run) -> String {
    let digest = |array: &Array| match array {
        Array::Numbers(matrix) => hash(bytemuck::cast_slice::<f64, u8>(matrix.values())),
        _ => 0,
    };
    let arrays: Vec<u64> = map.state().0.values().map(digest).collect();
    format!(
        "{} {} {:?} {arrays:x?}",
        env!("CARGO_PKG_VERSION"),
        map.base.spec,
        run.precision
    )
}

/// The entries of one pass: the cohort, the folder and a description of each map. `None` if nothing is cached.
pub(super) struct Cache<'a>(Option<(&'a Cohort, &'a Path, Vec<String>)>);

impl<'a> Cache<'a> {
    pub(super) fn new(inputs: &'a Inputs, maps: &[&FeatureMap], run: &'a Run) -> Self {
        let (Inputs::Cohort(cohort), Some(folder)) = (inputs, run.context.cache()) else {
            return Self(None);
        };
        Self(Some((
            cohort,
            folder,
            maps.iter().map(|map| describe(map, run)).collect(),
        )))
    }

    fn entry(&self, bag: usize, map: usize) -> Option<Entry> {
        let (cohort, folder, maps) = self.0.as_ref()?;
        Some(Entry::new(folder, &cohort.fingerprint(bag)?, &maps[map]))
    }

    /// The means of `bag` under maps of these lengths. Those that are not there are empty.
    pub(super) fn read(&self, bag: usize, lens: &[usize]) -> Vec<Vec<f64>> {
        let read =
            |(map, &len): (usize, &usize)| self.entry(bag, map).and_then(|entry| entry.read(len));
        lens.iter()
            .enumerate()
            .map(read)
            .map(Option::unwrap_or_default)
            .collect()
    }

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

/// The place of one bag's means under one map.
struct Entry {
    path: PathBuf,
    key: String,
}

impl Entry {
    fn new(folder: &Path, bag: &str, map: &str) -> Self {
        let key = format!("{bag}\n{map}\n");
        Self {
            path: folder.join(format!("{:016x}.means", hash(&key))),
            key,
        }
    }

    /// The `len` values, if they are there and sound.
    fn read(&self, len: usize) -> Option<Vec<f64>> {
        let bytes = fs::read(&self.path).ok()?;
        let (values, checksum) = bytes
            .strip_prefix(self.key.as_bytes())?
            .split_last_chunk::<8>()?;
        let sound = values.len() == 8 * len && *checksum == hash(values).to_le_bytes();
        sound.then(|| {
            values
                .as_chunks::<8>()
                .0
                .iter()
                .map(|&bytes| f64::from_le_bytes(bytes))
                .collect()
        })
    }

    /// Writes the entry whole or not at all.
    fn write(&self, values: &[f64]) -> io::Result<()> {
        static WRITES: AtomicUsize = AtomicUsize::new(0);
        let values: Vec<u8> = values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect();
        let bytes = [
            self.key.as_bytes(),
            &values,
            &hash(&values[..]).to_le_bytes(),
        ]
        .concat();
        let draft = self.path.with_extension(format!(
            "{}-{}.part",
            std::process::id(),
            WRITES.fetch_add(1, Ordering::Relaxed)
        ));
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&draft, bytes)
            .and_then(|()| fs::rename(&draft, &self.path))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
    }
}
