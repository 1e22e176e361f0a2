//! The TEXT segment of an FCS file: keywords and values with one delimiter between them all.

use std::collections::BTreeMap;
use std::io::SeekFrom;

use mercer::Result;
use rustc_hash::FxHashMap;

use super::segment::Segment;
use crate::error::unreadable;
use crate::readers::source::{self, Seekable};
use crate::readers::text;

/// The header's offsets have 8 digits, so the format itself allows no longer segment.
const MAX_SEGMENT_BYTES: u64 = 100_000_000;

/// Values by keyword, in upper case.
#[derive(Default)]
pub(super) struct Keywords(FxHashMap<String, String>);

/// What a doubled delimiter is. The standard says an escaped one, but some writers mean an empty
/// value.
#[derive(Clone, Copy, PartialEq)]
enum Doubled {
    Escape,
    EscapeInValues,
    Empty,
}

impl Keywords {
    /// Reads the `primary` segment, and any supplement that it points to.
    pub(super) fn read(file: &mut dyn Seekable, primary: Segment, length: u64) -> Result<Self> {
        ensure!(
            primary.has_content(),
            "the header does not say where the keywords are; export it again"
        );
        ensure!(
            primary.last <= length,
            "the file is cut short (truncated) within its keywords; copy it again"
        );
        let bytes = read_segment(file, primary)?;
        let mut keywords = [Doubled::Escape, Doubled::EscapeInValues, Doubled::Empty]
            .into_iter()
            .map(|doubled| Self::parse(&bytes, doubled))
            .find(|keywords| keywords.is_plausible(bytes[0]))
            .unwrap_or_else(|| Self::parse(&bytes, Doubled::Escape));

        let supplement = keywords.segment("$BEGINSTEXT", "$ENDSTEXT");
        if supplement.has_content() && supplement.last < length {
            let Self(more) = Self::parse(&read_segment(file, supplement)?, Doubled::Escape);
            for (key, value) in more {
                keywords.0.entry(key).or_insert(value);
            }
        }
        Ok(keywords)
    }

    /// The first byte is the delimiter. The last one may be missing.
    fn parse(segment: &[u8], doubled: Doubled) -> Self {
        let delimiter = segment[0];
        let mut bytes = segment[1..].iter().copied().peekable();
        let mut next_word = |may_escape: bool| {
            bytes.peek()?;
            let mut word = Vec::new();
            while let Some(byte) = bytes.next() {
                if byte == delimiter && !(may_escape && bytes.next_if_eq(&delimiter).is_some()) {
                    break;
                }
                word.push(byte);
            }
            let word = text::decode(&word);
            Some(word.trim_matches([' ', '\0', '\r', '\n', '\t']).to_owned())
        };
        let mut keywords = Self::default();
        while let Some(key) = next_word(doubled == Doubled::Escape)
            && let Some(value) = next_word(doubled != Doubled::Empty)
        {
            keywords.0.entry(key.to_uppercase()).or_insert(value);
        }
        keywords
    }

    /// A wrong reading of doubled delimiters runs keywords together, or swaps them with their
    /// values.
    fn is_plausible(&self, delimiter: u8) -> bool {
        let is_joined = |key: &String| key.as_bytes().contains(&delimiter) && key.contains('$');
        let is_keyword = |value: &String| {
            matches!(
                value.as_bytes(),
                [b'$', b'A'..=b'Z', b'0'..=b'9' | b'A'..=b'Z', ..]
            )
        };
        self.get("$PAR").is_some()
            && !self.0.keys().any(is_joined)
            && !self.0.values().any(is_keyword)
    }

    /// A value, unless it is absent or blank.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let value = self.0.get(key)?;
        (!value.is_empty()).then_some(value)
    }

    pub(super) fn sorted(&self) -> BTreeMap<String, String> {
        self.0.clone().into_iter().collect()
    }

    pub(super) fn require(&self, key: &str) -> Result<&str> {
        let Some(value) = self.get(key) else {
            bail!("the keyword {key} is missing; export the file again")
        };
        Ok(value)
    }

    pub(super) fn integer(&self, key: &str) -> Option<u64> {
        self.get(key)?.parse().ok()
    }

    /// The segment whose offsets two keywords give.
    pub(super) fn segment(&self, first: &str, last: &str) -> Segment {
        Segment {
            first: self.integer(first).unwrap_or(0),
            last: self.integer(last).unwrap_or(0),
        }
    }
}

fn read_segment(file: &mut dyn Seekable, segment: Segment) -> Result<Vec<u8>> {
    let start = SeekFrom::Start(segment.first);
    file.seek(start).map_err(unreadable)?;
    let bytes = source::read_up_to(file, segment.size().min(MAX_SEGMENT_BYTES))?;
    ensure!(
        !bytes.is_empty(),
        "the file is cut short (truncated) before its keywords; copy it again"
    );
    Ok(bytes)
}
