//! Learns what `-b 1` adds to a model, as LIBSVM does.

use std::f64::consts::SQRT_2;

use mercer::{Prediction, Result};

use super::Trainer;
use crate::folds::Fold;
use crate::model::Svm;
use crate::numbers::short;
use crate::probability::{LAPLACE_HEADING, MARKS, Probability};

/// The folds of the cross-validation that gives held-out decision values.
const FOLDS: usize = 5;
/// A regressor's errors beyond this many deviations are outliers, and do not count towards sigma.
const OUTLIER_DEVIATIONS: f64 = 5.0;

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Trainer<'_> {
    /// Platt's sigmoid for a `pair` of classes, from a cross-validation on their `rows`.
    pub(super) fn fit_sigmoid(&mut self, rows: Vec<usize>, pair: [i32; 2]) -> Result<[f64; 2]> {
        let mut held_out = Vec::new();
        for fold in self.shuffler.folds(vec![rows], FOLDS) {
            let decisions = self.held_out_decisions(&fold, pair)?;
            for (decision, row) in decisions.into_iter().zip(fold.test) {
                held_out.push((decision, self.examples.class(row) == pair[0]));
            }
        }
        Ok(Prediction::fit_sigmoid(&held_out))
    }

    fn held_out_decisions(&mut self, fold: &Fold, pair: [i32; 2]) -> Result<Vec<f64>> {
        let [has_first, has_second] = pair.map(|class| {
            fold.train
                .iter()
                .any(|&row| self.examples.class(row) == class)
        });
        if has_first && has_second {
            let svm = self.train_classifier(&fold.train, pair.to_vec(), false)?;
            return Ok(self.predict(&svm, &fold.test, false)?.decisions);
        }
        // With one class to learn from, the value is that of its margin, ±1; with none it is 0.
        let decision = f64::from(has_first) - f64::from(has_second);
        Ok(vec![decision; fold.test.len()])
    }

    /// The scale sigma of a Laplace distribution, which is the mean size of the held-out errors.
    pub(super) fn fit_laplace(&mut self, rows: &[usize]) -> Result<Option<Probability>> {
        if rows.len() < 2 {
            self.session.warn(
                "one example is too few to estimate errors, so the model gives no probabilities",
            );
            return Ok(None);
        }
        let mut errors = self.cross_validate(rows, FOLDS, false)?.absolute_errors();
        // The distribution's deviation is √2·sigma.
        let limit = OUTLIER_DEVIATIONS * SQRT_2 * mean(&errors);
        errors.retain(|&error| error <= limit);
        let sigma = mean(&errors);
        let announcement = format!("{LAPLACE_HEADING} {}\n", short(sigma));
        self.session.print_summary(&announcement)?;
        Ok(Some(Probability::Laplace(sigma)))
    }

    /// The middles of ten bins of the training data's decision values: five equally full ones on
    /// each side of 0.
    pub(super) fn fit_marks(&self, svm: &Svm, rows: &[usize]) -> Result<Option<Probability>> {
        const HALF: usize = MARKS / 2;
        let mut decisions = self.predict(svm, rows, false)?.decisions;
        decisions.sort_by(f64::total_cmp);
        let boundary = decisions.partition_point(|&decision| decision < 0.0);
        let (outside, inside) = decisions.split_at(boundary);
        if outside.len().min(inside.len()) < HALF {
            self.session.warn(format!(
                "fewer than {HALF} examples lie on one side of the boundary, so the model gives \
                 no probabilities; move -n towards 0.5, or add examples"
            ));
            return Ok(None);
        }
        let mut edges = Vec::new();
        edges.extend((0..HALF).map(|bin| outside[bin * outside.len() / HALF]));
        edges.push(0.0);
        edges.extend((1..=HALF).map(|bin| inside[bin * inside.len() / HALF - 1]));
        let middles = edges.windows(2).map(|bin| (bin[0] + bin[1]) / 2.0);
        Ok(Some(Probability::Marks(middles.collect())))
    }
}
