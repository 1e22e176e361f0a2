//! Dot products and distances of explicit vectors, by the route that suits their density.
//!
//! Dense vectors go through register tiles. Moderately sparse ones run sparse rows against dense
//! columns, and very sparse ones use an inverted index. The rows alone decide, so a column's values
//! do not depend on the other columns.

use std::borrow::Cow;
use std::sync::Arc;

use mercer_simd::{Metric, Panels, Real, Shape};

use super::inverted::Inverted;
use super::points::{self, Form, Points};
use super::sparse::{Compact, Numbering};
use super::{DenseDistances, Fill, Gram, INDEXED_WIDTH, Measure, Strip, Traits};
use crate::Precision;
use crate::data::{Matrix, Sparse};
use crate::stats::squared_norm;

/// Above this share of non-zeros, dense tiles are faster than skipping the zeros.
const DENSE: f64 = 0.3;
/// Below this share, an inverted index is faster than packed columns.
const VERY_SPARSE: f64 = 0.02;
/// Sparse vectors with more cells than this are too large to pack as dense columns.
const MOST_PACKED_CELLS: f64 = 2e8;
/// A strip of more coordinates than this overflows the caches. Packing then gains too little for
/// more than the second number of cells, which take 200 MB in f64.
const MOST_CACHED_COORDINATES: usize = 1 << 14;
const MOST_UNCACHED_CELLS: f64 = 2.5e7;

/// Vectors of either form.
#[derive(Clone)]
pub(crate) enum Side<'a> {
    Dense(Cow<'a, Matrix>),
    Sparse(Cow<'a, Sparse>),
}

impl Side<'_> {
    pub(crate) fn squared_norms(&self) -> Vec<f64> {
        match self {
            Self::Dense(matrix) => matrix.iter().map(squared_norm).collect(),
            Self::Sparse(vectors) => (0..vectors.len())
                .map(|i| squared_norm(vectors.row(i).1))
                .collect(),
        }
    }

    pub(crate) fn into_owned(self) -> Side<'static> {
        match self {
            Self::Dense(matrix) => Side::Dense(Cow::Owned(matrix.into_owned())),
            Self::Sparse(vectors) => Side::Sparse(Cow::Owned(vectors.into_owned())),
        }
    }
}

/// How the rows were laid out, which any columns must follow.
struct Route {
    /// The coordinates that the rows use, if they were taken as sparse.
    numbering: Option<Numbering>,
    /// What is subtracted from each vector, if they go through the dense tiles.
    origin: Option<Vec<f64>>,
    form: Form,
    distance: bool,
    inverted: bool,
    /// The largest squared distance of a row from the origin.
    reach: f64,
}

/// Rows that are ready to meet any columns under one measure.
pub(super) trait Prepared: Send + Sync {
    /// Their matrix with `columns`, or among themselves. Dense rows need dense columns.
    fn gram(&self, columns: Option<&Side>) -> Arc<dyn Gram>;
}

struct PreparedRows<T> {
    points: Arc<Points<T>>,
    route: Route,
}

struct Vectors<T> {
    rows: Arc<Points<T>>,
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
            _ if self.inverted => (3.0 + 0.1 * values_a_row, INDEXED_WIDTH),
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
            rows: &*self.rows,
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
    let columns = columns.map(|columns| Side::Dense(Cow::Borrowed(columns)));
    prepare_dense(rows, measure, precision).gram(columns.as_ref())
}

/// The `measure` between sparse `rows` and `columns`, or among the rows.
pub(crate) fn of_sparse(
    rows: &Sparse,
    columns: Option<&Sparse>,
    measure: Measure,
    precision: Precision,
) -> Arc<dyn Gram> {
    let columns = columns.map(|columns| Side::Sparse(Cow::Borrowed(columns)));
    prepare_sparse(rows, measure, precision).gram(columns.as_ref())
}

pub(super) fn prepare_dense(
    rows: &Matrix,
    measure: Measure,
    precision: Precision,
) -> Arc<dyn Prepared> {
    let sample = rows.iter().step_by(1 + rows.rows() / 256);
    let cells = sample.len() * rows.columns();
    let non_zeros = sample.flatten().filter(|x| **x != 0.0).count();
    // Converting takes time, so it must gain by a margin.
    let is_sparse = (non_zeros as f64) < 0.7 * DENSE * cells as f64;
    let reach = || points::reach(rows, &vec![0.0; rows.columns()]);
    if is_sparse && skips_zeros(measure, reach(), precision) {
        return prepare_sparse(&Sparse::from_dense(rows), measure, precision);
    }
    for_dense_tiles(rows, None, measure, precision)
}

