//! Many signals in one file: a long table, a row a reading; a wide table, a row a signal; or `.ts`.

use mercer::data::Task;
use mercer::{Context, Result, setting};

use super::grouping::Grouping;
use super::headings;
use super::layout::Layout;
use super::readings::{self, Readings, TIME_NAMES, counting_axis};
use super::units::Worded;
use crate::job::Job;
use crate::limits;
use crate::readers::axis::Axis;
use crate::readers::source::Source;
use crate::readers::text::Text;
use crate::readers::ts::{self, Reading, TimeSeries};
use crate::schema::columns::{self, Selector};
use crate::schema::example_index::Span;
use crate::schema::features::{Features, Gaps};
use crate::schema::parts::{DatasetParts, Metadata};
use crate::schema::roles::Claim;
use crate::schema::ucr;
use crate::settings::Missing;

pub(super) fn read(mut layout: Layout) -> Result<DatasetParts> {
    let job = layout.job;
    job.allow_table_options("signals", &["columns", "time", "dates"])?;
    let time_column = layout.roles.claim(Claim {
        option: "time",
        name: &job.settings.time,
        is_required: job.is_given("time"),
        usual: &TIME_NAMES,
    })?;
    if time_column.is_none() {
        let table = &layout.table;
        let often_repeats = |id| 2 * table.distinct_in_sample(id) <= table.sample().len();
        if !layout.roles.id.is_some_and(often_repeats) {
            return read_wide(layout);
        }
        ensure!(
            job.settings.time.as_deref() == Some(""),
            "there is no column `t` or `time` for the axis",
            layout.roles.names.offer("time"),
            ", or ",
            setting("time").to(""),
            " to count the rows"
        );
    }
    read_long(layout, time_column)
}

/// A signal may have gaps, which joining its readings fills better than a mean would.
fn gaps(job: &Job) -> Gaps {
    match job.settings.missing {
        None | Some(Missing::Impute) => Gaps::Kept,
        Some(missing) => Gaps::Handled(missing),
    }
}

fn read_long(mut layout: Layout, time_column: Option<usize>) -> Result<DatasetParts> {
    let job = layout.job;
    layout.settle_inputs("signal", Span::ManyRows)?;
    let mut features = Features::numeric(layout.value_columns()?, gaps(job));
    let mut times = Axis::new(job.settings.dates);
    let scanned = layout.scan_with(Span::ManyRows, &mut features, &mut |row, _| {
        time_column.map_or(Ok(()), |column| {
            readings::push_time(row, column, &mut times)
        })
    })?;
    times.check_midnight(|row| scanned.example_of_row[row], job.context);

    let grouping = Grouping::new(&scanned.example_of_row);
    let axis = if time_column.is_some() {
        grouping.apply(times.finish(job.context)?, 1)
    } else {
        let lengths = grouping.offsets.windows(2).map(|ends| ends[1] - ends[0]);
        lengths.flat_map(counting_axis).collect()
    };
    let readings = Readings {
        axis,
        values: grouping.apply(scanned.values, features.len()),
        offsets: grouping.offsets,
    };
    readings.into_parts(features.names(), scanned.metadata, job)
}

fn read_wide(mut layout: Layout) -> Result<DatasetParts> {
    let job = layout.job;
    layout.settle_inputs("signal", Span::OneRow)?;
    let header = &layout.table.header;
    let wide = layout.wide_columns(|names| {
        headings::as_axis(names, header, job)
            .or_else(|| headings::as_axis(&Worded::of(names)?.numbers, header, job))
    })?;
    if wide.positions.is_some() {
        check_unit(&columns::names_of(&wide.columns), job)?;
    }
    if wide.positions.is_none() && header.named {
        let names = columns::names_of(&wide.columns);
        headings::check_dates(&names, job)?;
        headings::warn_of_stray_words(&names, header, job);
        job.note("the header is no axis, so the readings lie at 0, 1, 2 and so on");
    }
    let mut features = Features::numeric(wide.columns, gaps(job));
    let mut scanned = layout.scan(Span::OneRow, &mut features)?;
    if layout.roles.is_ucr && ucr::are_classes(&scanned.metadata.labels) {
        scanned.metadata.task = Some(Task::Classify);
    }
    let matrix = features.encode(scanned.values, job)?.matrix;
    readings::from_rows(&matrix, wide.positions, scanned.metadata, job)
}

/// Records the unit of the axis, and refuses another than the earlier data's. The ranges of two
/// units may overlap, as 1100 to 2500 nm and 600 to 4000 cm-1 do, so the numbers would not tell.
fn check_unit(headings: &[String], job: &Job) -> Result<()> {
    let Some(unit) = Worded::of(headings).and_then(|worded| worded.unit()) else {
        return Ok(());
    };
    let earlier_unit = job.earlier.as_ref().and_then(|it| it.axis_unit.as_deref());
    if let Some(expected) = earlier_unit.filter(|&expected| expected != unit) {
        bail!(
            "the header's axis is in {unit}, but the training data's was in {expected}; \
             convert the headings to {expected}"
        );
    }
    job.learn().axis_unit = Some(unit.to_owned());
    Ok(())
}

pub(super) fn read_ts(source: &Source, job: &Job) -> Result<DatasetParts> {
    let options = ["encoding", "columns", "drop", "dates", "missing"];
    job.allow_options("a .ts file", &options)?;
    let text = Text::open(source, job.settings.dialect.encoding, job.context)?;
    let series = ts::parse(text, job.settings.dates, job.context)?;
    let readings = merge_channels(&series, job.context)?;
    let mut metadata = Metadata::new(Vec::new(), series.labels);
    metadata.task = series.task;
    readings.select_channels(series.channels, &Selector::of(job), metadata, job)
}

/// Each channel has times of its own. A signal gets a row for every time that any of them has.
fn merge_channels(series: &TimeSeries, context: &Context) -> Result<Readings> {
    let times = &series.times;
    let mut merged = Readings::new();
    for (signal, ends) in series.offsets.windows(2).enumerate() {
        context.check()?;
        let mut order: Vec<usize> = (ends[0]..ends[1]).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        for simultaneous in order.chunk_by(|&a, &b| times[a] == times[b]) {
            let time = times[simultaneous[0]];
            let start = merged.values.len();
            limits::check_memory(start + series.channels, context)?;
            merged.values.resize(start + series.channels, f64::NAN);
            merged.axis.push(time);
            for &index in simultaneous {
                let Reading { channel, value } = series.readings[index];
                let slot = &mut merged.values[start + channel];
                ensure!(
                    slot.is_nan(),
                    "example {signal} has two readings at {time}; keep one"
                );
                *slot = value;
            }
        }
        merged.offsets.push(merged.axis.len());
    }
    Ok(merged)
}
