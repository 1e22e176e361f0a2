//! A classifier's ROC, precision-recall and calibration curves, from its held-out predictions. Each
//! example counts once, whatever its weight.

use mercer::data::{Matrix, Targets};
use mercer::metrics::{Outcomes, Scores};

use super::THIRD_OF_PAGE;
use crate::draw::{CLASS_STYLES, Colour, Plot, Point, class_key};
use crate::markup::Markup;
use crate::page::figure;
use crate::words::{clip, name};

const DIAGONAL: [Point; 2] = [[0.0; 2], [1.0; 2]];
/// A step of a curve that is shorter than this, about a pixel, is not drawn.
const MIN_STEP: f64 = 0.003;
/// With fewer predictions in a bin, the share that came true is mostly noise.
const MIN_BIN_SIZE: usize = 15;
const MAX_BINS: usize = 10;
/// The most characters of a class's name that leave room for the rest of an axis's title.
const MAX_CLASS_NAME: usize = 22;

struct HeldOut<'a> {
    true_class: usize,
    /// For each class, its probability or what ranks it.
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

/// The number of classes that the model knows. Test data may have others.
fn known_classes(scores: &Scores) -> usize {
    scores.folds[0].scores.columns()
}

/// Each held-out example with its row of `values`, unless a fold has none.
fn held_out<'a>(
    scores: &'a Scores,
    values: fn(&Outcomes) -> Option<&Matrix>,
) -> Option<Vec<HeldOut<'a>>> {
    let mut examples = Vec::new();
    for fold in &scores.folds {
        let Targets::Classes { codes, .. } = &fold.truth else {
            continue;
        };
        for (&true_class, values) in codes.iter().zip(values(fold)?.iter()) {
            examples.push(HeldOut { true_class, values });
        }
    }
    Some(examples)
}

/// The numbers of false and of true positives as the threshold falls, unless either stays 0.
fn counts_by_threshold(mut forecasts: Vec<Forecast>) -> Option<Vec<Point>> {
    forecasts.sort_by(|a, b| b.value.total_cmp(&a.value));
    let mut counts = Vec::new();
    let mut false_positives = 0.0;
    let mut true_positives = 0.0;
    // No threshold can part equal values, so they make one step together.
    for tied in forecasts.chunk_by(|a, b| a.value == b.value) {
        for forecast in tied {
            true_positives += f64::from(forecast.came_true);
            false_positives += f64::from(!forecast.came_true);
        }
        counts.push([false_positives, true_positives]);
    }
    (false_positives > 0.0 && true_positives > 0.0).then_some(counts)
}

/// `curve` without the steps that are too short to see.
fn simplified(mut curve: Vec<Point>) -> Vec<Point> {
    let end = curve.pop();
    curve.dedup_by(|next, kept| (next[0] - kept[0]).abs() + (next[1] - kept[1]).abs() < MIN_STEP);
    curve.extend(end);
    curve
}

/// The false and true positive rates as the threshold falls.
fn roc_curve(forecasts: Vec<Forecast>) -> Option<Vec<Point>> {
    let counts = counts_by_threshold(forecasts)?;
    let [negatives, positives] = *counts.last()?;
    let mut curve = vec![[0.0; 2]];
    curve.extend(
        counts
            .iter()
            .map(|[wrong, right]| [wrong / negatives, right / positives]),
    );
    Some(simplified(curve))
}

/// Recall and precision as the threshold falls, in steps whose area is the average precision.
fn precision_recall_curve(forecasts: Vec<Forecast>) -> Option<Vec<Point>> {
    let counts = counts_by_threshold(forecasts)?;
    let [_, positives] = *counts.last()?;
    let mut curve = Vec::new();
    let mut recalled = 0.0;
    for [wrong, right] in counts {
        let precision = right / (right + wrong);
        let recall = right / positives;
        if recall > recalled {
            curve.extend([[recalled, precision], [recall, precision]]);
            recalled = recall;
        }
    }
    Some(simplified(curve))
}

