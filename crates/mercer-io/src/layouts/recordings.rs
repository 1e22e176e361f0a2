//! Signals that have a file each.

use mercer::data::Matrix;
use mercer::{Context, Result, setting};

use super::readings::{self, Readings, TIME_NAMES, counting_axis};
use crate::job::Job;
use crate::readers::axis::Axis;
use crate::readers::format::Format;
use crate::readers::npy::Array;
use crate::readers::source::Source;
use crate::readers::table::{HeaderHints, Table};
use crate::readers::wav;
use crate::schema::columns::{self, Selector};
use crate::schema::parts::{DatasetParts, Metadata};
use crate::schema::roles::{Claim, Roles};
use crate::settings::{Missing, Settings};
use crate::wording::missing_value_cure;
use crate::{batch, limits};

struct Recording {
    axis: Vec<f64>,
    values: Vec<f64>,
    channels: Vec<String>,
    /// Whether the file names its channels.
    named: bool,
}

/// How every file is read. Unlike a [`Job`], it can be shared between threads.
struct Reader<'a> {
    selector: Selector,
    settings: &'a Settings,
    hints: HeaderHints,
    requires_time: bool,
}

/// A sound that is the only example.
pub(super) fn read_lone(source: &Source, job: &Job) -> Result<DatasetParts> {
    job.allow_options("sound", &["columns", "drop"])?;
    let files = std::slice::from_ref(source);
    read(
        files,
        Selector::of(job),
        Metadata::of_file(source.path()),
        job,
    )
}

pub(super) fn read(
    files: &[Source],
    selector: Selector,
    metadata: Metadata,
    job: &Job,
) -> Result<DatasetParts> {
    let mut reader = Reader {
        selector,
        settings: &job.settings,
        hints: job.header_hints(),
        requires_time: job.is_given("time"),
    };
    let first = reader.read(&files[0], &job.quiet());
    let first = first.map_err(|error| files[0].locate(error))?;
    job.learn().unnamed = !reader.selector.follow(&first.channels, first.named);
    let mut all = Readings::new();
    for recording in batch::map_files(files, job.context, |file, it| reader.read(file, it))? {
        limits::check_memory(all.values.len() + recording.values.len(), job.context)?;
        all.push_signal(&recording.axis, &recording.values);
    }
    all.into_parts(first.channels, metadata, job)
}

impl Reader<'_> {
    fn read(&self, file: &Source, context: &Context) -> Result<Recording> {
        match Format::of(file, &self.settings.dialect)? {
            Format::Wav => {
                let sound = wav::read(file, context)?;
                self.select_unnamed(sound.times, sound.samples)
            }
            Format::Npy => {
                let array = Array::open(file, context)?;
                let matrix = Matrix::new(array.rows(), array.width(), array.load(context)?)?;
                self.select_unnamed(counting_axis(matrix.rows()).collect(), matrix)
            }
            format if format.is_table() => self.read_table(file, context),
            _ => bail!(
                "a signal's file must be a table, .npy or WAV; convert it, or check ",
                setting("kind")
            ),
        }
    }

    fn select_unnamed(&self, axis: Vec<f64>, readings: Matrix) -> Result<Recording> {
        let width = readings.columns();
        let channels = self.selector.select_numbered("v", width)?;
        let indices = columns::indices_of(&channels);
        Ok(Recording {
            axis,
            values: columns::gather(readings.into_values(), width, &indices),
            channels: columns::names_of(&channels),
            named: false,
        })
    }

    fn read_table(&self, file: &Source, context: &Context) -> Result<Recording> {
        let settings = self.settings;
        let mut table = Table::open(file, &settings.dialect, &self.hints, context)?;
        let mut roles = Roles::of_one_example(&table)?;
        let time_column = roles.claim(Claim {
            option: "time",
            name: &settings.time,
            is_required: self.requires_time,
            usual: &TIME_NAMES,
        })?;
        let channels = self.selector.select(&roles.names, &roles.free)?;
        let mut axis = Axis::new(settings.dates);
        let mut values = Vec::new();
        while let Some(row) = table.next()? {
            match time_column {
                Some(column) => readings::push_time(row, column, &mut axis)?,
                None => axis.push_number((values.len() / channels.len()) as f64)?,
            }
            for channel in &channels {
                let value = row.number(channel.index)?;
                if value.is_nan() && settings.missing == Some(Missing::Refuse) {
                    return Err(row.missing(channel.index, missing_value_cure()));
                }
                values.push(value);
            }
        }
        axis.check_midnight(|_| 0, context);
        if time_column.is_none() {
            context
                .note("there is no column `t` or `time`, so the readings lie at 0, 1, 2 and so on");
        }
        Ok(Recording {
            axis: axis.finish(context)?,
            values,
            channels: columns::names_of(&channels),
            named: roles.names.named,
        })
    }
}
