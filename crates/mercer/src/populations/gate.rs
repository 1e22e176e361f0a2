//! A gate: a few thresholds on single columns, chosen to match a population by F1.
//!
//! Conditions are added one at a time. After each, every one is chosen again given the others, since
//! a lone threshold is drawn tighter than it need be among several. That may still end in a corner
//! of the population, so a second search starts from wide gates.

use std::fmt;

use super::sample::Sample;
use crate::parallel;
use crate::sort;

const MOST_CONDITIONS: usize = 6;
/// The shortest gate whose F1 is within this of the best is taken.
const F1_TOLERANCE: f64 = 0.02;
/// The search ends with a condition that adds less than this share to the F1.
const LEAST_GAIN: f64 = 0.005;
/// How much more a missed member costs than a stray point, while each search adds its conditions.
const RECALL_WEIGHTS: [f64; 2] = [1.0, 8.0];
/// A column has so many thresholds at its quantiles, and as many evenly over its range.
const THRESHOLDS: usize = 128;
/// The points from which thresholds are taken.
const QUANTILE_POINTS: usize = 20_000;
/// The sample is thinned until a population has about so many points in it.
const ENOUGH_MEMBERS: usize = 4000;

/// One side of a threshold.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Condition {
    /// The index of the column.
    pub column: usize,
    /// Whether a point must lie above the threshold, or else below it.
    pub is_above: bool,
    /// In the units of the data as read.
    pub threshold: f64,
}

/// Conditions that a point must all meet. It prints as `CD4 > 2.1 and CD25 > 1.7`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// The conditions, with the most telling column first.
    pub conditions: Vec<Condition>,
    /// The share of the points in the gate that are in the population.
    pub precision: f64,
    /// The share of the population that is in the gate.
    pub recall: f64,
    text: String,
}

