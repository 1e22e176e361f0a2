//! Products of very sparse vectors, through an index from each coordinate to the columns that have
//! it.

use std::hint::black_box;
use std::ops::Range;

use mercer_simd::Real;

use super::Fill;
use super::points::Points;
use crate::data::pick;

/// A coordinate that more than one column in this many has is stored densely, where adding it is
/// vectorised.
const COMMON: usize = 8;
/// Lists with more entries than this in all overflow the second-level cache.
const MOST_CACHED_ENTRIES: usize = 1 << 17;
/// So many lists are fetched from memory together.
const FETCHED_AT_ONCE: usize = 64;

/// A strip of columns as a list for each coordinate.
pub(super) struct Inverted<'a, T> {
    rows: &'a Points<T>,
    starts: Vec<T>,
    /// Where each coordinate's list begins in `columns` and `values`.
    offsets: Vec<usize>,
    columns: Vec<u32>,
    /// A list as long as the strip is wide holds every column in order.
    values: Vec<T>,
}

/// The coordinate and the value of each non-zero of a point.
fn non_zeros<T: Real>(points: &Points<T>, point: usize) -> impl Iterator<Item = (usize, T)> {
    let row = points.row(point);
    let coordinates = row
        .indices
        .unwrap_or_default()
        .iter()
        .map(|&index| index as usize);
    coordinates.zip(row.values.iter().copied())
}

impl<'a, T: Real> Inverted<'a, T> {
    /// Indexes the `chosen` ones of `points`, to be compared with `rows`.
    pub(super) fn new(rows: &'a Points<T>, points: &Points<T>, chosen: &[usize]) -> Self {
        let width = chosen.len();
        // A counting sort: the length of each list, and then its offset.
        let mut offsets = vec![0; points.dim + 1];
        for &point in chosen {
            for (coordinate, _) in non_zeros(points, point) {
                offsets[coordinate + 1] += 1;
            }
        }
        for coordinate in 0..points.dim {
            let count = offsets[coordinate + 1];
            let length = if count * COMMON > width { width } else { count };
            offsets[coordinate + 1] = offsets[coordinate] + length;
        }

        let mut next_free = offsets.clone();
        let mut columns = vec![0; offsets[points.dim]];
        let mut values = vec![T::default(); columns.len()];
        for (column, &point) in chosen.iter().enumerate() {
            for (coordinate, value) in non_zeros(points, point) {
                let is_dense = offsets[coordinate + 1] - offsets[coordinate] == width;
                let place = if is_dense {
                    offsets[coordinate] + column
                } else {
                    next_free[coordinate]
                };
                columns[place] = column as u32;
                values[place] = points.factor() * value;
                next_free[coordinate] += 1;
            }
        }
        Self {
            rows,
            starts: pick(&points.starts, chosen),
            offsets,
            columns,
            values,
        }
    }

    fn list(&self, coordinate: u32) -> Range<usize> {
        self.offsets[coordinate as usize]..self.offsets[coordinate as usize + 1]
    }

    /// Draws the lists of these `coordinates` into the cache. These reads wait for memory side by
    /// side, where those between the additions would wait one after another.
    fn fetch(&self, coordinates: &[u32]) {
        let last = self.values.len() - 1;
        let mut values = T::default();
        let mut columns = 0;
        for &coordinate in coordinates {
            let Range { start, end } = self.list(coordinate);
            for place in [start, start.midpoint(end), end].map(|place| place.min(last)) {
                values = values + self.values[place];
                columns ^= self.columns[place];
            }
        }
        black_box((values, columns));
    }

    /// Adds `weight` times the list of `coordinate` to `out`.
    fn add_list(&self, coordinate: u32, weight: T, out: &mut [T]) {
        let list = self.list(coordinate);
        let values = &self.values[list.clone()];
        if values.len() == out.len() {
            for (out, &value) in out.iter_mut().zip(values) {
                *out = *out + weight * value;
            }
        } else {
            for (&column, &value) in self.columns[list].iter().zip(values) {
                out[column as usize] = out[column as usize] + weight * value;
            }
        }
    }
}

impl<T: Real> Fill for Inverted<'_, T> {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        let overflows_cache = self.values.len() > MOST_CACHED_ENTRIES;
        for (out, &row) in out.chunks_mut(self.starts.len().max(1)).zip(rows) {
            let row_start = self.rows.starts[row];
            for (out, &column_start) in out.iter_mut().zip(&self.starts) {
                *out = row_start + column_start;
            }
            let row = self.rows.row(row);
            let batches = row.indices.unwrap_or_default().chunks(FETCHED_AT_ONCE);
            for (coordinates, weights) in batches.zip(row.values.chunks(FETCHED_AT_ONCE)) {
                if overflows_cache {
                    self.fetch(coordinates);
                }
                for (&coordinate, &weight) in coordinates.iter().zip(weights) {
                    self.add_list(coordinate, weight, out);
                }
            }
        }
    }
}
