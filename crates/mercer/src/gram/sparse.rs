//! Sparse vectors renumbered over the coordinates that the rows use, so that no work is spent on
//! others.

use mercer_simd::Real;
use rustc_hash::FxHashMap;

use super::points::{self, Form, Points, SparseLayout};
use crate::data::{Matrix, Sparse};

/// In a table of new numbers, an index that no row has.
const UNUSED: u32 = u32::MAX;

/// Sparse vectors over the indices that the rows use, renumbered from 0.
pub(super) struct Compact {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    pub(super) dim: usize,
    /// The squared length of each vector along all other indices.
    pub(super) outside: Vec<f64>,
}

/// A table serves unless the indices are spread too thinly for one.
enum Lookup {
    Table(Vec<u32>),
    Map(FxHashMap<u32, u32>),
}

/// The new number of each index in use, in the order of the old.
pub(super) struct Numbering {
    lookup: Lookup,
    dim: usize,
}

impl Numbering {
    pub(super) fn of(rows: &Sparse) -> Self {
        let indices = rows.parts().1;
        if rows.width() > 4 * indices.len() + 1024 {
            let mut used = indices.to_vec();
            used.sort_unstable();
            used.dedup();
            return Self {
                dim: used.len(),
                lookup: Lookup::Map(used.into_iter().zip(0..).collect()),
            };
        }
        let mut table = vec![UNUSED; rows.width()];
        for &index in indices {
            table[index as usize] = 0;
        }
        let mut count = 0;
        for number in table.iter_mut().filter(|number| **number != UNUSED) {
            *number = count;
            count += 1;
        }
        Self {
            lookup: Lookup::Table(table),
            dim: count as usize,
        }
    }

    fn get(&self, index: u32) -> Option<u32> {
        match &self.lookup {
            Lookup::Table(table) => table
                .get(index as usize)
                .copied()
                .filter(|&number| number != UNUSED),
            Lookup::Map(map) => map.get(&index).copied(),
        }
    }

    pub(super) fn apply(&self, vectors: &Sparse) -> Compact {
        let entries = vectors.parts().1.len();
        let mut compact = Compact {
            offsets: vec![0],
            indices: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
            dim: self.dim,
            outside: vec![0.0; vectors.len()],
        };
        for i in 0..vectors.len() {
            for (index, value) in vectors.entries(i) {
                match self.get(index) {
                    Some(number) => {
                        compact.indices.push(number);
                        compact.values.push(value);
                    }
                    None => compact.outside[i] += value * value,
                }
            }
            compact.offsets.push(compact.values.len());
        }
        compact
    }
}

impl Compact {
    /// The size of its dense form.
    pub(super) fn cells(&self) -> f64 {
        self.outside.len() as f64 * self.dim as f64
    }

    /// The share of those cells that are not 0.
    pub(super) fn density(&self) -> f64 {
        self.values.len() as f64 / self.cells().max(1.0)
    }

    pub(super) fn dense(&self) -> Matrix {
        let mut matrix = Matrix::zeros(self.outside.len(), self.dim);
        for (i, ends) in self.offsets.windows(2).enumerate() {
            for entry in ends[0]..ends[1] {
                matrix.row_mut(i)[self.indices[entry] as usize] = self.values[entry];
            }
        }
        matrix
    }

    pub(super) fn points<T: Real>(self, form: Form) -> Points<T> {
        let values: Vec<T> = self
            .values
            .iter()
            .map(|&value| points::round(value))
            .collect();
        let mut starts = vec![T::default(); self.outside.len()];
        if form.expanded {
            for ((start, ends), outside) in starts
                .iter_mut()
                .zip(self.offsets.windows(2))
                .zip(&self.outside)
            {
                *start = T::of(points::squared_length(&values[ends[0]..ends[1]]) + outside);
            }
        }
        let layout = Some(SparseLayout {
            offsets: self.offsets,
            indices: self.indices,
        });
        Points {
            dim: self.dim,
            values,
            layout,
            starts,
            form,
        }
    }
}
