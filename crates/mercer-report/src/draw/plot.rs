//! Marks between two labelled axes.

use std::fmt::Write;

use super::axis::Tick;
use super::key::class_marks;
use super::{
    Axis, CHARACTER_WIDTH, Colour, Point, label, longest, raster, rectangle, segments, svg,
    vertical_label,
};
use crate::markup::{Markup, Tag, tag};
use crate::words::clip;

// The margins round the frame. The left one depends on the ticks' labels.
const TOP: f64 = 4.0;
const RIGHT: f64 = 10.0;
const BOTTOM: f64 = 38.0;

// The least distance between ticks, and the steps that even a small plot may have.
const MIN_X_TICK_GAP: f64 = 48.0;
const MIN_Y_TICK_GAP: f64 = 46.0;
const MIN_STEPS: f64 = 4.0;

/// A narrower block would not show.
const MIN_BLOCK_WIDTH: f64 = 2.0;
/// The most characters of a name that is written among the marks.
const MAX_ANNOTATION: usize = 16;

/// Positions are in the units of the axes, and sizes in pixels. Later marks lie above earlier ones.
pub(crate) struct Plot {
    x_axis: Axis,
    y_axis: Axis,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    size: Point,
    left: f64,
    marks: Vec<Markup>,
}

fn widest_label(ticks: &[Tick]) -> f64 {
    CHARACTER_WIDTH * longest(ticks.iter().map(|tick| &tick.label))
}

impl Plot {
    pub(crate) fn new(size: Point, [x_axis, y_axis]: [Axis; 2]) -> Self {
        let [width, height] = size;
        // A trial set of ticks shows how wide the labels will be.
        let x_gap = (widest_label(&x_axis.ticks(5.0)) + 20.0).max(MIN_X_TICK_GAP);
        let x_ticks = x_axis.ticks(((width - 20.0) / x_gap).max(MIN_STEPS));
        let y_ticks = y_axis.ticks((height / MIN_Y_TICK_GAP).max(MIN_STEPS));
        let left = (24.0 + widest_label(&y_ticks)).round();
        Self {
            x_axis,
            y_axis,
            x_ticks,
            y_ticks,
            size,
            left,
            marks: Vec::new(),
        }
    }

    /// A plot that holds all of `points`.
    pub(crate) fn around(size: Point, titles: [&str; 2], points: &[Point]) -> Self {
        let axes = [0, 1].map(|k| Axis::over(titles[k], points.iter().map(|point| point[k])));
        Self::new(size, axes)
    }

    fn frame_size(&self) -> Point {
        let [width, height] = self.size;
        [width - self.left - RIGHT, height - TOP - BOTTOM]
    }

    fn pixel(&self, [x, y]: Point) -> Point {
        let [width, height] = self.frame_size();
        [
            self.left + width * self.x_axis.fraction(x),
            TOP + height * (1.0 - self.y_axis.fraction(y)),
        ]
    }

    fn polyline(&self, points: &[Point]) -> Tag {
        let mut pixels = Vec::new();
        for &point in points {
            let [x, y] = self.pixel(point);
            pixels.push(format!("{x:.1} {y:.1}"));
        }
        tag("polyline").set("points", pixels.join(" "))
    }

    pub(crate) fn line(&mut self, points: &[Point], colour: Colour) {
        let line = self.polyline(points).class("line");
        self.marks.push(line.set("stroke", colour).empty());
    }

    pub(crate) fn dashed_line(&mut self, points: &[Point], colour: Colour) {
        let line = self.polyline(points).class("dashed");
        self.marks.push(line.set("stroke", colour).empty());
    }

    pub(crate) fn segments(&mut self, ends: &[[Point; 2]], colour: Colour, width: f64) {
        let pixels = ends.iter().map(|ends| ends.map(|end| self.pixel(end)));
        let path = segments(pixels).class("dots").set("stroke", colour);
        self.marks.push(path.set("stroke-width", width).empty());
    }

