//! Pictures of bags, histograms, signals and sparse vectors.

use mercer::data::{Histograms, Inputs, Signals};

use super::Parts;
use crate::draw::{Axis, Colour, Plot, Point, extent};
use crate::markup::{Markup, tag};
use crate::page::paragraph;
use crate::sample::{places, thin};
use crate::words::{clip, count, short};

const SQUARE: Point = [205.0, 215.0];
const WIDE: Point = [345.0, 200.0];
/// The most points, readings or bins in a picture.
const MOST: usize = 2000;

/// Some points of bag `i`, evenly spaced, in the columns `plane`. With one column, the contribution is the other.
fn cloud(
    inputs: &Inputs,
    i: usize,
    plane: (usize, Option<usize>),
    parts: &Parts,
) -> Vec<(Point, usize)> {
    let (step, mut dots, mut part) = (parts.values.len().div_ceil(MOST).max(1), Vec::new(), 0);
    let mut take = |point: &[f64]| {
        if part % step == 0 && dots.len() < MOST {
            dots.push((
                [
                    point[plane.0],
                    plane.1.map_or(parts.value(part), |column| point[column]),
                ],
                part,
            ));
        }
        part += 1;
    };
    match inputs {
        Inputs::Bags(bags) => bags.bag(i).chunks(bags.dim()).for_each(take),
        Inputs::Histograms(bins) => bins
            .centres()
            .bag(i)
            .chunks(bins.centres().dim())
            .for_each(take),
        // The bag was read to explain it. If it has gone since, the picture is empty.
        Inputs::Cohort(cohort) => drop(cohort.stream(i, &mut |points, _| {
            points.iter().for_each(&mut take);
            Ok(())
        })),
        _ => {}
    }
    dots.sort_by(|a, b| parts.value(a.1).abs().total_cmp(&parts.value(b.1).abs()));
    dots
}

/// The range of `values`. An end is drawn in if a few far outliers there would crush the rest into a corner.
fn bulk(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_by(f64::total_cmp);
    let cut = values.len() / 200;
    let ([least, most], [low, high]) = (
        extent(values.iter().copied()),
        extent(values[cut..values.len() - cut].iter().copied()),
    );
    let reach = if high > low {
        0.3 * (high - low)
    } else {
        f64::INFINITY
    };
    [least.max(low - reach), most.min(high + reach)]
}

/// Each bag, on shared axes: the first two distinct columns in `telling`.
pub(super) fn clouds(
    inputs: &Inputs,
    columns: &[String],
    telling: &[usize],
    parts: &[Parts],
) -> Vec<Markup> {
    let plane = match telling.iter().find(|&&column| column != telling[0]) {
        Some(&second) => (telling[0].min(second), Some(telling[0].max(second))),
        None => (0, None),
    };
    let clouds: Vec<_> = parts
        .iter()
        .enumerate()
        .map(|(i, parts)| cloud(inputs, i, plane, parts))
        .collect();
    let titles = [
        clip(&columns[plane.0], 24),
        plane
            .1
            .map_or("contribution".into(), |k| clip(&columns[k], 24)),
    ];
    let ends = [0, 1].map(|k| bulk(clouds.iter().flatten().map(|dot| dot.0[k]).collect()));
    let axes = [0, 1].map(|k| Axis::over(&titles[k], ends[k]));
    let pinned = |point: Point| [0, 1].map(|k| point[k].max(ends[k][0]).min(ends[k][1]));
    let largest = clouds.iter().map(Vec::len).max().unwrap_or(0);
    let diameter = (80.0 / (largest as f64).sqrt()).clamp(3.0, 15.0);
    let draw = |(dots, parts): (&Vec<(Point, usize)>, &Parts)| {
        let mut plot = Plot::new(
            if largest > 200 {
                [262.0, 262.0]
            } else {
                SQUARE
            },
            axes.clone(),
        );
        if largest <= 200 {
            plot.dots(
                dots.iter().map(|dot| (pinned(dot.0), Colour::GREY)),
                diameter + 1.0,
            );
        }
        plot.dots(
            dots.iter().map(|dot| (pinned(dot.0), parts.colour(dot.1))),
            diameter,
        );
        let far = dots.iter().filter(|dot| pinned(dot.0) != dot.0).count();
        let note = (far > 0).then(|| {
            tag("div")
                .class("key")
                .text(format!("{} moved to the edge.", count(far, "far point")))
        });
        [plot.finish()].into_iter().chain(note).collect()
    };
    clouds.iter().zip(parts).map(draw).collect()
}

