//! A regressor's held-out predictions against the truth, and their errors.

use mercer::data::Targets;
use mercer::metrics::Scores;

use super::HALF_OF_PAGE;
use crate::draw::{Colour, Plot, Point, extent};
use crate::markup::Markup;
use crate::page::figure;
use crate::sample::thin;

// These two bound the size of the page.
const MAX_TARGETS: usize = 6;
const MAX_DOTS: usize = 4000;
/// More dots than this are drawn smaller, so that they hide each other less.
const MANY_DOTS: usize = 500;

/// Two figures for each of the first few targets.
pub(super) fn figures(scores: &Scores) -> Vec<Markup> {
    let targets = scores.folds[0].scores.columns();
    let mut figures = Vec::new();
    for target in 0..targets.min(MAX_TARGETS) {
        let all_pairs = true_and_predicted(scores, target);
        let pairs = thin(&all_pairs, MAX_DOTS);
        let title = |name: &str| match targets {
            1 => name.to_owned(),
            _ => format!("{name}, target {}", target + 1),
        };
        let mut caption = "Each dot is a held-out prediction; the dashes are perfect.".to_owned();
        if pairs.len() < all_pairs.len() {
            caption += &format!(" {} are drawn.", pairs.len());
        }

        let diagonal = extent(pairs.iter().flatten().copied()).map(|end| [end; 2]);
        let plot = dots_around_line(["true value", "predicted value"], &pairs, diagonal);
        figures.push(figure(&title("Predicted against true"), [plot], &caption));

        let errors: Vec<Point> = pairs
            .iter()
            .map(|&[truth, predicted]| [predicted, predicted - truth])
            .collect();
        let zero = extent(errors.iter().map(|&[predicted, _]| predicted)).map(|end| [end, 0.0]);
        let plot = dots_around_line(["predicted value", "predicted less true"], &errors, zero);
        figures.push(figure(&title("Errors"), [plot], &caption));
    }
    figures
}

fn true_and_predicted(scores: &Scores, target: usize) -> Vec<Point> {
    let mut pairs = Vec::new();
    for fold in &scores.folds {
        let Targets::Values(truths) = &fold.truth else {
            continue;
        };
        for (truth, predicted) in truths.iter().zip(fold.scores.iter()) {
            pairs.push([truth[target], predicted[target]]);
        }
    }
    pairs
}

/// `points`, with the line on which perfect predictions would lie.
fn dots_around_line(titles: [&str; 2], points: &[Point], ideal: [Point; 2]) -> Markup {
    let mut plot = Plot::around(HALF_OF_PAGE, titles, &[points, &ideal].concat());
    let diameter = if points.len() > MANY_DOTS { 2.5 } else { 5.0 };
    plot.dots(points.iter().map(|&point| (point, Colour::BLUE)), diameter);
    plot.dashed_line(&ideal, Colour::INK);
    plot.finish()
}
