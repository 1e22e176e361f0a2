//! Held-out predictions against the truth: ROC, calibration and regression plots. Each example counts once.

use mercer::data::Targets;
use mercer::metrics::{Outcomes, Scores};

use super::THIRD;
use crate::draw::{Colour, Plot, Point, STYLES, class_key, extent};
use crate::markup::Markup;
use crate::page::figure;
use crate::sample::thin;
use crate::words::{clip, name};

const DIAGONAL: [Point; 2] = [[0.0; 2], [1.0; 2]];

/// The true class of each held-out example, with its probabilities or else its scores.
fn rows(scores: &Scores) -> Vec<(usize, &[f64])> {
    let calibrated = scores.folds.iter().all(|fold| fold.probabilities.is_some());
    let mut rows = Vec::new();
    for fold in &scores.folds {
        let Targets::Classes { codes, .. } = &fold.truth else {
            continue;
        };
        let values = fold
            .probabilities
            .as_ref()
            .filter(|_| calibrated)
            .unwrap_or(&fold.scores);
        rows.extend(codes.iter().copied().zip(values.iter()));
    }
    rows
}

/// False and true positive rates as the threshold falls, unless one side has no example.
fn curve(mut cases: Vec<(f64, bool)>) -> Option<Vec<Point>> {
    cases.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut counts, mut points) = ([0.0; 2], vec![[0.0; 2]]);
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        tied.iter()
            .for_each(|case| counts[usize::from(case.1)] += 1.0);
        points.push(counts);
    }
    let mut rates: Vec<Point> = points
        .iter()
        .map(|point| [point[0] / counts[0], point[1] / counts[1]])
        .collect();
    // Steps of less than a pixel are not drawn.
    rates.dedup_by(|next, kept| next[0] + next[1] - kept[0] - kept[1] < 0.003);
    rates.push([1.0; 2]);
    (counts[0] > 0.0 && counts[1] > 0.0).then_some(rates)
}

pub(super) fn roc(scores: &Scores) -> Markup {
    let (rows, known) = (rows(scores), scores.folds[0].scores.columns());
    let mut plot = Plot::around(
        THIRD,
        ["false positive rate", "true positive rate"],
        &DIAGONAL,
    );
    plot.dashed(DIAGONAL, Colour::GREY);
    let classes = if known == 2 {
        1..2
    } else {
        0..known.min(STYLES)
    };
    for class in classes {
        let Some(points) = curve(
            rows.iter()
                .map(|row| (row.1[class], row.0 == class))
                .collect(),
        ) else {
            continue;
        };
        let corner = points
            .iter()
            .copied()
            .max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
        plot.line(points, Colour::class(if known == 2 { 0 } else { class }));
        plot.marks(class, corner.filter(|_| known > 2));
    }
    let (key, subject) = match known {
        2 => (
            None,
            format!("The positive class is {}", name(&scores.classes[1])),
        ),
        0..=STYLES => (
            Some(class_key(&scores.classes[..known])),
            "Each class against the rest".into(),
        ),
        _ => (
            Some(class_key(&scores.classes[..STYLES])),
            format!("Each of the first {STYLES} classes against the rest"),
        ),
    };
    let caption = format!("{subject}. The top left is perfect; the dashes are chance.");
    figure("ROC", [plot.finish()].into_iter().chain(key), &caption)
}

/// The mean claim and the share that came true, in bins of equal count.
fn reliability(mut claims: Vec<(f64, bool)>) -> Vec<Point> {
    claims.sort_by(|a, b| a.0.total_cmp(&b.0));
    let bins = (claims.len() / 15).clamp(1, 10);
    let mean = |bin: usize| {
        let own = &claims[bin * claims.len() / bins..(bin + 1) * claims.len() / bins];
        own.iter()
            .fold([0.0; 2], |sum, claim| {
                [sum[0] + claim.0, sum[1] + f64::from(claim.1)]
            })
            .map(|sum| sum / own.len() as f64)
    };
    (0..bins).map(mean).collect()
}