/// Whether uncentred vectors can be compared through their non-zeros with no loss of speed or
/// accuracy.
fn skips_zeros(measure: Measure, reach: f64, precision: Precision) -> bool {
    Form::choose(measure, reach, precision).metric == Metric::Dot
}

/// `numbering` is the one that made `rows` of sparse vectors, if any did.
fn for_dense_tiles(
    rows: &Matrix,
    numbering: Option<Numbering>,
    measure: Measure,
    precision: Precision,
) -> Arc<dyn Prepared> {
    let distance = measure != Measure::Dot;
    // A distance is the same about any origin, and an inner product is not.
    let origin = if distance {
        points::mean(rows)
    } else {
        vec![0.0; rows.columns()]
    };
    let reach = points::reach(rows, &origin);
    let form = Form::choose(measure, reach, precision);
    let route = Route {
        numbering,
        origin: Some(origin.clone()),
        form,
        distance,
        inverted: false,
        reach,
    };
    if form.double {
        route.with(Points::<f64>::dense(rows, &origin, form))
    } else {
        route.with(Points::<f32>::dense(rows, &origin, form))
    }
}

pub(super) fn prepare_sparse(
    rows: &Sparse,
    measure: Measure,
    precision: Precision,
) -> Arc<dyn Prepared> {
    let squared_norms = Side::Sparse(Cow::Borrowed(rows)).squared_norms();
    let reach = squared_norms.into_iter().fold(0.0, f64::max);
    let numbering = Numbering::of(rows);
    let rows = numbering.apply(rows);

    let density = rows.density();
    let most_cells = if rows.dim > MOST_CACHED_COORDINATES {
        MOST_UNCACHED_CELLS
    } else {
        MOST_PACKED_CELLS
    };
    let inverted = density < VERY_SPARSE || (rows.cells() > most_cells && density < DENSE);
    let accurate = skips_zeros(measure, reach, precision);
    if density >= DENSE || !(accurate || inverted) {
        return for_dense_tiles(&rows.dense(), Some(numbering), measure, precision);
    }
    // Sparse distances must be expanded. Where that would cancel in f32, they are in f64.
    let form = Form {
        metric: Metric::Dot,
        expanded: measure != Measure::Dot,
        double: !accurate || Form::choose(measure, reach, precision).double,
    };
    let route = Route {
        numbering: Some(numbering),
        origin: None,
        form,
        distance: form.expanded,
        inverted,
        reach,
    };
    if form.double {
        route.with(rows.points::<f64>(form))
    } else {
        route.with(rows.points::<f32>(form))
    }
}

impl Route {
    fn with<T: Real>(self, rows: Points<T>) -> Arc<dyn Prepared> {
        Arc::new(PreparedRows {
            points: Arc::new(rows),
            route: self,
        })
    }

    /// Lays out `columns` as the rows were, and says whether they lie within the rows' coordinates.
    fn place<T: Real>(&self, columns: &Side) -> (Points<T>, bool) {
        let compact: Compact = match (&self.numbering, columns) {
            (Some(numbering), Side::Sparse(columns)) => numbering.apply(columns),
            (Some(numbering), Side::Dense(columns)) => {
                numbering.apply(&Sparse::from_dense(columns))
            }
            (None, Side::Dense(columns)) => {
                let origin = self.origin.as_deref().unwrap_or_default();
                return (Points::dense(columns, origin, self.form), true);
            }
            (None, Side::Sparse(_)) => unreachable!("dense rows meet only dense columns"),
        };
        let is_within = compact.outside.iter().all(|&length| length == 0.0);
        let Some(origin) = &self.origin else {
            return (compact.points(self.form), is_within);
        };
        let mut points = Points::<T>::dense(&compact.dense(), origin, self.form);
        if self.distance {
            for (start, outside) in points.starts.iter_mut().zip(&compact.outside) {
                *start = T::of(start.wide() + outside);
            }
        }
        (points, is_within)
    }
}

impl<T: Real> Prepared for PreparedRows<T> {
    fn gram(&self, columns: Option<&Side>) -> Arc<dyn Gram> {
        let route = &self.route;
        let (columns, is_within) = columns.map(|columns| route.place(columns)).unzip();
        let is_dense_distance = route.distance && route.origin.is_some();
        Arc::new(Vectors {
            rows: self.points.clone(),
            columns,
            distance: route.distance,
            inverted: route.inverted,
            dense_reach: (is_dense_distance && is_within != Some(false)).then_some(route.reach),
        })
    }
}
