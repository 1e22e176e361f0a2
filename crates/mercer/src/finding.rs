//! A reason to doubt a result, as data.

use std::fmt;

use crate::Message;

/// A reason to doubt a result, with its evidence and its cure. The [`Observer`](crate::Observer)
/// hears each one too.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// `size`, `batch`, `leak`, `duplicates`, `no-skill` or `drift`.
    pub code: &'static str,
    /// The evidence and the cure.
    pub message: Message,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.code, self.message)
    }
}
