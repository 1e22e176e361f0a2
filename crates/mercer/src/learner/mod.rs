//! Learners. Each sees only a matrix of kernel values, and gives a [`Machine`].

pub(crate) mod basis;
mod calibration;
pub(crate) mod dense;
mod density;
mod discriminant;
mod expansion;
pub(crate) mod gp;
pub(crate) mod leave_out;
mod machine;
mod pca;
mod ridge;
pub(crate) mod risk;
mod svm;
#[cfg(test)]
mod tests;

pub(crate) use calibration::{Calibration, nested, reconcile};
pub use expansion::{Expansion, Function};
pub(crate) use machine::{Axes, Link, Machine, pairs, softmax};

use crate::data::{Matrix, Targets, Task};
use crate::gram::Gram;
use crate::spec::{Grid, Key, unknown};
use crate::{Error, Result, Run, Spec};

/// The examples to learn from: some rows of a square matrix. Targets and weights are indexed as the matrix is.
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
    pub(crate) loss: Option<&'a dyn risk::Loss>,
}

impl<'a> Sample<'a> {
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
        self.rows
            .iter()
            .for_each(|&row| members[codes[row]].push(row));
        Ok(members)
    }

    pub(crate) fn values(&self) -> Result<&'a Matrix> {
        match self.targets {
            Some(Targets::Values(values)) => Ok(values),
            _ => Err(Error::data("a regressor needs numeric labels")),
        }
    }

    /// The weighted mean and deviation of one target.
    pub(crate) fn moments(&self, target: usize) -> Result<(f64, f64)> {
        let values = self.values()?;
        Ok(crate::stats::moments(
            self.rows
                .iter()
                .map(|&row| (values.row(row)[target], self.weights[row])),
        ))
    }

    /// Each row with its weight.
    pub(crate) fn weighted(&self) -> Vec<(usize, f64)> {
        self.rows
            .iter()
            .map(|&row| (row, self.weights[row]))
            .collect()
    }

    pub(crate) fn weight(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.weights[row]).sum()
    }
}

/// The natural sizes of a problem. Ladders of C and of penalties are set by them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scales {
    /// The variance of the examples in the kernel's feature space, times their mean weight.
    pub(crate) spread: f64,
    /// The deviation of a numeric target, or 1.
    pub(crate) target: f64,
}

impl Scales {
    pub(crate) fn of(gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Self> {
        let some: Vec<usize> = sample
            .rows
            .iter()
            .copied()
            .step_by(sample.rows.len().div_ceil(64))
            .collect();
        let (block, count) = (
            crate::gram::block(gram, &some, &some, run)?,
            some.len() as f64,
        );
        let trace: f64 = (0..some.len()).map(|i| block.row(i)[i]).sum();
        let variance = trace / count - block.values().iter().sum::<f64>() / (count * count);
        let usable = |scale: f64| {
            if scale > 0.0 && scale.is_normal() {
                scale
            } else {
                1.0
            }
        };
        let spread = usable(variance) * sample.weight(sample.rows) / sample.rows.len() as f64;
        Ok(Self {
            spread,
            target: sample.moments(0).map_or(1.0, |moments| usable(moments.1)),
        })
    }
}

/// Fits each spec in turn, so that one may start from the last one's solution.
type Fit = fn(&[Spec], &dyn Gram, &Sample, &Run) -> Vec<Result<Machine>>;

/// A built-in learner.
pub(crate) struct Learner {
    pub(crate) name: &'static str,
    pub(crate) task: Task,
    keys: &'static [Key],
    /// Whether it factorises the whole matrix. Such a learner needs a positive semi-definite kernel, gets f64 tiles for
    /// vectors, and is tuned on fewer examples.
    pub(crate) cubic: bool,
    /// The candidates that a checked spec leaves open. Warm starts run along the last axis.
    pub(crate) grid: fn(&Spec, &Scales) -> Grid,
    /// Refuses, before any kernel work, a spec that has no solution on this sample.
    pub(crate) feasible: fn(&Spec, &Sample) -> Result<()>,
    pub(crate) fit: Fit,
}

/// How a learner's candidates are judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tuning {
    /// By its predictions for held-out folds.
    Folds,
    /// By its exact predictions for each example or group left out; see [`leave_out`].
    LeaveOut,
    /// By the marginal likelihood of the labels; see [`gp`].
    Evidence,
    /// By the likelihood of held-out examples, which needs no labels.
    Likelihood,
    /// Not at all.
    None,
}

const LEARNERS: [(&Learner, Tuning); 14] = [
    (&svm::SVC, Tuning::Folds),
    (&svm::NU_SVC, Tuning::Folds),
    (&svm::SVR, Tuning::Folds),
    (&svm::NU_SVR, Tuning::Folds),
    (&svm::ONE_CLASS, Tuning::None),
    (&ridge::RIDGE, Tuning::LeaveOut),
    (&gp::GP, Tuning::Evidence),
    (&risk::LOGISTIC, Tuning::Folds),
    (&risk::QUANTILE, Tuning::Folds),
    (&discriminant::DISCRIMINANT, Tuning::Folds),
    (&density::DENSITY, Tuning::Likelihood),
    (&pca::PCA, Tuning::None),
    (&risk::RISK, Tuning::Folds),
    (&risk::RISK_CLASSIFIER, Tuning::Folds),
];

impl Learner {
    pub(crate) fn tuning(&self) -> Tuning {
        LEARNERS
            .iter()
            .find(|entry| entry.0.name == self.name)
            .map_or(Tuning::None, |entry| entry.1)
    }

    /// Whether it minimises [`Sample::loss`].
    pub(crate) fn takes_loss(&self) -> bool {
        [risk::RISK.name, risk::RISK_CLASSIFIER.name].contains(&self.name)
    }
}

/// Every learner.
pub(crate) fn all() -> impl Iterator<Item = &'static Learner> {
    LEARNERS.into_iter().map(|entry| entry.0)
}

/// The learner that `spec` names, once its keys and ranges are checked.
pub(crate) fn find(spec: &Spec) -> Result<&'static Learner> {
    let found = all().find(|learner| learner.name == spec.name());
    let learner =
        found.ok_or_else(|| unknown("learner", spec.name(), all().map(|learner| learner.name)))?;
    spec.check(&[learner.keys])?;
    Ok(learner)
}

/// The results for `count` specs, which all fail if the work that they share does.
fn each<T: Clone>(count: usize, results: Result<Vec<Result<T>>>) -> Vec<Result<T>> {
    results.unwrap_or_else(|error| vec![Err(error); count])
}

/// The learner for a task when the user names none.
pub(crate) fn default(task: Task) -> Spec {
    Spec::new(match task {
        Task::Classify => svm::SVC.name,
        Task::Regress => ridge::RIDGE.name,
        Task::Describe => svm::ONE_CLASS.name,
    })
}
