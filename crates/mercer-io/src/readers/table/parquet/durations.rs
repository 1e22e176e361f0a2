//! Which columns are durations.
//!
//! Parquet has no such type. Arrow's writers store plain integers, and give their unit only in a
//! copy of the Arrow schema: a FlatBuffers message, in Base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;

/// A marker and a length come before the message.
const PREFIX_BYTES: usize = 8;
// The numbers of the members that lead from a `Message` to a duration's unit, in Arrow's format.
const MESSAGE_SCHEMA: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_NAME: usize = 0;
const FIELD_TYPE_TAG: usize = 2;
const FIELD_TYPE: usize = 3;
const DURATION_UNIT: usize = 0;
const DURATION_TAG: u8 = 18;
/// The ticks in a second, by the number of the unit. One that is left out is milliseconds.
const UNITS: [i64; 4] = [1, 1000, 1_000_000, 1_000_000_000];
const DEFAULT_UNIT: u8 = 1;

/// The ticks in a second of each column of durations, by name.
pub(super) fn ticks_per_second(encoded_schema: &str) -> FxHashMap<String, i64> {
    let bytes = BASE64_STANDARD.decode(encoded_schema).unwrap_or_default();
    let message = Message(bytes.get(PREFIX_BYTES..).unwrap_or_default());
    let fields = message.fields().unwrap_or_default().into_iter();
    fields.filter_map(|field| message.duration(field)).collect()
}

/// A FlatBuffers message. A table, list or text in it is known by where it starts.
struct Message<'a>(&'a [u8]);

impl Message<'_> {
    fn fields(&self) -> Option<Vec<usize>> {
        let schema = self.follow(self.member(self.follow(0)?, MESSAGE_SCHEMA)?)?;
        let list = self.follow(self.member(schema, SCHEMA_FIELDS)?)?;
        let items = 1..=self.word(list)?;
        items.map(|item| self.follow(list + 4 * item)).collect()
    }

    fn duration(&self, field: usize) -> Option<(String, i64)> {
        if self.byte(field, FIELD_TYPE_TAG)? != DURATION_TAG {
            return None;
        }
        let duration = self.follow(self.member(field, FIELD_TYPE)?)?;
        let unit = self.byte(duration, DURATION_UNIT).unwrap_or(DEFAULT_UNIT);
        let text = self.follow(self.member(field, FIELD_NAME)?)?;
        let name = self.0.get(text + 4..)?.get(..self.word(text)?)?;
        let name = String::from_utf8_lossy(name).into_owned();
        Some((name, *UNITS.get(usize::from(unit))?))
    }

    /// Where a table has a member. The table opens with the distance back to its directory, which
    /// holds its own size, the table's size, and then the offset of each member, or 0.
    fn member(&self, table: usize, number: usize) -> Option<usize> {
        let back = i32::from_le_bytes(self.bytes(table)?);
        let directory = usize::try_from(table as i64 - i64::from(back)).ok()?;
        let entry = |place| self.bytes(directory + place).map(u16::from_le_bytes);
        let place = 4 + 2 * number;
        let size = usize::from(entry(0)?);
        let offset = entry(place).filter(|&offset| place < size && offset > 0)?;
        Some(table + usize::from(offset))
    }

    fn byte(&self, table: usize, number: usize) -> Option<u8> {
        self.0.get(self.member(table, number)?).copied()
    }

    /// Where the offset at `place` points.
    fn follow(&self, place: usize) -> Option<usize> {
        Some(place + self.word(place)?)
    }

    fn word(&self, place: usize) -> Option<usize> {
        Some(u32::from_le_bytes(self.bytes(place)?) as usize)
    }

    fn bytes<const N: usize>(&self, place: usize) -> Option<[u8; N]> {
        self.0.get(place..)?.first_chunk().copied()
    }
}
