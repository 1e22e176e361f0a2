//! Signals, each on its own grid.

use std::ops::Range;

use super::Matrix;
use crate::Result;
use crate::error::ensure;

/// Signals with the same channels, each read at its own places along one axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Signals {
    axis: Vec<f64>,
    readings: Matrix,
    offsets: Vec<usize>,
    /// Each reading's place in its signal as it was given; empty if all were given in order.
    places: Vec<usize>,
}

impl Signals {
    /// Signal `i` holds the rows `offsets[i]..offsets[i + 1]` of `readings`, a column a channel, taken at those
    /// entries of `axis`, in any order. NaN is a gap in that channel.
    pub fn new(axis: Vec<f64>, readings: Matrix, offsets: Vec<usize>) -> Result<Self> {
        super::check_offsets(&offsets, readings.rows())?;
        ensure!(axis.len() == readings.rows(), "{} axis values for {} readings", axis.len(), readings.rows());
        ensure!(readings.columns() > 0, "the signals have no channels; give at least one value column");
        // A fold without an early exit vectorises.
        let rises = |own: &[f64]| own.iter().zip(&own[1..]).fold(true, |all, (a, b)| all & (a < b));
        let ascending = |ends: &[usize]| ends[0] < ends[1] && rises(&axis[ends[0]..ends[1]]);
        let usable = |values: &[f64]| super::first_unusable(values).is_none();
        if offsets.windows(2).all(ascending) && usable(&axis) && usable(readings.values()) {
            return Ok(Self { axis, readings, offsets, places: Vec::new() });
        }
        let (mut order, mut places): (Vec<usize>, _) = ((0..axis.len()).collect(), Vec::with_capacity(axis.len()));
        for (i, ends) in offsets.windows(2).enumerate() {
            let rows = &mut order[ends[0]..ends[1]];
            ensure!(super::first_unusable(&axis[ends[0]..ends[1]]).is_none(), "signal {i} has a non-finite axis value");
            rows.sort_by(|&a, &b| axis[a].total_cmp(&axis[b]));
            for pair in rows.windows(2) {
                let at = axis[pair[0]];
                ensure!(at < axis[pair[1]], "signal {i} has two readings at {at}; keep one, or average them");
            }
            for channel in 0..readings.columns() {
                let mut known = rows.iter().map(|&row| readings.row(row)[channel]).filter(|v| !v.is_nan()).peekable();
                ensure!(known.peek().is_some(), "signal {i} has no reading in channel {channel}; drop one of the two");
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

    /// Where on the axis each reading was taken.
    pub fn axis(&self) -> &[f64] {
        &self.axis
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
        self.places.get(self.range(i)).map_or_else(|| (0..self.range(i).len()).collect(), <[usize]>::to_vec)
    }

    /// The same grids with other readings.
    pub(crate) fn with_readings(&self, readings: Matrix) -> Self {
        Self { axis: self.axis.clone(), readings, offsets: self.offsets.clone(), places: self.places.clone() }
    }

    pub(crate) fn select(&self, signals: &[usize]) -> Self {
        let rows: Vec<usize> = signals.iter().flat_map(|&i| self.range(i)).collect();
        let mut offsets = vec![0];
        signals.iter().enumerate().for_each(|(place, &i)| offsets.push(offsets[place] + self.range(i).len()));
        let axis = super::pick(&self.axis, &rows);
        let places = if self.places.is_empty() { Vec::new() } else { super::pick(&self.places, &rows) };
        Self { axis, readings: self.readings.select(&rows), offsets, places }
    }
}
