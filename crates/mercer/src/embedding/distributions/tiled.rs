//! A kernel on points in the form that the pair loop takes, and how points are placed for it.

use mercer_simd::{Metric, Real, Shape};

use crate::Run;
use crate::data::{Bags, Matrix};
use crate::gram::Measure;
use crate::gram::points::{self, Form, Points};

/// A kernel on points: `factor` times `shape` of their `measure`.
#[derive(Clone, Copy)]
pub(super) struct Tiled {
    pub(super) measure: Measure,
    pub(super) shape: Shape,
    pub(super) factor: f64,
    /// A function of the coordinates' differences that takes the place of the squared distance.
    pub(super) metric: Option<Metric>,
    /// Multiplies those differences.
    pub(super) stretch: f64,
}

impl Tiled {
    pub(super) fn new(measure: Measure, shape: Shape) -> Self {
        Self {
            measure,
            shape,
            factor: 1.0,
            metric: None,
            stretch: 1.0,
        }
    }

    /// Whether one pass over the pairs can serve both.
    pub(super) fn shares_tiles(&self, other: &Self) -> bool {
        let tiles = |base: &Self| (base.measure == Measure::Dot, base.metric, base.stretch);
        tiles(self) == tiles(other)
    }
}

/// How points are placed for the tiles.
pub(super) struct Frame {
    origin: Vec<f64>,
    stretch: f64,
    pub(super) form: Form,
}

impl Frame {
    /// The frame that serves all of `bases`, which share their tiles.
    pub(super) fn new(rows: &Bags, bases: &[Tiled], run: &Run) -> Self {
        let (first, zero) = (bases[0], vec![0.0; rows.dim()]);
        let (origin, reach) = match first.measure {
            Measure::Dot => (zero.clone(), points::reach(rows.points(), &zero)),
            _ => points::centre(rows.points()),
        };
        let forms = bases
            .iter()
            .map(|base| Form::choose(base.measure, reach, run.precision));
        let form = forms
            .max_by_key(|form| (form.double, !form.expanded))
            .expect("there is a base");
        // A power of a dot product can leave the range of f32.
        let double = form.double || first.measure == Measure::Dot;
        Self {
            origin,
            stretch: first.stretch,
            form: Form {
                metric: first.metric.unwrap_or(form.metric),
                double,
                ..form
            },
        }
    }

    pub(super) fn place<T: Real>(&self, points: &Matrix) -> Points<T> {
        if self.stretch == 1.0 {
            return Points::dense(points, &self.origin, self.form);
        }
        let stretched = |i: usize, k: usize| (points.row(i)[k] - self.origin[k]) * self.stretch;
        Points::dense(
            &Matrix::from_fn(points.rows(), points.columns(), stretched),
            &vec![0.0; points.columns()],
            self.form,
        )
    }
}
