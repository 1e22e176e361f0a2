//! Dot products and distances of explicit vectors, by the route that suits their density.
//!
//! Dense vectors go through register tiles. Moderately sparse ones run sparse rows against dense
//! columns, and very sparse ones use an inverted index. The rows alone decide, so a column's values
//! do not depend on the other columns.

use std::sync::Arc;

use mercer_simd::{Metric, Panels, Real, Shape};

use super::inverted::Inverted;
use super::points::{self, Form, Points};
use super::sparse::{Compact, Numbering};
use super::{DenseDistances, Fill, Gram, Measure, Strip, Traits};
use crate::Precision;
use crate::data::{Matrix, Sparse};

/// Above this share of non-zeros, dense tiles are faster than skipping the zeros.
const DENSE: f64 = 0.3;
/// Below this share, an inverted index is faster than packed columns.
const VERY_SPARSE: f64 = 0.02;
/// Sparse vectors with more cells than this are too large to pack as dense columns.
const MOST_PACKED_CELLS: f64 = 2e8;

struct Vectors<T> {
    rows: Points<T>,
    /// `None` if they are the rows.
    columns: Option<Points<T>>,
    distance: bool,
    inverted: bool,
    /// If the entries are distances that the dense coordinates alone determine, the rows' reach.
    dense_reach: Option<f64>,
}

impl<T> Vectors<T> {
    fn column_points(&self) -> &Points<T> {
        self.columns.as_ref().unwrap_or(&self.rows)
    }
}

struct PackedStrip<'a, T> {
    rows: &'a Points<T>,
    panels: Panels<T>,
}

impl<T: Real> Fill for PackedStrip<'_, T> {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        self.rows.tile(rows, &self.panels, out);
    }
}

impl<T: Real> Gram for Vectors<T> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.column_points().len())
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        let points = self.column_points();
        if self.inverted {
            Box::new(Inverted::new(&self.rows, points, columns))
        } else {
            Box::new(PackedStrip {
                rows: &self.rows,
                panels: points.pack(columns),
            })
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
        let values_a_row = self.rows.values.len() as f64 / self.rows.len().max(1) as f64;
        let double = size_of::<T>() == 8;
        // A register holds half as many f64.
        let slowdown = if double { 2.0 } else { 1.0 };
        let (cost, width) = match self.rows.layout {
            _ if self.inverted => (3.0 + 0.1 * values_a_row, 1024),
            // Each non-zero reads a line of the strip, so the strip must fit the first-level cache.
            Some(_) => (0.1 + 0.05 * slowdown * values_a_row, 64),
            // A strip of long vectors must fit the second-level cache.
            None => (
                0.1 + 0.025 * slowdown * values_a_row,
                if values_a_row > 256.0 { 128 } else { 256 },
            ),
        };
        let bytes = self.rows.bytes() + self.columns.as_ref().map_or(0, Points::bytes);
        Traits {
            cost,
            width,
            double,
            bytes,
        }
    }

    fn dense_distances(&self) -> Option<DenseDistances<'_>> {
        Some(DenseDistances {
            rows: &self.rows,
            columns: self.column_points(),
            dim: self.rows.dim,
            reach: self.dense_reach?,
            shape: Shape::Identity,
        })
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
    let cells = sample.len() * rows.columns();
    let non_zeros = sample.flatten().filter(|x| **x != 0.0).count();
    // Converting takes time, so it must gain by a margin.
    let is_sparse = (non_zeros as f64) < 0.7 * DENSE * cells as f64;
    if is_sparse
        && skips_zeros(
            measure,
            points::reach(rows, &vec![0.0; rows.columns()]),
            precision,
        )
    {
        let columns = columns.map(Sparse::from_dense);
        return of_sparse(
            &Sparse::from_dense(rows),
            columns.as_ref(),
            measure,
            precision,
        );
    }
    DenseSides {
        rows,
        columns,
        outside: &[],
    }
    .gram(measure, precision)
}

