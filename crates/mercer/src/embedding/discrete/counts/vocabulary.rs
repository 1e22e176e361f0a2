//! The id of each pattern, by its key.
//!
//! A vocabulary is far larger than the cache, so a lookup costs its misses. Most keys are short, and
//! are held in the table itself, which spares the miss of following a pointer.

use rustc_hash::FxHashMap;

use crate::{Error, Result};

const SHORT_BYTES: usize = 16;

/// A key's bytes, zeros, and last its length.
type ShortKey = [u64; SHORT_BYTES / 8];

fn as_short(key: &[u8]) -> Option<ShortKey> {
    let mut bytes = [0; SHORT_BYTES];
    bytes[..SHORT_BYTES - 1]
        .get_mut(..key.len())?
        .copy_from_slice(key);
    bytes[SHORT_BYTES - 1] = key.len() as u8;
    Some(bytemuck::cast(bytes))
}

/// Ids count up in the order in which keys are entered.
#[derive(Default)]
pub(super) struct Vocabulary {
    first_id: usize,
    short: FxHashMap<ShortKey, u32>,
    long: FxHashMap<Box<[u8]>, u32>,
}

impl Vocabulary {
    /// An empty one whose ids follow those of `earlier`.
    pub(super) fn after(earlier: &Self) -> Self {
        Self {
            first_id: earlier.first_id + earlier.len(),
            ..Self::default()
        }
    }

    pub(super) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    pub(super) fn get(&self, key: &[u8]) -> Option<u32> {
        match as_short(key) {
            Some(short) => self.short.get(&short).copied(),
            None => self.long.get(key).copied(),
        }
    }

    /// The id of `key`, which is entered if it is new.
    pub(super) fn enter(&mut self, key: &[u8]) -> Result<u32> {
        if let Some(id) = self.get(key) {
            return Ok(id);
        }
        let id = u32::try_from(self.first_id + self.len())
            .ok()
            .filter(|&id| id < u32::MAX);
        let id = id.ok_or_else(|| {
            Error::data("the examples have over four billion distinct patterns; count shorter ones")
        })?;
        match as_short(key) {
            Some(short) => self.short.insert(short, id),
            None => self.long.insert(key.into(), id),
        };
        Ok(id)
    }

    /// The keys, in the order of their ids.
    pub(super) fn keys(&self) -> Vec<&[u8]> {
        let mut keys: Vec<&[u8]> = vec![&[]; self.len()];
        for (short, &id) in &self.short {
            let bytes = bytemuck::bytes_of(short);
            keys[id as usize - self.first_id] = &bytes[..usize::from(bytes[SHORT_BYTES - 1])];
        }
        for (key, &id) in &self.long {
            keys[id as usize - self.first_id] = key;
        }
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_differ_only_in_length_have_their_own_ids() {
        let zeros = [0; 2 * SHORT_BYTES];
        let keys: Vec<&[u8]> = (0..zeros.len()).map(|length| &zeros[..length]).collect();
        let mut vocabulary = Vocabulary::default();
        for key in keys.iter().chain(&keys) {
            assert_eq!(vocabulary.enter(key).unwrap() as usize, key.len());
        }
        assert_eq!(vocabulary.keys(), keys);
    }
}
