//! The `.ts` format of sktime and aeon: a header of `@` lines, and then a line a signal, with
//! colons between its channels and before its label.

use mercer::data::{LARGEST, Task};
use mercer::{Context, Result};

use super::axis::Axis;
use super::table::is_missing;
use super::text::{self, Text};
use crate::limits;
use crate::settings::DateOrder;
use crate::wording::{counted, quoted};

/// The content of a file.
pub(crate) struct TimeSeries {
    pub(crate) channels: usize,
    /// Every reading of every signal, and the time of each.
    pub(crate) readings: Vec<Reading>,
    pub(crate) times: Vec<f64>,
    /// Where each signal's readings start, and where the last one's end.
    pub(crate) offsets: Vec<usize>,
    pub(crate) labels: Option<Vec<String>>,
    /// Whether the header declares the labels as classes or as numbers.
    pub(crate) task: Option<Task>,
}

#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) channel: usize,
    /// NaN for a gap.
    pub(crate) value: f64,
}

/// What the header promises.
#[derive(Default)]
struct Header {
    is_complete: bool,
    has_labels: bool,
    task: Option<Task>,
    classes: Vec<String>,
    has_equal_lengths: bool,
    length: Option<usize>,
    channels: Option<usize>,
}

/// The rows so far.
struct Rows {
    axis: Axis,
    readings: Vec<Reading>,
    offsets: Vec<usize>,
    labels: Vec<String>,
    channels: Option<usize>,
    /// The fewest and the most readings that a channel has had.
    shortest: usize,
    longest: usize,
}

pub(crate) fn parse(text: Text, dates: Option<DateOrder>, context: &Context) -> Result<TimeSeries> {
    let mut header = Header::default();
    let mut rows = Rows {
        axis: Axis::new(dates),
        readings: Vec::new(),
        offsets: vec![0],
        labels: Vec::new(),
        channels: None,
        shortest: usize::MAX,
        longest: 0,
    };
    text.for_each_line(|line| {
        match line[0] {
            b'#' | b'%' => {}
            _ if header.is_complete => rows.add_line(&text::decode(line), header.has_labels)?,
            b'@' => header.add_line(&text::decode(&line[1..])),
            _ => bail!(
                "data comes before the line `@data`; add that line, or rename a file that is no .ts"
            ),
        }
        // A reading takes a time, a channel and a value.
        limits::check_memory(3 * rows.readings.len(), context)
    })?;
    let Some(channels) = rows.channels else {
        bail!("the file is empty of signals; it needs some after `@data`")
    };
    header.warn_of_broken_promises(&rows, channels, context);
    Ok(TimeSeries {
        channels,
        readings: rows.readings,
        times: rows.axis.finish(context)?,
        offsets: rows.offsets,
        labels: header.has_labels.then_some(rows.labels),
        task: header.task,
    })
}

impl Header {
    fn add_line(&mut self, line: &str) {
        let mut words = line.split_whitespace();
        let keyword = words.next().unwrap_or("").to_lowercase();
        let value = words.next().unwrap_or("");
        let is_true = value.eq_ignore_ascii_case("true");
        match keyword.as_str() {
            "classlabel" if is_true => {
                self.has_labels = true;
                self.classes = words.map(str::to_lowercase).collect();
                // Some writers say `@classLabel true` of numbers too, but then list no classes.
                if !self.classes.is_empty() {
                    self.task = Some(Task::Classify);
                }
            }
            "targetlabel" if is_true => {
                self.has_labels = true;
                self.task = Some(Task::Regress);
            }
            "equallength" => self.has_equal_lengths = is_true,
            "serieslength" => self.length = value.parse().ok(),
            "dimension" | "dimensions" => self.channels = value.parse().ok(),
            "univariate" if is_true => self.channels = Some(1),
            "data" => self.is_complete = true,
            _ => {}
        }
    }

