//! The `.ts` format of sktime and aeon: a line a signal, with colons between its channels and before its label.

use mercer::Result;
use mercer::data::LARGEST;

use crate::error::{counted, quoted};
use crate::examples::{About, Examples};
use crate::job::{self, Job};
use crate::layouts::signals::Readings;
use crate::source::Source;
use crate::table::{Axis, is_missing};
use crate::text::{self, Text};

/// What the header says.
#[derive(Default)]
struct Promises {
    labelled: bool,
    classes: Vec<String>,
    equal_lengths: bool,
    length: Option<usize>,
    channels: Option<usize>,
}

struct Parser {
    axis: Axis,
    /// The channel and value of each reading, and where each signal's start.
    readings: Vec<(usize, f64)>,
    starts: Vec<usize>,
    labels: Vec<String>,
    channels: Option<usize>,
    /// The shortest and the longest channel.
    lengths: (usize, usize),
}

pub(crate) fn read(source: &Source, job: &Job) -> Result<Examples> {
    job.accept("a .ts file", &["encoding columns drop dates missing"])?;
    let (mut promises, mut in_data) = (Promises::default(), false);
    let (axis, (readings, labels)) = (Axis::new(job.settings.dialect.dates), Default::default());
    let mut parser = Parser {
        axis,
        readings,
        starts: vec![0],
        labels,
        channels: None,
        lengths: (usize::MAX, 0),
    };
    text::for_each_line(
        Text::open(source, job.settings.dialect.encoding, job.context)?,
        |line| {
            match line[0] {
                b'#' | b'%' => {}
                b'@' if !in_data => in_data = promises.add(&text::decode(&line[1..])),
                _ if in_data => parser.add(&text::decode(line), promises.labelled)?,
                _ => bail!(
                    "data comes before the line `@data`; add that line, or rename a file that is no .ts"
                ),
            }
            job::afford(3 * parser.readings.len(), job.context)
        },
    )?;
    let Some(channels) = parser.channels else {
        bail!("the file is empty of signals; it needs some after `@data`")
    };
    promises.check(&parser, channels, job);

    let stamps = parser.axis.finish(job.context)?;
    let (mut axis, mut values, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
    for (signal, ends) in parser.starts.windows(2).enumerate() {
        job.context.check()?;
        let mut order: Vec<usize> = (ends[0]..ends[1]).collect();
        order.sort_by(|&a, &b| stamps[a].total_cmp(&stamps[b]));
        for moment in order.chunk_by(|&a, &b| stamps[a] == stamps[b]) {
            let (row, at) = (values.len(), stamps[moment[0]]);
            job::afford(row + channels, job.context)?;
            values.resize(row + channels, f64::NAN);
            axis.push(at);
            for (channel, value) in moment.iter().map(|&reading| parser.readings[reading]) {
                ensure!(
                    values[row + channel].is_nan(),
                    "example {signal} has two readings at {at}; keep one"
                );
                values[row + channel] = value;
            }
        }
        offsets.push(axis.len());
    }
    let about = About {
        labels: if promises.labelled {
            vec![parser.labels]
        } else {
            Vec::new()
        },
        ..About::default()
    };
    Readings {
        axis,
        values,
        offsets,
    }
    .choose(channels, &job.choice(), about, job)
}

impl Promises {
    /// Takes a line of the header, and says whether it is the last.
    fn add(&mut self, line: &str) -> bool {
        let mut words = line.split_whitespace();
        let (keyword, value) = (
            words.next().unwrap_or("").to_lowercase(),
            words.next().unwrap_or(""),
        );
        let holds = value.eq_ignore_ascii_case("true");
        match keyword.as_str() {
            "classlabel" | "targetlabel" if holds => {
                (self.labelled, self.classes) = (true, words.map(str::to_lowercase).collect())
            }
            "equallength" => self.equal_lengths = holds,
            "serieslength" => self.length = value.parse().ok(),
            "dimension" | "dimensions" => self.channels = value.parse().ok(),
            "univariate" if holds => self.channels = Some(1),
            _ => {}
        }
        keyword == "data"
    }

    fn check(&self, parser: &Parser, channels: usize, job: &Job) {
        let (shortest, longest) = parser.lengths;
        let trust = |what: String| job.warn(&format!("{what}; the rows are trusted"));
        if self.equal_lengths && shortest < longest {
            trust(format!(
                "the header promises equal lengths, but they run from {shortest} to {longest}"
            ));
        } else if let Some(length) = self
            .length
            .filter(|&length| self.equal_lengths && length != longest)
        {
            trust(format!(
                "the header promises a length of {length}, but the rows have {longest}"
            ));
        }
        if let Some(promised) = self.channels.filter(|&promised| promised != channels) {
            trust(format!(
                "the header promises {}, but the rows have {channels}",
                counted(promised, "channel")
            ));
        }
        let is_new =
            |label: &&String| !label.is_empty() && !self.classes.contains(&label.to_lowercase());
        if let Some(label) = parser
            .labels
            .iter()
            .find(is_new)
            .filter(|_| !self.classes.is_empty())
        {
            trust(format!(
                "the header does not list the class {}",
                quoted(label)
            ));
        }
    }
}

impl Parser {
    fn add(&mut self, line: &str, labelled: bool) -> Result<()> {
        // A time stamp in brackets may hold colons.
        let mut inside = false;
        let is_break = |c| {
            inside = (inside || c == '(') && c != ')';
            c == ':' && !inside
        };
        let mut channels: Vec<&str> = line.split(is_break).map(str::trim).collect();
        if labelled {
            let label = channels
                .pop()
                .filter(|label| !channels.is_empty() && !label.contains(','));
            let Some(label) = label else {
                bail!("the row has no label after a colon; it may be cut short")
            };
            self.labels
                .push(if label == "?" { "" } else { label }.to_owned());
        }
        let (count, first) = (channels.len(), *self.channels.get_or_insert(channels.len()));
        ensure!(
            count == first,
            "the row has {}, but the first has {first}; mend it",
            counted(count, "channel")
        );
        for (channel, text) in channels.into_iter().enumerate() {
            let start = self.readings.len();
            if text.starts_with('(') {
                self.add_stamped(channel, text)?;
            } else {
                for (place, value) in text.split(',').enumerate() {
                    self.axis.push_number(place as f64)?;
                    self.readings.push((channel, number(value)?));
                }
            }
            let length = self.readings.len() - start;
            self.lengths = (self.lengths.0.min(length), self.lengths.1.max(length));
        }
        self.starts.push(self.readings.len());
        Ok(())
    }

    fn add_stamped(&mut self, channel: usize, text: &str) -> Result<()> {
        for pair in text.split_inclusive(')') {
            let inner = pair
                .trim_start_matches([',', ' '])
                .strip_prefix('(')
                .and_then(|rest| rest.strip_suffix(')'));
            let Some((stamp, value)) = inner.and_then(|inner| inner.rsplit_once(',')) else {
                bail!("{} is no `(time,value)` pair; mend it", quoted(pair));
            };
            match number(stamp) {
                Ok(stamp) if !stamp.is_nan() => self.axis.push_number(stamp)?,
                _ => self.axis.push_text(stamp.trim())?,
            }
            self.readings.push((channel, number(value)?));
        }
        Ok(())
    }
}

fn number(text: &str) -> Result<f64> {
    match fast_float2::parse::<f64, _>(text.trim()) {
        Ok(value) if value.abs() <= LARGEST => Ok(value),
        _ if is_missing(text.trim().as_bytes()) => Ok(f64::NAN),
        _ => bail!(
            "{} is no finite number of size up to {LARGEST:e}; mend it, or write `?` for a gap",
            quoted(text)
        ),
    }
}
