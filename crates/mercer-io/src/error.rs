//! Shorthands for errors. The macros take the parts of a message, as [`mercer::message`] does.

use std::io;

use mercer::{Error, ErrorKind};

/// Returns an error in the data.
macro_rules! bail {
    ($($parts:tt)+) => {
        return Err(mercer::Error::data(mercer::message![$($parts)+]))
    };
}

/// Returns an error in the options.
macro_rules! bail_usage {
    ($($parts:tt)+) => {
        return Err(mercer::Error::usage(mercer::message![$($parts)+]))
    };
}

/// Returns an error in the data unless the condition holds. A NaN fails any comparison, so
/// conditions state what is allowed.
macro_rules! ensure {
    ($holds:expr, $($parts:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            bail!($($parts)+);
        }
    };
}

/// A failure to read, told apart from content that is damaged.
pub(crate) fn unreadable(error: io::Error) -> Error {
    // Our own streams pass their errors through the `Read` trait in this wrapping.
    if let Some(wrapped) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
        return Error::clone(wrapped);
    }
    match error.kind() {
        io::ErrorKind::NotFound => {
            Error::new(ErrorKind::Io, "there is no such file; check the path")
        }
        io::ErrorKind::UnexpectedEof => {
            Error::data("the file is cut short (truncated); copy or export it again")
        }
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => damaged(error),
        _ => Error::new(ErrorKind::Io, format!("cannot read it: {error}")),
    }
}

/// A decoder's complaint about a file's content.
pub(crate) fn damaged(why: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "the file is damaged or of an unsupported sort ({why}); copy or export it again"
    ))
}
