//! The root of the mean squared error over the examples and the targets.

use super::{Bounds, HeldOut, Scorer, Style, mean_of_defined};
use crate::data::Task;

pub(crate) const SCORER: Scorer = Scorer {
    name: "rmse",
    title: "RMSE",
    reported_for: Some(Task::Regress),
    style: Style::Plain,
    bounds: Bounds::Positive,
    higher_is_better: false,
    ranks: false,
    value,
    estimate: None,
};

fn value(held_out: &HeldOut) -> f64 {
    mean_of_defined(&held_out.mean_errors(2)).sqrt()
}
