//! Signals in a table: long, a row a reading, or wide, a row a signal.

use mercer::Result;
use mercer::data::{Inputs, Matrix, Signals};

use super::features::{Features, Gaps};
use super::{Grouping, Layout, Span};
use crate::columns::{self, Choice, Names};
use crate::error::{counted, listed, quoted};
use crate::examples::{About, Examples};
use crate::job::{DIALECT, Job, ROLES};
use crate::settings::Missing;
use crate::table::{Axis, Header, Row};

/// The usual names of the axis.
pub(super) const TIME: [&str; 2] = ["t", "time"];

/// Readings on their way to being signals.
pub(crate) struct Readings {
    pub(crate) axis: Vec<f64>,
    pub(crate) values: Vec<f64>,
    pub(crate) offsets: Vec<usize>,
}

pub(super) fn read(mut layout: Layout) -> Result<Examples> {
    let job = layout.job;
    job.accept("signals", &[DIALECT, ROLES, "columns time dates"])?;
    let time = layout
        .roles
        .claim(&job.settings.time, &TIME, "time", job.is_given("time"))?;
    let is_long = layout.roles.id.is_some_and(|id| {
        let ids: rustc_hash::FxHashSet<_> =
            layout.table.sample().map(|row| row.bytes(id)).collect();
        2 * ids.len() <= layout.table.sample().len()
    });
    if time.is_none() && !is_long {
        return wide(layout);
    }
    let (is_waived, columns) = (
        job.settings.time.as_deref() == Some(""),
        layout.roles.names.listed(),
    );
    ensure!(
        time.is_some() || is_waived,
        "there is no column `t` or `time` for the axis; give --time one of {columns}, or --time '' to count the rows"
    );
    layout.mix("signal", Span::Many)?;
    let mut features = Features::numbers(layout.values(&job.choice())?, gaps(job));
    let mut axis = Axis::new(job.settings.dialect.dates);
    let scanned = layout.scan(Span::Many, &mut features, |row, _| {
        time.map_or(Ok(()), |time| place(row, time, &mut axis))
    })?;
    axis.check_midnight(|row| scanned.owners[row], job.context);
    let grouping = Grouping::new(&scanned.owners);
    let axis = match time {
        Some(_) => grouping.apply(axis.finish(job.context)?, 1),
        None => grouping
            .offsets
            .windows(2)
            .flat_map(|ends| counting(ends[1] - ends[0]))
            .collect(),
    };
    let (values, columns) = features.finish(scanned.values, job)?;
    let values = grouping.apply(values.into_values(), columns.len());
    Readings {
        axis,
        values,
        offsets: grouping.offsets,
    }
    .assemble(columns, scanned.about, job)
}

/// A signal may have gaps, which joining its readings fills better than a mean would.
fn gaps(job: &Job) -> Gaps {
    job.settings
        .missing
        .filter(|&missing| missing != Missing::Impute)
        .map_or(Gaps::Kept, Gaps::Handled)
}

pub(super) fn place(row: Row, column: usize, axis: &mut Axis) -> Result<()> {
    let pushed = match row.number(column) {
        Ok(value) if value.is_nan() => {
            return Err(row.missing(column, "every reading needs its place on the axis"));
        }
        Ok(value) => axis.push_number(value),
        Err(error) if row.is_numeric(column) => return Err(error),
        Err(_) => axis.push_text(&row.text(column)),
    };
    pushed.map_err(|error| row.error(column, &error.to_string()))
}

pub(super) fn counting(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(|place| place as f64)
}

fn wide(mut layout: Layout) -> Result<Examples> {
    let job = layout.job;
    layout.mix("signal", Span::One)?;
    let header = &layout.table.header;
    let (picks, axis) = layout.wide(|headings| {
        headings_as_axis(headings, header, job)
            .or_else(|| headings_as_axis(&without_words(headings)?, header, job))
    })?;
    if axis.is_none() && header.named {
        let headings = columns::names_of(&picks);
        check_dates(&headings, job)?;
        warn_of_strays(&headings, header, job);
        job.note("the header is no axis, so the readings lie at 0, 1, 2 and so on");
    }
    let mut features = Features::numbers(picks, gaps(job));
    let scanned = layout.scan(Span::One, &mut features, |_, _| Ok(()))?;
    from_rows(
        &features.finish(scanned.values, job)?.0,
        axis,
        scanned.about,
        job,
    )
}

