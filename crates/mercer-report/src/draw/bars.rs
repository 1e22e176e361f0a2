//! Named bars that grow sideways from zero.

use super::{CHARACTER_WIDTH, Colour, extent, label, longest, rectangle, segments, svg};
use crate::markup::Markup;
use crate::words::{clip, short};

const ROW_HEIGHT: f64 = 19.0;
const BAR_HEIGHT: f64 = 14.0;
/// The room for the value beside the longest bar.
const VALUE_WIDTH: f64 = 56.0;
/// The room for the title below the bars.
const TITLE_HEIGHT: f64 = 24.0;
const MAX_NAME: usize = 48;

pub(crate) struct Bar {
    pub(crate) name: String,
    pub(crate) value: f64,
    pub(crate) colour: Colour,
}

/// The bars with their values written beside them. From the least value to the greatest is `span`.
pub(crate) fn bar_chart(title: &str, span: f64, bars: &[Bar]) -> Markup {
    let names: Vec<String> = bars.iter().map(|bar| clip(&bar.name, MAX_NAME)).collect();
    // A tenth extra, as a name that is wider than the mean would be cut off.
    let left = 10.0 + 1.1 * CHARACTER_WIDTH * longest(&names);
    let height = ROW_HEIGHT * bars.len() as f64;
    let [low, high] = extent(bars.iter().map(|bar| bar.value).chain([0.0]));
    // The floor keeps bars that are all 0 from dividing by 0.
    let x = |value: f64| left + span * (value - low) / (high - low).max(1e-300);

    let zero_line = segments([[[x(0.0), 0.0], [x(0.0), height]]]);
    let mut marks = vec![zero_line.class("frame").empty()];
    for (row, (name, bar)) in names.iter().zip(bars).enumerate() {
        let y = ROW_HEIGHT * (row as f64 + 0.5);
        let start = x(bar.value.min(0.0));
        let end = x(bar.value.max(0.0));
        let shape = rectangle([start, y - BAR_HEIGHT / 2.0], [end - start, BAR_HEIGHT]);
        marks.push(label([left - 6.0, y]).class("end").text(name));
        marks.push(shape.set("fill", bar.colour).empty());
        marks.push(label([end + 4.0, y]).class("start").text(short(bar.value)));
    }
    let title_at = [left + span / 2.0, height + TITLE_HEIGHT / 2.0];
    marks.push(label(title_at).class("title").text(title));
    svg(
        [left + span + VALUE_WIDTH, height + TITLE_HEIGHT],
        title,
        marks,
    )
}
