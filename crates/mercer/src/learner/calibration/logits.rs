//! Class probabilities from a score for each class.
//!
//! The probabilities are the softmax of `sharpness`·scoreₖ + `prior_weight`·log πₖ, where πₖ is the
//! share of class k. Two numbers can be learned from few examples and serve any number of classes,
//! and with two classes they never change how examples rank.

use crate::data::Matrix;
use crate::learner::link::softmax;

/// If scores of 0/1 targets are already probabilities, this sharpness keeps those near ½ as they
/// are. Learning starts from it.
const USUAL_SHARPNESS: f64 = 2.0;
/// Held-out scores of noise lean against their own class. A sharpness of 0 or less would then tie
/// or reverse every ranking.
const LEAST_SHARPNESS: f64 = 0.2;
/// The weight, in examples, of a pull towards the usual values. It settles what the data do not.
const PULL: [f64; 2] = [1e-3, 0.1];
const MOST_STEPS: usize = 100;
/// Newton's method stops once a step gains less than this share of the loss.
const TOLERANCE: f64 = 1e-10;

/// The logit of class k is `sharpness`·scoreₖ + `offsets`ₖ.
pub(crate) struct Logits {
    pub(crate) sharpness: f64,
    pub(crate) offsets: Vec<f64>,
}

/// The sharpness and the prior's weight.
type Parameters = [f64; 2];

/// The loss at some parameters, with its derivatives.
#[derive(Default)]
struct Loss {
    value: f64,
    gradient: [f64; 2],
    hessian: [[f64; 2]; 2],
}

struct HeldOut<'a> {
    scores: &'a Matrix,
    codes: &'a [usize],
    weights: &'a [f64],
    /// The number of examples of each class.
    counts: Vec<f64>,
    /// πₖ.
    priors: Vec<f64>,
}

impl Logits {
    /// From held-out `scores`, a column a class, with each row's class and weight.
    pub(crate) fn fit(scores: &Matrix, codes: &[usize], weights: &[f64]) -> Self {
        let held_out = HeldOut::new(scores, codes, weights);
        let mut parameters = [USUAL_SHARPNESS, 0.0];
        let mut loss = held_out.loss(parameters);
        for _ in 0..MOST_STEPS {
            let Some((next, next_loss)) = held_out.descend(parameters, &loss) else {
                break;
            };
            let gain = loss.value - next_loss.value;
            parameters = next;
            loss = next_loss;
            if gain < TOLERANCE * loss.value {
                break;
            }
        }
        let [sharpness, prior_weight] = parameters;
        let offset = |prior: &f64| prior_weight * prior.ln();
        Self {
            sharpness,
            offsets: held_out.priors.iter().map(offset).collect(),
        }
    }

    /// Turns each row of `scores` into logits.
    pub(crate) fn apply(&self, scores: &mut Matrix) {
        for row in 0..scores.rows() {
            for (score, offset) in scores.row_mut(row).iter_mut().zip(&self.offsets) {
                *score = self.sharpness * *score + offset;
            }
        }
    }
}

impl<'a> HeldOut<'a> {
    fn new(scores: &'a Matrix, codes: &'a [usize], weights: &'a [f64]) -> Self {
        let mean_weight = weights.iter().sum::<f64>() / weights.len() as f64;
        let mut counts = vec![0.0; scores.columns()];
        // Half an example keeps the logarithm finite for a class that has none.
        let mut priors = vec![0.5 * mean_weight; scores.columns()];
        for (&class, weight) in codes.iter().zip(weights) {
            counts[class] += 1.0;
            priors[class] += weight;
        }
        let total: f64 = priors.iter().sum();
        for prior in &mut priors {
            *prior /= total;
        }
        Self {
            scores,
            codes,
            weights,
            counts,
            priors,
        }
    }

