//! Something that runs jobs on other machines. It carries bytes, and knows nothing of their
//! meaning.

use crate::Result;

/// Hears of a finished job, by its number and its result. `None` only asks whether to go on.
pub type Report<'a> = &'a mut (dyn FnMut(Option<(usize, &[u8])>) -> Result<()> + Send);

/// Something that has [`perform`](crate::remote::perform) called elsewhere.
pub trait Executor: Send + Sync {
    /// Runs each job, which lists places in `parts`. It reports each result once, and `None`
    /// several times a second while it waits. If a job or `report` fails, it drops the other jobs.
    fn run(&self, parts: &[Vec<u8>], jobs: &[Vec<usize>], report: Report) -> Result<()>;
}
