//! How many steps the default cuts the ranks of a table into.

use super::scales::{Scales, Style};
use crate::data::Inputs;
use crate::{Result, Run};

const MOST_STEPS: usize = 16;
/// A wide table gets fewer steps, so that its ranks have about this many features.
const MOST_FEATURES: usize = 1024;

pub(crate) struct Steps {
    pub(crate) count: usize,
    /// About how many features they give. A column of few values has fewer than `count`.
    pub(crate) features: usize,
}

impl Steps {
    /// The most steps that give the columns of positive weight no more than so many `features`, or
    /// else 1.
    pub(crate) fn within(
        features: usize,
        inputs: &Inputs,
        weights: &[f64],
        run: &Run,
    ) -> Result<Self> {
        let finest = Scales::of(Style::Ranks { steps: MOST_STEPS }, inputs, run)?;
        let with_count = |count: usize| Self {
            count,
            features: finest.widths(weights).map(|width| width.min(count)).sum(),
        };
        let fits = |steps: &Self| steps.features <= features.min(MOST_FEATURES);
        let most = (1..=MOST_STEPS).rev().map(with_count).find(fits);
        Ok(most.unwrap_or_else(|| with_count(1)))
    }
}