    /// A Newton step from `parameters`, halved until it lowers the loss. `None` if none does.
    fn descend(&self, parameters: Parameters, loss: &Loss) -> Option<(Parameters, Loss)> {
        let [[a, b], [_, d]] = loss.hessian;
        let [g, h] = loss.gradient;
        let determinant = a * d - b * b;
        let mut step = [(b * h - d * g) / determinant, (b * g - a * h) / determinant];
        if parameters[0] + step[0] < LEAST_SHARPNESS {
            // The sharpness stops at its bound, and the other goes to what is best there.
            step[0] = LEAST_SHARPNESS - parameters[0];
            step[1] = -(h + b * step[0]) / d;
        }
        (0..30).find_map(|halvings| {
            let length = 0.5_f64.powi(halvings);
            let next = [0, 1].map(|k| parameters[k] + length * step[k]);
            let next_loss = self.loss(next);
            (next_loss.value < loss.value).then_some((next, next_loss))
        })
    }

    /// The weighted cross-entropy, in units of an example of the mean weight.
    fn loss(&self, parameters: Parameters) -> Loss {
        let mut loss = Loss::default();
        for (k, usual) in [USUAL_SHARPNESS, 0.0].into_iter().enumerate() {
            loss.value += 0.5 * PULL[k] * (parameters[k] - usual).powi(2);
            loss.gradient[k] = PULL[k] * (parameters[k] - usual);
            loss.hessian[k][k] = PULL[k];
        }
        let examples = self.codes.len() as f64;
        let mean_weight = self.weights.iter().sum::<f64>() / examples;
        // Platt's smoothing keeps separable classes from giving certainty. One imagined example
        // for each of two classes is mislabelled, and its class is drawn from the prior.
        let doubt = 4.0 / (examples + 4.0);
        let log_priors: Vec<f64> = self.priors.iter().map(|prior| prior.ln()).collect();
        let mut probabilities = vec![0.0; log_priors.len()];
        for ((scores, &class), weight) in self.scores.iter().zip(self.codes).zip(self.weights) {
            // A class's only example was scored by a model that had never seen the class.
            if self.counts[class] < 2.0 {
                continue;
            }
            let weight = weight / mean_weight;
            let features = |k: usize| [scores[k], log_priors[k]];
            for (k, logit) in probabilities.iter_mut().enumerate() {
                *logit = parameters[0] * scores[k] + parameters[1] * log_priors[k];
            }
            loss.value += weight * softmax(&mut probabilities);
            let mut expected = [0.0; 2];
            for (k, probability) in probabilities.iter().enumerate() {
                let target = (1.0 - doubt) * f64::from(k == class) + doubt * self.priors[k];
                for (i, feature) in features(k).into_iter().enumerate() {
                    loss.value -= weight * target * parameters[i] * feature;
                    loss.gradient[i] += weight * (probability - target) * feature;
                    expected[i] += probability * feature;
                }
            }
            // The Hessian is the covariance of the features under the probabilities.
            for (k, probability) in probabilities.iter().enumerate() {
                let centred = [0, 1].map(|i| features(k)[i] - expected[i]);
                for (row, first) in loss.hessian.iter_mut().zip(centred) {
                    for (entry, second) in row.iter_mut().zip(centred) {
                        *entry += weight * probability * first * second;
                    }
                }
            }
        }
        loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn the_logits_that_drew_the_classes_are_found() {
        // The second class has the logit 3·score − 2.
        let mut random = Random::new(0, "logits");
        let differences: Vec<f64> = (0..20_000).map(|_| 0.5 * random.normal()).collect();
        let draw = |x: &f64| usize::from(random.uniform() * (1.0 + (2.0 - 3.0 * x).exp()) < 1.0);
        let codes: Vec<usize> = differences.iter().map(draw).collect();
        let scores = Matrix::from_fn(codes.len(), 2, |i, k| k as f64 * differences[i]);
        let logits = Logits::fit(&scores, &codes, &vec![7.0; codes.len()]);
        assert!((logits.sharpness - 3.0).abs() < 0.15);
        assert!((logits.offsets[1] - logits.offsets[0] + 2.0).abs() < 0.1);
    }

    #[test]
    fn scores_that_lean_against_their_class_keep_their_order() {
        let codes: Vec<usize> = (0..20).map(|i| i % 2).collect();
        let scores = Matrix::from_fn(20, 2, |i, k| if k == codes[i] { 0.4 } else { 0.6 });
        let logits = Logits::fit(&scores, &codes, &[1.0; 20]);
        assert!((logits.sharpness - LEAST_SHARPNESS).abs() < 1e-9);
    }
}
