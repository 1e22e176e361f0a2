//! Exact training or the low-rank route: the limits of each, and which costs less.

use std::iter::successors;

use crate::{Run, message, setting};

/// Whether to train on the whole kernel matrix, or by the low-rank (Nyström) route, whose time is
/// linear in the number of examples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rank {
    /// Low-rank only if the examples are too many for exact training; a note then says so.
    Auto,
    /// Never low-rank.
    Exact,
    /// Low-rank, with functions of this many examples.
    Fixed(usize),
}

impl Rank {
    /// The most examples that are trained exactly in reasonable time, by a factorisation.
    const MOST_EXACT_CUBIC: usize = 20_000;
    /// The same for an SVM.
    const MOST_EXACT: usize = 150_000;
    /// The budget that a factorisation of n examples needs, in bytes for each of n² entries: a
    /// triangle of f64, and a margin.
    const FACTOR_BYTES: f64 = 5.0;
    /// The rank that `auto` takes, unless the budget is too small for it.
    const USUAL_RANK: usize = 1024;
    /// The rank to which ridge may grow from there.
    pub(crate) const LARGEST_RANK: usize = 4096;
    /// The examples on which ridge compares ranks. They are four times the largest rank.
    pub(crate) const PILOT_EXAMPLES: usize = 16_384;
    /// The budget that a basis of rank r needs, in bytes for each of r² entries: ten times its five
    /// matrices of f64, which leaves the rest to the examples.
    const BASIS_BYTES: f64 = 400.0;

    /// The rank for this many `examples`, or `None` for exact training.
    pub(crate) fn resolve(self, examples: usize, cubic: bool, run: &Run) -> Option<usize> {
        let most_exact = if cubic {
            Self::largest_square(Self::FACTOR_BYTES, run).min(Self::MOST_EXACT_CUBIC)
        } else {
            Self::MOST_EXACT
        };
        let rank = self.beyond(most_exact, examples, run)?;
        if self == Self::Auto {
            run.note(message![
                "{examples} examples are too many for exact training, \
                 so it takes the low-rank route with rank {rank} (see ",
                setting("rank"),
                ")"
            ]);
        }
        Some(rank)
    }

    /// As [`resolve`](Self::resolve), for ridge that tunes itself. Under `auto` it is the rank that
    /// growth starts from.
    pub(crate) fn resolve_growing(self, examples: usize, run: &Run) -> Option<usize> {
        let most_exact = if Self::exact_ridge_is_cheaper(examples) {
            Self::largest_square(Self::FACTOR_BYTES, run)
        } else {
            0
        };
        self.beyond(most_exact, examples, run)
    }

    /// Whether a factorisation takes fewer operations than growing the rank to its largest and
    /// solving there. Kernel values are left out, as both routes need about as many near the switch.
    pub(crate) fn exact_ridge_is_cheaper(examples: usize) -> bool {
        let at_rank = |examples: f64, rank: usize| 2.0 * examples * (rank as f64).powi(2);
        // Each rank is tried on four fifths of the pilot.
        let tried_on = 0.8 * examples.min(Self::PILOT_EXAMPLES) as f64;
        let ranks = successors(Some(Self::USUAL_RANK), |rank| Some(2 * rank));
        let ranks = ranks.take_while(|&rank| rank <= Self::LARGEST_RANK);
        let growth: f64 = ranks.map(|rank| at_rank(tried_on, rank)).sum();
        let examples = examples as f64;
        examples.powi(3) / 3.0 <= growth + at_rank(examples, Self::LARGEST_RANK)
    }

    fn beyond(self, most_exact: usize, examples: usize, run: &Run) -> Option<usize> {
        match self {
            Self::Auto if examples > most_exact => {
                let affordable = Self::largest_square(Self::BASIS_BYTES, run);
                Some(affordable.clamp(1, Self::USUAL_RANK.min(examples)))
            }
            Self::Fixed(rank) if rank < examples => Some(rank.max(1)),
            _ => None,
        }
    }

    /// The side of the largest square that the budget has room for, at so many `bytes` an entry.
    fn largest_square(bytes: f64, run: &Run) -> usize {
        (run.memory() as f64 / bytes).sqrt() as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_ridge_costs_less_up_to_one_size_and_never_beyond() {
        let is_cheaper: Vec<bool> = (0..100_000).map(Rank::exact_ridge_is_cheaper).collect();
        let switch = is_cheaper.partition_point(|&is_cheaper| is_cheaper);
        // n³/3 = 2·n·4096² + 1.6·n·(1024² + 2048² + 4096²) at n = 14,364.
        assert!((14_300..14_400).contains(&switch), "{switch}");
        assert!(!is_cheaper[switch..].contains(&true));
    }
}
