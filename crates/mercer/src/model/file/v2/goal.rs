//! The section `goal`: the metric, the class of interest and the decision threshold.

use std::sync::Arc;

use super::Section;
use crate::arrays::Arrays;
use crate::error::ensure;
use crate::scoring::Goal;
use crate::{Error, Model, Result};

pub(super) const SECTION: Section = Section {
    name: "goal",
    store,
    restore,
};

fn store(model: &Model) -> Option<Arrays> {
    let Goal { metric, positive } = model.head.goal;
    if metric.is_none() && positive.is_none() && model.head.offsets.is_none() {
        return None;
    }
    let mut arrays = Arrays::default();
    arrays.put_texts("metric", metric.map(|metric| metric.name));
    arrays.put_counts("positive", positive);
    if let Some(offsets) = &model.head.offsets {
        arrays.put_numbers("offsets", offsets);
    }
    Some(arrays)
}

fn restore(model: &mut Model, arrays: &Arrays) -> Result<()> {
    let head = Arc::get_mut(&mut model.head).ok_or_else(|| Error::data("it is in use"))?;
    let classes = head.classes.len();
    let metric = arrays.texts("metric")?.pop();
    head.goal = Goal {
        metric: metric.as_deref().map(Goal::find_metric).transpose()?,
        positive: arrays.counts("positive")?.pop(),
    };
    head.offsets = arrays.numbers("offsets").ok().map(<[f64]>::to_vec);
    ensure!(
        head.goal.positive.is_none_or(|class| class < classes)
            && head
                .offsets
                .as_ref()
                .is_none_or(|offsets| offsets.len() == classes),
        "its goal does not match its {classes} classes"
    );
    Ok(())
}
