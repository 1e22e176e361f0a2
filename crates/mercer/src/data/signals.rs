//! Signals, each on its own grid.

use std::borrow::Cow;
use std::ops::Range;

use super::Matrix;
use crate::Result;
use crate::error::ensure;

/// Signals with the same channels, each read at its own places along one axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Signals {
    /// The place of each reading, or the one grid that all signals share.
    axis: Vec<f64>,
    readings: Matrix,
    offsets: Vec<usize>,
    /// Each reading's place in its signal as it was given; empty if all were given in order.
    places: Vec<usize>,
}

impl Signals {
    /// Signal `i` holds the rows `offsets[i]..offsets[i + 1]` of `readings`, a column a channel, taken at those
    /// entries of `axis`, in any order. NaN is a gap in that channel. If all signals share a grid, `axis` may hold it
    /// just once.
    pub fn new(mut axis: Vec<f64>, readings: Matrix, offsets: Vec<usize>) -> Result<Self> {
        super::check_offsets(&offsets, readings.rows())?;
        let (count, length) = (offsets.len() - 1, offsets.get(1).copied().unwrap_or(0));
        let even = length > 0 && offsets.windows(2).all(|ends| ends[1] - ends[0] == length);
        ensure!(
            axis.len() == readings.rows() || (even && axis.len() == length),
            "{} axis values for {} readings",
            axis.len(),
            readings.rows()
        );
        ensure!(
            readings.columns() > 0,
            "the signals have no channels; give at least one value column"
        );
        // A fold without an early exit vectorises.
        let rises = |own: &[f64]| {
            own.iter()
                .zip(&own[1..])
                .fold(true, |all, (a, b)| all & (a < b))
        };
        let usable = |values: &[f64]| super::first_unusable(values).is_none();
        let shared = even && bits(&axis[length..]) == bits(&axis[..axis.len() - length]);
        if shared {
            axis = axis[..length].to_vec();
        }
        let ascending = |ends: &[usize]| ends[0] < ends[1] && rises(&axis[ends[0]..ends[1]]);
        let distinct = if shared { 1 } else { count };
        if offsets.windows(2).take(distinct).all(ascending)
            && usable(&axis)
            && usable(readings.values())
        {
            return Ok(Self {
                axis,
                readings,
                offsets,
                places: Vec::new(),
            });
        }
        Self::sorted(
            if shared { axis.repeat(count) } else { axis },
            readings,
            offsets,
        )
    }

    /// The general case, which names what is wrong. `axis` has an entry for each reading.
    fn sorted(axis: Vec<f64>, readings: Matrix, offsets: Vec<usize>) -> Result<Self> {
        let (mut order, mut places): (Vec<usize>, _) =
            ((0..axis.len()).collect(), Vec::with_capacity(axis.len()));
        for (i, ends) in offsets.windows(2).enumerate() {
            let rows = &mut order[ends[0]..ends[1]];
            ensure!(
                super::first_unusable(&axis[ends[0]..ends[1]]).is_none(),
                "signal {i} has a non-finite axis value"
            );
            rows.sort_by(|&a, &b| axis[a].total_cmp(&axis[b]));
            for pair in rows.windows(2) {
                let at = axis[pair[0]];
                ensure!(
                    at < axis[pair[1]],
                    "signal {i} has two readings at {at}; keep one, or average them"
                );
            }
            for channel in 0..readings.columns() {
                let mut known = rows
                    .iter()
                    .map(|&row| readings.row(row)[channel])
                    .filter(|v| !v.is_nan())
                    .peekable();
                ensure!(
                    known.peek().is_some(),
                    "signal {i} has no reading in channel {channel}; drop one of the two"
                );
                ensure!(
                    known.all(|v| v.abs() <= super::LARGEST),
                    "signal {i} has an infinite or huge value; rescale it"
                );
            }
            places.extend(rows.iter().map(|row| row - ends[0]));
        }
        Ok(Self {
            axis: order.iter().map(|&row| axis[row]).collect(),
            readings: readings.select(&order),
            offsets,
            places,
        })
    }

