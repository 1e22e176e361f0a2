//! Signals, each on its own grid.

use std::borrow::Cow;
use std::ops::Range;

use super::{LARGEST, Matrix, first_unusable, offsets, pick};
use crate::Result;
use crate::error::ensure;
use crate::sort;
use crate::stats::median_positive;

/// An array may have its axes in the other order if it would have this many channels, and this many
/// times as many channels as readings.
const MIN_CHANNELS_TO_DOUBT: usize = 20;
const MIN_RATIO_TO_DOUBT: usize = 2;
/// This many signals show along which axis an array is smooth.
const SIGNALS_TO_LOOK_AT: usize = 16;

/// Signals with the same channels, each read at its own positions along one axis, such as time.
///
/// ```
/// use mercer::data::{Matrix, Signals};
///
/// // Two signals of one channel, both read at the times 0, 1 and 5.
/// let readings = Matrix::new(6, 1, vec![0.1, 0.4, 0.2, 0.9, 0.7, 0.8])?;
/// let signals = Signals::new(vec![0.0, 1.0, 5.0], readings, vec![0, 3, 6])?;
/// assert_eq!(signals.grid(1), [0.0, 1.0, 5.0]);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Signals {
    /// The position of each reading, or the one grid that all signals share.
    axis: Vec<f64>,
    readings: Matrix,
    offsets: Vec<usize>,
    /// Each reading's index in its signal as it was given; empty if all were given in order.
    given_indices: Vec<usize>,
}

impl Signals {
    /// Signal `i` holds the rows `offsets[i]..offsets[i + 1]` of `readings`, a column a channel,
    /// taken at those entries of `axis`, in any order. NaN is a gap in that channel. If all signals
    /// share a grid, `axis` may hold it just once.
    ///
    /// Rows of NaN at either end of a signal are padding, which embeddings pass over. Their entries
    /// of `axis` may be NaN too.
    ///
    /// # Errors
    /// If the three do not fit together, a value is infinite or beyond [`LARGEST`], or a signal has
    /// two readings at one position or none in some channel.
    pub fn new(mut axis: Vec<f64>, readings: Matrix, offsets: Vec<usize>) -> Result<Self> {
        offsets::check(&offsets, readings.rows())?;
        let common_length = common_length(&offsets);
        ensure!(
            axis.len() == readings.rows() || Some(axis.len()) == common_length,
            "{} axis values for {} readings",
            axis.len(),
            readings.rows()
        );
        ensure!(
            readings.columns() > 0,
            "the signals have no channels; give at least one value column"
        );

        // The axis repeats one grid if it equals itself shifted by that grid's length.
        let shared_length = common_length
            .filter(|&length| bits(&axis[length..]) == bits(&axis[..axis.len() - length]));
        let is_ascending = match shared_length {
            Some(length) => {
                axis = axis[..length].to_vec();
                ascends(&axis)
            }
            None => offsets::ranges(&offsets).all(|rows| ascends(&axis[rows])),
        };
        // Most data is in order and has no gaps, and is taken as it is.
        if is_ascending
            && first_unusable(&axis).is_none()
            && first_unusable(readings.values()).is_none()
        {
            return Ok(Self {
                axis,
                readings,
                offsets,
                given_indices: Vec::new(),
            });
        }
        if shared_length.is_some() {
            axis = axis.repeat(offsets.len() - 1);
        }
        if axis.iter().any(|place| place.is_nan()) {
            return Self::without_placeless_rows(&axis, &readings, &offsets);
        }
        let mut signals = Self::sorted(axis, readings, offsets)?;
        if signals.are_padded_in_front() {
            signals.count_from_first_readings();
        }
        Ok(signals)
    }

    /// Drops the rows that have neither a place nor a value. `axis` has an entry for each reading.
    fn without_placeless_rows(axis: &[f64], readings: &Matrix, offsets: &[usize]) -> Result<Self> {
        let mut kept = Vec::new();
        let mut kept_offsets = vec![0];
        for rows in offsets::ranges(offsets) {
            kept.extend(rows.filter(|&row| !(axis[row].is_nan() && is_blank(readings.row(row)))));
            kept_offsets.push(kept.len());
        }
        Self::sorted(pick(axis, &kept), readings.select(&kept), kept_offsets)
    }

