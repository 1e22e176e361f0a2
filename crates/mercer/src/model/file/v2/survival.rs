//! The section `survival`: the model's one function is a risk, and this is its baseline hazard.

use std::sync::Arc;

use super::Section;
use crate::arrays::Arrays;
use crate::error::ensure;
use crate::learner::{BaselineHazard, Calibration, Link};
use crate::{Error, Model, Result};

pub(super) const SECTION: Section = Section {
    name: "survival",
    store,
    restore,
};

fn store(model: &Model) -> Option<Arrays> {
    let Some(Calibration::Hazard(hazard)) = &model.head.calibration else {
        return None;
    };
    let mut arrays = Arrays::default();
    arrays.put_numbers("times", &hazard.times);
    arrays.put_numbers("log_hazards", &hazard.log_hazards);
    arrays.put_numbers("slope", &[hazard.slope]);
    Some(arrays)
}

fn restore(model: &mut Model, arrays: &Arrays) -> Result<()> {
    let times = arrays.numbers("times")?.to_vec();
    let log_hazards = arrays.numbers("log_hazards")?.to_vec();
    ensure!(
        times.len() == log_hazards.len() && times.is_sorted() && log_hazards.is_sorted(),
        "its baseline hazard does not rise with its times"
    );
    let has_one_function = model.expansion.functions().len() == 1;
    match (Arc::get_mut(&mut model.head), arrays.numbers("slope")?) {
        (Some(head), &[slope]) if has_one_function && head.link == Link::Value => {
            head.link = Link::Risk;
            head.calibration = Some(Calibration::Hazard(BaselineHazard {
                times,
                log_hazards,
                slope,
            }));
            Ok(())
        }
        _ => Err(Error::data(
            "its baseline hazard does not match its functions",
        )),
    }
}
