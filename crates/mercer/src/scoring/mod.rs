//! Metrics. Each turns the held-out scores of many examples into one number.
//!
//! A metric is a file that defines a [`Scorer`], and a line in [`SCORERS`]. A search can then judge
//! its candidates by it, and an evaluation reports it.

mod estimate;
mod held_out;

pub(crate) use estimate::Estimate;
pub(crate) use held_out::{Case, HeldOut};

use crate::data::Task;
use crate::register::register;
use crate::stats::moments;

register! {
    /// Every metric, in the order of reporting. The first for each task is its main one.
    SCORERS: [SCORER: Scorer] = [
        accuracy,
        balanced_accuracy,
        auc,
        r2,
        rmse,
        mae,
        brier,
        pinball,
        custom_loss,
        log_likelihood,
    ]
}

/// The definition of a metric.
pub(crate) struct Scorer {
    /// Its name for programs, as in JSON.
    pub(crate) name: &'static str,
    /// Its name for people.
    pub(crate) title: &'static str,
    /// The task whose evaluations report it, or `None` if it only serves to tune.
    pub(crate) reported_for: Option<Task>,
    pub(crate) style: Style,
    pub(crate) higher_is_better: bool,
    /// The metric itself, or NaN where it is not defined.
    pub(crate) value: fn(&HeldOut) -> f64,
    /// A formula for its uncertainty, such as a mean of losses has. Others leave it to resampling.
    pub(crate) estimate: Option<fn(&HeldOut) -> Estimate>,
}

/// How a metric's values are written.
#[derive(Clone, Copy)]
pub(crate) enum Style {
    /// As `81.5%`.
    Percent,
    /// As `0.815`.
    Fraction,
    /// As any other number, since its size depends on the data.
    Plain,
}

impl Scorer {
    /// The metric of this `name`.
    pub(crate) fn find(name: &str) -> Option<&'static Self> {
        SCORERS.iter().copied().find(|scorer| scorer.name == name)
    }

    /// The metric as a loss with its uncertainty, by which a search compares candidates.
    pub(crate) fn judge(&self, held_out: &HeldOut) -> Estimate {
        if let Some(estimate) = self.estimate {
            return estimate(held_out);
        }
        Estimate::by_jackknife(held_out, &|held_out| {
            let value = (self.value)(held_out);
            if self.higher_is_better {
                1.0 - value
            } else {
                value
            }
        })
    }
}

/// The mean of the values that are not NaN.
fn mean_of_defined(values: &[f64]) -> f64 {
    let defined = values.iter().filter(|value| !value.is_nan());
    let (mean, _) = moments(defined.map(|&value| (value, 1.0)));
    mean
}
