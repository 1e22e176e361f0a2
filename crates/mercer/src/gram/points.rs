//! Points made ready for the tiles: centred in f64, rounded, and with their norms.

use mercer_simd::{Metric, Panels, Real, Row};

use super::{Coordinates, Measure};
use crate::Precision;
use crate::data::Matrix;
use crate::parallel;

/// The least number of values that is worth a task of its own.
const TASK_VALUES: usize = 1 << 15;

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
        let fits_single = reach == 0.0 || (1e-20..1e20).contains(&reach);
        let double = precision == Precision::Double || !fits_single;
        // The expanded form errs by about 2e-7·reach in f32, and differences by 1e-7·√(reach·d²). A
        // kernel multiplies either by its rate.
        let most_expanded = if double { 1e4 } else { 128.0 };
        match measure {
            Measure::Dot => Self {
                metric: Metric::Dot,
                expanded: false,
                double,
            },
            Measure::Distance { rate } if rate * reach <= most_expanded => Self {
                metric: Metric::Dot,
                expanded: true,
                double,
            },
            Measure::Distance { rate } | Measure::FineDistance { rate } => Self {
                metric: Metric::Squares,
                expanded: false,
                double: double || rate * reach > 1e5,
            },
        }
    }
}

/// The mean of the rows.
pub(crate) fn mean(matrix: &Matrix) -> Vec<f64> {
    let mut mean = vec![0.0; matrix.columns()];
    for row in matrix.iter() {
        for (sum, x) in mean.iter_mut().zip(row) {
            *sum += x;
        }
    }
    for sum in &mut mean {
        *sum /= matrix.rows().max(1) as f64;
    }
    mean
}

/// The largest squared distance of a row from `origin`.
pub(crate) fn reach(matrix: &Matrix, origin: &[f64]) -> f64 {
    let dim = matrix.columns().max(1);
    let farthest_in = |band: &[f64]| {
        let squares = band
            .chunks(dim)
            .map(|row| sum_of_squares(row, origin, |x, centre| x - centre));
        squares.fold(0.0, f64::max)
    };
    let bands = matrix.values().chunks(dim * rows_a_task(dim));
    parallel::map(bands, farthest_in)
        .into_iter()
        .fold(0.0, f64::max)
}

fn rows_a_task(dim: usize) -> usize {
    1 + TASK_VALUES / dim
}

/// The squared length of rounded coordinates.
pub(super) fn squared_length<T: Real>(values: &[T]) -> f64 {
    sum_of_squares(values, values, |x, _| x.wide())
}

/// Σ term(aₖ, bₖ)², in eight sums so that no addition waits for the last.
fn sum_of_squares<T: Copy>(a: &[T], b: &[T], term: impl Fn(T, T) -> f64) -> f64 {
    let square = |a, b| term(a, b) * term(a, b);
    let (a, a_rest) = a.as_chunks::<8>();
    let (b, b_rest) = b.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for k in 0..8 {
            sums[k] += square(a[k], b[k]);
        }
    }
    let mut total = sums.iter().sum();
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += square(a, b);
    }
    total
}

/// Rounds a coordinate. One that would overflow a square is far from every anchor, and stays so
/// when clamped.
pub(super) fn round<T: Real>(value: f64) -> T {
    let is_single = size_of::<T>() == 4;
    T::of(if is_single {
        value.clamp(-1e15, 1e15)
    } else {
        value
    })
}

/// Where the values of sparse points belong.
pub(super) struct SparseLayout {
    /// Where each point's values begin, and where the last one's end.
    pub(super) offsets: Vec<usize>,
    /// The coordinate of each value.
    pub(super) indices: Vec<u32>,
}

/// Dense or sparse points in the float type of the tiles.
pub(crate) struct Points<T> {
    pub(super) dim: usize,
    pub(super) values: Vec<T>,
    /// `None` if the points are dense.
    pub(super) layout: Option<SparseLayout>,
    /// What each point adds to all its results: its squared norm, in the expanded form.
    pub(super) starts: Vec<T>,
    pub(super) form: Form,
}

impl<T: Real> Points<T> {
    /// The rows of `matrix` less `origin`.
    pub(crate) fn dense(matrix: &Matrix, origin: &[f64], form: Form) -> Self {
        let dim = matrix.columns();
        let stride = dim.max(1);
        let mut values = mercer_linalg::zeros::<T>(matrix.values().len());
        let mut starts = vec![T::default(); matrix.rows()];
        let height = rows_a_task(stride);
        let bands = values
            .chunks_mut(height * stride)
            .zip(starts.chunks_mut(height));
        parallel::map(bands.enumerate(), |(band, (values, starts))| {
            for (place, (out, start)) in values.chunks_mut(stride).zip(starts).enumerate() {
                let row = matrix.row(band * height + place);
                for ((out, x), centre) in out.iter_mut().zip(row).zip(origin) {
                    *out = round(x - centre);
                }
                if form.expanded {
                    *start = T::of(squared_length(out));
                }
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
        let start = self.starts[i];
        match &self.layout {
            None => Row {
                values: &self.values[i * self.dim..][..self.dim],
                indices: None,
                start,
            },
            Some(SparseLayout { offsets, indices }) => {
                let entries = offsets[i]..offsets[i + 1];
                Row {
                    values: &self.values[entries.clone()],
                    indices: Some(&indices[entries]),
                    start,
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
        // So many rows are gathered on the stack at a time.
        const BATCH: usize = 48;
        for (points, out) in points
            .chunks(BATCH)
            .zip(out.chunks_mut((BATCH * panels.len()).max(1)))
        {
            // The SVM solver asks for one row at a time, and should not pay for a whole batch.
            if let [point] = points {
                T::tile(self.form.metric, &[self.row(*point)], panels, out);
                continue;
            }
            let mut rows = [self.row(points[0]); BATCH];
            for (row, &point) in rows.iter_mut().zip(points) {
                *row = self.row(point);
            }
            T::tile(self.form.metric, &rows[..points.len()], panels, out);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let index_bytes = if self.layout.is_some() {
            size_of::<u32>()
        } else {
            0
        };
        self.values.len() * (size_of::<T>() + index_bytes)
    }
}

impl<T: Real> Coordinates for Points<T> {
    fn copy_to(&self, i: usize, out: &mut [f64]) {
        for (out, value) in out.iter_mut().zip(self.row(i).values) {
            *out = value.wide();
        }
    }
}