    fn warn_of_broken_promises(&self, rows: &Rows, channels: usize, context: &Context) {
        let warn = |what: String| context.warn(format!("the header {what}; the rows are trusted"));
        let Rows {
            shortest, longest, ..
        } = *rows;
        if self.has_equal_lengths {
            if shortest < longest {
                warn(format!(
                    "promises equal lengths, but they run from {shortest} to {longest}"
                ));
            } else if let Some(length) = self.length.filter(|&length| length != longest) {
                warn(format!(
                    "promises a length of {length}, but the rows have {longest}"
                ));
            }
        }
        if let Some(promised) = self.channels.filter(|&promised| promised != channels) {
            let promised = counted(promised, "channel");
            warn(format!("promises {promised}, but the rows have {channels}"));
        }
        let is_unlisted =
            |label: &&String| !label.is_empty() && !self.classes.contains(&label.to_lowercase());
        if !self.classes.is_empty()
            && let Some(label) = rows.labels.iter().find(is_unlisted)
        {
            warn(format!("does not list the class {}", quoted(label)));
        }
    }
}

impl Rows {
    fn add_line(&mut self, line: &str, has_label: bool) -> Result<()> {
        let mut fields = split_fields(line);
        if has_label {
            let label = fields.pop().unwrap_or_default();
            ensure!(
                !fields.is_empty() && !label.contains(','),
                "the row has no label after a colon; it may be cut short"
            );
            let label = if label == "?" { "" } else { label };
            self.labels.push(label.to_owned());
        }
        let expected = *self.channels.get_or_insert(fields.len());
        ensure!(
            fields.len() == expected,
            "the row has ",
            counted(fields.len(), "channel"),
            ", but the first has {expected}; mend it"
        );
        for (channel, field) in fields.into_iter().enumerate() {
            let start = self.readings.len();
            if field.starts_with('(') {
                self.add_pairs(channel, field)?;
            } else {
                self.add_values(channel, field)?;
            }
            let length = self.readings.len() - start;
            self.shortest = self.shortest.min(length);
            self.longest = self.longest.max(length);
        }
        self.offsets.push(self.readings.len());
        Ok(())
    }

    /// Adds `value,value,...`, which lie at 0, 1, 2 and so on.
    fn add_values(&mut self, channel: usize, field: &str) -> Result<()> {
        for (time, value) in field.split(',').enumerate() {
            self.axis.push_number(time as f64)?;
            let value = parse_number(value)?;
            self.readings.push(Reading { channel, value });
        }
        Ok(())
    }

    /// Adds `(time,value),(time,value),...`.
    fn add_pairs(&mut self, channel: usize, field: &str) -> Result<()> {
        for pair in field.split_inclusive(')') {
            let inner = pair
                .trim_start_matches([',', ' '])
                .strip_prefix('(')
                .and_then(|rest| rest.strip_suffix(')'));
            let Some((time, value)) = inner.and_then(|inner| inner.rsplit_once(',')) else {
                bail!(quoted(pair), " is no `(time,value)` pair; mend it");
            };
            match parse_number(time) {
                Ok(time) if !time.is_nan() => self.axis.push_number(time)?,
                _ => self.axis.push_text(time.trim())?,
            }
            let value = parse_number(value)?;
            self.readings.push(Reading { channel, value });
        }
        Ok(())
    }
}

/// Cuts a line at its colons, but for those of time stamps in brackets.
fn split_fields(line: &str) -> Vec<&str> {
    let mut is_in_brackets = false;
    let is_separator = |character| {
        is_in_brackets = (is_in_brackets || character == '(') && character != ')';
        character == ':' && !is_in_brackets
    };
    line.split(is_separator).map(str::trim).collect()
}

fn parse_number(text: &str) -> Result<f64> {
    match fast_float2::parse::<f64, _>(text.trim()) {
        Ok(value) if value.abs() <= LARGEST => Ok(value),
        _ if is_missing(text.trim().as_bytes()) => Ok(f64::NAN),
        _ => bail!(
            quoted(text),
            " is no finite number of size up to {LARGEST:e}; mend it, or write `?` for a gap"
        ),
    }
}
