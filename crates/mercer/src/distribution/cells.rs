//! Cells: regions of the points' space, each around a centre that k-means learned.
//!
//! A point belongs to cell k in proportion to exp(−rate·d²ₖ), where dₖ is its distance from the
//! centre. Such soft shares change smoothly as points move, which counts do not.

use mercer_simd::{CELL_GROUP, Metric, Panels, Real, Row, TALL};

use crate::arrays::Arrays;
use crate::data::Matrix;
use crate::error::ensure;
use crate::{Precision, Result};

/// Coordinates are left much as they are up to this many deviations from their mean.
const SOFTENING_REACH: f64 = 4.0;
/// Softened coordinates are cut off here, so that their squares fit an f32.
const LARGEST_COORDINATE: f64 = 1e15;
/// The squared distance to the cells that only fill up a group. No point is that far from a centre.
const UNREACHABLE: f64 = 1e37;
/// The points whose distances are held at once. They fit the first-level cache for 256 cells.
const BLOCK: usize = 4 * TALL;

/// The map of points that cells are learned and measured under. It draws far points in, so that a
/// few outliers do not decide the distances.
#[derive(Clone)]
pub(crate) struct Softening {
    pub(crate) means: Vec<f64>,
    /// Each column's deviation, which is positive.
    pub(crate) deviations: Vec<f64>,
}

impl Softening {
    /// Sets `out` to x·(1 + (x/reach)²)^−¼ for each centred coordinate x of `point`, which grows like
    /// √x beyond the reach. Its unit is the root mean square of the deviations.
    fn apply<T: Real>(&self, point: &[f64], unit: f64, out: &mut [T]) {
        let columns = self.means.iter().zip(&self.deviations);
        for ((out, x), (mean, deviation)) in out.iter_mut().zip(point).zip(columns) {
            let centred = x - mean;
            let ratio = (centred / (SOFTENING_REACH * deviation)).clamp(-1e150, 1e150);
            let softened = centred / (unit * (1.0 + ratio * ratio).sqrt().sqrt());
            *out = T::of(softened.clamp(-LARGEST_COORDINATE, LARGEST_COORDINATE));
        }
    }

    fn unit(&self) -> f64 {
        let squares: f64 = self
            .deviations
            .iter()
            .map(|deviation| deviation * deviation)
            .sum();
        (squares / self.deviations.len() as f64).sqrt()
    }

    /// Each of `points`, softened.
    pub(crate) fn of_all(&self, points: &Matrix) -> Matrix {
        let unit = self.unit();
        let mut softened = Matrix::zeros(points.rows(), points.columns());
        for (row, point) in points.iter().enumerate() {
            self.apply(point, unit, softened.row_mut(row));
        }
        softened
    }
}

/// The cells, as plain data.
#[derive(Clone)]
pub(crate) struct Cells {
    pub(crate) softening: Softening,
    /// A softened point for each cell.
    pub(crate) centres: Matrix,
    pub(crate) rate: f64,
}

impl Cells {
    pub(crate) fn len(&self) -> usize {
        self.centres.rows()
    }

    pub(crate) fn state(&self) -> Arrays {
        let mut arrays = Arrays::default();
        arrays.put_numbers("means", &self.softening.means);
        arrays.put_numbers("deviations", &self.softening.deviations);
        arrays.put_matrix("centres", self.centres.clone());
        arrays.put_numbers("rate", &[self.rate]);
        arrays
    }

    pub(crate) fn restore(arrays: &Arrays) -> Result<Self> {
        let centres = arrays.matrix("centres")?.clone();
        let means = arrays.numbers("means")?.to_vec();
        let deviations = arrays.numbers("deviations")?.to_vec();
        let rate = arrays.numbers("rate")?.first().copied().unwrap_or(0.0);
        let is_positive = |x: &f64| x.is_finite() && *x > 0.0;
        ensure!(
            !centres.values().is_empty()
                && [means.len(), deviations.len()] == [centres.columns(); 2]
                && centres
                    .values()
                    .iter()
                    .all(|x| x.abs() <= LARGEST_COORDINATE)
                && means.iter().all(|x| x.is_finite())
                && deviations.iter().chain([&rate]).all(is_positive),
            "the cells of the embedding are malformed"
        );
        Ok(Self {
            softening: Softening { means, deviations },
            centres,
            rate,
        })
    }

    /// Packs them for the tiles of this `precision`.
    pub(crate) fn packed(&self, precision: Precision) -> Box<dyn PackedCells + '_> {
        match precision {
            Precision::Double => Box::new(Packed::<f64>::new(self)),
            _ => Box::new(Packed::<f32>::new(self)),
        }
    }
}

