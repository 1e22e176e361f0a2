//! Readings on their way to being signals.

use std::ops::Range;

use mercer::data::{Inputs, Matrix, Signals};
use mercer::{Result, message, setting};

use crate::job::Job;
use crate::readers::axis::Axis;
use crate::readers::table::Row;
use crate::schema::columns::{self, Selector};
use crate::schema::parts::{DatasetParts, Metadata};
use crate::settings::Missing;
use crate::wording::{counted, quoted, see};

/// The usual names of the axis.
pub(super) const TIME_NAMES: [&str; 2] = ["t", "time"];

pub(super) struct Readings {
    /// Where each reading lies.
    pub(super) axis: Vec<f64>,
    /// The channels of each reading, with NaN for a gap.
    pub(super) values: Vec<f64>,
    /// Where each signal starts, and where the last one ends.
    pub(super) offsets: Vec<usize>,
}

/// The axis 0, 1, 2 and so on.
pub(super) fn counting_axis(length: usize) -> impl Iterator<Item = f64> {
    (0..length).map(|index| index as f64)
}

/// Adds a cell's number, date or time of day to `axis`.
pub(super) fn push_time(row: Row, column: usize, axis: &mut Axis) -> Result<()> {
    axis.push_cell(row, column, "every reading needs its place on the axis")
}

/// A row of `matrix` a signal, on a shared `axis` or else a counting one. Missing values at the end
/// of a row are padding.
pub(super) fn from_rows(
    matrix: &Matrix,
    axis: Option<Vec<f64>>,
    metadata: Metadata,
    job: &Job,
) -> Result<DatasetParts> {
    let axis = axis.unwrap_or_else(|| counting_axis(matrix.columns()).collect());
    let mut readings = Readings::new();
    for row in matrix.iter() {
        let last = row.iter().rposition(|value| !value.is_nan());
        let length = last.map_or(0, |last| last + 1);
        readings.push_signal(&axis[..length], &row[..length]);
    }
    // The options chose the columns of the table, and are not to choose the one channel too.
    let mut selector = Selector::of(job);
    selector.columns.clear();
    selector.drop.clear();
    readings.select_channels(1, &selector, metadata, job)
}

impl Readings {
    pub(super) fn new() -> Self {
        Self {
            axis: Vec::new(),
            values: Vec::new(),
            offsets: vec![0],
        }
    }

    pub(super) fn push_signal(&mut self, axis: &[f64], values: &[f64]) {
        self.axis.extend_from_slice(axis);
        self.values.extend_from_slice(values);
        self.offsets.push(self.axis.len());
    }

    /// Chooses among `width` channels that have no names, and makes signals of them.
    pub(super) fn select_channels(
        mut self,
        width: usize,
        selector: &Selector,
        metadata: Metadata,
        job: &Job,
    ) -> Result<DatasetParts> {
        let channels = selector.select_numbered("v", width)?;
        self.values = columns::gather(self.values, width, &columns::indices_of(&channels));
        job.learn().unnamed = true;
        self.into_parts(columns::names_of(&channels), metadata, job)
    }

    pub(super) fn into_parts(
        self,
        channels: Vec<String>,
        metadata: Metadata,
        job: &Job,
    ) -> Result<DatasetParts> {
        for example in 0..self.offsets.len() - 1 {
            job.context.check()?;
            self.check_signal(example, &channels, &metadata, job)?;
        }
        let width = channels.len();
        self.warn_of_gaps(width, &metadata, job);
        job.learn().value_columns.clone_from(&channels);
        let values = Matrix::new(self.axis.len(), width, self.values)?;
        let inputs = Inputs::Signals(Signals::new(self.axis, values, self.offsets)?);
        Ok(DatasetParts::new(inputs, channels, metadata))
    }

    /// Checks here, where examples have names, what [`Signals::new`] would check by number.
    fn check_signal(
        &self,
        example: usize,
        channels: &[String],
        metadata: &Metadata,
        job: &Job,
    ) -> Result<()> {
        let rows = self.offsets[example]..self.offsets[example + 1];
        let mut axis = self.axis[rows.clone()].to_vec();
        axis.sort_by(f64::total_cmp);
        if let Some([time, _]) = axis.windows(2).find(|pair| pair[0] == pair[1]) {
            bail!(
                metadata.describe(example),
                " has two readings at {time} on the axis; keep one or average them, or give ",
                setting("kind").to("distribution"),
                " if the rows are points"
            );
        }
        let rows = self.unpadded(example, channels.len());
        let refuses_gaps = job.settings.missing == Some(Missing::Refuse);
        for (channel, name) in channels.iter().enumerate() {
            let is_gap = |row: usize| self.values[row * channels.len() + channel].is_nan();
            let fault = if rows.clone().all(is_gap) {
                message![
                    "no reading; drop the example, or ",
                    setting("drop"),
                    " the channel"
                ]
            } else if refuses_gaps && rows.clone().any(is_gap) {
                message!["a missing value; fill it in, or omit ", setting("missing")]
            } else {
                continue;
            };
            let name = quoted(name);
            bail!(metadata.describe(example), ", channel {name}, has ", fault);
        }
        Ok(())
    }

    /// The rows of a signal, without those at its end that have no value in any channel.
    fn unpadded(&self, example: usize, width: usize) -> Range<usize> {
        let start = self.offsets[example];
        let values = &self.values[start * width..self.offsets[example + 1] * width];
        let last = values.iter().rposition(|value| !value.is_nan());
        start..start + last.map_or(0, |last| last / width + 1)
    }

    fn warn_of_gaps(&self, width: usize, metadata: &Metadata, job: &Job) {
        let signals = (0..self.offsets.len() - 1).map(|example| self.unpadded(example, width));
        let cells = signals.flat_map(|rows| rows.start * width..rows.end * width);
        let mut gaps = cells.filter(|&cell| self.values[cell].is_nan());
        let Some(first) = gaps.next() else {
            return;
        };
        let gaps = counted(1 + gaps.count(), "missing value");
        let row = first / width;
        let example = metadata.describe(self.offsets.partition_point(|&start| start <= row) - 1);
        let time = self.axis[row];
        job.warn(message![
            "took {gaps} as gaps in the signals, the first in {example} at {time}",
            see("missing")
        ]);
    }
}
