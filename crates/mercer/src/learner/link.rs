//! Links: the rules that turn the values of a machine's functions into scores and answers.

use crate::data::Matrix;
use crate::sort;

/// A difference of scores is cut off here before calibration, so that it is finite.
const LARGEST_MARGIN: f64 = 1e6;

/// The pairs of classes (a, b) with a < b, in the order of a one-against-one machine's functions.
pub(crate) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..classes).flat_map(move |a| (a + 1..classes).map(move |b| (a, b)))
}

/// Turns scores s into the probabilities exp(s)/Σ exp(s), and gives the logarithm of that divisor.
pub(crate) fn softmax(scores: &mut [f64]) -> f64 {
    // Taking the highest score from each changes nothing, and keeps exp from overflowing.
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    for score in scores.iter_mut() {
        *score = (*score - highest).exp();
    }
    let total: f64 = scores.iter().sum();
    for score in scores {
        *score /= total;
    }
    highest + total.ln()
}

/// How the functions' values become an answer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Link {
    /// Each function votes between a pair of classes, for the first if it is positive.
    Vote {
        classes: usize,
        /// Whether a tie goes to the first class, as in LIBSVM, or to the one with larger margins.
        first_wins: bool,
    },
    /// Each function is a class's score.
    Highest,
    /// Each function is the logarithm of a class's probability, up to a constant.
    Softmax,
    /// Each function is a target's value.
    Value,
    /// The functions' values, once sorted, are the target's quantiles at these ascending levels.
    Quantiles { levels: Vec<f64> },
    /// One function, the logarithm of the hazard of an event, up to a term that depends on time.
    Risk,
    /// One function, which is a density once divided by the exponential of this.
    Density { log_volume: f64 },
    /// One function, the mean kernel value, whose shortfall from 1 is the answer.
    Novelty,
    /// Each function is a coordinate.
    Coordinates,
    /// One function, which is at least `-tolerance` for an inlier.
    Inlier { tolerance: f64 },
}

impl Link {
    /// Sets the `scores` of one example from its functions' `values`. For classes there is a score
    /// a class, and the first of the highest is the prediction.
    pub(crate) fn scores(&self, values: &[f64], scores: &mut [f64]) {
        match *self {
            Self::Vote { classes: 2, .. } => {
                // A value of exactly 0 goes to the second class, as in LIBSVM.
                let value = if values[0] == 0.0 {
                    -f64::MIN_POSITIVE
                } else {
                    values[0]
                };
                scores.copy_from_slice(&[value, -value]);
            }
            Self::Vote {
                classes,
                first_wins,
            } => count_votes(values, classes, first_wins, scores),
            Self::Highest | Self::Softmax | Self::Value | Self::Risk | Self::Coordinates => {
                scores.copy_from_slice(values);
            }
            Self::Quantiles { ref levels } => scores[0] = median(values, levels),
            Self::Density { log_volume } => {
                // In logarithms, as the volume itself overflows in many dimensions.
                let log_density = values[0].max(0.0).ln() - log_volume;
                scores[0] = log_density.exp().min(f64::MAX);
            }
            Self::Novelty => scores[0] = 1.0 - values[0],
            Self::Inlier { tolerance } => {
                // Free support vectors lie on the boundary only to within the solver's tolerance.
                let value = if values[0] >= -tolerance {
                    values[0].max(f64::MIN_POSITIVE)
                } else {
                    values[0]
                };
                scores.copy_from_slice(&[-value, value]);
            }
        }
    }

    /// The [`scores`](Self::scores) of each row of `values`.
    pub(crate) fn score_rows(&self, values: &Matrix) -> Matrix {
        let mut scores = Matrix::zeros(values.rows(), self.width(values.columns()));
        for (row, values) in values.iter().enumerate() {
            self.scores(values, scores.row_mut(row));
        }
        scores
    }

    /// The number of scores, given the number of functions.
    pub(crate) fn width(&self, functions: usize) -> usize {
        match *self {
            Self::Vote { classes, .. } => classes,
            Self::Highest | Self::Softmax | Self::Value | Self::Risk | Self::Coordinates => {
                functions
            }
            Self::Quantiles { .. } | Self::Density { .. } | Self::Novelty => 1,
            Self::Inlier { .. } => 2,
        }
    }

    /// For each of the [`pairs`] of classes, a margin for the first.
    pub(crate) fn margins(&self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::Vote { .. } => values.to_vec(),
            _ => pairs(values.len())
                .map(|(a, b)| self.margin(values, a, b))
                .collect(),
        }
    }

    /// What calibration needs of an example of `class`: for each other class, the margin of the pair
    /// that the two make. Its own entry is 0.
    pub(crate) fn own_margins(&self, values: &[f64], class: usize) -> Vec<f64> {
        let against = |other: usize| {
            if other == class {
                return 0.0;
            }
            self.margin(values, class.min(other), class.max(other))
        };
        (0..self.width(values.len())).map(against).collect()
    }

    /// How far `values` favour class `a` over a later class `b`.
    fn margin(&self, values: &[f64], a: usize, b: usize) -> f64 {
        if let Self::Vote { classes, .. } = self {
            let earlier_pairs = a * (2 * classes - a - 1) / 2;
            return values[earlier_pairs + b - a - 1];
        }
        // Log-odds can be huge where classes are far apart, and a few such would decide a
        // calibration. asinh leaves small ones as they are, and grows like a logarithm.
        let difference = values[a] - values[b];
        difference.clamp(-LARGEST_MARGIN, LARGEST_MARGIN).asinh()
    }
}

/// Sets each class's score to the pairs that it wins, and breaks ties unless `first_wins`.
fn count_votes(values: &[f64], classes: usize, first_wins: bool, scores: &mut [f64]) {
    let mut margins = vec![0.0; classes];
    scores.fill(0.0);
    for ((a, b), &value) in pairs(classes).zip(values) {
        scores[if value > 0.0 { a } else { b }] += 1.0;
        margins[a] += value;
        margins[b] -= value;
    }
    if !first_wins {
        // Squeezed into (−⅓, ⅓), margins order classes of equal votes and never outweigh a vote.
        for (score, margin) in scores.iter_mut().zip(margins) {
            *score += margin / (3.0 * (margin.abs() + 1.0));
        }
    }
}

/// The median, interpolated between the `quantiles` at the `levels` around ½. If all levels lie on
/// one side, it is the nearest quantile.
fn median(quantiles: &[f64], levels: &[f64]) -> f64 {
    // Each level is fitted alone, so their values may cross.
    let mut sorted = quantiles.to_vec();
    sort::numbers(&mut sorted);
    let lower_levels = levels.partition_point(|&level| level < 0.5);
    let above = lower_levels.min(levels.len() - 1);
    let below = above.saturating_sub(1);
    let share_below = if below == above {
        0.0
    } else {
        (levels[above] - 0.5) / (levels[above] - levels[below])
    };
    sorted[above] - share_below.max(0.0) * (sorted[above] - sorted[below])
}
