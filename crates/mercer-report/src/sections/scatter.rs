//! Examples as points on a plane, marked by their labels.

use std::ops::RangeInclusive;

use super::HALF_OF_PAGE;
use crate::draw::{Colour, Plot, Point, class_key, extent, ramp_key};
use crate::markup::Markup;
use crate::sample::Labels;
use crate::words::short;

/// The numbers of classes whose names are written on a map. The key is enough for fewer, and more
/// would cover the marks.
const ANNOTATED_CLASSES: RangeInclusive<usize> = 4..=12;
const DOT_DIAMETER: f64 = 6.0;

/// Draws `points` by their labels, and gives the key.
pub(super) fn scatter(plot: &mut Plot, points: &[Point], labels: &Labels) -> Markup {
    match labels {
        Labels::Classes { names, codes } => {
            for class in 0..names.len() {
                plot.class_marks(class, &points_of_class(points, codes, class));
            }
            class_key(names)
        }
        Labels::Values(values) => {
            let [low, high] = extent(values.iter().copied());
            // The lightest shades would not show on white.
            let colour = |fraction: f64| Colour::sequential(0.15 + 0.85 * fraction);
            let colours = values
                .iter()
                .map(|value| colour((value - low) / (high - low)));
            plot.dots(points.iter().copied().zip(colours), DOT_DIAMETER);
            ramp_key(&format!("label {}", short(low)), &short(high), colour)
        }
        Labels::Unknown => {
            plot.class_marks(0, points);
            Markup::default()
        }
    }
}

/// A plot of labelled points, and its key.
pub(crate) fn map(titles: [&str; 2], points: &[Point], labels: &Labels) -> [Markup; 2] {
    let mut plot = Plot::around(HALF_OF_PAGE, titles, points);
    let key = scatter(&mut plot, points, labels);
    if let Labels::Classes { names, codes } = labels
        && ANNOTATED_CLASSES.contains(&names.len())
    {
        for (class, name) in names.iter().enumerate() {
            let members = points_of_class(points, codes, class);
            if !members.is_empty() {
                plot.annotate([median(&members, 0), median(&members, 1)], name);
            }
        }
    }
    [plot.finish(), key]
}

fn points_of_class(points: &[Point], codes: &[usize], class: usize) -> Vec<Point> {
    let members = points.iter().zip(codes).filter(|&(_, &code)| code == class);
    members.map(|(&point, _)| point).collect()
}

fn median(points: &[Point], axis: usize) -> f64 {
    let mut coordinates: Vec<f64> = points.iter().map(|point| point[axis]).collect();
    coordinates.sort_by(f64::total_cmp);
    coordinates[coordinates.len() / 2]
}
