//! A fitted learner: its functions, and the rule that turns their values into an answer.

use super::gp::Posterior;
use super::{Expansion, Function};
use crate::data::Matrix;

/// The pairs of classes (a, b) with a < b, in the order of a one-against-one machine's functions.
pub(crate) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..classes).flat_map(move |a| (a + 1..classes).map(move |b| (a, b)))
}

/// Turns scores into probabilities in proportion to their exponentials, and gives the logarithm of the divisor.
pub(crate) fn softmax(scores: &mut [f64]) -> f64 {
    let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores
        .iter_mut()
        .for_each(|score| *score = (*score - top).exp());
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
    top + total.ln()
}

/// How the functions' values become an answer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Link {
    /// Each function votes between a pair of classes, for the first if it is positive.
    Vote {
        classes: usize,
        /// Whether a tie goes to the first class, as in LIBSVM, or to the one with the larger margins.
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
    /// Sets a score for each class from the functions' `values`; the first of the highest is the prediction.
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
            } => {
                let mut margins = vec![0.0; classes];
                scores.fill(0.0);
                for ((a, b), &value) in pairs(classes).zip(values) {
                    scores[if value > 0.0 { a } else { b }] += 1.0;
                    margins[a] += value;
                    margins[b] -= value;
                }
                // Margins are squeezed into (−⅓, ⅓), so they order classes of equal votes and never outweigh a vote.
                let tie_breakers = margins
                    .iter()
                    .filter(|_| !first_wins)
                    .map(|margin| margin / (3.0 * (margin.abs() + 1.0)));
                scores
                    .iter_mut()
                    .zip(tie_breakers)
                    .for_each(|(score, extra)| *score += extra);
            }
            Self::Highest | Self::Softmax | Self::Value | Self::Coordinates => {
                scores.copy_from_slice(values)
            }
            Self::Quantiles { ref levels } => {
                let mut sorted = values.to_vec();
                sorted.sort_by(f64::total_cmp);
                // The median, between the levels around it, or else the level nearest to it.
                let above = levels
                    .partition_point(|&level| level < 0.5)
                    .min(levels.len() - 1);
                let below = above.saturating_sub(1);
                let short = if below == above {
                    0.0
                } else {
                    (levels[above] - 0.5) / (levels[above] - levels[below])
                };
                scores[0] = sorted[above] - short.max(0.0) * (sorted[above] - sorted[below]);
            }
            Self::Density { log_volume } => {
                scores[0] = (values[0].max(0.0).ln() - log_volume).exp().min(f64::MAX)
            }
            Self::Novelty => scores[0] = 1.0 - values[0],
            Self::Inlier { tolerance } => {
                let value = if values[0] >= -tolerance {
                    values[0].max(f64::MIN_POSITIVE)
                } else {
                    values[0]
                };
                scores.copy_from_slice(&[-value, value]);
            }
        }
    }

    /// The number of scores, given the number of functions.
    pub(crate) fn width(&self, functions: usize) -> usize {
        match *self {
            Self::Vote { classes, .. } => classes,
            Self::Highest | Self::Softmax | Self::Value | Self::Coordinates => functions,
            Self::Quantiles { .. } | Self::Density { .. } | Self::Novelty => 1,
            Self::Inlier { .. } => 2,
        }
    }

    /// What calibration sees: for each of the [`pairs`] of classes, a margin for the first over the second.
    pub(crate) fn margins(&self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::Vote { .. } => values.to_vec(),
            // Log-odds can be huge where classes are far apart, and a few such would decide a calibration.
            _ => pairs(values.len())
                .map(|(a, b)| (values[a] - values[b]).clamp(-1e6, 1e6).asinh())
                .collect(),
        }
    }
}

/// The axes that a machine projects examples on.
#[derive(Clone, Debug)]
pub(crate) struct Axes {
    /// What each axis explains, largest first.
    pub(crate) eigenvalues: Vec<f64>,
    /// What all possible axes explain.
    pub(crate) total: f64,
    /// For each axis, a weight for each function and then a constant. Without it, the functions are the coordinates.
    pub(crate) map: Option<Matrix>,
}

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub(crate) expansion: Expansion,
    pub(crate) link: Link,
    pub(crate) axes: Option<Axes>,
    /// A Gaussian process's uncertainty, and the rows, ascending, that it rests on.
    pub(crate) posterior: Option<(Posterior, Vec<usize>)>,
}

impl Machine {
    pub(crate) fn new(functions: Vec<Function>, link: Link) -> Self {
        Self {
            expansion: Expansion(functions),
            link,
            axes: None,
            posterior: None,
        }
    }

    /// The rows that a model must keep, ascending.
    pub(crate) fn support(&self) -> Vec<usize> {
        let support = self
            .posterior
            .as_ref()
            .map_or_else(|| self.expansion.support(), |posterior| posterior.1.clone());
        // A constant function needs no example, but an embedding needs one to compare with.
        if support.is_empty() { vec![0] } else { support }
    }
}
