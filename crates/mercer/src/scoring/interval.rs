//! 95% intervals for the true score of a model, from held-out predictions.
//!
//! The jackknife over independent units, which are groups or else examples, gives a standard error.
//! That is right for a test set, and too small for cross-validation, where each example also trains
//! the models that score the others. That matters most near chance, where a few examples decide
//! which way a model faces. `benchmarks/evaluation.py` measures the coverage and the width that the
//! corrections give.

use super::{Bounds, HeldOut, Scorer};
use crate::parallel;

/// What the dependence between folds adds to a variance, as a share of it, for an unstable model.
const DEPENDENCE: f64 = 0.45;
/// A model whose share of successes is so many standard errors above chance counts as half stable.
const HALF_STABLE: f64 = 4.0;
/// A fold's model has less to learn from than the fitted one, so its score is a little worse. When
/// a fifth is held out, the interval reaches further towards the better side: by this share for a
/// stable model, and by the next one more for an unstable one.
const LEAST_PESSIMISM: f64 = 0.15;
const UNSTABLE_PESSIMISM: f64 = 0.1;
/// The jackknife leaves out one of at most so many blocks of units at a time.
const MOST_BLOCKS: usize = 100;
/// Large data gets fewer, so that all blocks together rank about so many scores.
const SCORES_RANKED: usize = 200_000;
/// A metric that ranks nothing is cheaper, and its blocks may count so many cases.
const CASES_COUNTED: usize = 1_000_000;
/// With fewer than this, the standard error itself would be too uncertain.
const FEWEST_BLOCKS: usize = 20;
/// Near a perfect AUC the jackknife rests on the few pairs that are out of order, and its error is too
/// small. So a unit counts for at most so many trials.
const MOST_TRIALS_A_UNIT: f64 = 3.0;

/// How held-out predictions came about.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sampling {
    /// From one model, for examples that trained nothing.
    TestSet,
    /// From models that each did without this share of the examples.
    Folds { held_out_share: f64 },
}

/// A metric's value, and its values with each block of units left out.
pub(crate) struct Jackknife<'a> {
    scorer: &'a Scorer,
    value: f64,
    partial: Vec<f64>,
    /// The number of independent trials that a perfect score, or the worst, stands for.
    trials: f64,
    /// The most that any score stands for.
    most_trials: f64,
    /// What a constant guess gets, if the metric is a share. The dependence between folds does not
    /// fade with the skill of a regression, so errors and R² have none.
    chance: Option<f64>,
}

impl<'a> Jackknife<'a> {
    /// The `example` of each case must number its unit, from 0 up and in random order.
    pub(crate) fn new(scorer: &'a Scorer, held_out: &HeldOut) -> Self {
        let units = held_out
            .cases()
            .map(|case| case.example + 1)
            .max()
            .unwrap_or(0);
        let cases = held_out.cases().count();
        let affordable = if scorer.ranks {
            SCORES_RANKED / (cases * held_out.width()).max(1)
        } else {
            CASES_COUNTED / cases.max(1)
        };
        let blocks = units.min(affordable.clamp(FEWEST_BLOCKS, MOST_BLOCKS));
        let without = |block| (scorer.value)(&held_out.without_block(block, blocks));
        // Few positives say little, however many negatives there are.
        let share = held_out.positive.map_or(0.5, |class| {
            held_out.mean(&|case| f64::from(case.class == class))
        });
        let is_share = matches!(scorer.bounds, Bounds::Share);
        Self {
            scorer,
            chance: is_share.then(|| scorer.chance(held_out)).flatten(),
            value: (scorer.value)(held_out),
            partial: parallel::map(0..blocks, without),
            most_trials: MOST_TRIALS_A_UNIT * units as f64,
            trials: (2.0 * share.min(1.0 - share) * units as f64).max(1.0),
        }
    }

    /// `[low, high]`, unless the metric rests on a single unit.
    pub(crate) fn interval(&self, sampling: Sampling) -> Option<[f64; 2]> {
        let error = standard_error(&self.partial)?;
        let quantile = student_quantile(self.partial.len() - 1);
        let instability = self.instability(error);
        let worse = quantile * sampling.inflation(instability);
        let better = worse + quantile * sampling.pessimism(instability);
        let reaches = if self.scorer.higher_is_better {
            [-worse, better]
        } else {
            [-better, worse]
        };
        Some(reaches.map(|reach| self.end(reach, error)))
    }

    /// 1 at chance or below, and towards 0 as the value rises above it by many times its `error`.
    fn instability(&self, error: f64) -> f64 {
        match self.chance {
            Some(chance) if self.value > chance => {
                let skill = (self.value - chance) / (HALF_STABLE * error);
                (1.0 + skill * skill).recip()
            }
            _ => 1.0,
        }
    }

