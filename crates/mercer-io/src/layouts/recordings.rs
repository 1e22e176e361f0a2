//! Signals that have a file each.

use mercer::data::Matrix;
use mercer::{Context, Result};

use super::Roles;
use super::features::CURE;
use super::signals::{Readings, TIME, counting, place};
use crate::columns::{self, Choice, Names};
use crate::examples::{About, Examples};
use crate::formats::npy::Array;
use crate::formats::{Format, wav};
use crate::job::{self, Job};
use crate::remarks::each_file;
use crate::settings::{Missing, Settings};
use crate::source::Source;
use crate::table::{Axis, Known, Table};

struct Recording {
    axis: Vec<f64>,
    values: Vec<f64>,
    channels: Vec<String>,
    /// Whether the file names its channels.
    named: bool,
}

/// How every file is read.
struct Reader<'a> {
    choice: Choice,
    settings: &'a Settings,
    known: Known,
    needs_time: bool,
}

pub(crate) fn read(files: &[Source], choice: Choice, about: About, job: &Job) -> Result<Examples> {
    let mut reader = Reader {
        choice,
        settings: &job.settings,
        known: job.known_names(),
        needs_time: job.is_given("time"),
    };
    let first = reader
        .read(&files[0], &job.quiet())
        .map_err(|error| files[0].blame(error))?;
    reader.choice.follow(&first.channels, first.named);
    job.learn().made_up = reader.choice.made_up;
    let mut all = Readings {
        axis: Vec::new(),
        values: Vec::new(),
        offsets: vec![0],
    };
    for recording in each_file(files, job.context, |place, context| {
        reader.read(&files[place], context)
    })? {
        job::afford(all.values.len() + recording.values.len(), job.context)?;
        all.axis.extend(recording.axis);
        all.values.extend(recording.values);
        all.offsets.push(all.axis.len());
    }
    all.assemble(first.channels, about, job)
}

impl Reader<'_> {
    fn read(&self, file: &Source, context: &Context) -> Result<Recording> {
        let (axis, readings) = match Format::of(file, &self.settings.dialect)? {
            Format::Wav => wav::read(file, context)?,
            Format::Npy => {
                let array = Array::open(file, context)?;
                let (rows, width) = (array.shape[0], array.width());
                (
                    counting(rows).collect(),
                    Matrix::new(rows, width, array.load(context)?)?,
                )
            }
            format if format.is_table() => return self.table(file, context),
            _ => bail!("a signal's file must be a table, .npy or WAV; convert it, or check --kind"),
        };
        let width = readings.columns();
        let picks = self.choice.pick(
            &Names::numbered("v", width),
            &(0..width).collect::<Vec<_>>(),
        )?;
        let values = columns::select(readings.into_values(), width, &columns::places_of(&picks));
        Ok(Recording {
            axis,
            values,
            channels: columns::names_of(&picks),
            named: false,
        })
    }

    fn table(&self, file: &Source, context: &Context) -> Result<Recording> {
        let settings = self.settings;
        let mut table = Table::open(file, &settings.dialect, &self.known, context)?;
        let mut roles = Roles::of_one(&table)?;
        let time = roles.claim(&settings.time, &TIME, "time", self.needs_time)?;
        let picks = self.choice.pick(&roles.names, &roles.free)?;
        let (mut axis, mut values) = (Axis::new(settings.dialect.dates), Vec::new());
        while let Some(row) = table.next()? {
            match time {
                Some(time) => place(row, time, &mut axis)?,
                None => axis.push_number((values.len() / picks.len()) as f64)?,
            }
            for &(column, _) in &picks {
                let value = row.number(column)?;
                ensure!(
                    !value.is_nan() || settings.missing != Some(Missing::Refuse),
                    "{}",
                    row.missing(column, CURE)
                );
                values.push(value);
            }
        }
        axis.check_midnight(|_| 0, context);
        if time.is_none() {
            context
                .observer()
                .note("there is no column `t` or `time`, so the readings lie at 0, 1, 2 and so on");
        }
        Ok(Recording {
            axis: axis.finish(context)?,
            values,
            channels: columns::names_of(&picks),
            named: roles.names.named,
        })
    }
}
