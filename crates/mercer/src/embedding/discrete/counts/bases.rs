//! The ids of short words of DNA, in a table that the word itself indexes.
//!
//! Each string has thousands of variants, and a [`Vocabulary`] of them overflows the cache. This
//! table takes 4 bytes a word, and so stays within it.

use super::vocabulary::Vocabulary;
use crate::Result;

/// The table of longer words would overflow the cache too.
const LONGEST_WORD: usize = 10;
/// So few patterns fit the cache as they are, and are not worth the table's memory.
const FEW_PATTERNS: usize = 4096;
const UNKNOWN: u32 = u32::MAX;

/// A short cut to one vocabulary.
#[derive(Default)]
pub(super) struct BaseWords {
    ids: Vec<u32>,
}

impl BaseWords {
    /// As [`Vocabulary::enter`].
    pub(super) fn enter(&mut self, key: &[u8], vocabulary: &mut Vocabulary) -> Result<u32> {
        let is_worth_it = vocabulary.len() > FEW_PATTERNS;
        let Some(place) = is_worth_it.then(|| place_of(key)).flatten() else {
            return vocabulary.enter(key);
        };
        if place >= self.ids.len() {
            self.ids.resize((place + 1).next_power_of_two(), UNKNOWN);
        }
        if self.ids[place] == UNKNOWN {
            self.ids[place] = vocabulary.enter(key)?;
        }
        Ok(self.ids[place])
    }
}

/// A 1 and then two bits for each base, unless `key` is no short word of `ACGT`.
fn place_of(key: &[u8]) -> Option<usize> {
    if key.len() > LONGEST_WORD {
        return None;
    }
    let mut place = 1;
    let mut are_bases = true;
    for &letter in key {
        // In ASCII, these two bits tell the four letters apart.
        let digit = usize::from(letter >> 1 & 3);
        are_bases &= letter == b"ACTG"[digit];
        place = place << 2 | digit;
    }
    are_bases.then_some(place)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn the_table_gives_the_vocabularys_own_ids() {
        let mut random = Random::new(0, "words");
        let mut table = BaseWords::default();
        let mut behind_table = Vocabulary::default();
        let mut plain = Vocabulary::default();
        for _ in 0..50_000 {
            let length = random.below(LONGEST_WORD + 3);
            let letter = |_| b"ACGTACGTACGTNa"[random.below(14)];
            let key: Vec<u8> = (0..length).map(letter).collect();
            let id = table.enter(&key, &mut behind_table).unwrap();
            assert_eq!(id, plain.enter(&key).unwrap());
        }
        assert!(!table.ids.is_empty());
    }
}
