//! Output that is whole or absent, and never takes the place of an input.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use mercer::{Error, ErrorKind, Result};
use same_file::Handle;

/// Writes a file through a temporary one beside it, so that a failure or a kill leaves any earlier file whole.
///
/// A symbolic link is followed, and an earlier file's permissions are kept. Pipes and devices, such as
/// `/dev/stdout`, are written directly, and so is standard output if `path` is `-`.
pub fn write_atomic(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let written = destination(path).and_then(|destination| match destination {
        Destination::Stdout => buffered(io::stdout().lock(), write),
        Destination::Stream => buffered(OpenOptions::new().append(true).open(path)?, write),
        Destination::File(target) => replace(&target, write),
    });
    written.map_err(|error| unwritable(path, &error))
}

/// Checks, before the work, that each of `outputs` can be written, and is no other output, none of `inputs`, nor a
/// file in one that is a folder.
///
/// For the files that a sample sheet names, see [`ReadOptions::outputs`](crate::ReadOptions::outputs).
pub fn check_outputs(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    let mut targets = Vec::new();
    for output in outputs {
        let target = check_output(output, inputs)?;
        ensure!(!targets.contains(&target), usage: "{}: two outputs go to this file; give each its own", output.display());
        targets.push(target);
    }
    Ok(())
}

/// Gives the one name of where `output` goes.
fn check_output(output: &Path, inputs: &[&Path]) -> Result<PathBuf> {
    let Destination::File(target) =
        destination(output).map_err(|error| unwritable(output, &error))?
    else {
        return Ok(output.to_owned());
    };
    inputs
        .iter()
        .try_for_each(|input| check_distinct(output, input))?;
    if !folder(&target).is_dir() {
        let (output, folder) = (output.display(), folder(&target).display());
        let message =
            format!("cannot write {output}: the folder {folder} does not exist; create it first");
        return Err(Error::new(ErrorKind::Io, message));
    }
    let folder = temporary(&target).and_then(|_| folder(&target).canonicalize());
    Ok(folder
        .map_err(|error| unwritable(output, &error))?
        .join(target.file_name().unwrap_or_default()))
}

pub(crate) fn check_distinct(output: &Path, input: &Path) -> Result<()> {
    let same = |a: &Path, b: &Path| same_file::is_same_file(a, b).unwrap_or(false);
    let is_graph_part = || {
        output
            .to_string_lossy()
            .trim_end_matches(".gz")
            .ends_with(".txt")
    };
    let clash = output.is_file()
        && if input == Path::new("-") {
            Handle::stdin()
                .is_ok_and(|stdin| Handle::from_path(output).is_ok_and(|output| output == stdin))
        } else if input.is_dir() {
            is_graph_part() && same(folder(output), input)
        } else {
            input.is_file() && same(output, input)
        };
    ensure!(!clash, usage: "the output {} is also an input and would be overwritten; choose another", output.display());
    Ok(())
}

enum Destination {
    Stdout,
    Stream,
    File(PathBuf),
}

fn destination(path: &Path) -> io::Result<Destination> {
    if path == Path::new("-") || path == Path::new("/dev/stdout") {
        return Ok(Destination::Stdout);
    }
    if path.is_dir()
        || path
            .as_os_str()
            .to_string_lossy()
            .ends_with(std::path::is_separator)
    {
        return Err(io::Error::other("it is a folder; name a file"));
    }
    if path.metadata().is_ok_and(|about| !about.is_file()) {
        return Ok(Destination::Stream);
    }
    let mut target = path.to_owned();
    for _ in 0..40 {
        // These stand for an open descriptor, which would not see a file that took its file's place.
        if target.starts_with("/dev/fd") || target.starts_with("/proc") {
            return Ok(Destination::Stream);
        }
        match fs::read_link(&target) {
            Ok(next) => target = folder(&target).join(next),
            Err(_) => return Ok(Destination::File(target)),
        }
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

fn folder(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn buffered(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out)?;
    out.flush()
}

fn temporary(target: &Path) -> io::Result<tempfile::NamedTempFile> {
    // Opening it ourselves gives the permissions of any new file, where a temporary one would be private.
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    tempfile::Builder::new()
        .prefix(".mercer-")
        .suffix(".tmp")
        .make_in(folder(target), create)
}

fn replace(target: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let file = temporary(target)?;
    if let Ok(earlier) = target.metadata() {
        // Some file systems have no permissions to set.
        let _ = file.as_file().set_permissions(earlier.permissions());
    }
    buffered(file.as_file(), write)?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot write {}: {error}", path.display()),
    )
}
