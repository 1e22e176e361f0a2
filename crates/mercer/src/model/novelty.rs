//! What a prediction says of how unusual its examples are.

use super::{Extras, Model, Prediction};
use crate::data::{Dataset, Kind, Task, pick};
use crate::error::ensure;
use crate::novelty::{NewExamples, Novelty, drift};
use crate::{Result, Run};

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

    /// Checks the `new` examples, which are those of `data`, for drift, and gives each its p-value
    /// if `extras` ask for that.
    pub(super) fn add_novelty(
        &self,
        prediction: &mut Prediction,
        novelty: &Novelty,
        new: &NewExamples,
        data: &Dataset,
        extras: Extras,
        run: &Run,
    ) -> Result<()> {
        let witnesses = drift::witnesses(data, run);
        let p_values = if extras.novelty {
            let all: Vec<usize> = (0..data.inputs.len()).collect();
            pick(
                prediction
                    .novelty_p
                    .insert(novelty.p_values(new, &all, run)?),
                &witnesses,
            )
        } else if drift::could_show(witnesses.len(), novelty) {
            novelty.p_values(new, &witnesses, run)?
        } else {
            return Ok(());
        };
        if self.task() != Task::Describe {
            prediction
                .findings
                .extend(drift::finding(&p_values, novelty));
        }
        Ok(())
    }
}