impl Gate {
    /// Whether a point meets every condition.
    pub fn holds(&self, point: &[f64]) -> bool {
        self.conditions.iter().all(|it| match it.is_above {
            true => point[it.column] > it.threshold,
            false => point[it.column] < it.threshold,
        })
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The thresholds that gates may use, and where each point of the sample lies among them.
pub(super) struct Cuts {
    /// For each column, rising round numbers.
    thresholds: Vec<Vec<f64>>,
    /// For each column and point: 2k if k thresholds are below the value, and 2k + 1 if the next
    /// equals it.
    bins: Vec<Vec<u16>>,
}

/// A condition on the `index`-th threshold of a column, and the score of the gate that it
/// completes. That is its F1 if recall has the weight 1.
#[derive(Clone, Copy)]
struct Cut {
    column: usize,
    is_above: bool,
    index: usize,
    score: f64,
}

/// The points that a gate is fitted to.
struct Target {
    /// Rows of the sample.
    rows: Vec<usize>,
    /// For each row of the sample.
    is_member: Vec<bool>,
    /// The mass of the members among `rows`.
    mass: f64,
}

/// The mass of some points, and of the members among them.
#[derive(Clone, Copy, Default)]
struct Masses {
    all: f64,
    members: f64,
}

impl Cuts {
    pub(super) fn of(sample: &Sample) -> Self {
        let of_column = |column: usize| {
            let values = || sample.points.iter().map(|point| point[column]);
            let step = sample.len().div_ceil(QUANTILE_POINTS);
            let some = values().step_by(step).collect();
            let thresholds = round_thresholds(some, sample.deviations[column]);
            let bin = |value: f64| {
                let below = thresholds.partition_point(|&threshold| threshold < value);
                2 * below as u16 + u16::from(thresholds.get(below) == Some(&value))
            };
            let bins: Vec<u16> = values().map(bin).collect();
            (thresholds, bins)
        };
        let (thresholds, bins) = parallel::map(0..sample.dim(), of_column)
            .into_iter()
            .unzip();
        Self { thresholds, bins }
    }

    /// The gate of the population that has these rows of the sample. The census measures its
    /// precision and recall.
    pub(super) fn fit_gate(&self, members: &[usize], sample: &Sample, titles: &[String]) -> Gate {
        let mut is_member = vec![false; sample.len()];
        for &row in members {
            is_member[row] = true;
        }
        let step = members.len().div_ceil(ENOUGH_MEMBERS).max(1);
        // Members are thinned apart from the others, so that a pattern in the rows cannot hide them.
        let mut rows: Vec<usize> = members.iter().copied().step_by(step).collect();
        let mass = rows.iter().map(|&row| sample.masses[row]).sum();
        rows.extend(
            (0..sample.len())
                .filter(|&row| !is_member[row])
                .step_by(step),
        );
        let target = Target {
            rows,
            is_member,
            mass,
        };

        let cuts = self.search(&target, sample);
        let condition = |cut: &Cut| Condition {
            column: cut.column,
            is_above: cut.is_above,
            threshold: self.thresholds[cut.column][cut.index],
        };
        let conditions: Vec<Condition> = cuts.iter().map(condition).collect();
        let phrase = |it: &Condition| {
            let sign = if it.is_above { '>' } else { '<' };
            format!("{} {sign} {}", titles[it.column], it.threshold)
        };
        Gate {
            text: conditions
                .iter()
                .map(phrase)
                .collect::<Vec<_>>()
                .join(" and "),
            conditions,
            precision: 0.0,
            recall: 0.0,
        }
    }

    fn search(&self, target: &Target, sample: &Sample) -> Vec<Cut> {
        let mut gates: Vec<(Vec<Cut>, f64)> = Vec::new();
        for recall_weight in RECALL_WEIGHTS {
            let mut cuts = Vec::new();
            let mut before = -1.0;
            while cuts.len() < MOST_CONDITIONS {
                cuts.push(self.best_cut(&cuts, recall_weight, target, sample));
                self.refit(&mut cuts, recall_weight, target, sample);
                let mut gate = cuts.clone();
                let f1 = self.refit(&mut gate, 1.0, target, sample);
                if f1 <= before * (1.0 + LEAST_GAIN) {
                    break;
                }
                gates.push((gate, f1));
                before = f1;
            }
        }
        let best = gates.iter().map(|&(_, f1)| f1).fold(0.0, f64::max);
        gates.retain(|&(_, f1)| f1 >= best - F1_TOLERANCE);
        sort::by(&mut gates, |a, b| {
            a.0.len().cmp(&b.0.len()).then(b.1.total_cmp(&a.1))
        });
        let found = gates.first().map_or(&[][..], |(cuts, _)| cuts);
        // The two bounds of one column go side by side.
        let mut cuts = found.to_vec();
        sort::by_key(&mut cuts, |cut| {
            found.iter().position(|it| it.column == cut.column)
        });
        cuts
    }

    /// Chooses each of `cuts` again in turn, and gives their score.
    fn refit(
        &self,
        cuts: &mut Vec<Cut>,
        recall_weight: f64,
        target: &Target,
        sample: &Sample,
    ) -> f64 {
        for place in 0..cuts.len() {
            cuts.remove(place);
            let best = self.best_cut(cuts, recall_weight, target, sample);
            cuts.insert(place, best);
        }
        cuts.last().map_or(0.0, |cut| cut.score)
    }

    /// The condition that, with the `others`, gives the best score.
    fn best_cut(
        &self,
        others: &[Cut],
        recall_weight: f64,
        target: &Target,
        sample: &Sample,
    ) -> Cut {
        let passes = |&row: &usize| {
            others.iter().all(|cut| {
                let bin = usize::from(self.bins[cut.column][row]);
                let at_threshold = 2 * cut.index + 1;
                bin != at_threshold && (bin > at_threshold) == cut.is_above
            })
        };
        let rows: Vec<usize> = target.rows.iter().copied().filter(passes).collect();
        let mut best = Cut {
            column: 0,
            is_above: true,
            index: 0,
            score: -1.0,
        };
        for (column, bins) in self.bins.iter().enumerate() {
            let mut histogram = vec![Masses::default(); 2 * self.thresholds[column].len() + 1];
            for &row in &rows {
                let masses = &mut histogram[usize::from(bins[row])];
                masses.all += sample.masses[row];
                if target.is_member[row] {
                    masses.members += sample.masses[row];
                }
            }
            for is_above in [false, true] {
                let (index, score) =
                    best_threshold(&histogram, is_above, recall_weight * target.mass);
                if score > best.score {
                    best = Cut {
                        column,
                        is_above,
                        index,
                        score,
                    };
                }
            }
        }
        best
    }
}

/// The index of the threshold with the best score, and that score. Where several are as good, as in a gap
/// between clusters, it is the middle one.
fn best_threshold(histogram: &[Masses], is_above: bool, member_mass: f64) -> (usize, f64) {
    let mut from_inside = histogram.to_vec();
    if is_above {
        from_inside.reverse();
    }
    let mut inside = Masses::default();
    let mut scores = Vec::new();
    for (bin, masses) in from_inside.iter().enumerate() {
        // An odd bin is a threshold, and the points that equal it are outside.
        if bin % 2 == 1 {
            scores.push(2.0 * inside.members / (inside.all + member_mass));
        }
        inside.all += masses.all;
        inside.members += masses.members;
    }
    if is_above {
        scores.reverse();
    }
    let best = scores.iter().copied().fold(0.0, f64::max);
    let equals: Vec<usize> = (0..scores.len()).filter(|&it| scores[it] == best).collect();
    (equals.get(equals.len() / 2).copied().unwrap_or(0), best)
}

/// Thresholds for a column with these `values`, to a tenth of their spread or finer.
fn round_thresholds(mut values: Vec<f64>, deviation: f64) -> Vec<f64> {
    sort::numbers(&mut values);
    let quantile = |level: f64| values[(level * (values.len() - 1) as f64) as usize];
    let middle_half = quantile(0.75) - quantile(0.25);
    // A long tail inflates the deviation, and many equal values leave no middle half.
    let spread = if middle_half > 0.0 {
        middle_half.min(deviation)
    } else {
        deviation
    };
    let exponent = (spread / 10.0).log10().floor().clamp(-150.0, 150.0);
    // Going through the text gives the number that prints shortest.
    let round = |value: f64| {
        let multiple = (value / 10_f64.powf(exponent)).round() + 0.0;
        format!("{multiple}e{exponent}").parse().unwrap_or(value)
    };
    let levels = (0..=THRESHOLDS).map(|k| k as f64 / THRESHOLDS as f64);
    let even = |level: f64| quantile(0.0) + level * (quantile(1.0) - quantile(0.0));
    let mut thresholds: Vec<f64> = levels
        .flat_map(|it| [quantile(it), even(it)])
        .map(round)
        .collect();
    sort::numbers(&mut thresholds);
    thresholds.dedup();
    thresholds
}
