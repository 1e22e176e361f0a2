//! Pictures of bags, as clouds of points on axes that all of them share.

use mercer::data::{Bags, Inputs};
use mercer::explain::Contrast;

use super::contributions::Contributions;
use super::{MAX_AXIS_TITLE, MAX_DOTS};
use crate::draw::{Axis, Colour, Plot, Point, extent};
use crate::markup::{Markup, tag};
use crate::words::{clip, count, name};

/// Bags of more points than this get a larger picture, in which dots have no outline.
const CROWDED: usize = 200;
const SMALL_PICTURE: Point = [205.0, 215.0];
const LARGE_PICTURE: Point = [262.0, 262.0];
/// One value in this many, at each end of an axis, may be an outlier.
const OUTLIER_ODDS: usize = 200;
/// How far an axis reaches beyond the other values, as a share of their range.
const OUTLIER_REACH: f64 = 0.3;

/// The columns in which bags are drawn.
#[derive(Clone, Copy)]
struct Plane {
    x: usize,
    /// With only one column, a point's height is its contribution.
    y: Option<usize>,
}

impl Plane {
    /// The two columns that best set high-scoring points apart, or else the first two.
    fn choose(columns: &[String], contrasts: &[Contrast]) -> Self {
        let index_of = |contrast: &Contrast| {
            let wanted = name(contrast.title());
            let by_name = columns.iter().position(|column| *column == wanted);
            // A contrast gives the index of a column that has no name.
            let by_index = contrast
                .column
                .parse()
                .ok()
                .filter(|&index| index < columns.len());
            by_name.or(by_index)
        };
        let mut candidates = contrasts
            .iter()
            .filter_map(index_of)
            .chain(0..columns.len());
        let first = candidates.next().unwrap_or(0);
        match candidates.find(|&column| column != first) {
            Some(second) => Self {
                x: first.min(second),
                y: Some(first.max(second)),
            },
            None => Self { x: 0, y: None },
        }
    }

    fn titles(self, columns: &[String]) -> [String; 2] {
        let title = |column: usize| clip(&columns[column], MAX_AXIS_TITLE);
        [title(self.x), self.y.map_or("contribution".into(), title)]
    }
}

struct Dot {
    position: Point,
    /// The point's index in its bag.
    part: usize,
}

/// Passes each point of bag `i` to `visit`, in order.
fn visit_points(inputs: &Inputs, i: usize, visit: &mut dyn FnMut(&[f64])) {
    let bags: &Bags = match inputs {
        Inputs::Bags(bags) => bags,
        Inputs::Histograms(histograms) => histograms.centres(),
        Inputs::Cohort(cohort) => {
            // The bag was read to explain it. If its file has gone since, the picture is empty.
            let _ = cohort.stream(i, &mut |points, _| {
                for point in points.iter() {
                    visit(point);
                }
                Ok(())
            });
            return;
        }
        _ => return,
    };
    for point in bags.bag(i).chunks(bags.dim()) {
        visit(point);
    }
}

/// Evenly spaced points of bag `i`. The largest contributions come last, and so lie on top.
fn sample_dots(inputs: &Inputs, i: usize, plane: Plane, parts: &Contributions) -> Vec<Dot> {
    let step = parts.len().div_ceil(MAX_DOTS).max(1);
    let mut dots = Vec::new();
    let mut part = 0;
    visit_points(inputs, i, &mut |point| {
        if part % step == 0 && dots.len() < MAX_DOTS {
            let y = plane.y.map_or(parts.value(part), |column| point[column]);
            dots.push(Dot {
                position: [point[plane.x], y],
                part,
            });
        }
        part += 1;
    });
    dots.sort_by(|a, b| parts.size(a.part).total_cmp(&parts.size(b.part)));
    dots
}

/// The range of `values`. An end is drawn in if a few far outliers there would crush the rest into
/// a corner.
fn range_without_outliers(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_by(f64::total_cmp);
    let tail = values.len() / OUTLIER_ODDS;
    let [least, greatest] = extent(values.iter().copied());
    let [low, high] = extent(values[tail..values.len() - tail].iter().copied());
    let reach = if high > low {
        OUTLIER_REACH * (high - low)
    } else {
        f64::INFINITY
    };
    [least.max(low - reach), greatest.min(high + reach)]
}

/// What the pictures of all bags share, so that they can be compared.
struct Canvas {
    axes: [Axis; 2],
    /// Along each axis, the range within which dots are kept.
    limits: [[f64; 2]; 2],
    largest_cloud: usize,
}

impl Canvas {
    fn draw(&self, dots: &[Dot], parts: &Contributions) -> Markup {
        let limits = self.limits;
        let kept_inside =
            |dot: &Dot| [0, 1].map(|k| dot.position[k].max(limits[k][0]).min(limits[k][1]));
        // The dots of the largest cloud cover about the same area, whatever their number.
        let diameter = (80.0 / (self.largest_cloud as f64).sqrt()).clamp(3.0, 15.0);
        let is_crowded = self.largest_cloud > CROWDED;
        let size = if is_crowded {
            LARGE_PICTURE
        } else {
            SMALL_PICTURE
        };
        let mut plot = Plot::new(size, self.axes.clone());
        if !is_crowded {
            let outlines = dots.iter().map(|dot| (kept_inside(dot), Colour::GREY));
            plot.dots(outlines, diameter + 1.0);
        }
        let fills = dots
            .iter()
            .map(|dot| (kept_inside(dot), parts.colour(dot.part)));
        plot.dots(fills, diameter);

        let mut picture = vec![plot.finish()];
        let moved = dots
            .iter()
            .filter(|dot| kept_inside(dot) != dot.position)
            .count();
        if moved > 0 {
            let note = format!("{} moved to the edge.", count(moved, "far point"));
            picture.push(tag("div").class("key").text(note));
        }
        Markup::from_iter(picture)
    }
}

/// A picture of each bag of `inputs`, whose contributions are `examples`.
pub(super) fn clouds(
    inputs: &Inputs,
    columns: &[String],
    contrasts: &[Contrast],
    examples: &[Contributions],
) -> Vec<Markup> {
    let plane = Plane::choose(columns, contrasts);
    let clouds: Vec<Vec<Dot>> = (0..examples.len())
        .map(|i| sample_dots(inputs, i, plane, &examples[i]))
        .collect();
    let limits = [0, 1].map(|k| {
        let coordinates = clouds.iter().flatten().map(|dot| dot.position[k]);
        range_without_outliers(coordinates.collect())
    });
    let titles = plane.titles(columns);
    let canvas = Canvas {
        axes: [0, 1].map(|k| Axis::over(&titles[k], limits[k])),
        limits,
        largest_cloud: clouds.iter().map(Vec::len).max().unwrap_or(0),
    };
    clouds
        .iter()
        .zip(examples)
        .map(|(dots, parts)| canvas.draw(dots, parts))
        .collect()
}
