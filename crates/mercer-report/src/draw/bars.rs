//! Named bars that grow sideways from zero.

use super::{CHARACTER, Colour, extent, label, rectangle, segments, svg};
use crate::markup::Markup;
use crate::words::{clip, short};

const ROW: f64 = 19.0;

/// A bar for each name and value, with the value written beside it. The longest reach over `span` pixels.
pub(crate) fn bars(title: &str, span: f64, bars: &[(String, f64, Colour)]) -> Markup {
    let names: Vec<String> = bars.iter().map(|bar| clip(&bar.0, 48)).collect();
    let left = 10.0
        + 1.1
            * CHARACTER
            * names
                .iter()
                .map(|name| name.chars().count())
                .max()
                .unwrap_or(0) as f64;
    let [low, high] = extent(bars.iter().map(|bar| bar.1).chain([0.0]));
    let (x, height) = (
        |value: f64| left + span * (value - low) / (high - low).max(1e-300),
        ROW * bars.len() as f64,
    );
    let mut marks = vec![
        segments([[[x(0.0), 0.0], [x(0.0), height]]])
            .class("frame")
            .empty(),
    ];
    for (row, (name, &(_, value, colour))) in names.iter().zip(bars).enumerate() {
        let (y, ends) = (
            ROW * (row as f64 + 0.5),
            [x(value.min(0.0)), x(value.max(0.0))],
        );
        marks.push(label([left - 6.0, y]).class("end").text(name));
        marks.push(
            rectangle([ends[0], y - 7.0], [ends[1] - ends[0], 14.0])
                .set("fill", colour)
                .empty(),
        );
        marks.push(label([ends[1] + 4.0, y]).class("start").text(short(value)));
    }
    marks.push(
        label([left + span / 2.0, height + 12.0])
            .class("title")
            .text(title),
    );
    svg([left + span + 56.0, height + 24.0], title, marks)
}
