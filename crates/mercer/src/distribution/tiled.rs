//! A kernel on points in the form that the pair loop takes, and how points are placed for it.

use mercer_simd::{Metric, Real, Shape};

use crate::Run;
use crate::data::{Bags, Matrix};
use crate::gram::Measure;
use crate::gram::points::{self, Form, Points};

/// A kernel on points: `factor` times `shape` of their `measure`.
#[derive(Clone, Copy)]
pub(crate) struct Tiled {
    pub(crate) measure: Measure,
    pub(crate) shape: Shape,
    pub(crate) factor: f64,
    /// A function of the coordinates' differences that takes the place of the squared distance.
    pub(crate) metric: Option<Metric>,
    /// Multiplies those differences.
    pub(crate) stretch: f64,
}

impl Tiled {
    pub(crate) fn new(measure: Measure, shape: Shape) -> Self {
        Self {
            measure,
            shape,
            factor: 1.0,
            metric: None,
            stretch: 1.0,
        }
    }

    /// Whether one pass over the pairs can serve both.
    pub(crate) fn shares_tiles(&self, other: &Self) -> bool {
        (self.measure == Measure::Dot) == (other.measure == Measure::Dot)
            && self.metric == other.metric
            && self.stretch == other.stretch
    }
}

/// How points are placed for the tiles: as (x − origin)·stretch, in the arithmetic of `form`.
pub(super) struct Frame {
    origin: Vec<f64>,
    stretch: f64,
    pub(super) form: Form,
}

impl Frame {
    /// The frame that serves all of `bases`, which share their tiles.
    pub(super) fn new(rows: &Bags, bases: &[Tiled], run: &Run) -> Self {
        let first = bases[0];
        // A distance is the same about any origin, and an inner product is not.
        let origin = match first.measure {
            Measure::Dot => vec![0.0; rows.dim()],
            _ => points::mean(rows.points()),
        };
        let reach = points::reach(rows.points(), &origin);
        // The most careful arithmetic that any base needs.
        let mut form = bases
            .iter()
            .map(|base| Form::choose(base.measure, reach, run.precision))
            .max_by_key(|form| (form.double, !form.expanded))
            .expect("there is a base");
        form.metric = first.metric.unwrap_or(form.metric);
        // A power of a dot product can leave the range of f32.
        form.double |= first.measure == Measure::Dot;
        Self {
            origin,
            stretch: first.stretch,
            form,
        }
    }

    pub(super) fn place<T: Real>(&self, points: &Matrix) -> Points<T> {
        if self.stretch == 1.0 {
            return Points::dense(points, &self.origin, self.form);
        }
        let stretched = Matrix::from_fn(points.rows(), points.columns(), |i, axis| {
            (points.row(i)[axis] - self.origin[axis]) * self.stretch
        });
        Points::dense(&stretched, &vec![0.0; points.columns()], self.form)
    }
}