/// A row of `readings` a signal. Missing values at its end are padding.
pub(super) fn from_rows(
    readings: &Matrix,
    axis: Option<Vec<f64>>,
    about: About,
    job: &Job,
) -> Result<Examples> {
    let grid = axis.unwrap_or_else(|| counting(readings.columns()).collect());
    let (mut axis, mut values, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
    for row in readings.iter() {
        let length = row
            .iter()
            .rposition(|value| !value.is_nan())
            .map_or(0, |last| last + 1);
        axis.extend_from_slice(&grid[..length]);
        values.extend_from_slice(&row[..length]);
        offsets.push(axis.len());
    }
    let choice = Choice {
        columns: Vec::new(),
        drop: Vec::new(),
        ..job.choice()
    };
    Readings {
        axis,
        values,
        offsets,
    }
    .choose(1, &choice, about, job)
}

/// The axis that headings spell as numbers or dates, if they rise or fall throughout.
pub(super) fn headings_as_axis(
    headings: &[String],
    header: &Header,
    job: &Job,
) -> Option<Vec<f64>> {
    let mut axis = Axis::new(job.settings.dialect.dates);
    for heading in headings {
        let number = header
            .number(heading)
            .or_else(|| heading.replace(',', ".").parse().ok());
        match number {
            Some(number) => axis.push_number(number).ok()?,
            None => axis.push_text(heading).ok()?,
        }
    }
    let axis = axis.finish(&job.quiet()).ok()?;
    (axis.len() > 1 && (axis.is_sorted_by(|a, b| a < b) || axis.is_sorted_by(|a, b| a > b)))
        .then_some(axis)
}

/// Names the few words, such as `moisture` beside wavelengths, that keep a header of numbers from being an axis.
pub(super) fn warn_of_strays(headings: &[String], header: &Header, job: &Job) {
    let (places, strays): (Vec<_>, Vec<_>) = headings
        .iter()
        .cloned()
        .partition(|heading| header.number(heading).is_some_and(f64::is_finite));
    if !strays.is_empty()
        && places.len() >= 10 * strays.len()
        && headings_as_axis(&places, header, job).is_some()
    {
        job.warn(&format!(
            "the header would be an axis but for {}; to read signals on it, mend that, or give --drop or --covariates",
            listed(&strays)
        ));
    }
}

/// Refuses headings that are all dates, if they can be read in two ways.
pub(super) fn check_dates(headings: &[String], job: &Job) -> Result<()> {
    let mut dates = Axis::new(job.settings.dialect.dates);
    if headings
        .iter()
        .all(|heading| dates.push_text(heading).is_ok())
    {
        dates.finish(&job.quiet())?;
    }
    Ok(())
}

/// Headings such as `t0` or `850 nm` without the words, if all have the same.
fn without_words(headings: &[String]) -> Option<Vec<String>> {
    let first = headings.first()?;
    let (start, end) = (
        first.find(|c: char| c.is_ascii_digit())?,
        first.rfind(|c: char| c.is_ascii_digit())?,
    );
    let (before, after) = (&first[..start], &first[end + 1..]);
    headings
        .iter()
        .map(|heading| {
            Some(
                heading
                    .strip_prefix(before)?
                    .strip_suffix(after)?
                    .to_owned(),
            )
        })
        .collect()
}

impl Readings {
    /// Chooses among `width` channels that have no names.
    pub(crate) fn choose(
        mut self,
        width: usize,
        choice: &Choice,
        about: About,
        job: &Job,
    ) -> Result<Examples> {
        let picks = choice.pick(
            &Names::numbered("v", width),
            &(0..width).collect::<Vec<_>>(),
        )?;
        self.values = columns::select(self.values, width, &columns::places_of(&picks));
        job.learn().made_up = true;
        self.assemble(columns::names_of(&picks), about, job)
    }

    /// Checks here, where examples have names, what [`Signals::new`] would check by number.
    pub(super) fn assemble(
        self,
        columns: Vec<String>,
        about: About,
        job: &Job,
    ) -> Result<Examples> {
        let Self {
            axis,
            values,
            offsets,
        } = self;
        let width = columns.len();
        for (example, ends) in offsets.windows(2).enumerate() {
            job.context.check()?;
            let mut own = axis[ends[0]..ends[1]].to_vec();
            own.sort_by(f64::total_cmp);
            if let Some([at, _]) = own.windows(2).find(|pair| pair[0] == pair[1]) {
                let cure =
                    "keep one or average them, or give --kind distribution if the rows are points";
                bail!(
                    "{} has two readings at {at} on the axis; {cure}",
                    about.name(example)
                );
            }
            for (channel, name) in columns.iter().enumerate() {
                let own = || (ends[0]..ends[1]).map(|row| values[row * width + channel]);
                let fault = match job.settings.missing {
                    _ if own().all(f64::is_nan) => {
                        "no reading; drop the example, or --drop the channel"
                    }
                    Some(Missing::Refuse) if own().any(f64::is_nan) => {
                        "a missing value; fill it in, or omit --missing"
                    }
                    _ => continue,
                };
                bail!(
                    "{}, channel {}, has {fault}",
                    about.name(example),
                    quoted(name)
                );
            }
        }
        if let Some(row) = values
            .iter()
            .position(|value| value.is_nan())
            .map(|at| at / width)
        {
            let gaps = counted(
                values.iter().filter(|value| value.is_nan()).count(),
                "missing value",
            );
            let (example, at) = (
                about.name(offsets.partition_point(|&start| start <= row) - 1),
                axis[row],
            );
            job.warn(&format!(
                "took {gaps} as gaps in the signals, the first in {example} at {at} (see --missing)"
            ));
        }
        job.learn().values = columns.clone();
        let signals = Signals::new(
            axis,
            Matrix::new(values.len() / width, width, values)?,
            offsets,
        )?;
        Ok(Examples {
            inputs: Inputs::Signals(signals),
            columns,
            about,
        })
    }
}