    /// The number of signals.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no signals.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The readings of all signals, each signal's in ascending order of the axis.
    pub fn readings(&self) -> &Matrix {
        &self.readings
    }

    /// Where on the axis the readings of signal `i` were taken, ascending.
    pub fn grid(&self, i: usize) -> &[f64] {
        if self.is_shared() {
            &self.axis
        } else {
            &self.axis[self.range(i)]
        }
    }

    /// The grids of all signals, one after the other.
    #[doc(hidden)]
    pub fn axis(&self) -> Cow<'_, [f64]> {
        if self.is_shared() {
            self.axis.repeat(self.len()).into()
        } else {
            self.axis[..].into()
        }
    }

    fn is_shared(&self) -> bool {
        self.axis.len() != self.readings.rows()
    }

    /// Whether two grids are the same. That is known at once of the grid that signals share.
    pub(crate) fn same_grid(a: &[f64], b: &[f64]) -> bool {
        std::ptr::eq(a, b) || bits(a) == bits(b)
    }

    /// The readings that make signal `i`.
    pub fn range(&self, i: usize) -> Range<usize> {
        self.offsets[i]..self.offsets[i + 1]
    }

    pub(crate) fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The place of each reading of signal `i` as it was given.
    #[doc(hidden)]
    pub fn places(&self, i: usize) -> Vec<usize> {
        self.places
            .get(self.range(i))
            .map_or_else(|| (0..self.range(i).len()).collect(), <[usize]>::to_vec)
    }

    /// The same grids with other readings.
    pub(crate) fn with_readings(&self, readings: Matrix) -> Self {
        Self {
            axis: self.axis.clone(),
            readings,
            offsets: self.offsets.clone(),
            places: self.places.clone(),
        }
    }

    pub(crate) fn select(&self, signals: &[usize]) -> Self {
        let rows: Vec<usize> = signals.iter().flat_map(|&i| self.range(i)).collect();
        let mut offsets = vec![0];
        signals
            .iter()
            .enumerate()
            .for_each(|(place, &i)| offsets.push(offsets[place] + self.range(i).len()));
        let axis = if self.is_shared() && !rows.is_empty() {
            self.axis.clone()
        } else {
            super::pick(&self.axis, &rows)
        };
        let places = if self.places.is_empty() {
            Vec::new()
        } else {
            super::pick(&self.places, &rows)
        };
        Self {
            axis,
            readings: self.readings.select(&rows),
            offsets,
            places,
        }
    }
}

/// Bits compare many times faster than floats.
fn bits(grid: &[f64]) -> &[u64] {
    bytemuck::cast_slice(grid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_grid_is_held_once_and_acts_as_if_repeated() {
        let make = |axis: Vec<f64>| {
            Signals::new(
                axis,
                Matrix::from_fn(6, 1, |i, _| i as f64),
                vec![0, 2, 4, 6],
            )
        };
        for grid in [[1.0, 4.0], [4.0, 1.0]] {
            let once = make(grid.to_vec()).unwrap();
            assert_eq!(once, make(grid.repeat(3)).unwrap());
            let plain = Signals::sorted(
                grid.repeat(3),
                Matrix::from_fn(6, 1, |i, _| i as f64),
                vec![0, 2, 4, 6],
            )
            .unwrap();
            for chosen in [&[2, 0][..], &[1], &[]] {
                let (once, plain) = (once.select(chosen), plain.select(chosen));
                assert_eq!(
                    (once.axis(), once.readings()),
                    (plain.axis(), plain.readings())
                );
                assert!(
                    (0..chosen.len())
                        .all(|i| once.grid(i) == [1.0, 4.0] && once.places(i) == plain.places(i))
                );
            }
        }
        assert_eq!(make(vec![1.0, 4.0]).unwrap().axis.len(), 2);
        assert_eq!(
            make(vec![1.0, 4.0, 1.0, 4.0, 1.0, 5.0]).unwrap().grid(2),
            [1.0, 5.0]
        );
        assert!(make(vec![1.0, 2.0, 3.0]).is_err() && make(vec![1.0, 1.0]).is_err());
    }
}
