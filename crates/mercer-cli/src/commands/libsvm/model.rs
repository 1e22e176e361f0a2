//! What a LIBSVM model holds, and its answers.

use mercer::data::{Dataset, Inputs, Sparse};
use mercer::{Context, Function, Model, Prediction, Result};

use super::examples::{Examples, stack};
use super::parameters::{Family, Formulation, Kernel};
use super::probability::{Probability, normal_share};

/// The most decision values that are held at once.
const BATCH: usize = 1 << 24;

/// The pairs of classes, in the order of a model's functions.
pub(super) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |a| (a + 1..classes).map(move |b| (a, b)))
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Svm {
    pub(super) formulation: Formulation,
    pub(super) kernel: Kernel,
    /// A classifier's labels.
    pub(super) classes: Vec<i32>,
    /// The number of support vectors of each class. They come class by class.
    pub(super) counts: Vec<usize>,
    /// For a precomputed kernel, each is the unit vector at its serial number, so that its inner product with a row of
    /// kernel values is its own value there.
    pub(super) support: Sparse,
    /// One for each pair of classes, or else just one.
    pub(super) functions: Vec<Function>,
    pub(super) probability: Option<Probability>,
}

/// What a model says of some examples.
#[derive(Default)]
pub(super) struct Answers {
    pub(super) labels: Vec<f64>,
    /// The value of the first function.
    pub(super) values: Vec<f64>,
    /// A row an example, if they were asked for and the model is no regressor.
    pub(super) probabilities: Vec<Vec<f64>>,
}

impl Svm {
    /// Predicts for `rows`. With `probabilities`, a classifier's label is its most probable one and not the vote's.
    pub(super) fn predict(
        &self,
        examples: &Examples,
        rows: &[usize],
        probabilities: bool,
        context: &Context,
    ) -> Result<Answers> {
        if let [only] = self.classes[..] {
            let probabilities = vec![vec![1.0]; if probabilities { rows.len() } else { 0 }];
            return Ok(Answers {
                labels: vec![only.into(); rows.len()],
                values: vec![0.0; rows.len()],
                probabilities,
            });
        }
        if self.kernel.family == Family::Precomputed {
            let serials = self.support.parts().1;
            rows.iter().try_for_each(|&row| {
                serials
                    .iter()
                    .try_for_each(|&at| examples.given(row, at).map(drop))
            })?;
        }
        let (model, mut answers) = (self.assemble()?, Answers::default());
        for batch in rows.chunks((BATCH / self.functions.len()).max(1)) {
            let prediction = model.predict(
                &Dataset::new(Inputs::Sparse(examples.select(batch)?))?,
                context,
            )?;
            self.answer(
                &prediction,
                self.probability.as_ref().filter(|_| probabilities),
                context,
                &mut answers,
            )?;
        }
        Ok(answers)
    }

    fn assemble(&self) -> Result<Model> {
        // A constant function has no support, but the core needs a vector to compare with.
        let support = if self.support.is_empty() {
            stack([([], [])])?
        } else {
            self.support.clone()
        };
        let classes = self.classes.iter().map(i32::to_string).collect();
        Model::from_functions(
            Inputs::Sparse(support),
            &self.kernel.spec(),
            classes,
            self.functions.clone(),
        )
    }

    fn answer(
        &self,
        prediction: &Prediction,
        probability: Option<&Probability>,
        context: &Context,
        answers: &mut Answers,
    ) -> Result<()> {
        let coupled = match probability {
            Some(Probability::Sigmoids(sigmoids)) => Some(prediction.couple(sigmoids, context)?),
            _ => None,
        };
        for (i, value) in prediction.decisions().iter().map(|row| row[0]).enumerate() {
            let shares = coupled.as_ref().map(|coupled| coupled.row(i));
            answers.values.push(value);
            answers.labels.push(match self.formulation {
                Formulation::EpsilonSvr | Formulation::NuSvr => value,
                Formulation::OneClass if value > 0.0 => 1.0,
                Formulation::OneClass => -1.0,
                _ => self.classes[shares.map_or_else(|| prediction.class(i), first_largest)].into(),
            });
            answers.probabilities.extend(shares.map(<[f64]>::to_vec));
            if let Some(Probability::Marks(marks)) = probability {
                let normal = normal_share(marks, value);
                answers.probabilities.push(vec![normal, 1.0 - normal]);
            }
        }
        Ok(())
    }
}

fn first_largest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}

/// The number of equal labels, and their percentage.
pub(super) fn accuracy(predicted: &[f64], truth: &[f64]) -> (usize, f64) {
    let right = predicted.iter().zip(truth).filter(|(a, b)| a == b).count();
    (right, right as f64 / truth.len() as f64 * 100.0)
}

/// The mean squared error and the squared correlation.
pub(super) fn fitness(predicted: &[f64], truth: &[f64]) -> (f64, f64) {
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        predicted
            .iter()
            .zip(truth)
            .map(|(&p, &t)| of(p, t))
            .sum::<f64>()
            / truth.len() as f64
    };
    let (own, true_mean) = (mean(&|p, _| p), mean(&|_, t| t));
    let covariance = mean(&|p, t| (p - own) * (t - true_mean));
    let variances = mean(&|p, _| (p - own).powi(2)) * mean(&|_, t| (t - true_mean).powi(2));
    (
        mean(&|p, t| (p - t).powi(2)),
        covariance * covariance / variances,
    )
}
