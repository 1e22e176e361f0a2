//! Points made ready for the tiles: centred in f64, rounded, and with their norms.

use mercer_simd::{Metric, Panels, Real, Row};
use rayon::prelude::*;

use super::Measure;
use crate::Precision;
use crate::data::Matrix;

/// The least number of values that is worth a task of its own.
const TASK: usize = 1 << 15;

/// The arithmetic that gives a measure accurately at the least cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Form {
    pub(crate) metric: Metric,
    /// Whether a squared distance is computed as ‖a‖² + ‖b‖² − 2a·b.
    pub(crate) expanded: bool,
    pub(crate) double: bool,
}

impl Form {
    /// `reach` is the largest squared norm among the rows as they will be stored.
    pub(crate) fn choose(measure: Measure, reach: f64, precision: Precision) -> Self {
        let double =
            precision == Precision::Double || !(reach == 0.0 || (1e-20..1e20).contains(&reach));
        match measure {
            Measure::Dot => Self {
                metric: Metric::Dot,
                expanded: false,
                double,
            },
            // The expanded form errs by about 2e-7·reach in f32, and differences by 1e-7·√(reach·d²).
            Measure::Distance { rate } if rate * reach <= if double { 1e4 } else { 128.0 } => {
                Self {
                    metric: Metric::Dot,
                    expanded: true,
                    double,
                }
            }
            Measure::Distance { rate } | Measure::FineDistance { rate } => Self {
                metric: Metric::Squares,
                expanded: false,
                double: double || rate * reach > 1e5,
            },
        }
    }
}

/// The mean of the rows, and their largest squared distance from it.
pub(crate) fn centre(matrix: &Matrix) -> (Vec<f64>, f64) {
    let mut mean = vec![0.0; matrix.columns()];
    matrix
        .iter()
        .for_each(|row| mean.iter_mut().zip(row).for_each(|(sum, x)| *sum += x));
    mean.iter_mut()
        .for_each(|sum| *sum /= matrix.rows().max(1) as f64);
    let reach = reach(matrix, &mean);
    (mean, reach)
}

/// The largest squared distance of a row from `origin`.
pub(crate) fn reach(matrix: &Matrix, origin: &[f64]) -> f64 {
    let dim = matrix.columns().max(1);
    let rows = matrix.values().par_chunks(dim).with_min_len(1 + TASK / dim);
    rows.map(|row| sum_of_squares(row, origin, |x, m| x - m))
        .reduce(|| 0.0, f64::max)
}

/// The squared length of rounded coordinates.
pub(super) fn squared_length<T: Real>(values: &[T]) -> f64 {
    sum_of_squares(values, values, |x, _| x.wide())
}

/// Σ term(aₖ, bₖ)², in eight sums so that no addition waits for the last.
fn sum_of_squares<T: Copy>(a: &[T], b: &[T], term: impl Fn(T, T) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0; 8]);
    let square = |a, b| term(a, b) * term(a, b);
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|k| sums[k] += square(a[k], b[k]));
    }
    a_rest
        .iter()
        .zip(b_rest)
        .fold(sums.iter().sum(), |sum, (&a, &b)| sum + square(a, b))
}

/// Rounds a coordinate. One that would overflow a square is far from every anchor, and stays so when clamped.
pub(super) fn round<T: Real>(value: f64) -> T {
    T::of(if size_of::<T>() == 4 {
        value.clamp(-1e15, 1e15)
    } else {
        value
    })
}

/// Dense or sparse points in the float type of the tiles.
pub(crate) struct Points<T> {
    pub(super) dim: usize,
    pub(super) values: Vec<T>,
    /// For sparse points, the offset of each and the index of each value.
    pub(super) layout: Option<(Vec<usize>, Vec<u32>)>,
    /// What each point adds to all its results.
    pub(super) starts: Vec<T>,
    pub(super) form: Form,
}

impl<T: Real> Points<T> {
    /// The rows of `matrix` less `origin`.
    pub(crate) fn dense(matrix: &Matrix, origin: &[f64], form: Form) -> Self {
        let (dim, mut values) = (
            matrix.columns(),
            mercer_linalg::zeros::<T>(matrix.values().len()),
        );
        let mut starts = vec![T::default(); matrix.rows()];
        let rows = values
            .par_chunks_mut(dim.max(1))
            .zip(matrix.values().par_chunks(dim.max(1)))
            .zip(&mut starts);
        rows.with_min_len(1 + TASK / dim.max(1))
            .for_each(|((out, row), start)| {
                out.iter_mut()
                    .zip(row)
                    .zip(origin)
                    .for_each(|((out, x), m)| *out = round(x - m));
                if form.expanded {
                    *start = T::of(squared_length(out));
                }
            });
        Self {
            dim,
            values,
            layout: None,
            starts,
            form,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn metric(&self) -> Metric {
        self.form.metric
    }

    pub(crate) fn row(&self, i: usize) -> Row<'_, T> {
        match &self.layout {
            None => Row {
                values: &self.values[i * self.dim..][..self.dim],
                indices: None,
                start: self.starts[i],
            },
            Some((offsets, indices)) => {
                let range = offsets[i]..offsets[i + 1];
                Row {
                    values: &self.values[range.clone()],
                    indices: Some(&indices[range]),
                    start: self.starts[i],
                }
            }
        }
    }

    /// What a column's coordinates are multiplied by.
    pub(super) fn factor(&self) -> T {
        T::of(if self.form.expanded { -2.0 } else { 1.0 })
    }

    /// Packs these points as columns.
    pub(crate) fn pack(&self, points: &[usize]) -> Panels<T> {
        Panels::new(points.len(), self.dim, self.factor(), |j| {
            self.row(points[j])
        })
    }

    /// Fills `out` with these points against `panels`.
    pub(crate) fn tile(&self, points: &[usize], panels: &Panels<T>, out: &mut [T]) {
        const BATCH: usize = 48;
        for (points, out) in points
            .chunks(BATCH)
            .zip(out.chunks_mut((BATCH * panels.len()).max(1)))
        {
            if let [point] = points {
                T::tile(self.form.metric, &[self.row(*point)], panels, out);
                continue;
            }
            let mut rows = [self.row(points[0]); BATCH];
            rows.iter_mut()
                .zip(points)
                .for_each(|(row, &point)| *row = self.row(point));
            T::tile(self.form.metric, &rows[..points.len()], panels, out);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.values.len() * (size_of::<T>() + if self.layout.is_some() { 4 } else { 0 })
    }
}
