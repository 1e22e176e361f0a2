//! A spillover matrix, from a table of its own. It says how much of each dye's light a cytometer's
//! channels see.

use mercer::{Context, Result};
use serde::{Deserialize, Serialize};

use super::source::Source;
use super::table::{HeaderHints, Table};
use crate::settings::Dialect;
use crate::wording::counted;

/// Models keep this in their recipe, so its fields may not change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spillover {
    pub(crate) channels: Vec<String>,
    /// A square matrix, row by row. Row i says how much of dye i each channel sees.
    pub(crate) values: Vec<f64>,
}

/// A row of the table.
struct Dye {
    /// The channel that the row is named after.
    channel: Option<usize>,
    shares: Vec<f64>,
}

impl Spillover {
    /// Reads a square table whose header names the channels. A first column may name the rows.
    pub(crate) fn read(source: &Source, context: &Context) -> Result<Self> {
        let dialect = Dialect {
            header: Some(true),
            ..Dialect::default()
        };
        let mut table = Table::open(source, &dialect, &HeaderHints::default(), context)?;
        let names = &table.header.names;
        let has_row_names = names[0].is_empty() || table.sample().all(|row| !row.is_numeric(0));
        let columns = usize::from(has_row_names)..names.len();
        let headings = names[columns.clone()].iter();
        let channels: Vec<String> = headings.map(|name| channel_name(name)).collect();

        let mut dyes = Vec::new();
        while let Some(row) = table.next()? {
            let row_name = has_row_names.then(|| channel_name(&row.text(0)));
            let shares = columns.clone().map(|column| row.number(column));
            dyes.push(Dye {
                channel: row_name.and_then(|name| channels.iter().position(|each| *each == name)),
                shares: shares.collect::<Result<_>>()?,
            });
        }
        let found = counted(dyes.len(), "row");
        let needed = counted(channels.len(), "channel");
        ensure!(
            dyes.len() == channels.len(),
            "the spillover matrix has {found} for {needed}; make it square"
        );
        if dyes.iter().all(|dye| dye.channel.is_some()) {
            dyes.sort_by_key(|dye| dye.channel);
        }
        let mut values: Vec<f64> = dyes.into_iter().flat_map(|dye| dye.shares).collect();
        ensure!(
            !values.iter().any(|value| value.is_nan()),
            "the spillover matrix has a missing value; fill it in"
        );
        let mut diagonal = values.iter().step_by(channels.len() + 1);
        if diagonal.all(|&value| value == 100.0) {
            context.note("the spillover matrix is in percent");
            for value in &mut values {
                *value /= 100.0;
            }
        }
        Ok(Self { channels, values })
    }

    pub(crate) fn is_identity(&self) -> bool {
        let diagonal_step = self.channels.len() + 1;
        let identity = |index: usize| f64::from(index.is_multiple_of(diagonal_step));
        let mut entries = self.values.iter().enumerate();
        entries.all(|(index, &value)| value == identity(index))
    }
}

/// FlowJo writes the marker after the channel, as `FITC-A :: CD3`.
fn channel_name(heading: &str) -> String {
    let channel = heading.split(" :: ").next().unwrap_or(heading);
    channel.trim().to_owned()
}
