//! Flow cytometry files, FCS 2.0 to 3.2, in list mode.
//!
//! A header of fixed size says where two segments lie: TEXT, whose keywords describe the channels,
//! and DATA, with a row of numbers for each event (a cell, as a rule).

mod channels;
mod copy;
mod keywords;
mod segment;

use std::io::{Read, Seek, SeekFrom};

use mercer::{Context, Result, setting};

pub(crate) use self::channels::Channel;
use self::keywords::Keywords;
use self::segment::{HEADER_BYTES, Segment};
use super::scalar::Scalar;
use super::source::{Seekable, Source};
use super::spillover::Spillover;
use crate::error::unreadable;
use crate::wording::quoted;

/// Where in the header the offsets of each segment are.
const TEXT_OFFSETS: usize = 10;
const DATA_OFFSETS: usize = 26;

/// Writers may pad the DATA segment to a whole disk block.
const BLOCK_BYTES: u64 = 512;

pub(crate) struct Fcs {
    pub(crate) events: usize,
    pub(crate) channels: Vec<Channel>,
    keywords: Keywords,
    file: Box<dyn Seekable>,
    big_endian: bool,
    /// Whether each number of four bytes has its two halves the other way round.
    swaps_halves: bool,
    events_read: usize,
    buffer: Vec<u8>,
}

impl Fcs {
    pub(crate) fn open(source: &Source, context: &Context) -> Result<Self> {
        let (mut file, length) = source.open_seekable(context)?;
        let mut header = [0; HEADER_BYTES as usize];
        file.read_exact(&mut header).map_err(unreadable)?;
        ensure!(
            header.starts_with(b"FCS"),
            "it does not start with `FCS`, so it is no FCS file; export it again"
        );
        ensure!(
            matches!(header[3], b'2' | b'3'),
            "only FCS 2.0 to 3.2 are supported; export it as one of those"
        );
        let keywords = Keywords::read(&mut *file, Segment::parse(&header[TEXT_OFFSETS..]), length)?;
        let mode = keywords.get("$MODE").unwrap_or("L");
        ensure!(
            mode.eq_ignore_ascii_case("L"),
            "its $MODE is ",
            quoted(mode),
            ", which holds no events; export list mode"
        );
        let channels = channels::read(&keywords, context)?;
        let (big_endian, swaps_halves) = byte_order(&keywords, &channels)?;
        let data = Segment::parse(&header[DATA_OFFSETS..]);
        let event_size = event_size(&channels) as u64;
        let (start, events) = locate_events(data, &keywords, event_size, length, context)?;
        if keywords.integer("$NEXTDATA").is_some_and(|next| next > 0) {
            context.warn("the file holds several data sets, and only the first is read");
        }
        file.seek(SeekFrom::Start(start)).map_err(unreadable)?;
        Ok(Self {
            events,
            channels,
            keywords,
            file,
            big_endian,
            swaps_halves,
            events_read: 0,
            buffer: Vec::new(),
        })
    }

    /// The file's own matrix. Its keyword holds a count, that many channels, and then the rows.
    pub(crate) fn spillover(&self) -> Result<Option<Spillover>> {
        let keys = ["$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER", "$COMP"];
        let with_text = |key| Some((key, self.keywords.get(key)?));
        let Some((key, text)) = keys.into_iter().find_map(with_text) else {
            return Ok(None);
        };
        let Some(matrix) = self.parse_spillover(text) else {
            // The $COMP of FCS 3.0 names no channels, and vendors differ on what its numbers mean.
            bail!(
                "its spillover matrix under {key} is damaged or names no channels; give one with ",
                setting("spillover").to("FILE")
            );
        };
        Ok(Some(matrix))
    }

    fn parse_spillover(&self, text: &str) -> Option<Spillover> {
        let mut items = text.trim_end_matches(',').split(',').map(str::trim);
        let size: usize = items.next()?.parse().ok()?;
        let mut channels = Vec::new();
        for _ in 0..size {
            // Some instruments give the channel's number in place of its name.
            let channel = items.next()?;
            let name = self.keywords.get(&format!("$P{channel}N"));
            channels.push(name.unwrap_or(channel).to_owned());
        }
        let values = items.map(|value| value.parse().ok());
        let values: Vec<f64> = values.collect::<Option<_>>()?;
        (values.len() == size * size).then_some(Spillover { channels, values })
    }

    /// The technique that the file is from, and the arcsinh cofactor that is usual for it.
    pub(crate) fn usual_cofactor(&self) -> (&'static str, u32) {
        let instrument = self.keywords.get("$CYT").unwrap_or("").to_lowercase();
        let is_one_of = |names: &[&str]| names.iter().any(|name| instrument.contains(name));
        // A mass cytometer names its channels after isotopes, as in `Nd142Di` or `(Nd142)Dd`.
        let is_isotope = |it: &Channel| it.name.ends_with("Di") || it.name.ends_with("Dd");
        if is_one_of(&["cytof", "helios", "dvs"]) || self.channels.iter().any(is_isotope) {
            ("mass cytometry", 5)
        } else if is_one_of(&["aurora", "northern lights"]) {
            ("spectral flow cytometry", 6000)
        } else {
            ("flow cytometry", 150)
        }
    }

