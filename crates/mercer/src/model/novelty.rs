//! What a prediction says of how unusual its examples are.

use std::ops::Range;

use super::{Extras, Model};
use crate::data::{Dataset, Kind, Task, pick};
use crate::error::ensure;
use crate::novelty::{NewExamples, Novelty, drift};
use crate::{Finding, Result, Run};

impl Model {
    /// The model's novelty, if a prediction with these `extras` uses it.
    pub(super) fn novelty_for(&self, extras: Extras) -> Result<Option<&Novelty>> {
        if !extras.novelty {
            // A model without labels is there to find unusual examples, so they are no surprise.
            return Ok(self
                .novelty
                .as_ref()
                .filter(|_| self.task() != Task::Describe));
        }
        ensure!(
            self.kind() != Kind::Precomputed,
            usage: "novelty needs each new example's kernel value with itself, \
                    which precomputed values lack"
        );
        ensure!(
            self.novelty.is_some(),
            usage: "this model cannot measure novelty, as it is from an earlier release, or was \
                    fitted without calibration or on too few examples; it must be fitted again"
        );
        Ok(self.novelty.as_ref())
    }
}

/// Measures how unusual the examples of some data are, a block at a time.
pub(super) struct NoveltyCheck<'a> {
    novelty: &'a Novelty,
    /// The examples by which drift is judged, or none if it cannot be.
    witnesses: Vec<usize>,
    /// Those of the witnesses so far.
    p_values: Vec<f64>,
}

impl<'a> NoveltyCheck<'a> {
    pub(super) fn new(model: &Model, novelty: &'a Novelty, data: &Dataset, run: &Run) -> Self {
        let mut witnesses = drift::witnesses(data, run);
        if model.task() == Task::Describe || !drift::could_show(witnesses.len(), novelty) {
            witnesses.clear();
        }
        Self {
            novelty,
            witnesses,
            p_values: Vec::new(),
        }
    }

    /// Looks at the `new` examples, which are the data's `examples`, and gives each its p-value if
    /// `extras` ask for that.
    pub(super) fn measure(
        &mut self,
        new: &NewExamples,
        examples: Range<usize>,
        extras: Extras,
        run: &Run,
    ) -> Result<Option<Vec<f64>>> {
        let among = self
            .witnesses
            .iter()
            .filter(|witness| examples.contains(witness));
        let places: Vec<usize> = among.map(|witness| witness - examples.start).collect();
        if extras.novelty {
            let all: Vec<usize> = (0..examples.len()).collect();
            let p_values = self.novelty.p_values(new, &all, run)?;
            self.p_values.extend(pick(&p_values, &places));
            return Ok(Some(p_values));
        }
        if !places.is_empty() {
            self.p_values
                .extend(self.novelty.p_values(new, &places, run)?);
        }
        Ok(None)
    }

    /// The finding `drift`, if all the examples together show that.
    pub(super) fn finding(&self) -> Option<Finding> {
        drift::finding(&self.p_values, self.novelty).filter(|_| !self.witnesses.is_empty())
    }
}
