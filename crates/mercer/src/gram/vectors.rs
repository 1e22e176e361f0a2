//! Dot products and distances of explicit vectors, by the route that suits their density.
//!
//! Dense vectors go through register tiles. Moderately sparse ones run sparse rows against dense columns, and very
//! sparse ones use an inverted index. The rows alone decide, so a column's values do not depend on the other columns.

use std::sync::Arc;

use mercer_simd::{Metric, Panels, Real};
use rustc_hash::FxHashMap;

use super::inverted::Inverted;
use super::points::{self, Form, Points};
use super::{Fill, Gram, Measure, Strip, Traits};
use crate::Precision;
use crate::data::{Matrix, Sparse};

/// Above this share of non-zeros, dense tiles are faster than skipping the zeros.
const DENSE: f64 = 0.3;

struct Vectors<T> {
    rows: Points<T>,
    /// `None` if they are the rows.
    columns: Option<Points<T>>,
    distance: bool,
    inverted: bool,
}

impl<T: Real> Fill for (&Points<T>, Panels<T>) {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        self.0.tile(rows, &self.1, out);
    }
}

impl<T: Real> Gram for Vectors<T> {
    fn shape(&self) -> (usize, usize) {
        (
            self.rows.len(),
            self.columns.as_ref().unwrap_or(&self.rows).len(),
        )
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        let points = self.columns.as_ref().unwrap_or(&self.rows);
        if self.inverted {
            Box::new(Inverted::new(&self.rows, points, columns))
        } else {
            Box::new((&self.rows, points.pack(columns)))
        }
    }

    fn diagonal(&self, i: usize) -> f64 {
        if self.distance {
            0.0
        } else {
            points::squared_length(self.rows.row(i).values)
        }
    }

    fn traits(&self) -> Traits {
        let filled = self.rows.values.len() as f64 / self.rows.len().max(1) as f64;
        let lanes = if size_of::<T>() == 8 { 2.0 } else { 1.0 };
        let (cost, width) = match self.rows.layout {
            _ if self.inverted => (3.0 + 0.1 * filled, 1024),
            // Each non-zero reads a line of the strip, so the strip must fit the first-level cache.
            Some(_) => (0.1 + 0.05 * lanes * filled, 64),
            // A strip of long vectors must fit the second-level cache.
            None => (
                0.1 + 0.025 * lanes * filled,
                if filled > 256.0 { 128 } else { 256 },
            ),
        };
        let bytes = self.rows.bytes() + self.columns.as_ref().map_or(0, Points::bytes);
        Traits {
            cost,
            width,
            double: size_of::<T>() == 8,
            bytes,
        }
    }
}

/// The `measure` between dense `rows` and `columns`, or among the rows.
pub(crate) fn of_dense(
    rows: &Matrix,
    columns: Option<&Matrix>,
    measure: Measure,
    precision: Precision,
) -> Arc<dyn Gram> {
    let sample = rows.iter().step_by(1 + rows.rows() / 256);
    let (seen, filled) = (
        sample.len() * rows.columns(),
        sample.flatten().filter(|x| **x != 0.0).count(),
    );
    let zero = vec![0.0; rows.columns()];
    if (filled as f64) < 0.7 * DENSE * seen as f64
        && skips_zeros(measure, points::reach(rows, &zero), precision)
    {
        return of_sparse(
            &Sparse::from_dense(rows),
            columns.map(Sparse::from_dense).as_ref(),
            measure,
            precision,
        );
    }
    tiled(
        rows,
        columns.map(|columns| (columns, &[][..])),
        measure,
        precision,
    )
}

/// Whether uncentred vectors can be compared through their non-zeros with no loss of speed or accuracy.
fn skips_zeros(measure: Measure, reach: f64, precision: Precision) -> bool {
    Form::choose(measure, reach, precision).metric == Metric::Dot
}

/// Each column may come with a squared length that lies outside the rows' coordinates.
fn tiled(
    rows: &Matrix,
    columns: Option<(&Matrix, &[f64])>,
    measure: Measure,
    precision: Precision,
) -> Arc<dyn Gram> {
    fn build<T: Real>(
        rows: &Matrix,
        columns: Option<(&Matrix, &[f64])>,
        origin: &[f64],
        form: Form,
        distance: bool,
    ) -> Arc<dyn Gram> {
        let columns = columns.map(|(columns, outside)| {
            let mut points = Points::<T>::dense(columns, origin, form);
            let outside = outside.iter().filter(|_| distance);
            points
                .starts
                .iter_mut()
                .zip(outside)
                .for_each(|(start, rest)| *start = T::of(start.wide() + rest));
            points
        });
        Arc::new(Vectors {
            rows: Points::<T>::dense(rows, origin, form),
            columns,
            distance,
            inverted: false,
        })
    }
    let (distance, zero) = (measure != Measure::Dot, vec![0.0; rows.columns()]);
    let (origin, reach) = if distance {
        points::centre(rows)
    } else {
        (zero.clone(), points::reach(rows, &zero))
    };
    let form = Form::choose(measure, reach, precision);
    (if form.double {
        build::<f64>
    } else {
        build::<f32>
    })(rows, columns, &origin, form, distance)
}

