//! The decision threshold that serves a metric, learned from held-out scores.
//!
//! It takes the form of an offset to each class's score, so that the highest score is still the
//! prediction. The offsets are t·d, for a fixed direction d that favours the class of interest or
//! the rare classes. One number t is all that is learned, which few examples can support.

use super::{Case, Goal, HeldOut, Scorer, accuracy, balanced_accuracy, f1};
use crate::data::{Matrix, Targets};
use crate::stats::{argmax, moments};

/// The values of t that are tried on each side of 0.
const STEPS: usize = 64;

impl Scorer {
    /// Whether its value changes with a model's probabilities or threshold.
    pub(crate) fn depends_on_calibration(&self) -> bool {
        matches!(
            self.name,
            "accuracy" | "balanced_accuracy" | "f1" | "log_loss"
        )
    }
}

impl Goal {
    /// The metric of decisions that sets the threshold. A metric of ranks takes no threshold
    /// itself, so it has the one whose curve it sums up.
    pub(crate) fn decision_metric(self) -> Option<&'static Scorer> {
        match self.metric?.name {
            "accuracy" => Some(&accuracy::SCORER),
            "balanced_accuracy" | "auc" => Some(&balanced_accuracy::SCORER),
            "f1" | "average_precision" => Some(&f1::SCORER),
            _ => None,
        }
    }

    /// The offset of each class, given a row of held-out `scores`, a label and a weight for each
    /// example. There are none unless the metric sets a threshold.
    pub(crate) fn offsets(
        self,
        scores: &Matrix,
        labels: &Targets,
        weights: &[f64],
    ) -> Option<Vec<f64>> {
        let cases = Case::list(0..scores.rows(), scores, Some(labels), weights);
        let mut held_out = HeldOut::new(vec![cases]);
        held_out.positive = self.positive;
        self.set_threshold(&mut held_out)
    }

    /// Gives the best offsets, and leaves each case with the prediction that they make.
    pub(super) fn set_threshold(self, held_out: &mut HeldOut) -> Option<Vec<f64>> {
        let metric = self.decision_metric()?;
        let direction = direction(held_out);
        let favoured = argmax(&direction);
        // Beyond the widest gap between two scores of an example, no decision changes.
        let gaps: Vec<f64> = held_out
            .cases()
            .map(|case| gap(case.scores, favoured))
            .collect();
        let reach = gaps
            .iter()
            .fold(0.0, |reach: f64, gap| reach.max(gap.abs()));
        let step = reach / (STEPS - 1) as f64;
        let offsets_at = |place: usize| -> Vec<f64> {
            let t = (place as f64 - STEPS as f64) * step;
            direction.iter().map(|share| t * share).collect()
        };
        let value_at = |place: usize| {
            decide(held_out, &offsets_at(place));
            (metric.value)(held_out)
        };
        let values: Vec<f64> = (0..=2 * STEPS).map(value_at).collect();

        // The best single value is partly luck, so each is averaged with its neighbours. The
        // bandwidth is half of Silverman's, which would merge the humps of separate classes.
        let (_, deviation) = moments(gaps.iter().map(|&gap| (gap, 1.0)));
        let bandwidth = 0.5 * deviation * (gaps.len() as f64).powf(-0.2);
        let smoothed = smooth(&values, (bandwidth / step).max(0.5));
        // Of equals, the one nearest to the learner's own threshold.
        let by_merit = |&a: &usize, &b: &usize| {
            let nearer = b.abs_diff(STEPS).cmp(&a.abs_diff(STEPS));
            smoothed[a].total_cmp(&smoothed[b]).then(nearer)
        };
        let offsets = offsets_at((0..values.len()).max_by(by_merit)?);
        decide(held_out, &offsets);
        Some(offsets)
    }
}

/// Predicts for each case the class whose score is highest with its offset.
fn decide(held_out: &mut HeldOut, offsets: &[f64]) {
    let mut moved = offsets.to_vec();
    for case in held_out.folds.iter_mut().flatten() {
        for ((moved, score), offset) in moved.iter_mut().zip(case.scores).zip(offsets) {
            *moved = score + offset;
        }
        case.predicted = argmax(&moved);
    }
}

/// How far the score of `class` is above the best of the others.
fn gap(scores: &[f64], class: usize) -> f64 {
    let others = scores
        .iter()
        .enumerate()
        .filter(|&(other, _)| other != class);
    scores[class] - others.map(|(_, &score)| score).fold(f64::MIN, f64::max)
}

/// The direction of the offsets. It sums to 0 and spans at most 1.
fn direction(held_out: &HeldOut) -> Vec<f64> {
    let classes = held_out.width();
    let mut favour = vec![0.0; classes];
    if let Some(positive) = held_out.positive {
        favour[positive] = 1.0;
    } else {
        // Balancing the classes divides each one's probability by its share.
        let totals = held_out.class_totals().all;
        let commonest = totals[argmax(&totals)];
        for (favour, total) in favour.iter_mut().zip(totals) {
            *favour = if total > 0.0 {
                (commonest / total).ln()
            } else {
                0.0
            };
        }
    }
    let span = favour.iter().copied().fold(1.0, f64::max);
    let mean = favour.iter().sum::<f64>() / classes as f64;
    favour.iter().map(|favour| (favour - mean) / span).collect()
}

/// The mean of `values` under a Gaussian window of this `deviation` around each.
fn smooth(values: &[f64], deviation: f64) -> Vec<f64> {
    let around = |centre: usize| {
        let weighted = |(place, &value): (usize, &f64)| {
            let distance = place.abs_diff(centre) as f64 / deviation;
            (value, (-0.5 * distance * distance).exp())
        };
        let (mean, _) = moments(values.iter().enumerate().map(weighted));
        // Rounding must not choose among equals.
        (mean * 1e12).round()
    };
    (0..values.len()).map(around).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    /// Class 1 is one in ten, and lies at 2 where class 0 lies at 0. Both have a deviation of 1.
    #[test]
    fn each_metric_gets_the_threshold_of_bayes() {
        let mut random = Random::new(0, "test");
        let codes: Vec<usize> = (0..6000).map(|row| usize::from(row % 10 == 0)).collect();
        let x: Vec<f64> = codes
            .iter()
            .map(|&class| 2.0 * class as f64 + random.normal())
            .collect();
        let scores = Matrix::from_fn(x.len(), 2, |row, class| [0.0, x[row]][class]);
        let names = vec!["common".into(), "rare".into()];
        let labels = Targets::Classes { names, codes };
        for (metric, bayes) in [
            ("balanced_accuracy", 1.0),
            ("accuracy", 1.0 + 9_f64.ln() / 2.0),
            ("f1", 1.71),
        ] {
            let goal = Goal {
                metric: Scorer::find(metric),
                positive: Some(1),
            };
            let offsets = goal.offsets(&scores, &labels, &[1.0; 6000]).unwrap();
            let threshold = offsets[0] - offsets[1];
            assert!((threshold - bayes).abs() < 0.2, "{metric}: {threshold}");
        }
    }
}
