//! Offsets, which cut one flat list of entries into examples of any sizes.
//!
//! Example `i` has the entries `offsets[i]..offsets[i + 1]`, so there is one offset more than there
//! are examples. Bags, signals and sparse vectors are all stored this way.

use std::ops::Range;

use crate::Result;
use crate::error::ensure;

/// Checks that `offsets` cut `total` entries into consecutive runs.
pub(super) fn check(offsets: &[usize], total: usize) -> Result<()> {
    ensure!(
        offsets.first() == Some(&0) && offsets.last() == Some(&total) && offsets.is_sorted(),
        "offsets must rise from 0 to {total}, the number of entries"
    );
    Ok(())
}

/// The entries of each example.
pub(super) fn ranges(offsets: &[usize]) -> impl Iterator<Item = Range<usize>> {
    offsets.windows(2).map(|ends| ends[0]..ends[1])
}

/// Some of the examples of a flat list.
pub(super) struct Selection {
    /// Where their entries are in the whole list.
    pub(super) entries: Vec<usize>,
    /// The offsets of the examples among those entries.
    pub(super) offsets: Vec<usize>,
}

/// These `examples`, in this order.
pub(super) fn select(offsets: &[usize], examples: &[usize]) -> Selection {
    let mut selection = Selection {
        entries: Vec::new(),
        offsets: vec![0],
    };
    for &i in examples {
        selection.entries.extend(offsets[i]..offsets[i + 1]);
        selection.offsets.push(selection.entries.len());
    }
    selection
}

/// The offsets of the examples of `first` and then `second`, once their entries are joined.
pub(super) fn chain(first: &[usize], second: &[usize]) -> Vec<usize> {
    let shift = first[first.len() - 1];
    let mut offsets = first.to_vec();
    offsets.extend(second[1..].iter().map(|offset| offset + shift));
    offsets
}
