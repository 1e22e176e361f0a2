//! The composing stage: the default sum of views, which takes the place of a search for one.

use super::job::Job;
use crate::defaults::{Examples, ViewSum};
use crate::spec::Grid;
use crate::{Result, Run};

/// Computes the default's views, if the job takes a sum of them, and fixes its kernel.
pub(super) fn compose(job: &mut Job, run: &Run) -> Result<Option<ViewSum>> {
    let Some(compose) = job.composer else {
        return Ok(None);
    };
    let examples = Examples {
        inputs: job.inputs(),
        sample: job.sample(),
        catalogue: &job.options.catalogue(),
    };
    let sum = compose(&examples, run)?;
    job.kernel = sum.kernel();
    job.embeddings = vec![Grid::new(&sum.embedding())];
    Ok(Some(sum))
}
