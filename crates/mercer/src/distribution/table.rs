//! Exact inner products for any atoms and any base, in f64. This serves what the pair loop cannot:
//! bins, smoothed points, and bases that have no tile.
//!
//! The kernel is computed once for each pair of distinct atoms, and its integrals once for each
//! distinct interval of an axis. Histograms on shared bins therefore cost little more than a matrix
//! product.

use mercer_simd::Real;
use rustc_hash::FxHashMap;

use super::atoms::Atoms;
use super::base::{Base, Family};
use super::intervals::mean_gaussian;
use super::mixture::{Mixture, Term};
use crate::data::Matrix;
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// About how many products of atoms with distributions are held at once, which is 8 MiB.
const BLOCK_VALUES: usize = 1 << 20;
/// The fewest atoms in a block, so that every thread has work.
const FEWEST_BLOCK_ATOMS: usize = 64;

/// An atom's extent along one axis. A point has a width of 0.
#[derive(Clone, Copy)]
struct Interval {
    centre: f64,
    width: f64,
}

/// The distinct atoms of some distributions. Atoms and intervals are numbered in the order in which
/// they first appear.
struct DistinctAtoms {
    /// For each atom of the distributions, which distinct atom it is.
    ids: Vec<usize>,
    /// For each axis, its distinct intervals.
    intervals: Vec<Vec<Interval>>,
    /// For each distinct atom, which interval it has on each axis.
    interval_ids: Vec<Vec<usize>>,
}

impl DistinctAtoms {
    fn new(atoms: &Atoms) -> Self {
        let dim = atoms.centres.dim();
        let mut ids = Vec::with_capacity(atoms.count());
        let mut intervals = vec![Vec::new(); dim];
        let mut interval_ids = Vec::new();
        let mut known_intervals = FxHashMap::default();
        let mut known_atoms = FxHashMap::default();
        for example in 0..atoms.len() {
            if example > 0 && atoms.are_shared(example - 1, example) {
                ids.extend_from_within(atoms.centres.range(example - 1));
                continue;
            }
            for atom in atoms.centres.range(example) {
                let mut key = Vec::with_capacity(dim);
                for (axis, &centre) in atoms.centres.points().row(atom).iter().enumerate() {
                    let width = atoms.width(atom, axis);
                    let interval_id = known_intervals
                        .entry((axis, centre.to_bits(), width.to_bits()))
                        .or_insert_with(|| {
                            intervals[axis].push(Interval { centre, width });
                            intervals[axis].len() - 1
                        });
                    key.push(*interval_id);
                }
                let id = known_atoms.entry(key).or_insert_with_key(|key| {
                    interval_ids.push(key.clone());
                    interval_ids.len() - 1
                });
                ids.push(*id);
            }
        }
        Self {
            ids,
            intervals,
            interval_ids,
        }
    }

    fn len(&self) -> usize {
        self.interval_ids.len()
    }

    fn interval(&self, id: usize, axis: usize) -> Interval {
        self.intervals[axis][self.interval_ids[id][axis]]
    }
}

/// Some distributions, with their distinct atoms.
pub(super) struct Side<'a> {
    atoms: &'a Atoms<'a>,
    distinct: DistinctAtoms,
}

impl<'a> Side<'a> {
    pub(super) fn new(atoms: &'a Atoms) -> Self {
        let distinct = DistinctAtoms::new(atoms);
        Self { atoms, distinct }
    }

    /// The number of distributions.
    pub(super) fn len(&self) -> usize {
        self.atoms.len()
    }

    /// The number of atoms in each.
    pub(super) fn sizes(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(|example| self.atoms.centres.range(example).len())
    }

    /// The number of distinct atoms.
    pub(super) fn distinct(&self) -> usize {
        self.distinct.len()
    }

    /// The mass that each distribution, as a row, puts on each distinct atom.
    pub(super) fn masses(&self) -> Matrix {
        let listed = self.atoms.centres.masses();
        let mut masses = Matrix::zeros(self.len(), self.distinct());
        for example in 0..self.len() {
            let row = masses.row_mut(example);
            for atom in self.atoms.centres.range(example) {
                row[self.distinct.ids[atom]] += listed[atom];
            }
        }
        masses
    }

    /// The `base` between its distinct atoms, as rows, and those of `other`.
    pub(super) fn kernel(&self, other: &Side, base: &Base, run: &Run) -> Result<Matrix> {
        let table = Table::new(base, self, other);
        let mut kernel = Matrix::zeros(self.distinct(), other.distinct());
        let rows = kernel.values_mut().chunks_mut(other.distinct().max(1));
        parallel::try_each(rows.enumerate(), |(id, row)| {
            table.fill(id, row);
            run.check()
        })?;
        Ok(kernel)
    }
}

