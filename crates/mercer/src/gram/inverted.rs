//! Products of very sparse vectors, through an index from each coordinate to the columns that have it.

use mercer_simd::Real;

use super::Fill;
use super::points::Points;

/// A coordinate that more than one column in this many has is stored densely, where adding it is vectorised.
const COMMON: usize = 8;

pub(super) struct Inverted<'a, T> {
    rows: &'a Points<T>,
    starts: Vec<T>,
    /// Where each coordinate's list begins in `columns` and `values`.
    offsets: Vec<usize>,
    columns: Vec<u32>,
    /// A list as long as the strip is wide holds every column in order.
    values: Vec<T>,
}

impl<'a, T: Real> Inverted<'a, T> {
    pub(super) fn new(rows: &'a Points<T>, points: &Points<T>, chosen: &[usize]) -> Self {
        let entries = |point: usize| {
            let row = points.row(point);
            row.indices
                .unwrap_or_default()
                .iter()
                .map(|&index| index as usize)
                .zip(row.values)
        };
        let (width, mut offsets) = (chosen.len(), vec![0; points.dim + 1]);
        chosen
            .iter()
            .flat_map(|&point| entries(point))
            .for_each(|(index, _)| offsets[index + 1] += 1);
        for index in 0..points.dim {
            let count = offsets[index + 1];
            offsets[index + 1] =
                offsets[index] + if count * COMMON > width { width } else { count };
        }
        let total = offsets[points.dim];
        let (mut next, mut columns, mut values) =
            (offsets.clone(), vec![0; total], vec![T::default(); total]);
        for (column, &point) in chosen.iter().enumerate() {
            for (index, &value) in entries(point) {
                let at = if offsets[index + 1] - offsets[index] == width {
                    offsets[index] + column
                } else {
                    next[index]
                };
                (columns[at], values[at]) = (column as u32, points.factor() * value);
                next[index] += 1;
            }
        }
        Self {
            rows,
            starts: crate::data::pick(&points.starts, chosen),
            offsets,
            columns,
            values,
        }
    }
}

impl<T: Real> Fill for Inverted<'_, T> {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        for (out, &row) in out.chunks_mut(self.starts.len().max(1)).zip(rows) {
            let row = self.rows.row(row);
            out.iter_mut()
                .zip(&self.starts)
                .for_each(|(out, &start)| *out = row.start + start);
            for (&index, &weight) in row.indices.unwrap_or_default().iter().zip(row.values) {
                let list = self.offsets[index as usize]..self.offsets[index as usize + 1];
                let (columns, values) = (&self.columns[list.clone()], &self.values[list]);
                if values.len() == out.len() {
                    out.iter_mut()
                        .zip(values)
                        .for_each(|(out, &value)| *out = *out + weight * value);
                    continue;
                }
                for (&column, &value) in columns.iter().zip(values) {
                    out[column as usize] = out[column as usize] + weight * value;
                }
            }
        }
    }
}
