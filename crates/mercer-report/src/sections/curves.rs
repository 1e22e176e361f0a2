//! A classifier's ROC and calibration curves, from its held-out predictions. Each example counts
//! once, whatever its weight.

use mercer::data::Targets;
use mercer::metrics::Scores;

use super::THIRD_OF_PAGE;
use crate::draw::{CLASS_STYLES, Colour, Plot, Point, class_key};
use crate::markup::Markup;
use crate::page::figure;
use crate::words::{clip, name};

const DIAGONAL: [Point; 2] = [[0.0; 2], [1.0; 2]];
/// A step of a ROC curve that is shorter than this, about a pixel, is not drawn.
const MIN_STEP: f64 = 0.003;
/// With fewer predictions in a bin, the share that came true is mostly noise.
const MIN_BIN_SIZE: usize = 15;
const MAX_BINS: usize = 10;
/// The most characters of a class's name that leave room for the rest of an axis's title.
const MAX_CLASS_NAME: usize = 22;

struct HeldOut<'a> {
    true_class: usize,
    /// For each class its probability, or its score if the model is not calibrated.
    values: &'a [f64],
}

/// How strongly something was predicted, and whether it came true.
#[derive(Clone, Copy)]
struct Forecast {
    value: f64,
    came_true: bool,
}

impl HeldOut<'_> {
    fn forecast_of(&self, class: usize) -> Forecast {
        Forecast {
            value: self.values[class],
            came_true: self.true_class == class,
        }
    }

    fn most_likely_class(&self) -> usize {
        let by_value = |&a: &usize, &b: &usize| self.values[a].total_cmp(&self.values[b]);
        (0..self.values.len()).max_by(by_value).unwrap_or(0)
    }
}

fn is_calibrated(scores: &Scores) -> bool {
    scores.folds.iter().all(|fold| fold.probabilities.is_some())
}

/// The number of classes that the model knows. Test data may have others.
fn known_classes(scores: &Scores) -> usize {
    scores.folds[0].scores.columns()
}

fn held_out(scores: &Scores) -> Vec<HeldOut<'_>> {
    let calibrated = is_calibrated(scores);
    let mut examples = Vec::new();
    for fold in &scores.folds {
        let Targets::Classes { codes, .. } = &fold.truth else {
            continue;
        };
        let rows = match &fold.probabilities {
            Some(probabilities) if calibrated => probabilities,
            _ => &fold.scores,
        };
        for (&true_class, values) in codes.iter().zip(rows.iter()) {
            examples.push(HeldOut { true_class, values });
        }
    }
    examples
}

/// The false and true positive rates as the threshold falls, unless one side has no example.
fn roc_curve(mut forecasts: Vec<Forecast>) -> Option<Vec<Point>> {
    let positives = forecasts
        .iter()
        .filter(|forecast| forecast.came_true)
        .count();
    let negatives = forecasts.len() - positives;
    if positives == 0 || negatives == 0 {
        return None;
    }
    forecasts.sort_by(|a, b| b.value.total_cmp(&a.value));
    let mut curve = vec![[0.0; 2]];
    let mut false_positives = 0.0;
    let mut true_positives = 0.0;
    // No threshold can part equal values, so they make one step together.
    for tied in forecasts.chunk_by(|a, b| a.value == b.value) {
        for forecast in tied {
            true_positives += f64::from(forecast.came_true);
            false_positives += f64::from(!forecast.came_true);
        }
        curve.push([
            false_positives / negatives as f64,
            true_positives / positives as f64,
        ]);
    }
    curve.dedup_by(|next, kept| next[0] + next[1] - kept[0] - kept[1] < MIN_STEP);
    curve.push([1.0; 2]);
    Some(curve)
}

