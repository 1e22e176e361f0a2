//! Log loss: the mean of −ln(the probability that was given to the true class).
//!
//! A search compares candidates before any is calibrated. Their scores s are then read as the
//! probabilities pₖ ∝ exp(β·sₖ + bₖ), with the β and b that suit each candidate best.

use super::{Bounds, Case, Estimate, HeldOut, Scorer, Style};
use crate::data::Task;
use crate::learner::softmax;
use crate::stats::{dot, moments};

pub(crate) const SCORER: Scorer = Scorer {
    name: "log_loss",
    title: "log loss",
    reported_for: Some(Task::Classify),
    style: Style::Fraction,
    bounds: Bounds::Positive,
    higher_is_better: false,
    ranks: false,
    value: |held_out| estimate(held_out).loss,
    estimate: Some(estimate),
};

/// Keeps the loss finite for a class that the model has ruled out, or does not know.
const LEAST_PROBABILITY: f64 = 1e-15;
/// Enough steps to rank candidates. They also bound β where the classes are separate.
const STEPS: usize = 12;

fn estimate(held_out: &HeldOut) -> Estimate {
    let is_calibrated = held_out.cases().all(|case| case.probabilities.is_some());
    let reading = (!is_calibrated).then(|| Reading::fit(held_out));
    let mut buffer = vec![0.0; held_out.width()];
    Estimate::of_losses(held_out, &mut |case| {
        let probabilities = match &reading {
            Some(reading) => reading.probabilities(case, &mut buffer),
            None => case.probabilities.unwrap_or_default(),
        };
        let of_truth = probabilities.get(case.class).unwrap_or(&0.0);
        -of_truth.max(LEAST_PROBABILITY).ln()
    })
}

/// pₖ ∝ exp(`sharpness`·(sₖ − `means`ₖ) + `biases`ₖ).
struct Reading {
    sharpness: f64,
    means: Vec<f64>,
    biases: Vec<f64>,
}

impl Reading {
    /// Alternates a Newton step in β with a step of iterative scaling in b. Centring the scores
    /// keeps the two nearly independent, so that few steps are needed.
    fn fit(held_out: &HeldOut) -> Self {
        let width = held_out.width();
        let totals = held_out.class_totals().all;
        let mean = |class: usize| held_out.mean(&|case| case.scores[class]);
        let mut reading = Self {
            sharpness: 0.0,
            means: (0..width).map(mean).collect(),
            biases: totals[..width].iter().map(|total| total.ln()).collect(),
        };
        for _ in 0..STEPS {
            reading.sharpen(held_out);
            reading.rebalance(held_out, &totals);
        }
        reading
    }

    fn sharpen(&mut self, held_out: &HeldOut) {
        let mut buffer = vec![0.0; self.means.len()];
        let mut centred = buffer.clone();
        let mut gradient = 0.0;
        let mut curvature = 0.0;
        for case in held_out.cases() {
            let probabilities = self.probabilities(case, &mut buffer);
            for (class, score) in centred.iter_mut().enumerate() {
                *score = case.scores[class] - self.means[class];
            }
            let expected = dot(probabilities, &centred);
            let (_, deviation) =
                moments(centred.iter().copied().zip(probabilities.iter().copied()));
            gradient += case.weight * (centred.get(case.class).unwrap_or(&expected) - expected);
            curvature += case.weight * deviation.powi(2);
        }
        if curvature > 0.0 {
            // Scores that point the wrong way say nothing. A rare class makes the first steps
            // overshoot, so none may add more than one unit of log-odds for a typical score.
            let typical = held_out.mean(&|case| (case.scores[0] - self.means[0]).abs());
            let step = (gradient / curvature).clamp(-self.sharpness, 0.5 / typical);
            self.sharpness += step;
        }
    }

    /// Moves each class's total probability towards its `totals` of weight.
    fn rebalance(&mut self, held_out: &HeldOut, totals: &[f64]) {
        let mut buffer = vec![0.0; self.means.len()];
        let mut expected = buffer.clone();
        for case in held_out.cases() {
            for (sum, probability) in expected
                .iter_mut()
                .zip(self.probabilities(case, &mut buffer))
            {
                *sum += case.weight * probability;
            }
        }
        for ((bias, total), expected) in self.biases.iter_mut().zip(totals).zip(expected) {
            if expected > 0.0 {
                *bias += (total / expected).ln();
            }
        }
    }

    fn probabilities<'b>(&self, case: &Case, buffer: &'b mut [f64]) -> &'b [f64] {
        for (class, logit) in buffer.iter_mut().enumerate() {
            *logit = self.sharpness * (case.scores[class] - self.means[class]) + self.biases[class];
        }
        softmax(buffer);
        buffer
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Matrix, Targets};
    use crate::random::Random;

    #[test]
    fn raw_scores_lose_what_the_true_probabilities_do() {
        let mut random = Random::new(0, "test");
        let log_odds: Vec<f64> = (0..4000).map(|_| 2.0 * random.normal() - 4.0).collect();
        let chance = |row: usize| 1.0 / (1.0 + (-log_odds[row]).exp());
        let codes: Vec<usize> = (0..4000)
            .map(|row| (random.uniform() < chance(row)).into())
            .collect();
        let true_loss = |row: usize| -[1.0 - chance(row), chance(row)][codes[row]].ln();
        let least = (0..4000).map(true_loss).sum::<f64>() / 4000.0;

        let scores = Matrix::from_fn(4000, 2, |row, class| {
            [-0.01, 0.01][class] * log_odds[row] + 7.0
        });
        let names = vec!["common".into(), "rare".into()];
        let labels = Targets::Classes { names, codes };
        let held_out = HeldOut::new(vec![Case::list(
            0..4000,
            &scores,
            Some(&labels),
            &[1.0; 4000],
        )]);
        let loss = (SCORER.value)(&held_out);
        assert!((loss / least - 1.0).abs() < 0.01, "{loss} against {least}");
    }
}
