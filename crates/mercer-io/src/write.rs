//! Output that is whole or absent, and never takes the place of an input.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use mercer::{Error, ErrorKind, Result};
use same_file::Handle;

use crate::temporary;

const BUFFER_BYTES: usize = 1 << 16;
/// The longest chain of symbolic links that Linux follows.
const MAX_LINKS: usize = 40;

/// Writes a file through a temporary one beside it, so that a failure or a kill leaves any earlier
/// file whole.
///
/// A symbolic link is followed, and an earlier file's permissions are kept. Pipes and devices, such
/// as `/dev/stdout`, are written directly, and so is standard output if `path` is `-`. It is no
/// error if their reader, such as `head`, stops once it has enough.
pub fn write_atomic(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let written = destination(path).and_then(|destination| match destination {
        Destination::Stdout => write_buffered(io::stdout().lock(), write),
        Destination::Stream => write_buffered(OpenOptions::new().append(true).open(path)?, write),
        Destination::File(target) => replace(&target, write),
    });
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(unwritable(path, &error)),
        _ => Ok(()),
    }
}

/// Checks, before the work, that each of `outputs` can be written, and is no other output, none of
/// `inputs`, nor a file in one that is a folder.
///
/// For the files that a sample sheet names, see
/// [`ReadOptions::outputs`](crate::ReadOptions::outputs).
pub fn check_outputs(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    let mut targets = Vec::new();
    for output in outputs {
        let target = check_output(output, inputs)?;
        if targets.contains(&target) {
            let output = output.display();
            bail_usage!("{output}: two outputs go to this file; give each its own");
        }
        targets.push(target);
    }
    Ok(())
}

/// Gives the canonical path of where `output` goes.
fn check_output(output: &Path, inputs: &[&Path]) -> Result<PathBuf> {
    let failure = |error| unwritable(output, &error);
    let Destination::File(target) = destination(output).map_err(failure)? else {
        return Ok(output.to_owned());
    };
    for input in inputs {
        check_distinct(output, input)?;
    }
    let folder = folder_of(&target);
    if !folder.is_dir() {
        let folder = folder.display();
        let why = format!("the folder {folder} does not exist; create it first");
        return Err(failure(io::Error::other(why)));
    }
    // Only creating a file shows for sure that the folder can be written to.
    temporary::create_in(folder).map_err(failure)?;
    let folder = folder.canonicalize().map_err(failure)?;
    Ok(folder.join(target.file_name().unwrap_or_default()))
}

pub(crate) fn check_distinct(output: &Path, input: &Path) -> Result<()> {
    if output.is_file() && is_part_of(output, input) {
        let output = output.display();
        bail_usage!(
            "the output {output} is also an input and would be overwritten; choose another"
        );
    }
    Ok(())
}

/// Whether reading `input` may read `file`.
fn is_part_of(file: &Path, input: &Path) -> bool {
    let is_input = |path: &Path| same_file::is_same_file(path, input).unwrap_or(false);
    if input == Path::new("-") {
        // The shell may have redirected standard input from the file.
        match (Handle::stdin(), Handle::from_path(file)) {
            (Ok(stdin), Ok(file)) => stdin == file,
            _ => false,
        }
    } else if input.is_dir() {
        // A folder holds graphs, all in text files.
        let name = file.to_string_lossy();
        name.trim_end_matches(".gz").ends_with(".txt") && is_input(folder_of(file))
    } else {
        input.is_file() && is_input(file)
    }
}

enum Destination {
    Stdout,
    /// A pipe or a device, which cannot be replaced.
    Stream,
    /// A plain file, which is at this path once links are followed.
    File(PathBuf),
}

fn destination(path: &Path) -> io::Result<Destination> {
    if path == Path::new("-") || path == Path::new("/dev/stdout") {
        return Ok(Destination::Stdout);
    }
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::other("it is a folder; name a file"));
    }
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(Destination::Stream);
    }
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        // These stand for an open descriptor, which would not see its file replaced.
        if target.starts_with("/dev/fd") || target.starts_with("/proc") {
            return Ok(Destination::Stream);
        }
        match fs::read_link(&target) {
            Ok(next) => target = folder_of(&target).join(next),
            Err(_) => return Ok(Destination::File(target)),
        }
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn write_buffered(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write(&mut out)?;
    out.flush()
}

fn replace(target: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let (file, _listing) = temporary::create_in(folder_of(target))?;
    if let Ok(earlier) = target.metadata() {
        // Some file systems have no permissions to set.
        let _ = file.as_file().set_permissions(earlier.permissions());
    }
    write_buffered(file.as_file(), write)?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    let message = if path == Path::new("-") {
        format!("cannot write to standard output: {error}")
    } else {
        format!("cannot write {}: {error}", path.display())
    };
    Error::new(ErrorKind::Io, message)
}
