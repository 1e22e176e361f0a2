//! A copy of an FCS file with one channel more, as FCS 3.1.
//!
//! One file has one type for all channels. If the new values fit the file's type, the bytes of its
//! events are copied. Otherwise all become floats.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Fcs;
use super::segment::HEADER_BYTES;
use crate::readers::scalar::Scalar;

const EVENTS_AT_ONCE: usize = 4096;
/// The header has 8 digits for an offset. Beyond that it holds 0, and the keywords say.
const LARGEST_HEADER_OFFSET: u64 = 99_999_999;
/// An f32 holds the whole numbers below this exactly.
const EXACT_IN_SINGLE: u64 = 1 << 24;
/// Tried in turn, since some readers stumble over a delimiter that is escaped.
const DELIMITERS: [char; 4] = ['|', '/', '!', '\x0c'];
/// The keywords that locate what a copy does not have.
const ABSENT_SEGMENTS: [&str; 5] = [
    "$BEGINSTEXT",
    "$ENDSTEXT",
    "$BEGINANALYSIS",
    "$ENDANALYSIS",
    "$NEXTDATA",
];

/// How the copy stores its numbers.
#[derive(Clone, Copy)]
struct Storage {
    /// The type of the new channel, and of all others if they are converted.
    scalar: Scalar,
    is_converted: bool,
}

impl Fcs {
    /// Writes this file, which is freshly opened, with a further channel that has one of `values`
    /// for each event.
    pub(crate) fn write_with_channel(
        mut self,
        name: &str,
        values: &[f64],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let storage = self.storage_for(values);
        let size = storage.scalar.size();
        let event_size = if storage.is_converted {
            size * self.channels.len()
        } else {
            super::event_size(&self.channels)
        };
        let keywords = self.keywords_of_copy(name, values, storage);
        write_head(keywords, (values.len() * (event_size + size)) as u64, out)?;

        let mut bytes = Vec::new();
        for values in values.chunks(EVENTS_AT_ONCE) {
            self.fill_buffer(values.len()).map_err(io::Error::other)?;
            let events = self.buffer.chunks_exact(super::event_size(&self.channels));
            bytes.clear();
            for (event, &value) in events.zip(values) {
                if storage.is_converted {
                    self.convert(event, storage.scalar, &mut bytes);
                } else {
                    bytes.extend_from_slice(event);
                }
                storage.scalar.encode(value, self.big_endian, &mut bytes);
            }
            out.write_all(&bytes)?;
        }
        // These stand for a checksum that was not computed.
        out.write_all(b"00000000")
    }

    fn storage_for(&self, values: &[f64]) -> Storage {
        let scalars = || self.channels.iter().map(|channel| channel.scalar);
        let widest = scalars().max_by_key(|scalar| scalar.size());
        let widest = widest.unwrap_or(Scalar::Single);
        let keeps_type = match widest {
            Scalar::Unsigned(size) => {
                let limit = (8.0 * size as f64).exp2();
                let fits = |value: &f64| value.fract() == 0.0 && (0.0..limit).contains(value);
                scalars().all(|it| matches!(it, Scalar::Unsigned(_))) && values.iter().all(fits)
            }
            _ => scalars().all(|scalar| scalar == widest),
        };
        let fits_single = self.channels.iter().all(|channel| match channel.scalar {
            Scalar::Unsigned(size) => size <= 3 || channel.mask < EXACT_IN_SINGLE,
            scalar => scalar == Scalar::Single,
        });
        Storage {
            scalar: match (keeps_type, fits_single) {
                (true, _) => widest,
                (false, true) => Scalar::Single,
                (false, false) => Scalar::Double,
            },
            is_converted: !keeps_type,
        }
    }

    /// Appends an event as floats. Those are never logarithmic, so an amplifier is undone.
    fn convert(&self, mut event: &[u8], scalar: Scalar, out: &mut Vec<u8>) {
        for channel in &self.channels {
            let bytes;
            (bytes, event) = event.split_at(channel.scalar.size());
            let stored = channel.scalar.decode(bytes, self.big_endian, channel.mask);
            scalar.encode(channel.linear(stored), self.big_endian, out);
        }
    }

