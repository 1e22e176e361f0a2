//! The examples that a learner is given, and the natural sizes of their problem.

use super::loss::Loss;
use crate::data::{Labels, Matrix, Targets};
use crate::error::ensure;
use crate::gram::{self, Gram};
use crate::{Error, Result, Run, Spec, stats};

/// The spread of a problem is estimated from at most this many examples.
const SPREAD_SAMPLE: usize = 64;

/// The examples to learn from: some rows of a square Gram matrix. Targets, weights and groups are
/// indexed as the whole matrix is, so a fold differs from another only in its `rows`.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub(crate) rows: &'a [usize],
    pub(crate) targets: Option<&'a Targets>,
    /// All positive.
    pub(crate) weights: &'a [f64],
    /// Units whose examples are held out together.
    pub(crate) groups: Option<&'a [String]>,
    /// Whether the machine will only be scored, so that a looser tolerance will do.
    pub(crate) trial: bool,
    /// If set, the functions use at most this many examples, and the matrix is never held whole.
    pub(crate) rank: Option<usize>,
    /// The user's own loss, for the `risk` learners.
    pub(crate) loss: Option<&'a dyn Loss>,
}

/// What a solver knows of one example, besides its kernel values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observation {
    /// A value to predict, a sign, or the number of a class.
    pub(super) target: f64,
    pub(super) weight: f64,
}

/// The weighted standard deviation of the targets.
pub(super) fn target_deviation(observations: &[Observation]) -> f64 {
    let weighted = observations.iter().map(|one| (one.target, one.weight));
    let (_, deviation) = stats::moments(weighted);
    deviation
}

impl<'a> Sample<'a> {
    /// The same problem on other `rows`.
    pub(super) fn with_rows(&self, rows: &'a [usize]) -> Self {
        Self { rows, ..*self }
    }

    /// The names of the classes, and the class of every example.
    pub(crate) fn classes(&self) -> Result<(&'a [String], &'a [usize])> {
        match self.targets {
            Some(Targets::Classes { names, codes }) => Ok((names, codes)),
            _ => Err(Error::data("a classifier needs class labels")),
        }
    }

    /// The sample's rows of each class.
    pub(crate) fn by_class(&self) -> Result<Vec<Vec<usize>>> {
        let (names, codes) = self.classes()?;
        let mut members = vec![Vec::new(); names.len()];
        for &row in self.rows {
            members[codes[row]].push(row);
        }
        Ok(members)
    }

    /// The numeric labels of every example, a column a target.
    pub(crate) fn values(&self) -> Result<&'a Matrix> {
        match self.targets {
            Some(Targets::Values(values)) => Ok(values),
            _ => Err(Error::data("a regressor needs numeric labels")),
        }
    }

    /// What ridge fits at these `rows`: their numbers, or a 1 in the column of their class.
    pub(crate) fn targets_as_numbers(&self, rows: &[usize]) -> Result<Matrix> {
        let targets = self
            .targets
            .ok_or_else(|| Error::data("ridge needs labels"))?;
        Ok(targets.as_numbers(rows))
    }

    /// What a supervised view may learn from, if there are labels.
    pub(crate) fn labels(&self) -> Option<Labels<'a>> {
        Some(Labels {
            rows: self.rows,
            targets: self.targets?,
            weights: self.weights,
        })
    }

    /// The time of every example, and whether it had its event then.
    pub(super) fn survival(&self) -> Result<(&'a [f64], &'a [bool])> {
        match self.targets {
            Some(Targets::Survival { times, events }) => Ok((times, events)),
            _ => Err(Error::data("a survival model needs times and events")),
        }
    }

    /// Refuses several targets for the learner of `spec`, and names `alternatives` that take them.
    pub(super) fn check_one_target(&self, spec: &Spec, alternatives: &str) -> Result<()> {
        let name = spec.name();
        let targets = self.values()?.columns();
        ensure!(
            targets == 1,
            usage: "`{name}` predicts one target, but there are {targets}; use {alternatives}"
        );
        Ok(())
    }

    /// The weighted mean and standard deviation of one target.
    pub(crate) fn moments(&self, target: usize) -> Result<(f64, f64)> {
        let values = self.values()?;
        let weighted = |&row: &usize| (values.row(row)[target], self.weights[row]);
        Ok(stats::moments(self.rows.iter().map(weighted)))
    }

    /// The observation at each row, whose target `target` gives.
    pub(super) fn observations(&self, target: &dyn Fn(usize) -> f64) -> Vec<Observation> {
        let observe = |&row: &usize| Observation {
            target: target(row),
            weight: self.weights[row],
        };
        self.rows.iter().map(observe).collect()
    }

    /// Each row with its weight.
    pub(super) fn weighted_rows(&self) -> Vec<(usize, f64)> {
        let weighted = |&row: &usize| (row, self.weights[row]);
        self.rows.iter().map(weighted).collect()
    }

    /// Each row's share of the total weight.
    pub(super) fn shares(&self) -> Vec<f64> {
        let total = self.weight(self.rows);
        let share = |&row: &usize| self.weights[row] / total;
        self.rows.iter().map(share).collect()
    }

    /// The total weight of `rows`.
    pub(crate) fn weight(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.weights[row]).sum()
    }
}

/// The natural sizes of a problem. Candidates for C and for penalties are multiples of them, so a
/// search does not depend on the units of the kernel, the weights or the target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scales {
    /// The variance of the examples in the kernel's feature space, times their mean weight.
    pub(crate) spread: f64,
    /// The standard deviation of a numeric target, or 1.
    pub(crate) target: f64,
}

impl Scales {
    pub(crate) fn of(gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Self> {
        let stride = sample.rows.len().div_ceil(SPREAD_SAMPLE);
        let rows: Vec<usize> = sample.rows.iter().copied().step_by(stride).collect();
        let block = gram::block(gram, &rows, &rows, run)?;

        // The variance in feature space is E k(x, x) − E k(x, x′).
        let count = rows.len() as f64;
        let trace: f64 = (0..rows.len()).map(|i| block.row(i)[i]).sum();
        let total: f64 = block.values().iter().sum();
        let variance = trace / count - total / (count * count);

        let deviation = sample.moments(0).map_or(1.0, |(_, deviation)| deviation);
        Ok(Self {
            spread: usable(variance) * sample.weight(sample.rows) / sample.rows.len() as f64,
            target: usable(deviation),
        })
    }
}

/// `scale`, or 1 if equal examples or an overflow have left nothing to divide by.
fn usable(scale: f64) -> f64 {
    if scale > 0.0 && scale.is_normal() {
        scale
    } else {
        1.0
    }
}