    /// Discs. Each colour lies above those that came first.
    pub(crate) fn dots(&mut self, dots: impl IntoIterator<Item = (Point, Colour)>, diameter: f64) {
        // A line of no length with round caps is the shortest way to write a disc, and all the
        // discs of a colour can share a path.
        let mut paths: Vec<(Colour, String)> = Vec::new();
        for (point, colour) in dots {
            let [x, y] = self.pixel(point);
            let disc = format!("M{x:.1} {y:.1}h0");
            match paths.iter_mut().find(|(known, _)| *known == colour) {
                Some((_, path)) => path.push_str(&disc),
                None => paths.push((colour, disc)),
            }
        }
        let stroked = |(colour, path)| tag("path").set("stroke", colour).set("d", path).empty();
        let group = tag("g").class("dots").pixels("stroke-width", diameter);
        self.marks.push(group.with(paths.into_iter().map(stroked)));
    }

    /// The mark of `class` at each of `points`.
    pub(crate) fn class_marks(&mut self, class: usize, points: &[Point]) {
        let pixels = points.iter().map(|&point| self.pixel(point));
        self.marks.push(class_marks(class, pixels));
    }

    /// A circle round each of `points`.
    pub(crate) fn rings(&mut self, points: &[Point]) {
        let mut path = String::new();
        for &point in points {
            let [x, y] = self.pixel(point);
            let _ = write!(path, "M{x:.0} {y:.0}m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0");
        }
        let rings = tag("path")
            .set("d", path)
            .set("fill", "none")
            .set("stroke", Colour::INK)
            .set("stroke-width", 0.6);
        self.marks.push(rings.empty());
    }

    pub(crate) fn block(&mut self, top_left: Point, bottom_right: Point, colour: Colour) {
        let [left, top] = self.pixel(top_left);
        let [right, bottom] = self.pixel(bottom_right);
        let size = [(right - left).max(MIN_BLOCK_WIDTH), bottom - top];
        self.marks
            .push(rectangle([left, top], size).set("fill", colour).empty());
    }

    /// Writes a name among the marks.
    pub(crate) fn annotate(&mut self, at: Point, name: &str) {
        let annotation = label(self.pixel(at)).class("tag");
        self.marks.push(annotation.text(clip(name, MAX_ANNOTATION)));
    }

    /// Fills the frame with `side` by `side` cells. `colour` takes the index of a cell, counted
    /// row by row from the bottom left.
    pub(crate) fn shade(&mut self, side: usize, colour: impl Fn(usize) -> Colour) {
        let from_top = |row: usize, column: usize| colour((side - 1 - row) * side + column);
        let image = raster([self.left, TOP], self.frame_size(), side, from_top);
        self.marks.push(image);
    }

    pub(crate) fn finish(self) -> Markup {
        let [width, height] = self.frame_size();
        let left = self.left;
        let mut grid = Vec::new();
        let mut frame = vec![
            rectangle([left, TOP], [width, height])
                .class("frame")
                .empty(),
        ];
        for tick in &self.x_ticks {
            let [x, _] = self.pixel([tick.value, 0.0]);
            grid.push([[x, TOP], [x, TOP + height]]);
            frame.push(label([x, TOP + height + 10.0]).text(&tick.label));
        }
        for tick in &self.y_ticks {
            let [_, y] = self.pixel([0.0, tick.value]);
            grid.push([[left, y], [left + width, y]]);
            frame.push(label([left - 4.0, y]).class("end").text(&tick.label));
        }
        let x_title = label([left + width / 2.0, self.size[1] - 11.0]);
        let y_title = vertical_label([8.0, TOP + height / 2.0]);
        frame.push(x_title.class("title").text(&self.x_axis.title));
        frame.push(y_title.class("title").text(&self.y_axis.title));

        let mut layers = vec![segments(grid).class("grid").empty()];
        layers.extend(self.marks);
        layers.extend(frame);
        let description = format!("{} against {}", self.y_axis.title, self.x_axis.title);
        svg(self.size, &description, layers)
    }
}
