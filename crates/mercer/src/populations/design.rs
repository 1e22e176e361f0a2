//! How closely a share follows the labels, and which labellings the study could as well have had.
//!
//! The unit of evidence is the example, never the point: shares vary far more between donors than
//! counting alone would make them. The examples of a group share one unit's weight.
//!
//! Examples are compared within *strata*. A group of several labels, such as a donor before and
//! after, is a stratum, and a permutation deals its labels among its own examples. The other groups
//! of a batch make one stratum, in which they trade labels whole.

use std::collections::BTreeMap;

use crate::data::{Dataset, Targets, Task};
use crate::error::ensure;
use crate::random::Random;
use crate::stats::{argmax, dot, ranks};
use crate::{Error, Result, message, setting};

/// Shares are taken as they are up to so many points of a small bag, or up to their mean. The
/// logarithm of a smaller count would depend on the bag's size.
const LINEAR_COUNT: f64 = 8.0;
/// A lower bound on a correlation lies so many standard errors below it.
const CAUTION: f64 = 2.0;

/// The labels of `data`, as classes or as numbers, and the task that says which.
pub(super) fn targets_of(data: &Dataset, task: Option<Task>) -> Result<(Task, Targets)> {
    let Some(targets) = data.targets() else {
        return Err(Error::data(message![
            "the data has no labels; name their column with ",
            setting("label"),
            ", or their file with ",
            setting("labels")
        ]));
    };
    let task = task.unwrap_or_else(|| targets.guess_task());
    ensure!(
        task != Task::Describe,
        usage: ["populations need labels; leave out ", setting("task")]
    );
    Ok((task, targets.for_task(task)?))
}

/// Which way a share goes: up or down in one class, or with the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Trend {
    pub(super) contrast: usize,
    pub(super) rises: bool,
}

/// A population's shares, in the user's terms.
pub(super) struct Direction {
    pub(super) favours: String,
    pub(super) effect: f64,
    pub(super) mean_shares: Vec<f64>,
}

pub(super) struct Design {
    /// The classes; none if the label is a number.
    classes: Vec<String>,
    /// The index of each example's class, or the rank of its number.
    labels: Vec<f64>,
    weights: Vec<f64>,
    /// The units of each stratum, as the examples of each.
    strata: Vec<Vec<Vec<usize>>>,
    /// Those of the true labels: see [`Self::contrasts_of`].
    contrasts: Vec<Vec<f64>>,
    /// The share that [`LINEAR_COUNT`] stands for.
    linear_share: f64,
}

impl Design {
    /// `small_bag` is the number of points that most bags reach.
    pub(super) fn new(
        data: &Dataset,
        targets: Targets,
        batches: Option<&[String]>,
        small_bag: usize,
    ) -> Result<Self> {
        let (classes, labels): (_, Vec<f64>) = match targets {
            Targets::Classes { names, codes } => {
                (names, codes.iter().map(|&it| it as f64).collect())
            }
            Targets::Values(values) if values.columns() == 1 => {
                (Vec::new(), ranks(values.values()))
            }
            _ => {
                return Err(Error::usage(
                    "populations follow classes or one number; name one column of labels",
                ));
            }
        };
        let mut weights = data.weights_or_ones();
        let mut groups = BTreeMap::<String, Vec<usize>>::new();
        for example in (0..labels.len()).filter(|&example| weights[example] > 0.0) {
            let name = data.groups().map(|groups| groups[example].clone());
            let name = name.unwrap_or_else(|| example.to_string());
            groups.entry(name).or_default().push(example);
        }
        let mut groups: Vec<Vec<usize>> = groups.into_values().collect();
        // The names of groups must not bear on the permutations.
        groups.sort_unstable();

        let mut strata = Vec::new();
        let mut by_batch = BTreeMap::<Option<&String>, Vec<Vec<usize>>>::new();
        for group in groups {
            for &example in &group {
                weights[example] /= group.len() as f64;
            }
            if group.iter().any(|&it| labels[it] != labels[group[0]]) {
                strata.push(group.iter().map(|&example| vec![example]).collect());
            } else {
                let batch = batches.map(|batches| &batches[group[0]]);
                by_batch.entry(batch).or_default().push(group);
            }
        }
        strata.extend(by_batch.into_values());

        let mut design = Self {
            classes,
            labels,
            weights,
            strata,
            contrasts: Vec::new(),
            linear_share: LINEAR_COUNT / small_bag as f64,
        };
        design.contrasts = design.contrasts_of(&design.labels);
        ensure!(
            design.contrasts.iter().flatten().any(|&value| value != 0.0),
            "all examples have the same label, so no population can differ"
        );
        Ok(design)
    }

