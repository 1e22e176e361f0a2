//! Bags that have files of their own, and the transforms of points: compensation, subsampling and arcsinh.
//!
//! A first pass over the files, the survey, settles a plan of how to read them. Small
//! cohorts are then loaded, and large ones are streamed from disk whenever they are needed.

mod address;
mod cohort;
mod compensation;
mod file;
mod markers;
mod plan;
mod screening;
mod survey;
mod transform;

use std::sync::Arc;

use mercer::data::Cohort;
use mercer::{Context, Result};

use self::cohort::PointFiles;
pub(crate) use self::survey::survey;
pub(crate) use self::transform::Transform;

/// The bags at these addresses, which one cohort gave. This serves the Python package and is not
/// stable.
pub fn open_cohort(addresses: &[String], context: &Context) -> Result<Cohort> {
    let mut bags = Vec::new();
    let mut shared_plan = None;
    for text in addresses {
        let (members, plan) = address::decode(text, context)?;
        bags.push(members);
        shared_plan = Some(plan);
    }
    let Some(plan) = shared_plan else {
        bail!("a cohort needs at least one file");
    };
    let files = PointFiles::new(plan, bags, context.clone());
    Ok(Cohort::new(Arc::new(files)))
}