    /// Reads the bytes of the next `count` events, with each number plainly little- or big-endian.
    fn fill_buffer(&mut self, count: usize) -> Result<()> {
        self.buffer.resize(count * event_size(&self.channels), 0);
        self.file.read_exact(&mut self.buffer).map_err(unreadable)?;
        self.events_read += count;
        if self.swaps_halves {
            let mut start = 0;
            for channel in self
                .channels
                .iter()
                .cycle()
                .take(count * self.channels.len())
            {
                let size = channel.scalar.size();
                if size == 4 {
                    self.buffer[start..start + size].rotate_left(2);
                }
                start += size;
            }
        }
        Ok(())
    }

    /// Appends up to `count` more events to `out`, with all channels, as scale values.
    pub(crate) fn read(&mut self, count: usize, out: &mut Vec<f64>) -> Result<()> {
        let count = count.min(self.events - self.events_read);
        self.fill_buffer(count)?;

        let channels = &self.channels;
        let first = out.len();
        if channels.iter().all(|each| each.scalar == Scalar::Single) {
            Scalar::Single.decode_all(&self.buffer, self.big_endian, out);
        } else {
            let mut rest = self.buffer.as_slice();
            out.reserve(count * channels.len());
            for _ in 0..count {
                for channel in channels {
                    let bytes;
                    (bytes, rest) = rest.split_at(channel.scalar.size());
                    out.push(channel.scalar.decode(bytes, self.big_endian, channel.mask));
                }
            }
        }
        for (column, channel) in channels.iter().enumerate() {
            if channel.is_scaled() {
                for event in out[first..].chunks_exact_mut(channels.len()) {
                    event[column] = channel.scale(event[column]);
                }
            }
        }
        Ok(())
    }
}

/// The bytes of one event.
fn event_size(channels: &[Channel]) -> usize {
    channels.iter().map(|channel| channel.scalar.size()).sum()
}

/// Whether numbers are big-endian, and whether the halves of those of four bytes must be swapped
/// first. The mixed orders are those of the PDP-11 and its mirror image.
fn byte_order(keywords: &Keywords, channels: &[Channel]) -> Result<(bool, bool)> {
    let has_halves = |channel: &Channel| matches!(channel.scalar.size(), 1 | 2 | 4);
    let can_mix = channels.iter().all(has_halves);
    match keywords.require("$BYTEORD")?.replace(' ', "").as_str() {
        "1" | "1,2" | "1,2,3,4" | "1,2,3,4,5,6,7,8" => Ok((false, false)),
        "2,1" | "4,3,2,1" | "8,7,6,5,4,3,2,1" => Ok((true, false)),
        "3,4,1,2" if can_mix => Ok((false, true)),
        "2,1,4,3" if can_mix => Ok((true, true)),
        other => bail!(
            "the byte order ",
            quoted(other),
            " is not supported; export it as FCS 3.1"
        ),
    }
}

/// Where the events start, and how many there are. The header and the keywords both say, and either
/// may be wrong, so the one that better fits the number of events is believed.
fn locate_events(
    in_header: Segment,
    keywords: &Keywords,
    event_size: u64,
    file_length: u64,
    context: &Context,
) -> Result<(u64, usize)> {
    let in_keywords = keywords.segment("$BEGINDATA", "$ENDDATA");
    let total = keywords.integer("$TOT");
    // The bytes by which a segment is too long or too short.
    let misfit = |segment: &Segment| match total {
        Some(total) => segment.size().abs_diff(total.saturating_mul(event_size)),
        None => segment.size() % event_size,
    };
    let candidates = [in_keywords, in_header].into_iter();
    let Some(data) = candidates.filter(Segment::is_set).min_by_key(misfit) else {
        bail!("neither the header nor $BEGINDATA says where the events are; export the file again");
    };
    let data = if total.is_some() && misfit(&data) > 0 {
        data.without_placeholder()
    } else {
        data
    };
    let size = data.size();
    let events = total.unwrap_or(size / event_size);
    ensure!(events > 0, "the file is empty of events; drop it");
    let needed = events.saturating_mul(event_size);
    let present = file_length.saturating_sub(data.first);
    ensure!(
        needed <= present,
        "the file is cut short (truncated): {events} events need {needed} bytes, \
         and it has {present}; copy it again"
    );
    // Many writers are one byte off, as they take the end offset to be exclusive.
    let is_nearly_right = misfit(&data) < event_size.max(2);
    let is_padded = misfit(&data) < BLOCK_BYTES && size > needed;
    ensure!(
        data.last == 0 || is_nearly_right || is_padded,
        "the offsets give {size} bytes of events, but $TOT and $PnB give {needed}; \
         export the file again"
    );
    if misfit(&data) > 0 {
        context.warn(
            "the end offset of the data is wrong, so the number of events and their width decide",
        );
    } else if data != in_header {
        context.warn(
            "the header has no fit data offsets, so those of $BEGINDATA and $ENDDATA are used",
        );
    }
    Ok((data.first, events as usize))
}
