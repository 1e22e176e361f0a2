//! Whether the rows that share an id make one example.
//!
//! They do in a long table of points or readings. But an ordinary table may repeat an id too: a
//! house is sold twice, or a patient has a row and a label for each visit.

use std::hash::{DefaultHasher, Hash, Hasher};

use mercer::Result;
use rustc_hash::{FxHashMap, FxHasher};

use super::layout::Layout;
use crate::readers::table::{Row, is_missing};

/// Repeats are strays if there are at least this many ids for each of them.
const IDS_PER_STRAY_REPEAT: usize = 10;
/// Labels belong to rows if they change within this many ids, and within one in so many of those
/// that repeat. Fewer changes are mistakes, which the reader of long tables points out.
const MIN_MIXED_IDS: usize = 3;
const REPEATED_IDS_PER_MIXED: usize = 10;
/// After so many repeats that are no strays, the rest of the table is not looked at.
const ENOUGH_REPEATS: usize = 2000;

/// What the ids of a table show.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeats {
    None,
    /// Nearly every row has an id of its own.
    Stray,
    /// The rows of an id have different labels.
    WithOwnLabels,
    /// The rows of an id make one example.
    Examples,
}

/// The rows of one id so far.
struct Seen {
    label: Option<u64>,
    is_repeated: bool,
    is_mixed: bool,
}

impl Repeats {
    /// Rows of one id need not be adjacent, so this may have to go through the whole table.
    pub(super) fn of(layout: &Layout) -> Result<Self> {
        let Layout { job, roles, .. } = layout;
        let Some(id) = roles.id else {
            return Ok(Self::None);
        };
        // Whoever names the id column means it. Without labels, nothing speaks against it.
        let is_in_doubt = !job.is_given("id") && !roles.labels.is_empty();
        let mut table = layout.reopen()?;
        table.omit_text(&roles.free);
        let mut ids = FxHashMap::<[u64; 2], Seen>::default();
        let mut repeats = 0;
        let are_stray = |repeats: usize, ids: usize| IDS_PER_STRAY_REPEAT * repeats <= ids;
        while let Some(row) = table.next()? {
            if row.bytes(id).is_empty() {
                continue;
            }
            let key = fingerprint(row.bytes(id));
            let label = label_hash(row, &roles.labels);
            let Some(seen) = ids.get_mut(&key) else {
                ids.insert(key, Seen::first(label));
                continue;
            };
            if !is_in_doubt {
                return Ok(Self::Examples);
            }
            seen.add(label);
            repeats += 1;
            if repeats >= ENOUGH_REPEATS && !are_stray(repeats, ids.len()) {
                break;
            }
        }

        let repeated = ids.values().filter(|seen| seen.is_repeated).count();
        let mixed = ids.values().filter(|seen| seen.is_mixed).count();
        Ok(if repeats == 0 {
            Self::None
        } else if are_stray(repeats, ids.len()) {
            Self::Stray
        } else if mixed >= MIN_MIXED_IDS && REPEATED_IDS_PER_MIXED * mixed >= repeated {
            Self::WithOwnLabels
        } else {
            Self::Examples
        })
    }
}

impl Seen {
    fn first(label: Option<u64>) -> Self {
        Self {
            label,
            is_repeated: false,
            is_mixed: false,
        }
    }

    fn add(&mut self, label: Option<u64>) {
        self.is_repeated = true;
        self.label = self.label.or(label);
        self.is_mixed |= label.is_some() && label != self.label;
    }
}

/// What stands for the row's labels, unless it lacks one. Spellings of one number are alike.
fn label_hash(row: Row, columns: &[usize]) -> Option<u64> {
    let mut hasher = FxHasher::default();
    for &column in columns {
        if is_missing(row.bytes(column)) {
            return None;
        }
        let text = row.text(column);
        match text.parse::<f64>() {
            Ok(number) => number.to_bits().hash(&mut hasher),
            Err(_) => text.hash(&mut hasher),
        }
    }
    Some(hasher.finish())
}

/// 128 bits that stand for an id. A set of the ids themselves would miss the cache for each one
/// whenever it grew.
fn fingerprint(id: &[u8]) -> [u64; 2] {
    [0, 1].map(|salt| {
        let mut hasher = DefaultHasher::new();
        hasher.write_u8(salt);
        hasher.write(id);
        hasher.finish()
    })
}