    /// Whether the axis only counts rows, and most signals open with a run of blank ones. Blank rows
    /// between readings show that they are gaps instead, which keep their places.
    fn are_padded_in_front(&self) -> bool {
        let mut padded = 0;
        for i in 0..self.len() {
            let counts_rows = (0..).zip(self.grid(i)).all(|(k, &at)| at == f64::from(k));
            let unpadded = self.unpadded(i);
            let first_row = self.offsets[i];
            let is_gap = |k: usize| is_blank(self.readings.row(first_row + k));
            if !counts_rows || unpadded.clone().any(is_gap) {
                return false;
            }
            padded += usize::from(unpadded.start > 1);
        }
        2 * padded > self.len()
    }

    /// Moves each signal along the axis, so that its first reading lies at 0.
    fn count_from_first_readings(&mut self) {
        for i in 0..self.len() {
            let padding = self.unpadded(i).start as f64;
            let rows = self.range(i);
            self.axis[rows].iter_mut().for_each(|at| *at -= padding);
        }
    }

    /// The part of the [`grid`](Self::grid) of signal `i` from its first value to its last.
    pub(crate) fn unpadded(&self, i: usize) -> Range<usize> {
        let has_value = |row: usize| !is_blank(self.readings.row(row));
        let first = self.range(i).position(has_value).unwrap_or(0);
        let last = self.range(i).rposition(has_value).unwrap_or(0);
        first..last + 1
    }

    /// Whether an array whose signals have this `shape`, with `values` in row-major order, has a
    /// row for each channel, as aeon and PyTorch lay signals out, and not for each reading.
    #[doc(hidden)]
    pub fn are_channels_first(values: &[f64], shape: [usize; 2]) -> bool {
        let [rows, columns] = shape;
        if rows == 0 || columns < MIN_CHANNELS_TO_DOUBT.max(MIN_RATIO_TO_DOUBT * rows) {
            return false;
        }
        // Short signals of many channels exist too. They change little from one row to the next.
        let mut down = Vec::new();
        let mut across = Vec::new();
        for signal in values.chunks_exact(rows * columns).take(SIGNALS_TO_LOOK_AT) {
            let step = |(a, b): (&f64, &f64)| (a - b).abs();
            down.extend(signal.iter().zip(&signal[columns..]).map(step));
            across.extend(signal.iter().zip(&signal[1..]).map(step));
        }
        match (median_positive(down), median_positive(across)) {
            (Some(down), Some(across)) => across < 2.0 * down,
            _ => true,
        }
    }

