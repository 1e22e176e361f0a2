//! Temporary files, listed so that a process that must end at once can still remove them.

use std::fs::{self, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files that are being written, which no destructor will if the process exits now.
#[doc(hidden)]
pub fn remove_temporary_files() {
    // The caller may be an allocation that failed while this thread held the lock.
    if let Ok(paths) = PATHS.try_lock() {
        for path in paths.iter() {
            let _ = fs::remove_file(path);
        }
    }
}

/// Keeps a path on the list until it is dropped.
pub(crate) struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

/// A new hidden file in `folder`.
pub(crate) fn create_in(folder: &Path) -> io::Result<(NamedTempFile, Listing)> {
    // Opening it ourselves gives the permissions of any new file, where a temporary one would be
    // private.
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let file = tempfile::Builder::new()
        .prefix(".mercer-")
        .suffix(".tmp")
        .make_in(folder, create)?;
    let listing = Listing(file.path().to_owned());
    paths().push(listing.0.clone());
    Ok((file, listing))
}