    pub(super) fn classes(&self) -> &[String] {
        &self.classes
    }

    pub(super) fn contrasts(&self) -> &[Vec<f64>] {
        &self.contrasts
    }

    /// What shares are correlated with, standardised: the number, or each class against the others.
    /// Of two classes, one says it all.
    fn contrasts_of(&self, labels: &[f64]) -> Vec<Vec<f64>> {
        let indicator = |class: usize| {
            let is_member = |&label: &f64| f64::from(label == class as f64);
            labels.iter().map(is_member).collect()
        };
        let mut contrasts: Vec<Vec<f64>> = match self.classes.len() {
            0 => vec![labels.to_vec()],
            2 => vec![indicator(1)],
            classes => (0..classes).map(indicator).collect(),
        };
        for contrast in &mut contrasts {
            self.standardise(contrast);
        }
        contrasts
    }

    /// The contrasts of a random labelling.
    pub(super) fn permuted(&self, random: &mut Random) -> Vec<Vec<f64>> {
        let mut labels = self.labels.clone();
        for units in &self.strata {
            let mut dealt: Vec<f64> = units.iter().map(|unit| self.labels[unit[0]]).collect();
            random.shuffle(&mut dealt);
            for (unit, label) in units.iter().zip(dealt) {
                for &example in unit {
                    labels[example] = label;
                }
            }
        }
        self.contrasts_of(&labels)
    }

    /// Centres `values` within the strata and scales them, so that the dot product of two such lists
    /// is their weighted correlation. Gives the length that they had.
    fn standardise(&self, values: &mut [f64]) -> f64 {
        let mut centred = vec![0.0; values.len()];
        let mut size = 0.0;
        for units in &self.strata {
            let examples = || units.iter().flatten().copied();
            let total: f64 = examples().map(|i| self.weights[i]).sum();
            let mean = examples().map(|i| self.weights[i] * values[i]).sum::<f64>() / total;
            size += total * mean * mean;
            for i in examples() {
                centred[i] = self.weights[i].sqrt() * (values[i] - mean);
            }
        }
        let length = dot(&centred, &centred).sqrt();
        // Equal values differ from their mean by rounding, which must not be scaled up.
        let varies = length > 1e-10 * size.sqrt();
        for (value, centred) in values.iter_mut().zip(centred) {
            *value = if varies { centred / length } else { 0.0 };
        }
        length
    }

    /// The mean of `values` over the examples that `counts` accepts, or 0 if there are none.
    fn mean_where(&self, values: &[f64], counts: impl Fn(usize) -> bool) -> f64 {
        let mut sum = 0.0;
        let mut total = 0.0;
        for i in (0..values.len()).filter(|&i| counts(i)) {
            sum += self.weights[i] * values[i];
            total += self.weights[i];
        }
        if total > 0.0 { sum / total } else { 0.0 }
    }

    pub(super) fn mean(&self, shares: &[f64]) -> f64 {
        self.mean_where(shares, |_| true)
    }

