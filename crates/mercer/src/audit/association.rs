//! How much of the label one fact about the examples explains, and whether chance could do that.

use crate::data::{Dataset, Targets, pick};
use crate::stats::{moments, ranks, share_between};

/// The normal quantile that chance exceeds once in 200 times.
const RARE: f64 = 2.576;

/// The labels of the examples that have a weight.
pub(super) struct Labels {
    /// Each example's place in the data.
    pub(super) rows: Vec<usize>,
    pub(super) values: LabelValues,
    /// The number of independent examples: of groups, if there are any.
    units: usize,
}

pub(super) enum LabelValues {
    Classes {
        names: Vec<String>,
        codes: Vec<usize>,
    },
    /// Of several targets, the first.
    Numbers(Vec<f64>),
}

/// The strength of an association.
pub(super) struct Association {
    /// The share of the variance that is explained, from 0 to 1.
    share: f64,
    /// Without any association, `share` times the number of units less 1 is χ² with so many degrees
    /// of freedom.
    freedom: f64,
}

impl Labels {
    /// `None` unless `targets` are classes or numbers.
    pub(super) fn new(data: &Dataset, targets: &Targets) -> Option<Self> {
        let weights = data.weights_or_ones();
        let rows: Vec<usize> = (0..weights.len())
            .filter(|&row| weights[row] > 0.0)
            .collect();
        let units = pick(&data.units(), &rows);
        let labels = Self::of_all(&targets.select(&rows), Some(&units))?;
        Some(Self { rows, ..labels })
    }

    /// The same where every example has a weight. `units` numbers each one's group, if any.
    pub(super) fn of_all(targets: &Targets, units: Option<&[usize]>) -> Option<Self> {
        let values = match targets.clone() {
            Targets::Classes { names, codes } => LabelValues::Classes { names, codes },
            Targets::Values(values) => {
                LabelValues::Numbers(values.iter().map(|row| row[0]).collect())
            }
            _ => return None,
        };
        Some(Self {
            rows: (0..targets.len()).collect(),
            values,
            units: units.map_or(targets.len(), distinct),
        })
    }

    /// With a number for each example, by ranks: the test of Kruskal and Wallis, or Spearman's.
    pub(super) fn with_numbers(&self, numbers: &[f64]) -> Association {
        match &self.values {
            LabelValues::Classes { codes, .. } => Association {
                share: share_between(codes, &ranks(numbers)),
                freedom: distinct(codes) as f64 - 1.0,
            },
            LabelValues::Numbers(labels) => Association {
                share: correlation(&ranks(labels), &ranks(numbers)).powi(2),
                freedom: 1.0,
            },
        }
    }

    /// With a category for each example: Pearson's χ², whose share is Cramér's V², or by ranks.
    pub(super) fn with_categories(&self, categories: &[usize]) -> Association {
        let freedom = distinct(categories) as f64 - 1.0;
        let (names, codes) = match &self.values {
            LabelValues::Classes { names, codes } => (names, codes),
            LabelValues::Numbers(labels) => {
                let share = share_between(categories, &ranks(labels));
                return Association { share, freedom };
            }
        };
        let mut contingency = 0.0;
        for class in 0..names.len() {
            let is_member: Vec<f64> = codes.iter().map(|&code| f64::from(code == class)).collect();
            let prior = is_member.iter().sum::<f64>() / codes.len() as f64;
            if prior > 0.0 {
                contingency += (1.0 - prior) * share_between(categories, &is_member);
            }
        }
        let class_freedom = distinct(codes) as f64 - 1.0;
        Association {
            share: contingency,
            freedom: freedom * class_freedom,
        }
    }

    /// Whether chance would seldom give `association`, and it explains at least `least_share` more
    /// than chance usually does.
    pub(super) fn is_clear(&self, association: &Association, least_share: f64) -> bool {
        let Association { share, freedom } = *association;
        let trials = self.units as f64 - 1.0;
        // By Wilson and Hilferty, the cube root of χ²/freedom is nearly normal.
        let variance = 2.0 / (9.0 * freedom);
        let deviate = ((trials * share / freedom).cbrt() - (1.0 - variance)) / variance.sqrt();
        deviate > RARE && self.exceeds_chance(association, least_share)
    }

    /// Whether `association` explains at least `least_share` more than chance usually does.
    pub(super) fn exceeds_chance(&self, association: &Association, least_share: f64) -> bool {
        association.share - association.freedom / (self.units as f64 - 1.0) >= least_share
    }
}

pub(super) fn distinct(codes: &[usize]) -> usize {
    let mut codes = codes.to_vec();
    codes.sort_unstable();
    codes.dedup();
    codes.len()
}

fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    moments(values.iter().map(|&value| (value, 1.0)))
}

/// Pearson's correlation, or NaN if either side is constant.
pub(super) fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let (mean_a, deviation_a) = mean_and_deviation(a);
    let (mean_b, deviation_b) = mean_and_deviation(b);
    let products = a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b));
    products.sum::<f64>() / (a.len() as f64 * deviation_a * deviation_b)
}
