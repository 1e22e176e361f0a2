//! Why the GPU did not do a job.

use std::fmt;

/// Why the GPU did not do a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// No driver offers an adapter of the kind that was asked for.
    NoAdapter,
    /// This process was forked from one that had loaded the driver.
    Forked,
    /// The device stopped answering, for the reason that the driver gave.
    Lost(String),
    /// The device has no room for a buffer.
    OutOfMemory,
    /// A point has so many coordinates that a few of them overflow the largest buffer.
    TooManyCoordinates(usize),
    /// The driver refused a request, for the reason that it gave.
    Refused(String),
    /// The caller asked to stop.
    Cancelled,
}

/// The result of work on the GPU.
pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter => f.write_str("no GPU was found"),
            Self::Forked => f.write_str("a forked process cannot use its parent's GPU driver"),
            Self::Lost(reason) => write!(f, "the GPU was lost ({reason})"),
            Self::OutOfMemory => f.write_str("the GPU ran out of memory"),
            Self::TooManyCoordinates(count) => {
                write!(
                    f,
                    "points of {count} coordinates overflow the GPU's buffers"
                )
            }
            Self::Refused(reason) => write!(f, "the GPU driver refused the work ({reason})"),
            Self::Cancelled => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Error {}

impl From<wgpu::Error> for Error {
    fn from(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::OutOfMemory,
            other => {
                // wgpu indents its chain of causes over several lines.
                let reason = other.to_string();
                Self::Refused(reason.split_whitespace().collect::<Vec<_>>().join(" "))
            }
        }
    }
}
