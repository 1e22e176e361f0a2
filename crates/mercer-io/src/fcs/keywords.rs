//! The TEXT segment of an FCS file: keywords and values with one delimiter between them all.

use std::io::{Read, Seek, SeekFrom};

use mercer::Result;
use rustc_hash::FxHashMap;

use crate::error::unreadable;
use crate::text;

/// The format itself allows no longer segment.
const LONGEST: u64 = 100_000_000;

/// Values by keyword, in upper case.
#[derive(Default)]
pub(super) struct Keywords(FxHashMap<String, String>);

/// What a doubled delimiter is. The standard says an escaped one, but some writers mean an empty value.
#[derive(Clone, Copy, PartialEq)]
enum Doubled {
    Escape,
    EscapeInValues,
    Empty,
}

impl Keywords {
    /// Reads the segment that runs over `span`, and any supplement that it points to.
    pub(super) fn read(
        file: &mut (impl Read + Seek),
        span: (u64, u64),
        length: u64,
    ) -> Result<Self> {
        ensure!(
            58 <= span.0 && span.0 < span.1,
            "the header does not say where the keywords are; export it again"
        );
        ensure!(
            span.1 <= length,
            "the file is cut short (truncated) within its keywords; copy it again"
        );
        let primary = segment(file, span)?;
        let ways = [Doubled::Escape, Doubled::EscapeInValues, Doubled::Empty];
        let sound = ways
            .into_iter()
            .map(|way| parse(&primary, way))
            .find(|keywords| keywords.is_sound(primary[0]));
        let mut keywords = sound.unwrap_or_else(|| parse(&primary, Doubled::Escape));
        if let Some(more) = keywords
            .whole("$BEGINSTEXT")
            .zip(keywords.whole("$ENDSTEXT"))
            && 58 <= more.0
            && more.0 < more.1
            && more.1 < length
        {
            for (key, value) in parse(&segment(file, more)?, Doubled::Escape).0 {
                keywords.0.entry(key).or_insert(value);
            }
        }
        Ok(keywords)
    }

    /// A wrong reading of doubled delimiters runs keywords together, or swaps them with their values.
    fn is_sound(&self, delimiter: u8) -> bool {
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
        self.0
            .get(key)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    pub(super) fn require(&self, key: &str) -> Result<&str> {
        let Some(value) = self.get(key) else {
            bail!("the keyword {key} is missing; export the file again")
        };
        Ok(value)
    }

    pub(super) fn whole(&self, key: &str) -> Option<u64> {
        self.get(key)?.parse().ok()
    }
}

fn segment(file: &mut (impl Read + Seek), (start, end): (u64, u64)) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start)).map_err(unreadable)?;
    file.take((end - start + 1).min(LONGEST))
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    ensure!(
        !bytes.is_empty(),
        "the file is cut short (truncated) before its keywords; copy it again"
    );
    Ok(bytes)
}

/// The first byte is the delimiter. The last one may be missing.
fn parse(segment: &[u8], doubled: Doubled) -> Keywords {
    let (delimiter, mut bytes) = (segment[0], segment[1..].iter().copied().peekable());
    let mut word = |may_escape: bool| {
        bytes.peek()?;
        let mut word = Vec::new();
        while let Some(byte) = bytes.next() {
            if byte == delimiter && !(may_escape && bytes.next_if_eq(&delimiter).is_some()) {
                break;
            }
            word.push(byte);
        }
        Some(
            text::decode(&word)
                .trim_matches([' ', '\0', '\r', '\n', '\t'])
                .to_owned(),
        )
    };
    let mut keywords = Keywords::default();
    while let Some((key, value)) =
        word(doubled == Doubled::Escape).zip(word(doubled != Doubled::Empty))
    {
        keywords.0.entry(key.to_uppercase()).or_insert(value);
    }
    keywords
}
