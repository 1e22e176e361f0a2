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

/// Reads a number of bytes, which may end in K, M, G or T for a power of 1024, and then in `B` or
/// `iB`: `500M`, `2 GiB` or `1e9`.
#[doc(hidden)]
pub fn parse_memory(text: &str) -> Result<usize> {
    let upper = text.trim().to_uppercase();
    let mut number = upper.trim_end_matches('B').trim_end_matches('I');
    let mut unit = 1.0;
    for (prefix, power) in ['K', 'M', 'G', 'T'].into_iter().zip(1..) {
        if let Some(rest) = number.strip_suffix(prefix) {
            number = rest;
            unit = 1024_f64.powi(power);
            break;
        }
    }
    match number.trim().parse::<f64>().map(|number| number * unit) {
        // No allocation can be larger than `isize::MAX`.
        Ok(bytes) if bytes.is_finite() && bytes >= 0.0 => Ok(bytes as isize as usize),
        _ => Err(Error::usage(format!(
            "cannot read the size `{text}`; give a size such as 500M or 2G"
        ))),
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
