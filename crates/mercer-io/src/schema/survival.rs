//! Times to an event, from the label column and the column that the option `event` names.

use mercer::data::Targets;
use mercer::{Result, setting};

use crate::wording::quoted;

/// `columns` holds each example's time and then its event, as text.
pub(super) fn targets(columns: &[Vec<String>]) -> Result<Targets> {
    let [time_cells, event_cells] = columns else {
        bail!(
            setting("event"),
            " needs one label column with the times, in the same table as the events"
        );
    };
    let mut times = Vec::new();
    let mut events = Vec::new();
    for (example, (time, event)) in time_cells.iter().zip(event_cells).enumerate() {
        let Ok(number) = time.parse() else {
            bail!(
                "the label ",
                quoted(time),
                " of example {example} (from 0) is no number; with ",
                setting("event"),
                " the label is the time to the event, or to the end of follow-up"
            );
        };
        times.push(number);
        // Words such as `dead`, and R's coding by 1 and 2, leave it open which means what.
        events.push(
            match (event.to_lowercase().as_str(), event.parse::<f64>()) {
                ("true" | "yes", _) | (_, Ok(1.0)) => true,
                ("false" | "no", _) | (_, Ok(0.0)) => false,
                _ => bail!(
                    "example {example} (from 0) has the event ",
                    quoted(event),
                    "; write 1 where the event was seen, and 0 where the example was censored"
                ),
            },
        );
    }
    Ok(Targets::Survival { times, events })
}
