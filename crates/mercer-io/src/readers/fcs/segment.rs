//! Where a part of an FCS file lies.

/// The size of the header, before which no segment can start.
pub(super) const HEADER_BYTES: u64 = 58;
/// The header writes each offset as text of this width.
const OFFSET_BYTES: usize = 8;
/// Some writers put this where the true offset has too many digits, or is not known.
const ALL_NINES: u64 = 99_999_999;

/// The offsets of a segment's first and last byte. An offset that is absent or malformed is 0.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Segment {
    pub(super) first: u64,
    pub(super) last: u64,
}

impl Segment {
    /// From the two offsets that `fields` starts with.
    pub(super) fn parse(fields: &[u8]) -> Self {
        let offset = |start: usize| {
            let text = String::from_utf8_lossy(&fields[start..][..OFFSET_BYTES]);
            text.trim().parse().unwrap_or(0)
        };
        Self {
            first: offset(0),
            last: offset(OFFSET_BYTES),
        }
    }

    /// The same segment, with no end if that is only a placeholder.
    pub(super) fn without_placeholder(self) -> Self {
        let last = if self.last == ALL_NINES { 0 } else { self.last };
        Self { last, ..self }
    }

    pub(super) fn is_set(&self) -> bool {
        self.first >= HEADER_BYTES
    }

    pub(super) fn has_content(&self) -> bool {
        self.is_set() && self.first < self.last
    }

    pub(super) fn size(&self) -> u64 {
        self.last.saturating_add(1).saturating_sub(self.first)
    }
}