    /// The general case, which names what is wrong. `axis` has an entry for each reading.
    fn sorted(axis: Vec<f64>, readings: Matrix, offsets: Vec<usize>) -> Result<Self> {
        let mut order: Vec<usize> = (0..axis.len()).collect();
        let mut given_indices = Vec::with_capacity(axis.len());
        for (i, range) in offsets::ranges(&offsets).enumerate() {
            ensure!(
                first_unusable(&axis[range.clone()]).is_none(),
                "signal {i} has a non-finite axis value"
            );
            let rows = &mut order[range.clone()];
            sort::by_value(rows, |&row| axis[row]);
            for neighbours in rows.windows(2) {
                let position = axis[neighbours[0]];
                ensure!(
                    position < axis[neighbours[1]],
                    "signal {i} has two readings at {position}; keep one, or average them"
                );
            }
            check_channels(i, &readings, range.clone())?;
            given_indices.extend(rows.iter().map(|row| row - range.start));
        }
        Ok(Self {
            axis: pick(&axis, &order),
            readings: readings.select(&order),
            offsets,
            given_indices,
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

    /// Whether `axis` is one grid for all signals.
    fn is_shared(&self) -> bool {
        self.axis.len() != self.readings.rows()
    }

    /// Whether two grids are the same. That is known at once of the grid that signals share.
    pub(crate) fn same_grid(a: &[f64], b: &[f64]) -> bool {
        std::ptr::eq(a, b) || bits(a) == bits(b)
    }

    /// The rows of [`readings`](Self::readings) that make signal `i`.
    pub fn range(&self, i: usize) -> Range<usize> {
        self.offsets[i]..self.offsets[i + 1]
    }

    pub(crate) fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// For each reading of signal `i`, its index in that signal as it was given, before sorting.
    #[doc(hidden)]
    pub fn places(&self, i: usize) -> Vec<usize> {
        let rows = self.range(i);
        if self.given_indices.is_empty() {
            (0..rows.len()).collect()
        } else {
            self.given_indices[rows].to_vec()
        }
    }

    /// The same grids with other readings.
    pub(crate) fn with_readings(&self, readings: Matrix) -> Self {
        Self {
            axis: self.axis.clone(),
            readings,
            offsets: self.offsets.clone(),
            given_indices: self.given_indices.clone(),
        }
    }

    pub(crate) fn select(&self, signals: &[usize]) -> Self {
        let selection = offsets::select(&self.offsets, signals);
        let rows = &selection.entries;
        let axis = if self.is_shared() && !rows.is_empty() {
            self.axis.clone()
        } else {
            pick(&self.axis, rows)
        };
        let given_indices = if self.given_indices.is_empty() {
            Vec::new()
        } else {
            pick(&self.given_indices, rows)
        };
        Self {
            axis,
            readings: self.readings.select(rows),
            offsets: selection.offsets,
            given_indices,
        }
    }
}

/// The number of readings that every signal has, if they have the same and it is not 0.
fn common_length(offsets: &[usize]) -> Option<usize> {
    let length = offsets::ranges(offsets).next()?.len();
    let is_common = offsets::ranges(offsets).all(|rows| rows.len() == length);
    (is_common && length > 0).then_some(length)
}

/// Whether a reading has no value in any channel.
fn is_blank(reading: &[f64]) -> bool {
    reading.iter().all(|value| value.is_nan())
}

/// Whether a grid has a position, and each is above the one before.
fn ascends(grid: &[f64]) -> bool {
    let Some(later) = grid.get(1..) else {
        return false;
    };
    // A fold without an early exit vectorises.
    let neighbours = grid.iter().zip(later);
    neighbours.fold(true, |all, (a, b)| all & (a < b))
}

/// Checks that every channel of signal `i`, which has these `rows`, holds usable readings.
fn check_channels(i: usize, readings: &Matrix, rows: Range<usize>) -> Result<()> {
    for channel in 0..readings.columns() {
        let values = rows.clone().map(|row| readings.row(row)[channel]);
        let mut known = values.filter(|value| !value.is_nan()).peekable();
        ensure!(
            known.peek().is_some(),
            "signal {i} has no reading in channel {channel}; drop one of the two"
        );
        ensure!(
            known.all(|value| value.abs() <= LARGEST),
            "signal {i} has an infinite or huge value; rescale it"
        );
    }
    Ok(())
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
        let readings = || Matrix::from_fn(6, 1, |i, _| i as f64);
        let make = |axis: Vec<f64>| Signals::new(axis, readings(), vec![0, 2, 4, 6]);
        for grid in [[1.0, 4.0], [4.0, 1.0]] {
            let once = make(grid.to_vec()).unwrap();
            assert_eq!(once, make(grid.repeat(3)).unwrap());
            let plain = Signals::sorted(grid.repeat(3), readings(), vec![0, 2, 4, 6]).unwrap();
            for chosen in [&[2, 0][..], &[1], &[]] {
                let once = once.select(chosen);
                let plain = plain.select(chosen);
                assert_eq!(once.axis(), plain.axis());
                assert_eq!(once.readings(), plain.readings());
                for i in 0..chosen.len() {
                    assert_eq!(once.grid(i), [1.0, 4.0]);
                    assert_eq!(once.places(i), plain.places(i));
                }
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
