//! Flow cytometry files, FCS 2.0 to 3.2, in list mode.

mod channels;
mod keywords;
mod spillover;

use std::io::{Read, Seek, SeekFrom};

use mercer::{Context, Result};

use self::channels::Channel;
use self::keywords::Keywords;
use self::spillover::Unmixing;
pub(crate) use self::spillover::{Compensation, Spillover};
use crate::columns::Names;
use crate::error::{listed, quoted, unreadable};
use crate::formats::scalar::Scalar;
use crate::source::{Seekable, Source};

pub(crate) struct Fcs {
    pub(crate) events: usize,
    channels: Vec<Channel>,
    keywords: Keywords,
    file: Box<dyn Seekable>,
    big_endian: bool,
    unmixing: Option<Unmixing>,
    passed: usize,
    bytes: Vec<u8>,
}

impl Fcs {
    pub(crate) fn open(source: &Source, context: &Context) -> Result<Self> {
        let (mut file, length) = source.seekable(context)?;
        let mut head = [0; 58];
        file.read_exact(&mut head).map_err(unreadable)?;
        ensure!(
            head.starts_with(b"FCS"),
            "it does not start with `FCS`, so it is no FCS file; export it again"
        );
        ensure!(
            matches!(head[3], b'2' | b'3'),
            "only FCS 2.0 to 3.2 are supported; export it as one of those"
        );
        let offset = |place: usize| {
            String::from_utf8_lossy(&head[10 + 8 * place..][..8])
                .trim()
                .parse()
                .unwrap_or(0)
        };
        let keywords = Keywords::read(&mut file, (offset(0), offset(1)), length)?;
        let mode = keywords.get("$MODE").unwrap_or("L");
        ensure!(
            mode.eq_ignore_ascii_case("L"),
            "its $MODE is {}, which holds no events; export list mode",
            quoted(mode)
        );
        let big_endian = match keywords.require("$BYTEORD")?.replace(' ', "").as_str() {
            "1" | "1,2" | "1,2,3,4" | "1,2,3,4,5,6,7,8" => false,
            "2,1" | "4,3,2,1" | "8,7,6,5,4,3,2,1" => true,
            other => bail!(
                "the byte order {} is not supported; export it as FCS 3.1",
                quoted(other)
            ),
        };
        let channels = channels::read(&keywords, context)?;
        let row: usize = channels.iter().map(|channel| channel.scalar.size()).sum();
        let (start, events) = locate(
            (offset(2), offset(3)),
            &keywords,
            row as u64,
            length,
            context,
        )?;
        if keywords.whole("$NEXTDATA").is_some_and(|next| next > 0) {
            context
                .observer()
                .warn("the file holds several data sets, and only the first is read");
        }
        file.seek(SeekFrom::Start(start)).map_err(unreadable)?;
        Ok(Self {
            events,
            channels,
            keywords,
            file,
            big_endian,
            unmixing: None,
            passed: 0,
            bytes: Vec::new(),
        })
    }

    /// The channels, with their markers as second names.
    pub(crate) fn names(&self) -> Names {
        let (names, markers) = self
            .channels
            .iter()
            .map(|c| (c.name.clone(), c.marker.clone()))
            .unzip();
        Names::new(names, markers, true)
    }

    pub(crate) fn marker(&self, channel: usize) -> &str {
        &self.channels[channel].marker
    }

    /// The channels that measure cells, which time does not.
    pub(crate) fn measurements(&self) -> Vec<usize> {
        (0..self.channels.len())
            .filter(|&channel| !self.channels[channel].is_time)
            .collect()
    }

    /// Whether the names of its channels say that it is compensated.
    pub(crate) fn is_compensated(&self) -> bool {
        self.channels.iter().any(|channel| channel.is_compensated)
    }

