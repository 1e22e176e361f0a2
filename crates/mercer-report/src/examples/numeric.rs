//! Pictures of histograms, signals and vectors.

use mercer::data::{Histograms, Signals, Sparse};

use super::contributions::Contributions;
use super::{MAX_AXIS_TITLE, MAX_DOTS};
use crate::draw::{Colour, Plot, Point};
use crate::markup::Markup;
use crate::page::paragraph;
use crate::sample::spaced_indices;
use crate::words::{clip, short};

const PICTURE: Point = [345.0, 200.0];
/// A bin takes about as much of the page as four dots.
const MAX_BINS: usize = MAX_DOTS / 4;
/// More traces than this would be a tangle.
const MAX_CHANNELS: usize = 12;
/// A trace of more readings than this has smaller dots.
const MANY_READINGS: usize = 400;
/// The most characters of a column's name that leave room for its value in the name of a bar.
const MAX_COLUMN_NAME: usize = 16;

/// Histogram `i`, which has one axis.
pub(super) fn histogram(
    histograms: &Histograms,
    i: usize,
    column: &str,
    parts: &Contributions,
) -> Markup {
    let centres = histograms.centres();
    let rows = centres.range(i);
    let count = |row: usize| centres.weights().map_or(1.0, |counts| counts[row]);
    let width = |row: usize| histograms.widths().row(row)[0];
    let total: f64 = rows.clone().map(count).sum();
    // A bin of no width is a point mass, which has no density.
    let has_density = rows.clone().all(|row| width(row) > 0.0);
    let corners = |bin: usize| {
        let row = rows.start + bin;
        let centre = centres.bag(i)[bin];
        let share = count(row) / total;
        let height = if has_density {
            share / width(row)
        } else {
            share
        };
        [
            [centre - width(row) / 2.0, height],
            [centre + width(row) / 2.0, 0.0],
        ]
    };

    let bins = spaced_indices(rows.len(), MAX_BINS);
    let all_corners: Vec<Point> = bins.iter().flat_map(|&bin| corners(bin)).collect();
    let y_title = if has_density { "density" } else { "share" };
    let mut plot = Plot::around(PICTURE, [column, y_title], &all_corners);
    // A line along each top keeps a bin that contributes nothing, and so is pale, in view.
    let mut tops = Vec::new();
    for bin in bins {
        let [[left, top], [right, bottom]] = corners(bin);
        plot.block([left, top], [right, bottom], parts.colour(bin));
        tops.push([[left, top], [right, top]]);
    }
    plot.segments(&tops, Colour::INK, 0.8);
    plot.finish()
}

/// One channel of a signal, without its gaps.
#[derive(Default)]
struct Trace {
    points: Vec<Point>,
    colours: Vec<Colour>,
}

pub(super) fn signal(
    signals: &Signals,
    i: usize,
    columns: &[String],
    parts: &Contributions,
) -> Markup {
    let channels = columns.len().min(MAX_CHANNELS);
    let rows = signals.range(i);
    // Readings are stored in the order of the axis, and contributions in the order given.
    let given_order = signals.places(i);
    let readings = spaced_indices(rows.len(), MAX_DOTS / channels.max(1));
    let mut traces = Vec::new();
    let mut all_points = Vec::new();
    for channel in 0..channels {
        let mut trace = Trace::default();
        for &reading in &readings {
            let value = signals.readings().row(rows.start + reading)[channel];
            if !value.is_nan() {
                trace.points.push([signals.grid(i)[reading], value]);
                trace.colours.push(parts.colour(given_order[reading]));
            }
        }
        all_points.extend_from_slice(&trace.points);
        traces.push(trace);
    }

    let y_title = match columns {
        [only] => clip(only, MAX_AXIS_TITLE),
        _ => format!("{channels} channels"),
    };
    let mut plot = Plot::around(PICTURE, ["time or position", &y_title], &all_points);
    let diameter = if readings.len() > MANY_READINGS {
        4.0
    } else {
        7.0
    };
    for Trace { points, colours } in traces {
        let line: Vec<_> = points.windows(2).map(|pair| [pair[0], pair[1]]).collect();
        plot.dots(points.into_iter().zip(colours), diameter);
        plot.segments(&line, Colour::INK, 0.5);
    }
    plot.finish()
}

pub(super) fn dense(vector: &[f64], columns: &[String], parts: &Contributions) -> Markup {
    parts.chart_of_largest(|k| {
        format!(
            "{} = {}",
            clip(&columns[k], MAX_COLUMN_NAME),
            short(vector[k])
        )
    })
}

pub(super) fn sparse(vectors: &Sparse, i: usize, parts: &Contributions) -> Markup {
    let (indices, values) = vectors.row(i);
    if indices.is_empty() {
        return paragraph("All entries are 0.");
    }
    // The parts are either the entries that are stored, or all indices.
    if parts.len() == indices.len() {
        parts.chart_of_largest(|k| format!("index {} = {}", indices[k], short(values[k])))
    } else {
        parts.chart_of_largest(|index| format!("index {index}"))
    }
}
