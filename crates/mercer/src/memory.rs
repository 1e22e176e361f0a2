//! The memory budget.

use crate::{Error, ErrorKind, Message, Result, Run, message, setting};

impl Run {
    /// The bytes that this job may use.
    pub(crate) fn memory(&self) -> usize {
        self.context.memory()
    }

    /// Refuses at once if `what` needs more than this job may use, and names the `cure`.
    pub(crate) fn afford(&self, bytes: f64, what: &str, cure: impl Into<Message>) -> Result<()> {
        if bytes <= self.memory() as f64 {
            return Ok(());
        }
        let needed = size(bytes);
        let budget = size(self.memory() as f64);
        let message = message![
            "{what} needs {needed}, over the memory budget of {budget}; raise ",
            setting("memory"),
            ", or ",
            cure.into()
        ];
        Err(Error::new(ErrorKind::Memory, message))
    }
}

/// A number of bytes as people read it.
pub(crate) fn size(bytes: f64) -> String {
    let power = (bytes.max(1.0).log2() / 10.0).floor().clamp(1.0, 4.0);
    format!(
        "{:.1} {}",
        bytes / 1024_f64.powf(power),
        ["KiB", "MiB", "GiB", "TiB"][power as usize - 1]
    )
}