    /// Compensates the events that are read from now on, and says whether there is anything to do.
    pub(crate) fn compensate(&mut self, how: &Compensation, context: &Context) -> Result<bool> {
        let done: Vec<&str> = self
            .channels
            .iter()
            .filter(|c| c.is_compensated)
            .map(|c| c.name.as_str())
            .collect();
        let warn = |why: &str| {
            context
                .observer()
                .warn(&format!("{why}, so it is not compensated again"))
        };
        let matrix = match how {
            Compensation::None => return Ok(false),
            _ if !done.is_empty() => {
                warn(&format!(
                    "the channels {} are marked as compensated",
                    listed(done)
                ));
                return Ok(false);
            }
            Compensation::Given(matrix) => matrix.clone(),
            Compensation::Own => match Spillover::of(&self.keywords)? {
                Some(matrix) if !matrix.is_identity() => matrix,
                _ => {
                    warn("it has no spillover matrix, or the identity, as a compensated file has");
                    return Ok(false);
                }
            },
        };
        self.unmixing = Some(matrix.unmixing(&self.names())?);
        Ok(true)
    }

    /// Appends up to `rows` more events to `out`, with all channels, as scale values.
    pub(crate) fn read(&mut self, rows: usize, out: &mut Vec<f64>) -> Result<()> {
        let (rows, first, width) = (
            rows.min(self.events - self.passed),
            out.len(),
            self.channels.len(),
        );
        let row: usize = self
            .channels
            .iter()
            .map(|channel| channel.scalar.size())
            .sum();
        self.bytes.resize(rows * row, 0);
        self.file.read_exact(&mut self.bytes).map_err(unreadable)?;
        self.passed += rows;
        if self
            .channels
            .iter()
            .all(|channel| channel.scalar == Scalar::Single)
        {
            Scalar::Single.decode_all(&self.bytes, self.big_endian, out);
        } else {
            let mut rest = self.bytes.as_slice();
            out.extend(
                self.channels
                    .iter()
                    .cycle()
                    .take(rows * width)
                    .map(|channel| {
                        let own;
                        (own, rest) = rest.split_at(channel.scalar.size());
                        channel.scalar.decode(own, self.big_endian, channel.mask)
                    }),
            );
        }
        for (place, channel) in self
            .channels
            .iter()
            .enumerate()
            .filter(|(_, channel)| channel.is_scaled())
        {
            out[first..]
                .iter_mut()
                .skip(place)
                .step_by(width)
                .for_each(|value| *value = channel.scale(*value));
        }
        if let Some(unmixing) = &self.unmixing {
            unmixing.apply(&mut out[first..], width);
        }
        Ok(())
    }
}

/// Where the events start, and how many there are. The header and the keywords both say, and either may be wrong.
fn locate(
    header: (u64, u64),
    keywords: &Keywords,
    row: u64,
    length: u64,
    context: &Context,
) -> Result<(u64, usize)> {
    let stated = (
        keywords.whole("$BEGINDATA").unwrap_or(0),
        keywords.whole("$ENDDATA").unwrap_or(0),
    );
    let spans = [stated, header]
        .into_iter()
        .filter(|&(start, _)| start >= 58);
    let size = |(start, end): (u64, u64)| end.saturating_add(1).saturating_sub(start);
    let total = keywords.whole("$TOT");
    let misfit = |span| {
        total.map_or(size(span) % row, |total| {
            size(span).abs_diff(total.saturating_mul(row))
        })
    };
    let Some(span) = spans.min_by_key(|&span| misfit(span)) else {
        bail!("neither the header nor $BEGINDATA says where the events are; export the file again");
    };
    let events = total.unwrap_or(size(span) / row);
    ensure!(events > 0, "the file is empty of events; drop it");
    let (needed, present) = (events.saturating_mul(row), length.saturating_sub(span.0));
    ensure!(
        needed <= present,
        "the file is cut short (truncated): {events} events need {needed} bytes, and it has {present}; copy it again"
    );
    ensure!(
        span.1 == 0 || misfit(span) < row.max(2) || (misfit(span) < 512 && size(span) > needed),
        "the offsets give {} bytes of events, but $TOT and $PnB give {needed}; export the file again",
        size(span)
    );
    if misfit(span) > 0 {
        context.observer().warn(
            "the end offset of the data is wrong, so the number of events and their width decide",
        );
    } else if span != header {
        context.observer().warn(
            "the header has no fit data offsets, so those of $BEGINDATA and $ENDDATA are used",
        );
    }
    Ok((span.0, events as usize))
}