/// A difference between the offsets of two atoms' copies, and the share of pairs that have it.
#[derive(Clone, Copy, Default)]
struct Lag {
    share: f64,
    difference: f64,
}

/// The lag between atoms that have one copy each.
const NO_LAG: Lag = Lag {
    share: 1.0,
    difference: 0.0,
};

/// The distinct differences of two lists of evenly spaced offsets.
fn lags(row_offsets: &[f64], column_offsets: &[f64]) -> Vec<Lag> {
    let share = 1.0 / (row_offsets.len() * column_offsets.len()) as f64;
    let mut lags = vec![Lag::default(); row_offsets.len() + column_offsets.len() - 1];
    for (i, x) in row_offsets.iter().enumerate() {
        for (lag, y) in lags[i..].iter_mut().zip(column_offsets.iter().rev()) {
            lag.share += share;
            lag.difference = x - y;
        }
    }
    lags
}

/// The base kernel between the distinct atoms of two sides.
struct Table<'a> {
    base: &'a Base,
    mixture: Option<Mixture>,
    rows: &'a DistinctAtoms,
    columns: &'a DistinctAtoms,
    /// `None` if both sides hold points.
    lags: Option<Vec<Lag>>,
}

impl<'a> Table<'a> {
    fn new(base: &'a Base, rows: &'a Side, columns: &'a Side) -> Self {
        let has_boxes = rows.atoms.widths.is_some() || columns.atoms.widths.is_some();
        Self {
            base,
            mixture: base.mixture(rows.atoms.centres.dim()),
            rows: &rows.distinct,
            columns: &columns.distinct,
            lags: has_boxes.then(|| lags(&rows.atoms.offsets, &columns.atoms.offsets)),
        }
    }

    /// Sets `out` to the values of one row at the first columns.
    fn fill(&self, row: usize, out: &mut [f64]) {
        let Some(Mixture { terms, by_axis }) = &self.mixture else {
            let kernel = |dot| match &self.base.family {
                Family::Dot(function, _) => function.at(dot),
                _ => dot,
            };
            return self.fill_from_centres(row, |x, y| x * y, &kernel, out);
        };
        if *by_axis {
            out.fill(0.0);
            self.add_product_over_axes(row, 1.0, terms, out);
        } else if self.lags.is_none() {
            let kernel = |squared_distance: f64| {
                let value = |term: &Term| term.weight * (-term.rate * squared_distance).exp();
                terms.iter().map(value).sum()
            };
            self.fill_from_centres(row, |x, y| (x - y) * (x - y), &kernel, out);
        } else {
            // Boxes are integrated an axis at a time. Each Gaussian is a product over the axes,
            // though their sum is not.
            out.fill(0.0);
            for &Term { weight, rate } in terms {
                self.add_product_over_axes(row, weight, &[Term { weight: 1.0, rate }], out);
            }
        }
    }

    /// Sets `out` to kernel(Σₖ summand(xₖ, yₖ)), for the centres x of `row` and y of each column.
    fn fill_from_centres(
        &self,
        row: usize,
        summand: impl Fn(f64, f64) -> f64,
        kernel: &dyn Fn(f64) -> f64,
        out: &mut [f64],
    ) {
        let dim = self.rows.intervals.len();
        for (column, out) in out.iter_mut().enumerate() {
            let summands = (0..dim).map(|axis| {
                let x = self.rows.interval(row, axis).centre;
                let y = self.columns.interval(column, axis).centre;
                summand(x, y)
            });
            *out = kernel(summands.sum());
        }
    }

    /// Adds `weight` times the product, over the axes, of the mixture of `terms`.
    fn add_product_over_axes(&self, row: usize, weight: f64, terms: &[Term], out: &mut [f64]) {
        let mut products = vec![weight; out.len()];
        for (axis, intervals) in self.columns.intervals.iter().enumerate() {
            let row_interval = self.rows.interval(row, axis);
            let mut means = Vec::new();
            for (product, interval_ids) in products.iter_mut().zip(&self.columns.interval_ids) {
                // Intervals are numbered as they first appear, so a new one is always the next.
                let id = interval_ids[axis];
                if id == means.len() {
                    means.push(self.mean_between(row_interval, intervals[id], terms));
                }
                *product *= means[id];
            }
        }
        for (out, product) in out.iter_mut().zip(products) {
            *out += product;
        }
    }

    /// The mean of the mixture of `terms` between two intervals, over all their shifted copies.
    fn mean_between(&self, a: Interval, b: Interval, terms: &[Term]) -> f64 {
        let lags = self.lags.as_deref().unwrap_or(&[NO_LAG]);
        let mut sum = 0.0;
        for term in terms {
            for lag in lags {
                let gap = a.centre - b.centre + lag.difference;
                sum += term.weight * lag.share * mean_gaussian(term.rate, gap, [a.width, b.width]);
            }
        }
        sum
    }
}

