//! The memory budget, and how tasks that run at once share it.
//!
//! A [`Run`] knows how many bytes it may use. Whatever allocates a matrix asks first, through
//! [`Run::afford`], and whatever keeps a cache sizes it by [`Run::memory`]. Tasks that run at once
//! each get a `Run` with an equal share, so that their sum is within the budget however they nest;
//! see [`try_map_within`](crate::parallel::try_map_within).

use std::sync::Arc;
use std::sync::atomic::Ordering;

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
        self.refused.store(true, Ordering::Relaxed);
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

    /// The same job with `bytes` of the budget already spent.
    pub(crate) fn less_memory(&self, bytes: usize) -> Self {
        let left = self.memory().saturating_sub(bytes);
        let mut run = self.clone();
        run.context = run.context.with_memory(left);
        run
    }

    /// A task of this job that may use `bytes`, and whose refusals are recorded apart.
    pub(crate) fn share(&self, bytes: usize) -> Self {
        let mut task = self.clone();
        task.context = task.context.with_memory(bytes);
        task.refused = Arc::default();
        task
    }

    /// Whether [`afford`](Self::afford) has refused this task anything. Its result cannot tell, as
    /// it may have gone on without the part that was refused.
    pub(crate) fn was_refused(&self) -> bool {
        self.refused.load(Ordering::Relaxed)
    }
}

/// The bytes that a set of parallel tasks is expected to use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    /// What stays allocated while they run, such as the Gram matrix that they read.
    pub(crate) shared: usize,
    /// What one task allocates. A guess that is too low costs a second attempt, and one that is too
    /// high leaves threads idle.
    pub(crate) each: usize,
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
    const UNITS: [&str; 4] = ["KiB", "MiB", "GiB", "TiB"];
    let power = (bytes.max(1.0).log2() / 10.0).floor().clamp(1.0, 4.0);
    let unit = UNITS[power as usize - 1];
    format!("{:.1} {unit}", bytes / 1024_f64.powf(power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_with_or_without_a_unit() {
        for (text, bytes) in [
            ("0", 0),
            ("4096", 4096),
            ("1e3", 1000),
            ("12b", 12),
            ("1.5k", 1536),
            ("500M", 500 << 20),
            (" 1 GiB ", 1 << 30),
            ("1e30T", isize::MAX as usize),
        ] {
            assert_eq!(parse_memory(text).unwrap(), bytes, "{text}");
        }
        for text in ["", "G", "-1", "2X", "1KK", "inf", "nan", "é"] {
            assert_eq!(parse_memory(text).unwrap_err().kind(), ErrorKind::Usage);
        }
    }
}