    /// `shares` as they are tested: standardised, after an arcsinh that keeps one donor with a huge
    /// share from hiding the others.
    pub(super) fn profile(&self, shares: &[f64]) -> Vec<f64> {
        let cofactor = self.mean(shares).max(self.linear_share);
        let mut profile: Vec<f64> = shares.iter().map(|it| (it / cofactor).asinh()).collect();
        self.standardise(&mut profile);
        profile
    }

    /// The trend that `profile` follows most closely.
    pub(super) fn trend(&self, profile: &[f64]) -> Trend {
        let correlations: Vec<f64> = self.contrasts.iter().map(|it| dot(it, profile)).collect();
        let sizes: Vec<f64> = correlations.iter().map(|it| it.abs()).collect();
        let contrast = argmax(&sizes);
        Trend {
            contrast,
            rises: correlations[contrast] > 0.0,
        }
    }

    /// It is negative if `profile` goes against `trend`.
    pub(super) fn correlation(&self, profile: &[f64], trend: Trend) -> f64 {
        let sign = if trend.rises { 1.0 } else { -1.0 };
        sign * dot(&self.contrasts[trend.contrast], profile)
    }

    /// A lower bound on how far `shares` follow `trend`, in proportion to their difference between
    /// the classes.
    pub(super) fn excess(&self, shares: &[f64], trend: Trend) -> f64 {
        let mut standardised = shares.to_vec();
        let length = self.standardise(&mut standardised);
        let correlation = self.correlation(&standardised, trend);
        length * self.lower_bound(correlation)
    }

    fn lower_bound(&self, correlation: f64) -> f64 {
        let units: usize = self.strata.iter().map(Vec::len).sum();
        let freedom = (units - self.strata.len()).saturating_sub(1).max(1);
        let error = ((1.0 - correlation * correlation).max(0.0) / freedom as f64).sqrt();
        correlation - CAUTION * error
    }

    /// Whether these `sizes` of the examples go with the labels, by more than chance would make them.
    pub(super) fn is_followed_by(&self, sizes: &[usize]) -> bool {
        let sizes: Vec<f64> = sizes.iter().map(|&size| size as f64).collect();
        let mut ranked = ranks(&sizes);
        self.standardise(&mut ranked);
        self.lower_bound(self.correlation(&ranked, self.trend(&ranked))) > 0.0
    }

    /// How well a group of points with these `shares` outlines a population.
    ///
    /// Only the population's own points add to the excess. So the excess over the root of the
    /// group's size goes as √(precision × recall), and peaks at the population's border.
    pub(super) fn strength(&self, shares: &[f64], trend: Trend) -> f64 {
        self.excess(shares, trend) / self.mean(shares).max(f64::MIN_POSITIVE).sqrt()
    }

    /// `sizes` has the number of points in each example.
    pub(super) fn describe(&self, shares: &[f64], sizes: &[usize]) -> Direction {
        if self.classes.is_empty() {
            let mut ranked = ranks(shares);
            self.standardise(&mut ranked);
            let effect = dot(&self.contrasts[0], &ranked);
            return Direction {
                favours: if effect < 0.0 { "lower" } else { "higher" }.to_owned(),
                effect,
                mean_shares: vec![self.mean(shares)],
            };
        }
        let is_in = |example: usize, class: usize| self.labels[example] == class as f64;
        let mean_of = |class| self.mean_where(shares, |example| is_in(example, class));
        let mean_shares: Vec<f64> = (0..self.classes.len()).map(mean_of).collect();
        let favoured = argmax(&mean_shares);
        let in_others = self.mean_where(shares, |example| !is_in(example, favoured));
        // Half a point for each example keeps the ratio finite.
        let half_point = 0.5 * sizes.len() as f64 / sizes.iter().sum::<usize>() as f64;
        Direction {
            favours: self.classes[favoured].clone(),
            effect: ((mean_shares[favoured] + half_point) / (in_others + half_point)).log2(),
            mean_shares,
        }
    }
}
