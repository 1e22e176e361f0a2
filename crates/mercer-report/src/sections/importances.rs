//! How much each column of a table matters.

use mercer::Model;

use crate::draw::{Bar, Colour, bar_chart};
use crate::markup::Markup;
use crate::page::section;

const MAX_BARS: usize = 25;
const BAR_SPAN: f64 = 420.0;

/// `None` unless the model is the default one of a table.
pub(crate) fn importances(model: &Model) -> Option<Markup> {
    let bar = |(name, share): (String, f64)| Bar {
        name,
        value: 100.0 * share,
        colour: Colour::BLUE,
    };
    let bars: Vec<Bar> = model
        .importances()
        .into_iter()
        .take(MAX_BARS)
        .map(bar)
        .collect();
    let lead = "How much the prediction moves with each column, as a share of all columns' effect. \
                Columns that hold the same information divide their share.";
    let chart = || [bar_chart("importance, %", BAR_SPAN, &bars)];
    (!bars.is_empty()).then(|| section("The columns that matter", lead, chart()))
}
