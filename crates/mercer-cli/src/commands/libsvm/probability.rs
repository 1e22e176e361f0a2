//! What `-b 1` adds to a model.

use mercer::{Prediction, Result};

use super::model::Svm;
use super::text::short;
use super::trainer::Trainer;

/// The number of marks on a one-class model's decision values.
pub(super) const MARKS: usize = 10;
const FOLDS: usize = 5;

/// How LIBSVM announces a regressor's error model. Sigma follows.
pub(super) const LAPLACE: &str = "Prob. model for test data: target value = predicted value + z,\n\
                                  z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma=";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Probability {
    /// Platt's (slope, offset) for each pair of classes. Model files hold their negatives.
    Sigmoids(Vec<[f64; 2]>),
    /// The scale of a regressor's errors.
    Laplace(f64),
    /// Rising decision values, between which the probability of being normal goes up by tenths (Que and Lin).
    Marks(Vec<f64>),
}

/// The probability that an example with this one-class decision value is normal.
pub(super) fn normal_share(marks: &[f64], value: f64) -> f64 {
    match marks.iter().position(|&mark| value < mark) {
        Some(0) => 0.001,
        Some(passed) => passed as f64 / MARKS as f64,
        None => 0.999,
    }
}

impl Trainer<'_> {
    /// The sigmoid of two `classes`, from a cross-validation on their `rows`.
    pub(super) fn sigmoid(&mut self, rows: Vec<usize>, classes: [i32; 2]) -> Result<[f64; 2]> {
        let (examples, mut held_out) = (self.examples, Vec::new());
        for fold in self.shuffler.folds(vec![rows], FOLDS) {
            let values = match classes
                .map(|class| fold.train.iter().any(|&row| examples.class(row) == class))
            {
                [true, true] => {
                    let svm = self.classifier(&fold.train, classes.to_vec(), false)?;
                    self.predict(&svm, &fold.test, false)?.values
                }
                [first, second] => vec![f64::from(first) - f64::from(second); fold.test.len()],
            };
            held_out.extend(
                values.into_iter().zip(
                    fold.test
                        .iter()
                        .map(|&row| examples.class(row) == classes[0]),
                ),
            );
        }
        Ok(Prediction::fit_sigmoid(&held_out))
    }

    /// The mean size of held-out errors, without those beyond five deviations of a Laplace distribution.
    pub(super) fn laplace(&mut self, rows: &[usize]) -> Result<Option<Probability>> {
        if rows.len() < 2 {
            self.warn(
                "one example is too few to estimate errors, so the model gives no probabilities",
            );
            return Ok(None);
        }
        let (predicted, truth) = self.cross_validate(rows, FOLDS, false)?;
        let mut errors: Vec<f64> = predicted
            .iter()
            .zip(truth)
            .map(|(value, truth)| (value - truth).abs())
            .collect();
        let mean = |errors: &[f64]| errors.iter().sum::<f64>() / errors.len() as f64;
        let limit = 5.0 * std::f64::consts::SQRT_2 * mean(&errors);
        errors.retain(|&error| error <= limit);
        self.say(&format!("{LAPLACE} {}\n", short(mean(&errors))))?;
        Ok(Some(Probability::Laplace(mean(&errors))))
    }

    /// The middles of ten bins of the training data's decision values: five equally full ones on each side of 0.
    pub(super) fn marks(&self, svm: &Svm, rows: &[usize]) -> Result<Option<Probability>> {
        let (mut values, half) = (self.predict(svm, rows, false)?.values, MARKS / 2);
        values.sort_by(f64::total_cmp);
        let (outside, inside) = values.split_at(values.partition_point(|&value| value < 0.0));
        if outside.len().min(inside.len()) < half {
            self.warn(&format!(
                "fewer than {half} examples lie on one side of the boundary, so the model gives no probabilities; \
                 move -n towards 0.5, or add examples"
            ));
            return Ok(None);
        }
        let below = (0..half).map(|k| outside[k * outside.len() / half]);
        let edges: Vec<f64> = below
            .chain([0.0])
            .chain((1..=half).map(|k| inside[k * inside.len() / half - 1]))
            .collect();
        Ok(Some(Probability::Marks(
            edges
                .windows(2)
                .map(|bin| (bin[0] + bin[1]) / 2.0)
                .collect(),
        )))
    }
}