    fn keywords_of_copy(
        &self,
        name: &str,
        values: &[f64],
        storage: Storage,
    ) -> BTreeMap<String, String> {
        let mut keywords = self.keywords.sorted();
        let mut set = |key: &str, value: &dyn ToString| {
            keywords.insert(key.to_owned(), value.to_string());
        };
        let bits = 8 * storage.scalar.size();
        let is_float = !matches!(storage.scalar, Scalar::Unsigned(_));
        for (channel, n) in self.channels.iter().zip(1..) {
            if storage.is_converted {
                set(&format!("$P{n}B"), &bits);
            }
            if is_float || !channel.is_logarithmic() {
                set(&format!("$P{n}E"), &"0,0");
            }
            if is_float && channel.is_logarithmic() {
                let top = channel.linear(channel.mask as f64 + 1.0).ceil();
                set(&format!("$P{n}R"), &top);
                set(&format!("$P{n}G"), &1);
            }
            // A blank value leaves the keyword out.
            set(&format!("$P{n}DATATYPE"), &"");
        }
        let n = self.channels.len() + 1;
        let largest = values.iter().fold(1.0, |most, value| value.abs().max(most));
        set(&format!("$P{n}N"), &self.unused_name(name));
        set(&format!("$P{n}B"), &bits);
        set(&format!("$P{n}E"), &"0,0");
        set(&format!("$P{n}R"), &(largest + 1.0).log2().ceil().exp2());
        let data_type = match storage.scalar {
            Scalar::Single => "F",
            Scalar::Double => "D",
            _ => "I",
        };
        let byte_order = if self.big_endian {
            "4,3,2,1"
        } else {
            "1,2,3,4"
        };
        set("$DATATYPE", &data_type);
        set("$BYTEORD", &byte_order);
        set("$PAR", &n);
        set("$TOT", &values.len());
        set("$MODE", &"L");
        set("$ORIGINALITY", &"Appended");
        for key in ABSENT_SEGMENTS {
            set(key, &0);
        }
        keywords.retain(|key, value| !key.is_empty() && !value.is_empty());
        keywords
    }

    /// `name`, with a number after it if the file is itself a copy and has that channel.
    fn unused_name(&self, name: &str) -> String {
        let mut unused = name.to_owned();
        let mut number = 1;
        while self.channels.iter().any(|channel| channel.name == unused) {
            number += 1;
            unused = format!("{name}_{number}");
        }
        unused
    }
}

/// Writes the header and the TEXT segment, after which come `data_size` bytes of events.
fn write_head(
    mut keywords: BTreeMap<String, String>,
    data_size: u64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut text_for = |first: u64, last: u64| {
        // Offsets of a fixed width let the segment's length be known before they are.
        keywords.insert("$BEGINDATA".into(), format!("{first:020}"));
        keywords.insert("$ENDDATA".into(), format!("{last:020}"));
        text_segment(&keywords)
    };
    let first = HEADER_BYTES + text_for(0, 0).len() as u64;
    let last = first + data_size - 1;
    let text = text_for(first, last);
    let in_header = if last <= LARGEST_HEADER_OFFSET {
        [first, last]
    } else {
        [0, 0]
    };
    out.write_all(b"FCS3.1    ")?;
    for offset in [[HEADER_BYTES, first - 1], in_header, [0, 0]].concat() {
        write!(out, "{offset:>8}")?;
    }
    out.write_all(text.as_bytes())
}

fn text_segment(keywords: &BTreeMap<String, String>) -> String {
    let words = || keywords.iter().flat_map(|(key, value)| [key, value]);
    let is_unused = |&delimiter: &char| words().all(|word| !word.contains(delimiter));
    let delimiter = DELIMITERS.into_iter().find(is_unused);
    let delimiter = delimiter.unwrap_or(DELIMITERS[0]).to_string();
    let mut text = delimiter.clone();
    for word in words() {
        text += &word.replace(&delimiter, &delimiter.repeat(2));
        text += &delimiter;
    }
    text
}
