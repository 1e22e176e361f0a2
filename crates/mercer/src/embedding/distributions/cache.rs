//! The means of a cohort's bags on disk, so that a stopped run resumes and a repeated one does not read them again.
//!
//! An entry is its key, its values and a checksum. One that does not match is computed anew.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use super::features::FeatureMap;
use crate::Run;
use crate::arrays::Array;

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Text that changes whenever the means under `map` would.
pub(super) fn describe(map: &FeatureMap, run: &Run) -> String {
    let digest = |array: &Array| match array {
        Array::Numbers(matrix) => hash(bytemuck::cast_slice::<f64, u8>(matrix.values())),
        _ => 0,
    };
    let arrays: Vec<u64> = map.state().0.values().map(digest).collect();
    format!("{} {} {:?} {arrays:x?}", env!("CARGO_PKG_VERSION"), map.base.spec, run.precision)
}

/// The place of one bag's means under one map.
pub(super) struct Entry {
    path: PathBuf,
    key: String,
}

impl Entry {
    pub(super) fn new(folder: &Path, bag: &str, map: &str) -> Self {
        let key = format!("{bag}\n{map}\n");
        Self { path: folder.join(format!("{:016x}.means", hash(&key))), key }
    }

    /// The `len` values, if they are there and sound.
    pub(super) fn read(&self, len: usize) -> Option<Vec<f64>> {
        let bytes = fs::read(&self.path).ok()?;
        let (values, checksum) = bytes.strip_prefix(self.key.as_bytes())?.split_last_chunk::<8>()?;
        let sound = values.len() == 8 * len && *checksum == hash(values).to_le_bytes();
        sound.then(|| values.as_chunks::<8>().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect())
    }

    /// Writes the entry whole or not at all.
    pub(super) fn write(&self, values: &[f64]) -> io::Result<()> {
        static WRITES: AtomicUsize = AtomicUsize::new(0);
        let values: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let bytes = [self.key.as_bytes(), &values, &hash(&values[..]).to_le_bytes()].concat();
        let draft =
            self.path.with_extension(format!("{}-{}.part", std::process::id(), WRITES.fetch_add(1, Ordering::Relaxed)));
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&draft, bytes)
            .and_then(|()| fs::rename(&draft, &self.path))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
    }
}