pub(super) fn roc(scores: &Scores) -> Markup {
    let examples = held_out(scores);
    let curve_of = |class| {
        roc_curve(
            examples
                .iter()
                .map(|example| example.forecast_of(class))
                .collect(),
        )
    };
    let titles = ["false positive rate", "true positive rate"];
    let mut plot = Plot::around(THIRD_OF_PAGE, titles, &DIAGONAL);
    plot.dashed_line(&DIAGONAL, Colour::GREY);

    let known = known_classes(scores);
    let mut key = Markup::default();
    let subject = if known == 2 {
        if let Some(curve) = curve_of(1) {
            plot.line(&curve, Colour::BLUE);
        }
        format!("The positive class is {}", name(&scores.classes[1]))
    } else {
        let drawn = known.min(CLASS_STYLES);
        for class in 0..drawn {
            let Some(curve) = curve_of(class) else {
                continue;
            };
            plot.line(&curve, Colour::of_class(class));
            // Colour alone must not tell the curves apart, so each has its class's mark where it
            // is farthest from chance.
            let by_gain = |a: &Point, b: &Point| (a[1] - a[0]).total_cmp(&(b[1] - b[0]));
            plot.class_marks(class, curve.into_iter().max_by(by_gain).as_slice());
        }
        key = class_key(&scores.classes[..drawn]);
        if drawn == known {
            "Each class against the rest".to_owned()
        } else {
            format!("Each of the first {drawn} classes against the rest")
        }
    };
    let caption = format!("{subject}. The top left is perfect; the dashes are chance.");
    figure("ROC", [plot.finish(), key], &caption)
}

/// The mean probability and the share that came true, in bins of equal count.
fn reliability(mut forecasts: Vec<Forecast>) -> Vec<Point> {
    forecasts.sort_by(|a, b| a.value.total_cmp(&b.value));
    let total = forecasts.len();
    let bins = (total / MIN_BIN_SIZE).clamp(1, MAX_BINS);
    let mut points = Vec::new();
    for bin in 0..bins {
        let members = &forecasts[bin * total / bins..(bin + 1) * total / bins];
        let expected: f64 = members.iter().map(|forecast| forecast.value).sum();
        let observed = members.iter().filter(|forecast| forecast.came_true).count();
        points.push([expected, observed as f64].map(|sum| sum / members.len() as f64));
    }
    points
}

pub(super) fn calibration(scores: &Scores) -> Option<Markup> {
    if !is_calibrated(scores) {
        return None;
    }
    let is_binary = known_classes(scores) == 2;
    let mut forecasts = Vec::new();
    for example in held_out(scores) {
        let class = if is_binary {
            1
        } else {
            example.most_likely_class()
        };
        forecasts.push(example.forecast_of(class));
    }
    let points = reliability(forecasts);

    let x_title = if is_binary {
        format!(
            "probability of class {}",
            clip(&scores.classes[1], MAX_CLASS_NAME)
        )
    } else {
        "probability of the predicted class".to_owned()
    };
    let mut plot = Plot::around(THIRD_OF_PAGE, [&x_title, "share that came true"], &DIAGONAL);
    plot.dashed_line(&DIAGONAL, Colour::GREY);
    plot.line(&points, Colour::BLUE);
    plot.class_marks(0, &points);
    let caption = "Each dot is an equal share of the predictions. \
                   On the dashes, probabilities mean what they say.";
    Some(figure("Calibration", [plot.finish()], caption))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forecasts(cases: &[(f64, bool)]) -> Vec<Forecast> {
        cases
            .iter()
            .map(|&(value, came_true)| Forecast { value, came_true })
            .collect()
    }

    #[test]
    fn the_area_under_the_curve_counts_ordered_pairs() {
        let cases = [
            (2.0, true),
            (1.0, true),
            (-0.5, true),
            (1.0, false),
            (-3.0, false),
        ];
        let points = roc_curve(forecasts(&cases)).unwrap();
        let area: f64 = points
            .windows(2)
            .map(|pair| (pair[1][0] - pair[0][0]) * (pair[0][1] + pair[1][1]) / 2.0)
            .sum();
        assert!((area - 4.5 / 6.0).abs() < 1e-12);
        assert_eq!(roc_curve(forecasts(&[(1.0, true)])), None);
    }

    #[test]
    fn honest_probabilities_lie_on_the_diagonal() {
        let likely = (0..16).map(|i| (0.75, i % 4 != 0));
        let unlikely = (0..16).map(|i| (0.25, i % 4 == 0));
        let cases: Vec<_> = likely.chain(unlikely).collect();
        assert_eq!(reliability(forecasts(&cases)), [[0.25; 2], [0.75; 2]]);
    }
}