/// The inner products of `rows` with `columns`, or among the rows.
///
/// With K the table, and A and B the masses that each side puts on its distinct atoms, they are
/// A·(K·Bᵀ). Among the rows, K = L + Lᵀ for a lower triangle L, and only L is computed.
pub(super) fn products(
    rows: &Atoms,
    columns: Option<&Atoms>,
    base: &Base,
    run: &Run,
) -> Result<Matrix> {
    let is_symmetric = columns.is_none();
    let others = columns.unwrap_or(rows);
    let height = rows.len();
    let width = others.len();
    // Two matrices of f64: the products, and their sum with their transpose.
    run.afford(
        16.0 * height as f64 * width as f64,
        &format!("the inner products of {height} × {width} distributions"),
        "allow an approximation, as with error=0.01",
    )?;

    let row_side = Side::new(rows);
    let column_side = columns.map(Side::new);
    let table = Table::new(base, &row_side, column_side.as_ref().unwrap_or(&row_side));
    let distinct_rows = table.rows;

    let column_masses = others.centres.masses();
    let meter = Meter::new(run, "comparing examples", distinct_rows.len());
    // One row of K·Bᵀ: the inner products of a distinct atom with each column.
    let products_of_atom = |id: usize| -> Result<Vec<f64>> {
        let mut kernel = vec![0.0; table.columns.len()];
        if is_symmetric {
            table.fill(id, &mut kernel[..=id]);
            kernel[id] /= 2.0;
        } else {
            table.fill(id, &mut kernel);
        }
        meter.add(1)?;
        let weighted = |atom: usize| column_masses[atom] * kernel[table.columns.ids[atom]];
        let mean_over = |column| others.centres.range(column).map(weighted).sum();
        Ok((0..width).map(mean_over).collect())
    };

    let row_masses = rows.centres.masses();
    let block_atoms = (BLOCK_VALUES / width.max(1)).max(FEWEST_BLOCK_ATOMS);
    let mut products = Matrix::zeros(height, width);
    for first in (0..distinct_rows.len()).step_by(block_atoms) {
        let block = first..distinct_rows.len().min(first + block_atoms);
        let block_products = parallel::try_map(block.clone(), products_of_atom)?;
        parallel::for_each_row(products.values_mut(), width, 1, &|row, out| {
            let mut summands = Vec::new();
            for atom in rows.centres.range(row) {
                let id = distinct_rows.ids[atom];
                if block.contains(&id) {
                    summands.push((row_masses[atom], &block_products[id - first][..]));
                }
            }
            f64::combine(&summands, out);
        });
    }
    if is_symmetric {
        let with_transpose = |i: usize, j: usize| products.row(i)[j] + products.row(j)[i];
        return Ok(Matrix::from_fn(height, width, with_transpose));
    }
    Ok(products)
}

/// About how many nanoseconds the kernel between two atoms of `dim` axes takes, if they share no
/// interval.
pub(super) fn pair_cost(base: &Base, dim: usize, boxes: bool) -> f64 {
    let dim = dim as f64;
    let Family::Shift(mixture, _) = &base.family else {
        // A dot product, and a power series of it.
        return 25.0 + 2.0 * dim;
    };
    let terms = mixture.terms.len() as f64;
    if boxes {
        // A `mean_gaussian` takes four error functions and four exponentials.
        let lags = base.binning.map_or(1, |binning| 2 * binning.shifts - 1);
        terms * dim * lags as f64 * 100.0
    } else if mixture.by_axis {
        // A square root and an exponential for each term and axis.
        terms * (15.0 * dim)
    } else {
        // One exponential for each term.
        terms * 8.0
    }
}

/// About how many nanoseconds the inner products among `atoms` take.
pub(super) fn cost(atoms: &Atoms, base: &Base) -> f64 {
    let dim = atoms.centres.dim();
    let distinct = DistinctAtoms::new(atoms);
    let count = distinct.len() as f64;
    let pair_cost = pair_cost(base, dim, atoms.widths.is_some());
    let table_row = if atoms.widths.is_some() {
        // An integral for each distinct interval, and a multiplication for each atom that has it.
        let intervals: usize = distinct.intervals.iter().map(Vec::len).sum();
        let terms = base.mixture(dim).map_or(1, |mixture| mixture.terms.len());
        pair_cost * intervals as f64 / dim as f64 + 2.0 * count * (terms * dim) as f64
    } else {
        pair_cost * count
    };
    // Each atom is looked up in each row of the table, and added to each distribution's products.
    let sums = atoms.count() as f64 * (2.0 * count + 0.3 * atoms.len() as f64);
    count * table_row / 2.0 + sums
}