pub(super) fn histogram(bins: &Histograms, i: usize, column: &str, parts: &Parts) -> Markup {
    let (centres, rows) = (bins.centres(), bins.centres().range(i));
    let (count, width) = (
        |row: usize| centres.weights().map_or(1.0, |all| all[row]),
        |row| bins.widths().row(row)[0],
    );
    let (total, spread) = (
        rows.clone().map(count).sum::<f64>(),
        rows.clone().all(|row| width(row) > 0.0),
    );
    let corners = |part: usize| {
        let (row, centre) = (rows.start + part, centres.bag(i)[part]);
        let height = count(row) / total / if spread { width(row) } else { 1.0 };
        [
            [centre - width(row) / 2.0, height],
            [centre + width(row) / 2.0, 0.0],
        ]
    };
    let drawn = places(rows.len(), MOST / 4);
    let all: Vec<Point> = drawn.iter().flat_map(|&part| corners(part)).collect();
    let mut plot = Plot::around(
        WIDE,
        [column, if spread { "density" } else { "share" }],
        &all,
    );
    drawn
        .iter()
        .for_each(|&part| plot.block(corners(part)[0], corners(part)[1], parts.colour(part)));
    let outline = drawn
        .iter()
        .map(|&part| corners(part))
        .map(|[from, to]| [from, [to[0], from[1]]]);
    plot.segments(outline.collect(), Colour::INK, 0.8);
    plot.finish()
}

pub(super) fn signal(signals: &Signals, i: usize, columns: &[String], parts: &Parts) -> Markup {
    let (channels, places, first) = (
        columns.len().min(12),
        signals.places(i),
        signals.range(i).start,
    );
    let rows = thin(
        &signals.range(i).collect::<Vec<_>>(),
        MOST / channels.max(1),
    );
    let trace = |channel: usize| -> Vec<(Point, Colour)> {
        let dot = |&row: &usize| {
            (
                [
                    signals.grid(i)[row - first],
                    signals.readings().row(row)[channel],
                ],
                parts.colour(places[row - first]),
            )
        };
        rows.iter()
            .map(dot)
            .filter(|dot| !dot.0[1].is_nan())
            .collect()
    };
    let traces: Vec<_> = (0..channels).map(trace).collect();
    let title = if let [only] = columns {
        clip(only, 24)
    } else {
        format!("{channels} channels")
    };
    let all: Vec<Point> = traces.iter().flatten().map(|dot| dot.0).collect();
    let mut plot = Plot::around(WIDE, ["time or position", &title], &all);
    for trace in traces {
        plot.dots(
            trace.iter().copied(),
            if rows.len() > 400 { 4.0 } else { 7.0 },
        );
        plot.segments(
            trace
                .windows(2)
                .map(|pair| [pair[0].0, pair[1].0])
                .collect(),
            Colour::INK,
            0.5,
        );
    }
    plot.finish()
}

pub(super) fn sparse((indices, values): (&[u32], &[f64]), parts: &Parts) -> Markup {
    if indices.is_empty() {
        return paragraph("All entries are 0.");
    }
    parts.largest(|part| match indices.len() == parts.values.len() {
        true => format!("index {} = {}", indices[part], short(values[part])),
        false => format!("index {part}"),
    })
}
