//! A fitted learner: its functions, and the rule that turns their values into an answer.

use super::{Expansion, Function};

/// The pairs of classes (a, b) with a < b, in the order of a one-against-one machine's functions.
pub(crate) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..classes).flat_map(move |a| (a + 1..classes).map(move |b| (a, b)))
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
    /// Each function is a target's value.
    Value,
    /// One function, which is at least `-tolerance` for an inlier.
    Inlier { tolerance: f64 },
}

impl Link {
    /// Sets a score for each class from the functions' `values`; the first of the highest is the prediction.
    pub(crate) fn scores(&self, values: &[f64], scores: &mut [f64]) {
        match *self {
            Self::Vote { classes: 2, .. } => {
                // A value of exactly 0 goes to the second class, as in LIBSVM.
                let value = if values[0] == 0.0 { -f64::MIN_POSITIVE } else { values[0] };
                scores.copy_from_slice(&[value, -value]);
            }
            Self::Vote { classes, first_wins } => {
                let mut margins = vec![0.0; classes];
                scores.fill(0.0);
                for ((a, b), &value) in pairs(classes).zip(values) {
                    scores[if value > 0.0 { a } else { b }] += 1.0;
                    margins[a] += value;
                    margins[b] -= value;
                }
                // Margins are squeezed into (−⅓, ⅓), so they order classes of equal votes and never outweigh a vote.
                let tie_breakers =
                    margins.iter().filter(|_| !first_wins).map(|margin| margin / (3.0 * (margin.abs() + 1.0)));
                scores.iter_mut().zip(tie_breakers).for_each(|(score, extra)| *score += extra);
            }
            Self::Value => scores.copy_from_slice(values),
            Self::Inlier { tolerance } => {
                let value = if values[0] >= -tolerance { values[0].max(f64::MIN_POSITIVE) } else { values[0] };
                scores.copy_from_slice(&[-value, value]);
            }
        }
    }

    /// The number of scores, given the number of functions.
    pub(crate) fn width(&self, functions: usize) -> usize {
        match *self {
            Self::Vote { classes, .. } => classes,
            Self::Value => functions,
            Self::Inlier { .. } => 2,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub(crate) expansion: Expansion,
    pub(crate) link: Link,
}

impl Machine {
    pub(crate) fn new(functions: Vec<Function>, link: Link) -> Self {
        Self { expansion: Expansion(functions), link }
    }
}
