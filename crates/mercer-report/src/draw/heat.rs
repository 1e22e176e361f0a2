//! A table of coloured cells.

use super::{CHARACTER, Colour, label, rectangle, svg, upright};
use crate::markup::Markup;
use crate::words::clip;

pub(crate) struct Cell {
    pub(crate) colour: Colour,
    /// One line, or two.
    pub(crate) words: String,
    pub(crate) chosen: bool,
}

/// The title of the rows or of the columns, and the name of each.
type Edge<'a> = (&'a str, &'a [String]);

/// The cells by row and column; where there is none, the map is blank.
pub(crate) fn heat_map(
    rows: Edge,
    columns: Edge,
    cell: impl Fn(usize, usize) -> Option<Cell>,
) -> Markup {
    let cells: Vec<Vec<_>> = (0..rows.1.len())
        .map(|i| (0..columns.1.len()).map(|j| cell(i, j)).collect())
        .collect();
    let length = |words: &str| CHARACTER * words.chars().count().min(24) as f64;
    let longest = |edge: Edge| edge.1.iter().map(|name| length(name)).fold(0.0, f64::max);
    let words = || cells.iter().flatten().flatten().map(|cell| &cell.words);
    let needed = words()
        .flat_map(|words| words.lines())
        .map(|line| length(line) + 10.0)
        .fold(20.0, f64::max);
    let tall = words()
        .map(|words| 7.0 + 13.0 * words.lines().count() as f64)
        .fold(20.0, f64::max);
    let (left, [down, across]) = (
        28.0 + longest(rows),
        [rows, columns].map(|edge| edge.1.len() as f64),
    );
    let [width, height] = [
        ((330.0 - left) / across).min(110.0).max(needed),
        (280.0 / down).min(90.0).max(tall),
    ];
    let (turned, bottom) = (longest(columns) > width, 2.0 + height * down);
    let foot = bottom
        + if turned {
            longest(columns) + 18.0
        } else {
            28.0
        };
    let corner = |i: usize, j: usize| [left + width * j as f64, 2.0 + height * i as f64];
    let (mut marks, mut above) = (Vec::new(), Vec::new());
    for (i, row) in cells.iter().enumerate() {
        marks.push(
            label([left - 5.0, corner(i, 0)[1] + height / 2.0])
                .class("end")
                .text(clip(&rows.1[i], 24)),
        );
        for (j, cell) in row
            .iter()
            .enumerate()
            .filter_map(|(j, cell)| Some((j, cell.as_ref()?)))
        {
            let ([x, y], area) = (corner(i, j), || {
                rectangle(corner(i, j), [width - 1.0, height - 1.0])
            });
            marks.push(area().set("fill", cell.colour).empty());
            let first = y + height / 2.0 - 6.5 * (cell.words.lines().count() as f64 - 1.0);
            for (k, line) in cell.words.lines().enumerate() {
                let at = label([x + width / 2.0, first + 13.0 * k as f64])
                    .set("fill", cell.colour.ink());
                marks.push(if k == 0 { at } else { at.class("aside") }.text(line));
            }
            above.extend(cell.chosen.then(|| area().class("chosen").empty()));
        }
    }
    for (j, name) in columns.1.iter().enumerate() {
        let x = corner(0, j)[0] + width / 2.0;
        let place = if turned {
            upright([x, bottom + 4.0]).class("end")
        } else {
            label([x, bottom + 10.0])
        };
        marks.push(place.text(clip(name, 24)));
    }
    marks.push(
        label([left + width * across / 2.0, foot])
            .class("title")
            .text(columns.0),
    );
    marks.push(upright([8.0, bottom / 2.0]).class("title").text(rows.0));
    let size = [(left + width * across + 2.0).max(260.0), foot + 10.0];
    svg(
        size,
        &format!("{} by {}", rows.0, columns.0),
        marks.into_iter().chain(above),
    )
}
