//! Shorthands for errors and messages.

use std::io;

use mercer::{Error, ErrorKind};

/// Returns a data error, or with `usage:` a usage error.
macro_rules! bail {
    (usage: $($message:tt)+) => { return Err(mercer::Error::usage(format!($($message)+))) };
    ($($message:tt)+) => { return Err(mercer::Error::data(format!($($message)+))) };
}

/// Does as [`bail`] does unless the condition holds. A NaN fails any comparison, so conditions state what is allowed.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            bail!($($message)+);
        }
    };
}

/// A failure to read, told apart from content that is damaged.
pub(crate) fn unreadable(error: io::Error) -> Error {
    if let Some(own) = error
        .get_ref()
        .and_then(|inner| inner.downcast_ref::<Error>())
    {
        return own.clone();
    }
    match error.kind() {
        io::ErrorKind::NotFound => {
            Error::new(ErrorKind::Io, "there is no such file; check the path")
        }
        io::ErrorKind::UnexpectedEof => {
            Error::data("the file is cut short (truncated); copy or export it again")
        }
        io::ErrorKind::FileTooLarge => Error::data(error.to_string()),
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

/// Text from a file in backticks, short and printable enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars().take(60) {
        if c.is_control() {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    format!(
        "`{shown}{}`",
        if text.chars().nth(60).is_some() {
            "..."
        } else {
            ""
        }
    )
}

/// The first few names, and how many more there are.
pub(crate) fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names = names.into_iter();
    let first = names
        .by_ref()
        .take(16)
        .map(|name| quoted(name.as_ref()))
        .collect::<Vec<_>>()
        .join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// A count with its noun, such as `1 row` or `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
