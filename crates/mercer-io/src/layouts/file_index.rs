//! Finding files by what a table calls them.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::readers::text;

/// A file answers to its name, with or without its extension and any of the folders before it.
/// Letter case does not count.
pub(super) struct FileIndex(FxHashMap<String, Vec<usize>>);

impl FileIndex {
    pub(super) fn new(files: &[PathBuf]) -> Self {
        let mut index = FxHashMap::<String, Vec<usize>>::default();
        for (file, path) in files.iter().enumerate() {
            let path = key(&path.to_string_lossy());
            for tail in tails(&path) {
                let unpacked = tail.strip_suffix(".gz").unwrap_or(tail);
                let stem = unpacked.rsplit_once('.').map_or(unpacked, |(stem, _)| stem);
                for name in [tail, unpacked, stem] {
                    let known = index.entry(name.to_owned()).or_default();
                    if known.last() != Some(&file) {
                        known.push(file);
                    }
                }
            }
        }
        Self(index)
    }

    /// The files that match the most of `name`, whose folders may be those of another machine.
    pub(super) fn find(&self, name: &str) -> Vec<usize> {
        let name = key(name);
        let found = tails(&name).find_map(|tail| self.0.get(tail));
        found.cloned().unwrap_or_default()
    }
}

/// The table may come from Windows, and macOS stores accents apart from their letters.
fn key(path: &str) -> String {
    let path = text::normalize(path.as_bytes());
    path.to_lowercase().replace('\\', "/")
}

/// `a/b/c`, `b/c` and `c`.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    let after_slashes = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    std::iter::once(path).chain(after_slashes)
}