/// Draws the `curve_of` the positive class, or else of each class against the rest. Gives the key,
/// and words for what is drawn.
fn draw_curves(
    plot: &mut Plot,
    scores: &Scores,
    curve_of: fn(Vec<Forecast>) -> Option<Vec<Point>>,
) -> (Markup, String) {
    let examples = held_out(scores, |fold| Some(&fold.ranking)).unwrap_or_default();
    let curve_of = |class| {
        curve_of(
            examples
                .iter()
                .map(|example| example.forecast_of(class))
                .collect(),
        )
    };
    if let Some(positive) = scores.positive {
        plot.line(&curve_of(positive).unwrap_or_default(), Colour::BLUE);
        let subject = format!("The positive class is {}", name(&scores.classes[positive]));
        return (Markup::default(), subject);
    }
    let known = known_classes(scores);
    let drawn = known.min(CLASS_STYLES);
    for class in 0..drawn {
        let Some(curve) = curve_of(class) else {
            continue;
        };
        plot.line(&curve, Colour::of_class(class));
        // Colour alone must not tell the curves apart, so each has its class's mark.
        plot.class_marks(class, &[curve[curve.len() / 2]]);
    }
    let subject = if drawn == known {
        "Each class against the rest".to_owned()
    } else {
        format!("Each of the first {drawn} classes against the rest")
    };
    (class_key(&scores.classes[..drawn]), subject)
}

pub(super) fn roc(scores: &Scores) -> Markup {
    let titles = ["false positive rate", "true positive rate"];
    let mut plot = Plot::around(THIRD_OF_PAGE, titles, &DIAGONAL);
    plot.dashed_line(&DIAGONAL, Colour::GREY);
    let (key, subject) = draw_curves(&mut plot, scores, roc_curve);
    let caption = format!("{subject}. The top left is perfect; the dashes are chance.");
    figure("ROC", [plot.finish(), key], &caption)
}

pub(super) fn precision_recall(scores: &Scores) -> Markup {
    let mut plot = Plot::around(THIRD_OF_PAGE, ["recall", "precision"], &DIAGONAL);
    let mut guide = "The top right is perfect";
    if let Some(positive) = scores.positive {
        let total: usize = scores.confusion.iter().flatten().sum();
        let share = scores.confusion[positive].iter().sum::<usize>() as f64 / total.max(1) as f64;
        plot.dashed_line(&[[0.0, share], [1.0, share]], Colour::GREY);
        guide = "The top right is perfect; the dashes are chance";
    }
    let (key, subject) = draw_curves(&mut plot, scores, precision_recall_curve);
    figure(
        "Precision and recall",
        [plot.finish(), key],
        &format!("{subject}. {guide}."),
    )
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
    let mut forecasts = Vec::new();
    for example in held_out(scores, |fold| fold.probabilities.as_ref())? {
        let class = scores
            .positive
            .unwrap_or_else(|| example.most_likely_class());
        forecasts.push(example.forecast_of(class));
    }
    let points = reliability(forecasts);

    let x_title = match scores.positive {
        Some(class) => format!(
            "probability of class {}",
            clip(&scores.classes[class], MAX_CLASS_NAME)
        ),
        None => "probability of the predicted class".to_owned(),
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
    fn the_area_under_precision_and_recall_is_the_average_precision() {
        let cases = [(4.0, true), (3.0, false), (2.0, true), (1.0, false)];
        let points = precision_recall_curve(forecasts(&cases)).unwrap();
        let area: f64 = points
            .windows(2)
            .map(|pair| (pair[1][0] - pair[0][0]) * pair[1][1])
            .sum();
        assert!((area - (1.0 + 2.0 / 3.0) / 2.0).abs() < 1e-12);
    }

    #[test]
    fn honest_probabilities_lie_on_the_diagonal() {
        let likely = (0..16).map(|i| (0.75, i % 4 != 0));
        let unlikely = (0..16).map(|i| (0.25, i % 4 == 0));
        let cases: Vec<_> = likely.chain(unlikely).collect();
        assert_eq!(reliability(forecasts(&cases)), [[0.25; 2], [0.75; 2]]);
    }
}
