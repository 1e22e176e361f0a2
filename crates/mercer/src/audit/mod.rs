//! Checks of labelled data for what would make a good score mean little. Each gives a [`Finding`].
//!
//! A false alarm teaches users to ignore the true ones. So each check asks for evidence that chance
//! seldom gives, and for an effect that is large enough to matter.

mod association;
mod confounds;
mod duplicates;
mod leak;
mod size;

pub(crate) use duplicates::Fingerprints;
pub(crate) use size::{CommonSize, common_size};

use association::Labels;

use crate::data::{Dataset, Task};
use crate::{Finding, Result, Run, message};

/// What is wrong with data whose folds will be cut at random.
#[derive(Default)]
pub(crate) struct Audit {
    pub(crate) findings: Vec<Finding>,
    /// The data with groups that keep copies together, if it needs and allows that.
    pub(crate) regrouped: Option<Dataset>,
    /// The [digest](Fingerprints::digest) of the examples, if they have labels.
    pub(crate) digest: Option<u64>,
}

impl Audit {
    pub(crate) fn of(data: &Dataset, task: Task, run: &Run) -> Result<Self> {
        let Some(targets) = data.targets().filter(|_| task != Task::Describe) else {
            return Ok(Self::default());
        };
        let mut findings = of_labels(data, task)?;
        let fingerprints = Fingerprints::of(data, run)?;
        let groups = fingerprints.groups(data, &targets.for_task(task)?);
        let cure = match groups {
            Some(_) => message![
                ", so each is kept in one fold with its copies. Remove any that are mistakes"
            ],
            None => message![". Remove the copies, or add examples that differ"],
        };
        let units: Vec<_> = data.units().into_iter().map(Some).collect();
        let duplicates = fingerprints.across_folds(data, &units, cure);
        let regrouped = groups.filter(|_| duplicates.is_some());
        findings.extend(duplicates);
        Ok(Self {
            findings,
            digest: Some(fingerprints.digest()),
            regrouped: regrouped
                .map(|groups| data.clone().with_groups(groups))
                .transpose()?,
        })
    }
}

/// The findings `size`, `batch` and `leak` for `data`, whose labels are read for this `task`.
pub(crate) fn of_labels(data: &Dataset, task: Task) -> Result<Vec<Finding>> {
    run_checks(&[confounds::size, confounds::batch, leak::leak], data, task)
}

/// The findings `size` and `batch` alone.
pub(crate) fn of_confounds(data: &Dataset, task: Task) -> Result<Vec<Finding>> {
    run_checks(&[confounds::size, confounds::batch], data, task)
}

type Check = fn(&Dataset, &Labels) -> Option<Finding>;

fn run_checks(checks: &[Check], data: &Dataset, task: Task) -> Result<Vec<Finding>> {
    let targets = data
        .targets()
        .map(|targets| targets.for_task(task))
        .transpose()?;
    let Some(labels) = targets.and_then(|targets| Labels::new(data, &targets)) else {
        return Ok(Vec::new());
    };
    Ok(checks
        .iter()
        .filter_map(|check| check(data, &labels))
        .collect())
}