pub(super) fn calibration(scores: &Scores) -> Option<Markup> {
    scores
        .folds
        .iter()
        .try_for_each(|fold| fold.probabilities.as_ref().map(drop))?;
    let binary = scores.folds[0].scores.columns() == 2;
    let claim = |(truth, probabilities): (usize, &[f64])| {
        let best =
            (0..probabilities.len()).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]));
        let class = best.filter(|_| !binary).unwrap_or(1);
        (probabilities[class], truth == class)
    };
    let points = reliability(rows(scores).into_iter().map(claim).collect());
    let subject = if binary {
        format!("class {}", clip(&scores.classes[1], 22))
    } else {
        "the predicted class".into()
    };
    let mut plot = Plot::around(
        THIRD,
        [&format!("probability of {subject}"), "share that came true"],
        &DIAGONAL,
    );
    plot.dashed(DIAGONAL, Colour::GREY);
    plot.line(points.clone(), Colour::class(0));
    plot.marks(0, points);
    let caption = "Each dot is an equal share of the predictions. On the dashes, probabilities mean what they say.";
    Some(figure("Calibration", [plot.finish()], caption))
}

/// Predictions and errors against the true values, for the first few targets.
pub(super) fn against_truth(scores: &Scores) -> Vec<Markup> {
    let (targets, mut figures) = (scores.folds[0].scores.columns(), Vec::new());
    for target in 0..targets.min(6) {
        let pairs = |fold: &Outcomes| match &fold.truth {
            Targets::Values(values) => values
                .iter()
                .zip(fold.scores.iter())
                .map(|(a, b)| [a[target], b[target]])
                .collect(),
            _ => Vec::new(),
        };
        let all: Vec<Point> = scores.folds.iter().flat_map(pairs).collect();
        let points = thin(&all, 4000);
        let which = if targets > 1 {
            format!(", target {}", target + 1)
        } else {
            String::new()
        };
        let sampled = if points.len() < all.len() {
            format!(" {} are drawn.", points.len())
        } else {
            String::new()
        };
        let mut draw = |title: &str, axes: [&str; 2], points: &[Point], ideal: [Point; 2]| {
            let mut plot = Plot::around(super::HALF, axes, &[points, &ideal].concat());
            plot.dots(
                points.iter().map(|&point| (point, Colour::class(0))),
                if points.len() > 500 { 2.5 } else { 5.0 },
            );
            plot.dashed(ideal, Colour::INK);
            let caption =
                format!("Each dot is a held-out prediction; the dashes are perfect.{sampled}");
            figures.push(figure(
                &format!("{title}{which}"),
                [plot.finish()],
                &caption,
            ));
        };
        let ends = extent(points.iter().flatten().copied());
        draw(
            "Predicted against true",
            ["true value", "predicted value"],
            &points,
            ends.map(|end| [end; 2]),
        );
        let errors: Vec<Point> = points
            .iter()
            .map(|[truth, guess]| [*guess, guess - truth])
            .collect();
        let ends = extent(errors.iter().map(|error| error[0]));
        draw(
            "Errors",
            ["predicted value", "predicted less true"],
            &errors,
            ends.map(|end| [end, 0.0]),
        );
    }
    figures
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_area_under_the_curve_counts_ordered_pairs() {
        let points = super::curve(vec![
            (2.0, true),
            (1.0, true),
            (-0.5, true),
            (1.0, false),
            (-3.0, false),
        ])
        .unwrap();
        let area: f64 = points
            .windows(2)
            .map(|pair| (pair[1][0] - pair[0][0]) * (pair[0][1] + pair[1][1]) / 2.0)
            .sum();
        assert!((area - 4.5 / 6.0).abs() < 1e-12);
        assert_eq!(super::curve(vec![(1.0, true)]), None);
    }

    #[test]
    fn honest_probabilities_lie_on_the_diagonal() {
        let claims = (0..32).map(|i| {
            if i < 16 {
                (0.75, i % 4 != 0)
            } else {
                (0.25, i % 4 == 0)
            }
        });
        assert_eq!(super::reliability(claims.collect()), [[0.25; 2], [0.75; 2]]);
    }
}