/// What some points add up to in each cell.
pub(crate) struct Occupancy {
    /// The weight that falls in it.
    pub(crate) weights: Vec<f64>,
    /// The squared distance from its centre to the nearest point.
    pub(crate) nearest: Vec<f64>,
}

impl Occupancy {
    pub(crate) fn empty(cells: usize) -> Self {
        Self {
            weights: vec![0.0; cells],
            nearest: vec![UNREACHABLE; cells],
        }
    }
}

/// Is given a point's place, its squared distance from each centre, and its share in each cell.
pub(crate) type Visitor<'a> = dyn FnMut(usize, &[f64], &[f64]) + 'a;

/// [`Cells`], packed for the tiles.
pub(crate) trait PackedCells: Sync {
    /// Adds `points` to `occupancy`. One with a weight of 0 is no part of its bag.
    fn add(&self, points: &Matrix, weights: &[f64], occupancy: &mut Occupancy);

    /// Calls `visit` for each of `points`.
    fn visit(&self, points: &Matrix, visit: &mut Visitor);
}

struct Packed<'a, T> {
    cells: &'a Cells,
    panels: Panels<T>,
    unit: f64,
}

impl<'a, T: Real> Packed<'a, T> {
    fn new(cells: &'a Cells) -> Self {
        let dim = cells.centres.columns();
        let mut values: Vec<T> = cells.centres.values().iter().map(|&x| T::of(x)).collect();
        let padded = cells.len().next_multiple_of(CELL_GROUP);
        values.resize(padded * dim, T::default());
        let centre = |cell: usize| Row {
            values: &values[cell * dim..][..dim],
            indices: None,
            start: T::of(if cell < cells.len() { 0.0 } else { UNREACHABLE }),
        };
        Self {
            cells,
            panels: Panels::new(padded, dim, T::of(1.0), centre),
            unit: cells.softening.unit(),
        }
    }

    /// Calls `work` with the places of each block of `points`, and their squared distances from the
    /// centres.
    fn by_block(
        &self,
        points: &Matrix,
        places: &[usize],
        work: &mut dyn FnMut(&[usize], &mut [T]),
    ) {
        let dim = points.columns();
        let width = self.panels.len();
        let mut softened = vec![T::default(); BLOCK.min(places.len()) * dim];
        let mut distances = vec![T::default(); BLOCK.min(places.len()) * width];
        for places in places.chunks(BLOCK) {
            for (out, &place) in softened.chunks_mut(dim).zip(places) {
                self.cells
                    .softening
                    .apply(points.row(place), self.unit, out);
            }
            let row = |values| Row {
                values,
                indices: None,
                start: T::default(),
            };
            let rows: Vec<Row<T>> = softened.chunks(dim).take(places.len()).map(row).collect();
            let block = &mut distances[..places.len() * width];
            // Differences, and not inner products, as the root of a distance near 0 is wanted.
            T::tile(Metric::Squares, &rows, &self.panels, block);
            work(places, block);
        }
    }
}

impl<T: Real> PackedCells for Packed<'_, T> {
    fn add(&self, points: &Matrix, weights: &[f64], occupancy: &mut Occupancy) {
        let width = self.panels.len();
        let places: Vec<usize> = (0..weights.len()).filter(|&i| weights[i] > 0.0).collect();
        let mut nearest = vec![T::of(UNREACHABLE); width];
        self.by_block(points, &places, &mut |places, block| {
            T::share_cells(self.cells.rate, block, &mut nearest);
            let shares = block.chunks(width).map(|row| &row[..self.cells.len()]);
            let rows: Vec<_> = places.iter().map(|&i| weights[i]).zip(shares).collect();
            T::combine(&rows, &mut occupancy.weights);
        });
        for (least, found) in occupancy.nearest.iter_mut().zip(nearest) {
            *least = least.min(found.wide());
        }
    }

    fn visit(&self, points: &Matrix, visit: &mut Visitor) {
        let width = self.panels.len();
        let count = self.cells.len();
        let places: Vec<usize> = (0..points.rows()).collect();
        let widened = |block: &[T]| block.iter().map(|x| x.wide()).collect::<Vec<f64>>();
        self.by_block(points, &places, &mut |places, block| {
            let distances = widened(block);
            T::share_cells(self.cells.rate, block, &mut vec![T::default(); width]);
            let shares = widened(block);
            for (row, &place) in places.iter().enumerate() {
                let cells = row * width..row * width + count;
                visit(place, &distances[cells.clone()], &shares[cells]);
            }
        });
    }
}
