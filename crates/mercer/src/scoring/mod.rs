//! Metrics. Each turns the held-out scores of many examples into one number.
//!
//! A metric is a file that defines a [`Scorer`], and a line in [`SCORERS`]. A search can then judge
//! its candidates by it, and an evaluation reports it.

mod chance;
mod estimate;
mod goal;
mod held_out;
mod interval;
mod standard;
mod threshold;

pub(crate) use estimate::Estimate;
pub(crate) use goal::Goal;
pub(crate) use held_out::{Case, HeldOut};
pub(crate) use interval::{Jackknife, Sampling};
pub(crate) use standard::Standardiser;

use crate::data::Task;
use crate::register::register;
use crate::stats::moments;

register! {
    /// Every metric, in the order of reporting. The first for each task is its main one.
    SCORERS: [SCORER: Scorer] = [
        accuracy,
        balanced_accuracy,
        auc,
        average_precision,
        f1,
        log_loss,
        r2,
        rmse,
        mae,
        concordance,
        brier,
        pinball,
        custom_loss,
        log_likelihood,
    ]
}

/// The definition of a metric.
#[derive(Debug)]
pub(crate) struct Scorer {
    /// Its name for programs, as in JSON.
    pub(crate) name: &'static str,
    /// Its name for people.
    pub(crate) title: &'static str,
    /// The task whose evaluations report it, and whose users may tune by it. `None` if it only
    /// serves a learner of its own.
    pub(crate) reported_for: Option<Task>,
    pub(crate) style: Style,
    pub(crate) bounds: Bounds,
    pub(crate) higher_is_better: bool,
    /// Whether its value takes sorting the scores. Resampling then repeats it fewer times.
    pub(crate) ranks: bool,
    /// The metric itself, or NaN where it is not defined.
    pub(crate) value: fn(&HeldOut) -> f64,
    /// A formula for its uncertainty, such as a mean of losses has. Others leave it to resampling.
    pub(crate) estimate: Option<fn(&HeldOut) -> Estimate>,
}

/// How a metric's values are written.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Style {
    /// As `81.5%`.
    Percent,
    /// As `0.815`.
    Fraction,
    /// As any other number, since its size depends on the data.
    Plain,
}

/// The values that a metric can take, which its intervals stay within.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Bounds {
    /// From 0 to 1.
    Share,
    /// 1 at best, with no worst.
    UpToOne,
    /// 0 at best, with no worst.
    Positive,
    None,
}

impl Scorer {
    /// 1 if higher is better, and otherwise −1.
    pub(crate) fn sign(&self) -> f64 {
        if self.higher_is_better { 1.0 } else { -1.0 }
    }

    /// The metric of this `name`.
    pub(crate) fn find(name: &str) -> Option<&'static Self> {
        SCORERS.iter().copied().find(|scorer| scorer.name == name)
    }

    /// The metric as a loss with its uncertainty, by which a search compares candidates.
    pub(crate) fn judge(&self, held_out: &HeldOut) -> Estimate {
        let loss = |held_out: &HeldOut| {
            let value = (self.value)(held_out);
            if self.higher_is_better {
                1.0 - value
            } else {
                value
            }
        };
        let estimate = match self.estimate {
            Some(estimate) => estimate(held_out),
            None => Estimate::by_jackknife(held_out, &loss),
        };
        Estimate {
            is_metric: !self.higher_is_better,
            ..estimate
        }
    }
}

/// The mean of the values that are not NaN.
fn mean_of_defined(values: &[f64]) -> f64 {
    let defined = values.iter().filter(|value| !value.is_nan());
    let (mean, _) = moments(defined.map(|&value| (value, 1.0)));
    mean
}
