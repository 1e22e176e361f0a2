//! The one error type.

use std::fmt;

use crate::Message;

/// What went wrong, broadly. Front ends choose an exit code or an exception from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data cannot be used, or the computation failed on it.
    Data,
    /// An option or parameter is unknown, out of range, or at odds with another.
    Usage,
    /// The work does not fit the memory budget, or the system has too little memory.
    Memory,
    /// A file could not be read or written.
    Io,
    /// [`Context::cancel`](crate::Context::cancel) was called.
    Interrupted,
    /// A bug in Mercer, or a panic in code that it called.
    Internal,
}

/// A failure, with a message that names its place, cause and cure.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
}

/// The result of anything that can fail in Mercer.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    /// An error of kind [`ErrorKind::Data`].
    pub fn data(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// An error of kind [`ErrorKind::Usage`].
    pub fn usage(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// What went wrong, broadly.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The message, with the options that it names as data.
    pub fn message(&self) -> &Message {
        &self.message
    }

    /// Puts a place, such as a file name, before the message.
    #[must_use]
    pub fn at(self, place: impl fmt::Display) -> Self {
        match self.kind {
            ErrorKind::Interrupted => self,
            kind => Self::new(kind, crate::message!["{place}: ", self.message]),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for Error {}

/// Returns a data error, or with `usage:` a usage error, unless the condition holds. A NaN fails
/// any comparison, so conditions state what is allowed.
///
/// The message is a format string with its arguments, or in brackets the parts of a [`Message`].
macro_rules! ensure {
    ($holds:expr, usage: [$($parts:tt)+] $(,)?) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::usage($crate::message![$($parts)+]));
        }
    };
    ($holds:expr, [$($parts:tt)+] $(,)?) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::data($crate::message![$($parts)+]));
        }
    };
    ($holds:expr, usage: $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::usage(format!($($message)+)));
        }
    };
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::data(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
