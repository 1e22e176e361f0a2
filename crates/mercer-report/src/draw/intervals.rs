//! Named estimates with their intervals, a row each on one axis.

use super::{Axis, CHARACTER_WIDTH, Colour, label, longest, segments, svg};
use crate::markup::{Markup, tag};
use crate::words::clip;

const ROW_HEIGHT: f64 = 26.0;
const AXIS_LENGTH: f64 = 300.0;
/// The room for the ticks' labels and the title below the rows.
const BOTTOM: f64 = 38.0;
/// The room for half of the last tick's label.
const RIGHT: f64 = 24.0;
const MAX_NAME: usize = 48;

pub(crate) struct Estimate {
    pub(crate) name: String,
    /// NaN if there is none.
    pub(crate) value: f64,
    pub(crate) interval: Option<[f64; 2]>,
    pub(crate) colour: Colour,
}

pub(crate) fn interval_chart(title: &str, estimates: &[Estimate]) -> Markup {
    let names: Vec<String> = estimates
        .iter()
        .map(|it| clip(&it.name, MAX_NAME))
        .collect();
    // A tenth extra, as a name that is wider than the mean would be cut off.
    let left = 14.0 + 1.1 * CHARACTER_WIDTH * longest(&names);
    let height = ROW_HEIGHT * estimates.len() as f64;
    let ends = |it: &Estimate| it.interval.unwrap_or([it.value; 2]);
    let axis = Axis::over(
        title,
        estimates
            .iter()
            .flat_map(ends)
            .filter(|end| end.is_finite()),
    );
    let x = |value: f64| left + AXIS_LENGTH * axis.fraction(value);

    let mut marks = Vec::new();
    for tick in axis.ticks(5.0) {
        let at = x(tick.value);
        marks.push(segments([[[at, 0.0], [at, height]]]).class("grid").empty());
        marks.push(label([at, height + 10.0]).text(&tick.label));
    }
    for (row, (name, estimate)) in names.iter().zip(estimates).enumerate() {
        let y = ROW_HEIGHT * (row as f64 + 0.5);
        marks.push(label([left - 10.0, y]).class("end").text(name));
        if ends(estimate).iter().all(|end| end.is_finite()) {
            let line = segments([ends(estimate).map(|end| [x(end), y])]).class("line");
            marks.push(line.set("stroke", estimate.colour).empty());
            let dot = tag("circle")
                .pixels("cx", x(estimate.value))
                .pixels("cy", y)
                .set("r", 4);
            marks.push(dot.set("fill", estimate.colour).empty());
        }
    }
    marks.push(
        label([left + AXIS_LENGTH / 2.0, height + BOTTOM - 11.0])
            .class("title")
            .text(title),
    );
    svg([left + AXIS_LENGTH + RIGHT, height + BOTTOM], title, marks)
}