    /// The interval for this metric less that of `other`, on the same cases.
    pub(crate) fn difference(&self, other: &Self, sampling: Sampling) -> Option<[f64; 2]> {
        let pairs = self.partial.iter().zip(&other.partial);
        let differences: Vec<f64> = pairs.map(|(ours, theirs)| ours - theirs).collect();
        // Which of two good models is the better is as unstable as a model at chance.
        let error = standard_error(&differences)? * sampling.inflation(1.0);
        let half_width = student_quantile(differences.len() - 1) * error;
        let difference = self.value - other.value;
        Some([difference - half_width, difference + half_width])
    }

    /// The value that lies `reach` standard errors away, on a scale that keeps it within bounds.
    fn end(&self, reach: f64, error: f64) -> f64 {
        let value = self.value;
        match self.scorer.bounds {
            Bounds::Share => {
                // Wilson's interval, for the number of trials that would give this error.
                let variance = value * (1.0 - value);
                let is_extreme = variance < f64::EPSILON.sqrt();
                let per_trial = if is_extreme {
                    1.0 / self.trials
                } else {
                    (error * error / variance).max(1.0 / self.most_trials)
                };
                let pull = reach * reach * per_trial;
                let spread = (variance.max(0.0) * per_trial + pull * per_trial / 4.0).sqrt();
                ((value + pull / 2.0 + reach * spread) / (1.0 + pull)).clamp(0.0, 1.0)
            }
            Bounds::UpToOne => 1.0 - stretch(1.0 - value, -reach * error),
            Bounds::Positive => stretch(value, reach * error),
            Bounds::None => value + reach * error,
        }
    }
}

/// A `loss` moved by about `step` on the scale of logarithms, where a mean of losses is less skewed.
fn stretch(loss: f64, step: f64) -> f64 {
    if loss > 0.0 {
        loss * (step / loss).exp()
    } else {
        loss
    }
}

impl Sampling {
    /// What standard errors are multiplied by.
    fn inflation(self, instability: f64) -> f64 {
        match self {
            Self::TestSet => 1.0,
            Self::Folds { .. } => (1.0 + DEPENDENCE * instability).sqrt(),
        }
    }

    fn pessimism(self, instability: f64) -> f64 {
        match self {
            Self::TestSet => 0.0,
            Self::Folds { held_out_share } => {
                (LEAST_PESSIMISM + UNSTABLE_PESSIMISM * instability) * held_out_share / 0.2
            }
        }
    }
}

/// √((B − 1)/B · Σ(θ_b − mean θ)²) over the B `partial` values θ_b, if all of them are defined.
fn standard_error(partial: &[f64]) -> Option<f64> {
    let blocks = partial.len() as f64;
    let mean = partial.iter().sum::<f64>() / blocks;
    let scatter: f64 = partial.iter().map(|value| (value - mean).powi(2)).sum();
    let error = ((blocks - 1.0) / blocks * scatter).sqrt();
    (partial.len() >= 2 && error.is_finite()).then_some(error)
}

/// The 97.5% quantile of Student's t distribution.
fn student_quantile(degrees_of_freedom: usize) -> f64 {
    match degrees_of_freedom {
        1 => 12.706,
        2 => 4.303,
        3 => 3.182,
        // The Cornish–Fisher series about the normal quantile, which from here is good to 0.4%.
        more => {
            let inverse = 1.0 / more as f64;
            1.96 + inverse * (2.372 + inverse * (2.823 + inverse * 2.556))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Matrix, Targets};
    use crate::scoring::{Case, accuracy};

    /// The interval of the accuracy on a test set of 100, each of whose `units` is right or wrong.
    fn interval(correct: usize, units: usize) -> [f64; 2] {
        let scores = Matrix::from_fn(100, 2, |_, class| class as f64);
        let names = vec!["wrong".into(), "right".into()];
        let codes = (0..100).map(|row| usize::from(row < correct)).collect();
        let labels = Targets::Classes { names, codes };
        let mut cases = Case::list(0..100, &scores, Some(&labels), &[1.0; 100]);
        for case in &mut cases {
            case.example /= 100 / units;
        }
        let jackknife = Jackknife::new(&accuracy::SCORER, &HeldOut::new(vec![cases]));
        jackknife.interval(Sampling::TestSet).unwrap()
    }

    #[test]
    fn on_a_test_set_accuracy_has_wilsons_interval_for_its_number_of_groups() {
        // Wilson's formula, with Student's quantile, for 80 of 100, 100 of 100, and 8 of 10.
        for (got, want) in [
            (interval(80, 100), [0.7094, 0.8676]),
            (interval(100, 100), [0.9621, 1.0]),
            (interval(80, 10), [0.4268, 0.9557]),
        ] {
            assert!(
                (got[0] - want[0]).abs() + (got[1] - want[1]).abs() < 2e-3,
                "{got:?}"
            );
        }
    }
}
