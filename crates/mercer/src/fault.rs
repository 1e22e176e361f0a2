//! Panics as errors, so that a front end shows a message and its process goes on.

use std::panic::{AssertUnwindSafe, catch_unwind};

use mercer_linalg::OutOfMemory;

use crate::{Error, ErrorKind, Result, message, setting};

/// The result of `work`, or an error if a matrix could not be allocated or a bug made it panic.
#[doc(hidden)]
pub fn catch_faults<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    // What the work had built is dropped as it unwinds, and is never looked at again.
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        if let Some(&OutOfMemory { bytes }) = payload.downcast_ref() {
            let refused = bytes.div_ceil(1 << 20);
            let message = message![
                "out of memory, as the system refused a further {refused} MiB; set ",
                setting("memory"),
                " below what is free, or use less data"
            ];
            return Err(Error::new(ErrorKind::Memory, message));
        }
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or_else(|| payload.downcast_ref::<&str>().copied());
        Err(Error::new(
            ErrorKind::Internal,
            format!(
                "Mercer has a bug ({}); please report it, with the options and the form of the data",
                cause.unwrap_or("of no known cause")
            ),
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Matrix;
    use crate::parallel;

    #[test]
    fn a_failed_allocation_or_a_bug_on_any_thread_is_an_error() {
        let huge = || Ok(parallel::map(0..4, |_| Matrix::zeros(1 << 28, 1 << 28)));
        let error = catch_faults(huge).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Memory);
        assert!(error.to_string().contains("549755813888 MiB"), "{error}");

        let error = catch_faults(|| Ok(Matrix::zeros(1, 1).row(1).len())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert!(error.to_string().contains("out of range"), "{error}");
    }
}
