//! Survival curves, from a prediction's risks and the model's baseline hazard.

use super::prediction::Prediction;
use crate::data::Matrix;
use crate::error::ensure;
use crate::learner::{BaselineHazard, Calibration};
use crate::{Error, Model, Result, message, setting};

fn hazard_of(calibration: Option<&Calibration>) -> Option<&BaselineHazard> {
    match calibration {
        Some(Calibration::Hazard(hazard)) => Some(hazard),
        _ => None,
    }
}

impl Model {
    /// The times at which a survival model's curves step down, ascending: those of the events that
    /// it learned from. Other models have none.
    pub fn event_times(&self) -> &[f64] {
        hazard_of(self.head.calibration.as_ref()).map_or(&[], |hazard| &hazard.times)
    }
}

impl Prediction {
    /// The probability that each example has no event up to and including each of `times`, a column
    /// a time. The curves stay level after the last of the [`Model::event_times`].
    pub fn survival(&self, times: &[f64]) -> Result<Matrix> {
        let Some(hazard) = hazard_of(self.calibration()) else {
            return Err(Error::usage(message![
                "this model gives no survival curves; they need one that was fitted with ",
                setting("event")
            ]));
        };
        for time in times {
            ensure!(*time >= 0.0, usage: "the time of a survival curve must be 0 or more, not {time}");
        }
        let risks = self.scores().values();
        let survival = |i: usize, k: usize| hazard.survival(risks[i], times[k]);
        Ok(Matrix::from_fn(risks.len(), times.len(), survival))
    }
}