/// Sparse vectors over the indices that the rows use, renumbered from 0.
struct Compact {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    /// The squared length of each vector along all other indices.
    outside: Vec<f64>,
}

/// The new number of each index in use. A table serves unless the indices are spread too thinly for one.
enum Numbering {
    Table(Vec<u32>),
    Map(FxHashMap<u32, u32>),
}

impl Numbering {
    fn of(rows: &Sparse) -> (Self, usize) {
        let (indices, width) = (rows.parts().1, rows.width());
        if width <= 4 * indices.len() + 1024 {
            let (mut table, mut count) = (vec![u32::MAX; width], 0);
            indices.iter().for_each(|&index| table[index as usize] = 0);
            table
                .iter_mut()
                .filter(|slot| **slot == 0)
                .for_each(|slot| (*slot, count) = (count, count + 1));
            return (Self::Table(table), count as usize);
        }
        let mut used = indices.to_vec();
        used.sort_unstable();
        used.dedup();
        (
            Self::Map(used.iter().copied().zip(0..).collect()),
            used.len(),
        )
    }

    fn apply(&self, vectors: &Sparse) -> Compact {
        let size = vectors.parts().1.len();
        let (indices, values) = (Vec::with_capacity(size), Vec::with_capacity(size));
        let mut compact = Compact {
            offsets: vec![0],
            indices,
            values,
            outside: vec![0.0; vectors.len()],
        };
        for i in 0..vectors.len() {
            for (index, value) in vectors.entries(i) {
                let number = match self {
                    Self::Table(table) => table
                        .get(index as usize)
                        .filter(|number| **number != u32::MAX),
                    Self::Map(map) => map.get(&index),
                };
                match number {
                    Some(&number) => {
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
    fn dense(&self, dim: usize) -> Matrix {
        let mut matrix = Matrix::zeros(self.outside.len(), dim);
        for (i, ends) in self.offsets.windows(2).enumerate() {
            (ends[0]..ends[1])
                .for_each(|at| matrix.row_mut(i)[self.indices[at] as usize] = self.values[at]);
        }
        matrix
    }

    fn points<T: Real>(self, dim: usize, form: Form) -> Points<T> {
        let values: Vec<T> = self
            .values
            .iter()
            .map(|&value| points::round(value))
            .collect();
        let norm = |(ends, outside): (&[usize], &f64)| {
            let inside = || points::squared_length(&values[ends[0]..ends[1]]);
            T::of(if form.expanded {
                inside() + outside
            } else {
                0.0
            })
        };
        let starts = self
            .offsets
            .windows(2)
            .zip(&self.outside)
            .map(norm)
            .collect();
        Points {
            dim,
            values,
            layout: Some((self.offsets, self.indices)),
            starts,
            form,
        }
    }
}

/// The `measure` between sparse `rows` and `columns`, or among the rows.
pub(crate) fn of_sparse(
    rows: &Sparse,
    columns: Option<&Sparse>,
    measure: Measure,
    precision: Precision,
) -> Arc<dyn Gram> {
    fn build<T: Real>(
        rows: Compact,
        columns: Option<Compact>,
        dim: usize,
        form: Form,
        inverted: bool,
    ) -> Arc<dyn Gram> {
        let (rows, columns) = (
            rows.points::<T>(dim, form),
            columns.map(|columns| columns.points(dim, form)),
        );
        Arc::new(Vectors {
            rows,
            columns,
            distance: form.expanded,
            inverted,
        })
    }
    let reach = (0..rows.len())
        .map(|i| rows.row(i).1.iter().map(|x| x * x).sum::<f64>())
        .fold(0.0, f64::max);
    let (numbering, dim) = Numbering::of(rows);
    let (rows, columns) = (
        numbering.apply(rows),
        columns.map(|columns| numbering.apply(columns)),
    );
    let cells = rows.outside.len() as f64 * dim as f64;
    let density = rows.values.len() as f64 / cells.max(1.0);
    let (inverted, plain) = (
        density < 0.02 || (cells > 2e8 && density < DENSE),
        skips_zeros(measure, reach, precision),
    );
    if density >= DENSE || !(plain || inverted) {
        let dense = columns.as_ref().map(|columns| columns.dense(dim));
        return tiled(
            &rows.dense(dim),
            dense.as_ref().zip(columns.as_ref().map(|c| &c.outside[..])),
            measure,
            precision,
        );
    }
    let double = !plain || Form::choose(measure, reach, precision).double;
    let form = Form {
        metric: Metric::Dot,
        expanded: measure != Measure::Dot,
        double,
    };
    (if double { build::<f64> } else { build::<f32> })(rows, columns, dim, form, inverted)
}