/// Whether uncentred vectors can be compared through their non-zeros with no loss of speed or
/// accuracy.
fn skips_zeros(measure: Measure, reach: f64, precision: Precision) -> bool {
    Form::choose(measure, reach, precision).metric == Metric::Dot
}

/// Vectors on their way to the dense tiles.
struct DenseSides<'a> {
    rows: &'a Matrix,
    columns: Option<&'a Matrix>,
    /// The squared length of each column along coordinates that the rows lack, if there are any.
    outside: &'a [f64],
}

impl DenseSides<'_> {
    fn gram(&self, measure: Measure, precision: Precision) -> Arc<dyn Gram> {
        let distance = measure != Measure::Dot;
        // A distance is the same about any origin, and an inner product is not.
        let origin = if distance {
            points::mean(self.rows)
        } else {
            vec![0.0; self.rows.columns()]
        };
        let reach = points::reach(self.rows, &origin);
        let form = Form::choose(measure, reach, precision);
        let distance_reach = distance.then_some(reach);
        if form.double {
            Arc::new(self.place::<f64>(&origin, form, distance_reach))
        } else {
            Arc::new(self.place::<f32>(&origin, form, distance_reach))
        }
    }

    /// `distance_reach` is the rows' reach if the measure is a distance.
    fn place<T: Real>(
        &self,
        origin: &[f64],
        form: Form,
        distance_reach: Option<f64>,
    ) -> Vectors<T> {
        let distance = distance_reach.is_some();
        let mut columns = self
            .columns
            .map(|columns| Points::<T>::dense(columns, origin, form));
        if let Some(columns) = columns.as_mut().filter(|_| distance) {
            for (start, outside) in columns.starts.iter_mut().zip(self.outside) {
                *start = T::of(start.wide() + outside);
            }
        }
        Vectors {
            rows: Points::dense(self.rows, origin, form),
            columns,
            distance,
            inverted: false,
            dense_reach: distance_reach
                .filter(|_| self.outside.iter().all(|&length| length == 0.0)),
        }
    }
}

fn sparse_vectors<T: Real>(
    rows: Compact,
    columns: Option<Compact>,
    form: Form,
    inverted: bool,
) -> Arc<dyn Gram> {
    Arc::new(Vectors::<T> {
        rows: rows.points(form),
        columns: columns.map(|columns| columns.points(form)),
        distance: form.expanded,
        inverted,
        dense_reach: None,
    })
}

/// The `measure` between sparse `rows` and `columns`, or among the rows.
pub(crate) fn of_sparse(
    rows: &Sparse,
    columns: Option<&Sparse>,
    measure: Measure,
    precision: Precision,
) -> Arc<dyn Gram> {
    let squared_norm = |i| rows.row(i).1.iter().map(|x| x * x).sum::<f64>();
    let reach = (0..rows.len()).map(squared_norm).fold(0.0, f64::max);
    let numbering = Numbering::of(rows);
    let rows = numbering.apply(rows);
    let columns = columns.map(|columns| numbering.apply(columns));

    let density = rows.density();
    let inverted = density < VERY_SPARSE || (rows.cells() > MOST_PACKED_CELLS && density < DENSE);
    let accurate = skips_zeros(measure, reach, precision);
    if density >= DENSE || !(accurate || inverted) {
        let dense_columns = columns.as_ref().map(Compact::dense);
        let sides = DenseSides {
            rows: &rows.dense(),
            columns: dense_columns.as_ref(),
            outside: columns.as_ref().map_or(&[], |columns| &columns.outside),
        };
        return sides.gram(measure, precision);
    }
    // Sparse distances must be expanded. Where that would cancel in f32, they are in f64.
    let double = !accurate || Form::choose(measure, reach, precision).double;
    let form = Form {
        metric: Metric::Dot,
        expanded: measure != Measure::Dot,
        double,
    };
    if double {
        sparse_vectors::<f64>(rows, columns, form, inverted)
    } else {
        sparse_vectors::<f32>(rows, columns, form, inverted)
    }
}
