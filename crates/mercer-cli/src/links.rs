//! LIBSVM's names for this program. Scripts such as `grid.py` call `svm-train`, and get
//! `mercer libsvm train` through a link of that name.

use std::env::consts::EXE_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use mercer::{Error, ErrorKind, Result};

const PROGRAMS: [&str; 3] = ["train", "predict", "scale"];

fn link_name(program: &str) -> String {
    format!("svm-{program}")
}

/// If `args` begin with the name of a link, puts the words that it stands for after that name.
pub(crate) fn expand(args: &mut Vec<OsString>) {
    let called = args.first().and_then(|path| Path::new(path).file_stem());
    let is_called = |program: &&str| called == Some(OsStr::new(&link_name(program)));
    if let Some(program) = PROGRAMS.into_iter().find(is_called) {
        args.splice(1..1, ["libsvm".into(), program.into()]);
    }
}

/// Makes the three links in `folder`, to the program that was `called`, and gives their paths.
/// Other files of those names, such as LIBSVM's own programs, stay unless it is to `replace` them.
pub(crate) fn make(called: &Path, folder: &Path, replace: bool) -> Result<Vec<PathBuf>> {
    let target = own_file(called)?;
    let path_of = |program| folder.join(link_name(program) + EXE_SUFFIX);
    let links = PROGRAMS.map(path_of).to_vec();
    let mut missing = links.clone();
    missing.retain(|link| link.canonicalize().ok().as_ref() != Some(&target));
    let is_taken = |link: &Path| link.symlink_metadata().is_ok();
    if !replace && let Some(taken) = missing.iter().find(|link| is_taken(link)) {
        return Err(Error::usage(format!(
            "{} exists already; name another folder, or give --force to replace it",
            taken.display()
        )));
    }
    for link in &missing {
        let create = || {
            fs::create_dir_all(folder)?;
            if is_taken(link) {
                fs::remove_file(link)?;
            }
            make_link(&target, link)
        };
        create().map_err(|error| {
            let message = format!("cannot make the link {}: {error}", link.display());
            Error::new(ErrorKind::Io, message)
        })?;
    }
    Ok(links)
}

/// The file that starts this program. In the Python package that is a script, which passes its own
/// path, while the process's executable is the interpreter.
fn own_file(called: &Path) -> Result<PathBuf> {
    let file = if called.is_absolute() {
        Some(called.to_owned())
    } else {
        let is_mercer = |path: &PathBuf| path.file_stem() == called.file_stem();
        std::env::current_exe().ok().filter(is_mercer)
    };
    let file = file.and_then(|file| file.canonicalize().ok());
    file.ok_or_else(|| Error::usage("cannot find the mercer program; run it by its full path"))
}

#[cfg(unix)]
fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Windows lets few users make symbolic links, and hard ones cannot cross drives.
#[cfg(not(unix))]
fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    fs::hard_link(target, link).or_else(|_| fs::copy(target, link).map(drop))
}
