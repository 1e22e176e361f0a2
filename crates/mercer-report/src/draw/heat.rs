//! A table of coloured cells.

use super::{CHARACTER_WIDTH, Colour, Point, label, rectangle, svg, vertical_label};
use crate::markup::Markup;
use crate::words::clip;

/// The most characters of the name of a row or column.
const MAX_NAME: usize = 24;
const LINE_HEIGHT: f64 = 13.0;
/// The room above the cells, for the frame of a chosen one.
const TOP: f64 = 2.0;
/// Cells grow until the map has about this size, or they have the next.
const USUAL_MAP: Point = [330.0, 280.0];
const MAX_CELL: Point = [110.0, 90.0];
const MIN_CELL_SIDE: f64 = 20.0;
/// A figure is as wide as its picture, and its caption needs this much.
const MIN_WIDTH: f64 = 260.0;

pub(crate) struct Cell {
    pub(crate) colour: Colour,
    /// One line, or a second that is set smaller.
    pub(crate) text: String,
    /// Whether it is framed.
    pub(crate) chosen: bool,
}

/// The title of the rows or of the columns, and the name of each.
pub(crate) struct Headings {
    pub(crate) title: String,
    pub(crate) names: Vec<String>,
}

impl Headings {
    fn widest_name(&self) -> f64 {
        self.names
            .iter()
            .map(|name| text_width(name))
            .fold(0.0, f64::max)
    }
}

fn text_width(text: &str) -> f64 {
    CHARACTER_WIDTH * text.chars().count().min(MAX_NAME) as f64
}

/// Where the cells lie.
struct Layout {
    left: f64,
    cell_width: f64,
    cell_height: f64,
}

impl Layout {
    fn new(rows: &Headings, columns: &Headings, cells: &[Vec<Option<Cell>>]) -> Self {
        let mut needed_width = MIN_CELL_SIDE;
        let mut needed_height = MIN_CELL_SIDE;
        for cell in cells.iter().flatten().flatten() {
            for line in cell.text.lines() {
                needed_width = needed_width.max(text_width(line) + 10.0);
            }
            needed_height = needed_height.max(7.0 + LINE_HEIGHT * cell.text.lines().count() as f64);
        }
        let left = 28.0 + rows.widest_name();
        let even_width = (USUAL_MAP[0] - left) / columns.names.len() as f64;
        let even_height = USUAL_MAP[1] / rows.names.len() as f64;
        Self {
            left,
            cell_width: even_width.min(MAX_CELL[0]).max(needed_width),
            cell_height: even_height.min(MAX_CELL[1]).max(needed_height),
        }
    }

    fn corner(&self, row: usize, column: usize) -> Point {
        [
            self.left + self.cell_width * column as f64,
            TOP + self.cell_height * row as f64,
        ]
    }

    fn centre(&self, row: usize, column: usize) -> Point {
        let [x, y] = self.corner(row, column);
        [x + self.cell_width / 2.0, y + self.cell_height / 2.0]
    }

    /// Adds one cell to `marks`, and its frame, if it has one, to `frames`.
    fn draw(
        &self,
        cell: &Cell,
        row: usize,
        column: usize,
        marks: &mut Vec<Markup>,
        frames: &mut Vec<Markup>,
    ) {
        // A pixel is left between cells.
        let size = [self.cell_width - 1.0, self.cell_height - 1.0];
        let shape = || rectangle(self.corner(row, column), size);
        marks.push(shape().set("fill", cell.colour).empty());
        if cell.chosen {
            frames.push(shape().class("chosen").empty());
        }
        let [x, y] = self.centre(row, column);
        let first_y = y - LINE_HEIGHT / 2.0 * (cell.text.lines().count() as f64 - 1.0);
        for (k, line) in cell.text.lines().enumerate() {
            let mut words =
                label([x, first_y + LINE_HEIGHT * k as f64]).set("fill", cell.colour.text_colour());
            if k > 0 {
                words = words.class("aside");
            }
            marks.push(words.text(line));
        }
    }
}

/// The map of what `cell` gives for each row and column. Where it gives none, the map is blank.
pub(crate) fn heat_map(
    rows: &Headings,
    columns: &Headings,
    cell: impl Fn(usize, usize) -> Option<Cell>,
) -> Markup {
    let row_of_cells = |i| (0..columns.names.len()).map(|j| cell(i, j)).collect();
    let cells: Vec<Vec<_>> = (0..rows.names.len()).map(row_of_cells).collect();
    let layout = Layout::new(rows, columns, &cells);
    let [right, bottom] = layout.corner(rows.names.len(), columns.names.len());

    let mut marks = Vec::new();
    // Frames come last, or a neighbour would cover part of them.
    let mut frames = Vec::new();
    for (i, (name, row)) in rows.names.iter().zip(&cells).enumerate() {
        let [_, y] = layout.centre(i, 0);
        let heading = label([layout.left - 5.0, y]).class("end");
        marks.push(heading.text(clip(name, MAX_NAME)));
        for (j, cell) in row.iter().enumerate() {
            if let Some(cell) = cell {
                layout.draw(cell, i, j, &mut marks, &mut frames);
            }
        }
    }

    let names_are_vertical = columns.widest_name() > layout.cell_width;
    for (j, name) in columns.names.iter().enumerate() {
        let [x, _] = layout.centre(0, j);
        let heading = if names_are_vertical {
            vertical_label([x, bottom + 4.0]).class("end")
        } else {
            label([x, bottom + 10.0])
        };
        marks.push(heading.text(clip(name, MAX_NAME)));
    }
    let names_height = if names_are_vertical {
        columns.widest_name() + 18.0
    } else {
        28.0
    };
    let title_x = layout.left + layout.cell_width * columns.names.len() as f64 / 2.0;
    let title_y = bottom + names_height;
    marks.push(
        label([title_x, title_y])
            .class("title")
            .text(&columns.title),
    );
    marks.push(
        vertical_label([8.0, bottom / 2.0])
            .class("title")
            .text(&rows.title),
    );
    marks.extend(frames);

    let size = [(right + 2.0).max(MIN_WIDTH), title_y + 10.0];
    svg(size, &format!("{} by {}", rows.title, columns.title), marks)
}
