//! What the user cares about: a metric, and a class of interest.

use super::{Estimate, HeldOut, SCORERS, Scorer};
use crate::data::{Targets, Task, class_key};
use crate::error::ensure;
use crate::spec::unknown;
use crate::{Error, Result, message, setting};

/// The options `metric` and `positive`, checked against the labels.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Goal {
    /// The metric that the user named.
    pub(crate) metric: Option<&'static Scorer>,
    /// The class that the user named, or else the rarer of two.
    pub(crate) positive: Option<usize>,
}

impl Goal {
    /// The goal for `targets` in the form of their `task`, with each example counted `weights`
    /// times.
    pub(crate) fn new(
        metric: Option<&str>,
        positive: Option<&str>,
        task: Task,
        targets: Option<&Targets>,
        weights: &[f64],
    ) -> Result<Self> {
        let metric = metric.map(Self::find_metric).transpose()?;
        if let Some(metric) = metric {
            let suitable = SCORERS
                .iter()
                .filter(|scorer| scorer.reported_for == Some(task));
            let names: Vec<&str> = suitable.map(|scorer| scorer.name).collect();
            let cure = match &names[..] {
                [] => message!["leave out ", setting("metric")],
                names => message![
                    "use one of ",
                    names.join(", "),
                    ", or change ",
                    setting("task")
                ],
            };
            ensure!(
                metric.reported_for == Some(task),
                usage: [setting("metric").to(metric.name), " does not suit the task `", task.name(), "`; ", cure]
            );
        }
        let positive = match (targets, positive) {
            (Some(Targets::Classes { names, .. }), Some(label)) => Some(class_of(label, names)?),
            (Some(Targets::Classes { names, codes }), None) if names.len() == 2 => {
                Some(rarer_class(codes, weights))
            }
            (_, Some(_)) => {
                let why = message![
                    setting("positive"),
                    " names a class, which only a classifier has; leave it out"
                ];
                return Err(Error::usage(why));
            }
            _ => None,
        };
        Ok(Self { metric, positive })
    }

    /// `metric` of the `held_out` scores as a loss, at the threshold that they would give a model.
    pub(crate) fn judge(self, metric: &Scorer, mut held_out: HeldOut) -> Estimate {
        held_out.positive = self.positive;
        if self
            .decision_metric()
            .is_some_and(|decisive| decisive.name == metric.name)
        {
            self.set_threshold(&mut held_out);
        }
        metric.judge(&held_out)
    }

    /// The metric of this `name`, among those that a user may ask for.
    pub(crate) fn find_metric(name: &str) -> Result<&'static Scorer> {
        let offered = SCORERS
            .iter()
            .copied()
            .filter(|scorer| scorer.reported_for.is_some());
        let found = offered.clone().find(|scorer| scorer.name == name);
        found.ok_or_else(|| unknown("metric", name, offered.map(|scorer| scorer.name)))
    }
}

fn class_of(label: &str, names: &[String]) -> Result<usize> {
    let is_alike = |name: &String| class_key(name) == class_key(label);
    let same = names.iter().position(|name| name == label);
    same.or_else(|| names.iter().position(is_alike))
        .ok_or_else(|| {
            Error::usage(message![
                setting("positive").to(label),
                " is none of the classes; use one of ",
                names.join(", ")
            ])
        })
}

/// Of two equally common classes it is the second, as 1 is beside 0.
fn rarer_class(codes: &[usize], weights: &[f64]) -> usize {
    let mut totals = [0.0; 2];
    for (&class, weight) in codes.iter().zip(weights) {
        totals[class] += weight;
    }
    usize::from(totals[1] <= totals[0])
}
