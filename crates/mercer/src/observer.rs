//! How a job tells its caller of progress, notes and warnings.

use crate::Message;

/// Hears how work is going. Any thread may call it.
pub trait Observer: Send + Sync {
    /// The job is at `stage`, and about `fraction` of the whole is done.
    fn progress(&self, _stage: &str, _fraction: f64) {}
    /// Something was guessed or chosen for the user.
    fn note(&self, _message: &str) {}
    /// The result may not be what the user wants.
    fn warn(&self, _message: &str) {}

    /// A note or a warning as data, for front ends that spell options in their own way.
    #[doc(hidden)]
    fn remark(&self, kind: RemarkKind, message: &Message) {
        match kind {
            RemarkKind::Note => self.note(&message.to_string()),
            _ => self.warn(&message.to_string()),
        }
    }
}

/// What a remark is. All but notes are warnings.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RemarkKind {
    /// Something was guessed or chosen for the user.
    Note,
    /// The result may not be what the user wants.
    Warning,
    /// A solver stopped before it reached its tolerance.
    Stall,
}

/// The observer that ignores everything.
pub(crate) struct Silent;

impl Observer for Silent {}
