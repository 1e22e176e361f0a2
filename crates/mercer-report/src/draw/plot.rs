//! Marks between two labelled axes.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{
    Axis, CHARACTER, Colour, Point, colour, label, raster, rectangle, segments, svg, upright,
};
use crate::markup::{Markup, Tag, tag};
use crate::words::clip;

const TOP: f64 = 4.0;
const RIGHT: f64 = 10.0;
const BOTTOM: f64 = 38.0;

/// Positions are in the units of the axes, and sizes in pixels.
pub(crate) struct Plot {
    axes: [Axis; 2],
    ticks: [Vec<(f64, String)>; 2],
    size: Point,
    left: f64,
    marks: Vec<Markup>,
}

impl Plot {
    pub(crate) fn new(size: Point, axes: [Axis; 2]) -> Self {
        let widest = |ticks: &[(f64, String)]| {
            CHARACTER * ticks.iter().map(|tick| tick.1.len()).max().unwrap_or(0) as f64
        };
        let room = (widest(&axes[0].ticks(5.0)) + 20.0).max(48.0);
        let ticks = [
            axes[0].ticks(((size[0] - 20.0) / room).max(4.0)),
            axes[1].ticks((size[1] / 46.0).max(4.0)),
        ];
        Self {
            left: (24.0 + widest(&ticks[1])).round(),
            axes,
            ticks,
            size,
            marks: Vec::new(),
        }
    }

    /// A plot that holds all of `points`.
    pub(crate) fn around(size: Point, titles: [&str; 2], points: &[Point]) -> Self {
        Self::new(
            size,
            [0, 1].map(|k| Axis::over(titles[k], points.iter().map(|point| point[k]))),
        )
    }

    fn inner(&self) -> Point {
        [
            self.size[0] - self.left - RIGHT,
            self.size[1] - TOP - BOTTOM,
        ]
    }

    fn pixel(&self, [x, y]: Point) -> Point {
        let [width, height] = self.inner();
        [
            self.left + width * self.axes[0].fraction(x),
            TOP + height * (1.0 - self.axes[1].fraction(y)),
        ]
    }

    fn path(&self, points: impl IntoIterator<Item = Point>) -> Tag {
        let pixels = points
            .into_iter()
            .map(|point| self.pixel(point))
            .map(|[x, y]| format!("{x:.1} {y:.1}"));
        tag("polyline").set("points", pixels.collect::<Vec<_>>().join(" "))
    }

    pub(crate) fn line(&mut self, points: impl IntoIterator<Item = Point>, colour: Colour) {
        self.marks.push(
            self.path(points)
                .class("line")
                .set("stroke", colour)
                .empty(),
        );
    }

    pub(crate) fn dashed(&mut self, points: impl IntoIterator<Item = Point>, colour: Colour) {
        self.marks.push(
            self.path(points)
                .class("dashed")
                .set("stroke", colour)
                .empty(),
        );
    }

    pub(crate) fn segments(&mut self, ends: Vec<[Point; 2]>, colour: Colour, width: f64) {
        let path = segments(ends.into_iter().map(|ends| ends.map(|end| self.pixel(end))));
        self.marks.push(
            path.class("dots")
                .set("stroke", colour)
                .set("stroke-width", width)
                .empty(),
        );
    }

    /// Discs. Each colour lies above those that came first.
    pub(crate) fn dots(&mut self, dots: impl IntoIterator<Item = (Point, Colour)>, diameter: f64) {
        let mut paths = BTreeMap::<Colour, (usize, String)>::new();
        for (order, (point, colour)) in dots.into_iter().enumerate() {
            let [x, y] = self.pixel(point);
            let _ = write!(
                paths.entry(colour).or_insert((order, String::new())).1,
                "M{x:.1} {y:.1}h0"
            );
        }
        let mut paths: Vec<_> = paths.into_iter().collect();
        paths.sort_by_key(|path| path.1.0);
        let path = |(colour, (_, path))| tag("path").set("stroke", colour).set("d", path).empty();
        self.marks.push(
            tag("g")
                .class("dots")
                .at(["stroke-width"], [diameter])
                .with(paths.into_iter().map(path)),
        );
    }

    pub(crate) fn marks(&mut self, class: usize, points: impl IntoIterator<Item = Point>) {
        self.marks.push(colour::marks(
            class,
            points.into_iter().map(|point| self.pixel(point)),
        ));
    }

    pub(crate) fn rings(&mut self, points: impl IntoIterator<Item = Point>) {
        let ring = |[x, y]: Point| format!("M{x:.0} {y:.0}m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0");
        let path: String = points
            .into_iter()
            .map(|point| ring(self.pixel(point)))
            .collect();
        self.marks.push(
            tag("path")
                .set("d", path)
                .set("fill", "none")
                .set("stroke", Colour::INK)
                .set("stroke-width", 0.6)
                .empty(),
        );
    }

    /// A box from its top left corner to its bottom right one, at least two pixels wide.
    pub(crate) fn block(&mut self, from: Point, to: Point, colour: Colour) {
        let ([left, top], [right, bottom]) = (self.pixel(from), self.pixel(to));
        self.marks.push(
            rectangle([left, top], [(right - left).max(2.0), bottom - top])
                .set("fill", colour)
                .empty(),
        );
    }

    pub(crate) fn tag(&mut self, at: Point, words: &str) {
        self.marks
            .push(label(self.pixel(at)).class("tag").text(clip(words, 16)));
    }

    /// Fills the plot with `count` cells a side, coloured by row from the bottom and column.
    pub(crate) fn shade(&mut self, count: usize, colour: impl Fn(usize, usize) -> Colour) {
        self.marks.push(raster(
            [self.left, TOP],
            self.inner(),
            count,
            |row, column| colour(count - 1 - row, column),
        ));
    }

    pub(crate) fn finish(self) -> Markup {
        let ([width, height], left) = (self.inner(), self.left);
        let (mut grid, mut frame) = (
            Vec::new(),
            vec![
                rectangle([left, TOP], [width, height])
                    .class("frame")
                    .empty(),
            ],
        );
        for (value, words) in &self.ticks[0] {
            let x = self.pixel([*value, 0.0])[0];
            grid.push([[x, TOP], [x, TOP + height]]);
            frame.push(label([x, TOP + height + 10.0]).text(words));
        }
        for (value, words) in &self.ticks[1] {
            let y = self.pixel([0.0, *value])[1];
            grid.push([[left, y], [left + width, y]]);
            frame.push(label([left - 4.0, y]).class("end").text(words));
        }
        let [across, up] = &self.axes;
        frame.push(
            label([left + width / 2.0, self.size[1] - 11.0])
                .class("title")
                .text(&across.title),
        );
        frame.push(
            upright([8.0, TOP + height / 2.0])
                .class("title")
                .text(&up.title),
        );
        let marks = [segments(grid).class("grid").empty()]
            .into_iter()
            .chain(self.marks)
            .chain(frame);
        svg(
            self.size,
            &format!("{} against {}", up.title, across.title),
            marks,
        )
    }
}
