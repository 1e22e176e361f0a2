//! A spillover matrix, from a table of its own. It says how much of each dye's light a cytometer's
//! channels see.

use mercer::{Context, Result};
use serde::{Deserialize, Serialize};

use super::source::Source;
use super::table::{HeaderHints, Row, Table};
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
        let mut table = open_table(source, context)?;
        let names = &table.header.names;
        let has_row_names = names[0].is_empty() || table.sample().all(|row| share(row, 0).is_err());
        let columns = usize::from(has_row_names)..names.len();
        let headings = names[columns.clone()].iter();
        let channels: Vec<String> = headings.map(|name| channel_name(name)).collect();

        let mut dyes = Vec::new();
        while let Some(row) = table.next()? {
            let row_name = has_row_names.then(|| channel_name(&row.text(0)));
            let shares = columns.clone().map(|column| share(row, column));
            let channel_of = |name: String| channels.iter().position(|it| is_alike(it, &name));
            dyes.push(Dye {
                channel: row_name.and_then(channel_of),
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

fn open_table(source: &Source, context: &Context) -> Result<Table> {
    let open = |header: Option<bool>| {
        let dialect = Dialect {
            header,
            ..Dialect::default()
        };
        Table::open(source, &dialect, &HeaderHints::default(), context)
    };
    // NumPy writes its header as a remark, which only a search for the header finds.
    let is_remarked = source.head(1)? == b"#";
    open((!is_remarked).then_some(true))
}

/// A cell's number, which a spreadsheet may have written as `20%`.
fn share(row: Row, column: usize) -> Result<f64> {
    let text = row.text(column);
    let percent = text.strip_suffix('%').map(|it| it.trim().replace(',', "."));
    match percent.and_then(|number| number.parse::<f64>().ok()) {
        Some(percent) => Ok(percent / 100.0),
        None => row.number(column),
    }
}

/// A channel's bare name, if analysis software has marked it as compensated.
pub(super) fn without_compensation_mark(name: &str) -> Option<&str> {
    ["Comp-", "FJComp-", "Comp_"]
        .into_iter()
        .find_map(|mark| name.strip_prefix(mark))
        .or_else(|| name.strip_prefix('<')?.strip_suffix('>'))
}

/// FlowJo marks the channel and writes the marker after it, as in `Comp-FITC-A :: CD3`.
fn channel_name(heading: &str) -> String {
    let channel = heading.split(" :: ").next().unwrap_or(heading).trim();
    let channel = without_compensation_mark(channel).unwrap_or(channel);
    channel.to_owned()
}

/// Whether two names are the same once R has made them valid. It writes `.` for other punctuation,
/// and puts `X` before a digit, so `7-AAD` becomes `X7.AAD`.
pub(crate) fn is_alike(first: &str, second: &str) -> bool {
    let as_in_r = |name: &str| {
        let starts_with_digit = name.starts_with(|it: char| it.is_ascii_digit());
        let prefix = if starts_with_digit { "X" } else { "" };
        prefix.to_owned() + &name.replace(|it: char| !it.is_alphanumeric(), ".")
    };
    as_in_r(first) == as_in_r(second)
}
