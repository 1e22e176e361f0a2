//! A held-out loss with its uncertainty, which tells a real difference between candidates from
//! luck.

use super::held_out::{Case, HeldOut};

/// The jackknife leaves out one of this many blocks of examples at a time. Its standard error is
/// then good to about a quarter, which is enough to screen candidates.
const BLOCKS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    /// Lower is better.
    pub(crate) loss: f64,
    /// The variance that one case contributes: the loss has a variance of this over `cases`.
    pub(crate) variance: f64,
    pub(crate) cases: f64,
    /// Whether the loss is the metric itself, as an error is. Otherwise it is 1 less the metric.
    pub(super) is_metric: bool,
}

/// Weighted sums of losses.
#[derive(Default)]
struct Sums {
    weight: f64,
    losses: f64,
    squares: f64,
}

impl Estimate {
    /// A score that is computed and not sampled, such as a marginal likelihood.
    pub(crate) fn exact(score: f64) -> Self {
        Self {
            loss: 1.0 - score,
            variance: 0.0,
            cases: 1.0,
            is_metric: false,
        }
    }

    /// The weighted mean of each case's `loss`.
    pub(crate) fn of_losses(held_out: &HeldOut, loss: &mut dyn FnMut(&Case) -> f64) -> Self {
        let mut total = Sums::default();
        for fold in &held_out.folds {
            let mut sums = Sums::default();
            for case in fold {
                let loss = loss(case);
                sums.weight += case.weight;
                sums.losses += case.weight * loss;
                sums.squares += case.weight * loss * loss;
            }
            total.weight += sums.weight;
            total.losses += sums.losses;
            total.squares += sums.squares;
        }
        let mean = total.losses / total.weight;
        Self {
            loss: mean,
            variance: (total.squares / total.weight - mean.powi(2)).max(0.0),
            cases: held_out.cases().count() as f64,
            is_metric: false,
        }
    }

    /// Any `loss` of all cases together. If leaving out block b of B gives θ_b, the loss has a
    /// variance of about (B − 1)/B · Σ(θ_b − mean θ)².
    pub(super) fn by_jackknife(held_out: &HeldOut, loss: &dyn Fn(&HeldOut) -> f64) -> Self {
        let mut partial_losses = Vec::new();
        for block in 0..BLOCKS {
            partial_losses.push(loss(&held_out.without_block(block, BLOCKS)));
        }
        partial_losses.retain(|loss| loss.is_finite());
        let blocks = partial_losses.len() as f64;
        let mean = partial_losses.iter().sum::<f64>() / blocks;
        let scatter: f64 = partial_losses
            .iter()
            .map(|loss| (loss - mean).powi(2))
            .sum();

        // The cases of an example that was held out again leave together, so they count as one.
        let mut examples: Vec<usize> = held_out.cases().map(|case| case.example).collect();
        examples.sort_unstable();
        examples.dedup();
        let cases = examples.len() as f64;
        Self {
            loss: loss(held_out),
            variance: ((blocks - 1.0) / blocks * scatter * cases).max(0.0),
            cases,
            is_metric: false,
        }
    }

    /// The metric that the loss stands for.
    pub(crate) fn score(&self) -> f64 {
        if self.is_metric {
            self.loss
        } else {
            1.0 - self.loss
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Matrix;

    #[test]
    fn the_jackknife_of_a_mean_gives_the_variance_of_its_terms() {
        let scores = Matrix::from_fn(BLOCKS, 1, |i, _| (i * i) as f64);
        let held_out = HeldOut::new(vec![Case::list(0..BLOCKS, &scores, None, &[1.0; BLOCKS])]);
        let exact = Estimate::of_losses(&held_out, &mut |case| case.scores[0]);
        let resampled = Estimate::by_jackknife(&held_out, &|all| all.mean(&|case| case.scores[0]));
        assert_eq!((resampled.loss, resampled.cases), (exact.loss, exact.cases));
        // The jackknife's variance is the unbiased one.
        assert!((resampled.variance / exact.variance - 10.0 / 9.0).abs() < 1e-12);
    }
}
