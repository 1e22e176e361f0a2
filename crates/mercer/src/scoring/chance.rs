//! What a metric gives where nothing was learned.

use super::{HeldOut, Scorer};
use crate::data::{Matrix, Task};
use crate::stats::{argmax, median};

impl Scorer {
    /// The best value of the metric that any constant prediction gets on these labels.
    pub(crate) fn chance(&self, pooled: &HeldOut) -> Option<f64> {
        let width = pooled.cases().next()?.scores.len();
        let share = |class: usize| pooled.mean(&|case| f64::from(case.class == class));
        let shares: Vec<f64> = (0..width).map(share).collect();
        let guesses = if self.reported_for == Some(Task::Classify) {
            // The commonest class, and the class of interest.
            let is_positive = |class| f64::from(pooled.positive == Some(class));
            Matrix::from_rows(&[shares.clone(), (0..width).map(is_positive).collect()])
        } else {
            let labels = |target: usize| pooled.cases().map(|case| case.values[target]).collect();
            let means = (0..width).map(|target| pooled.mean(&|case| case.values[target]));
            let medians = (0..width).map(|target| median(labels(target)).unwrap_or(0.0));
            Matrix::from_rows(&[means.collect::<Vec<_>>(), medians.collect()])
        };
        let value_of = |guess: &[f64]| {
            let mut constant = pooled.pooled();
            for case in constant.folds.iter_mut().flatten() {
                case.scores = guess;
                case.ranking = guess;
                case.predicted = argmax(guess);
                case.probabilities = Some(&shares);
            }
            self.sign() * (self.value)(&constant)
        };
        let best = guesses.ok()?.iter().map(value_of).fold(f64::NAN, f64::max);
        Some(self.sign() * best).filter(|chance| !chance.is_nan())
    }
}
