//! Exact inner products for any atoms and any base, in f64: bins, smoothed points, and bases that have no tile.
//!
//! The kernel is computed once for each pair of distinct atoms, and its integrals once for each distinct interval of
//! an axis. Histograms on shared bins therefore cost little more than a matrix product.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::atoms::Atoms;
use super::base::{Base, Family};
use super::mixture::{Mixture, between_intervals};
use crate::data::Matrix;
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// The distinct atoms of some distributions, numbered in the order in which they first appear.
struct Distinct {
    /// The number of each atom.
    numbers: Vec<usize>,
    /// For each axis, the (centre, width) of each distinct interval.
    intervals: Vec<Vec<(f64, f64)>>,
    /// For each distinct atom, its interval on each axis.
    codes: Vec<Vec<usize>>,
}

impl Distinct {
    fn new(atoms: &Atoms) -> Self {
        let dim = atoms.centres.dim();
        let (mut intervals, mut codes) = (vec![Vec::new(); dim], Vec::new());
        let (mut known_intervals, mut known) = (FxHashMap::default(), FxHashMap::default());
        let number = |(atom, centre): (usize, &[f64])| {
            let code = |axis: usize| {
                let (centre, width) = (centre[axis], atoms.width(atom, axis));
                *known_intervals
                    .entry((axis, centre.to_bits(), width.to_bits()))
                    .or_insert_with(|| {
                        intervals[axis].push((centre, width));
                        intervals[axis].len() - 1
                    })
            };
            *known
                .entry((0..dim).map(code).collect::<Vec<_>>())
                .or_insert_with_key(|own| {
                    codes.push(own.clone());
                    codes.len() - 1
                })
        };
        Self {
            numbers: atoms
                .centres
                .points()
                .iter()
                .enumerate()
                .map(number)
                .collect(),
            intervals,
            codes,
        }
    }

    fn interval(&self, atom: usize, axis: usize) -> (f64, f64) {
        self.intervals[axis][self.codes[atom][axis]]
    }
}

/// The distinct differences of two lists of evenly spaced offsets, as (weight, difference).
fn lags(a: &[f64], b: &[f64]) -> Vec<(f64, f64)> {
    let mut lags = vec![(0.0, 0.0); a.len() + b.len() - 1];
    for (i, x) in a.iter().enumerate() {
        for (lag, y) in lags[i..].iter_mut().zip(b.iter().rev()) {
            *lag = (lag.0 + 1.0 / (a.len() * b.len()) as f64, x - y);
        }
    }
    lags
}

/// The kernel between the distinct atoms of two sides.
struct Table<'a> {
    base: &'a Base,
    mixture: Option<Mixture>,
    rows: &'a Distinct,
    columns: &'a Distinct,
    /// `None` if both sides hold points.
    lags: Option<Vec<(f64, f64)>>,
}

impl Table<'_> {
    /// Sets `out` to the values of one row at the first columns.
    fn fill(&self, row: usize, out: &mut [f64]) {
        let axes = 0..self.rows.intervals.len();
        let mut of_points = |term: fn(f64, f64) -> f64, function: &dyn Fn(f64) -> f64| {
            for (column, out) in out.iter_mut().enumerate() {
                let each = |axis| {
                    term(
                        self.rows.interval(row, axis).0,
                        self.columns.interval(column, axis).0,
                    )
                };
                *out = function(axes.clone().map(each).sum());
            }
        };
        match (&self.base.family, &self.mixture) {
            (Family::Dot(function, _), _) => of_points(|x, y| x * y, &|t| function.at(t)),
            (_, None) => of_points(|x, y| x * y, &|t| t),
            (
                _,
                Some(Mixture {
                    terms,
                    by_axis: false,
                }),
            ) if self.lags.is_none() => {
                of_points(|x, y| (x - y) * (x - y), &|r| {
                    terms.iter().map(|(w, rate)| w * (-rate * r).exp()).sum()
                });
            }
            (
                _,
                Some(Mixture {
                    terms,
                    by_axis: true,
                }),
            ) => {
                out.fill(0.0);
                self.add_product(row, 1.0, terms, out);
            }
            (_, Some(Mixture { terms, .. })) => {
                out.fill(0.0);
                terms
                    .iter()
                    .for_each(|&(weight, rate)| self.add_product(row, weight, &[(1.0, rate)], out));
            }
        }
    }

    /// Adds `weight` times the product, over the axes, of the mixture of `terms`.
    fn add_product(&self, row: usize, weight: f64, terms: &[(f64, f64)], out: &mut [f64]) {
        let (codes, lags) = (
            &self.columns.codes[..out.len()],
            self.lags.as_deref().unwrap_or(&[(1.0, 0.0)]),
        );
        let mut products = vec![weight; out.len()];
        for (axis, intervals) in self.columns.intervals.iter().enumerate() {
            let (own, mut values) = (self.rows.interval(row, axis), Vec::new());
            let integral = |(centre, width): (f64, f64)| -> f64 {
                let at = |rate, lag| between_intervals(rate, own.0 - centre + lag, [own.1, width]);
                terms
                    .iter()
                    .flat_map(|term| lags.iter().map(|lag| term.0 * lag.0 * at(term.1, lag.1)))
                    .sum()
            };
            for (product, code) in products.iter_mut().zip(codes) {
                // Intervals are numbered as they first appear, so a new one is always the next.
                if code[axis] == values.len() {
                    values.push(integral(intervals[code[axis]]));
                }
                *product *= values[code[axis]];
            }
        }
        out.iter_mut()
            .zip(products)
            .for_each(|(out, product)| *out += product);
    }
}

/// The inner products of `rows` with `columns`, or among the rows.
pub(super) fn products(
    rows: &Atoms,
    columns: Option<&Atoms>,
    base: &Base,
    run: &Run,
) -> Result<Matrix> {
    let (symmetric, others) = (columns.is_none(), columns.unwrap_or(rows));
    let (height, width) = (rows.len(), others.len());
    let what = format!("the inner products of {height} × {width} distributions");
    run.afford(
        16.0 * height as f64 * width as f64,
        &what,
        "allow an approximation, as with error=0.01",
    )?;
    let (left, right) = (Distinct::new(rows), columns.map(Distinct::new));
    let table = Table {
        base,
        mixture: base.mixture(rows.centres.dim()),
        rows: &left,
        columns: right.as_ref().unwrap_or(&left),
        lags: (rows.widths.is_some() || others.widths.is_some())
            .then(|| lags(&rows.offsets, &others.offsets)),
    };
    let (masses, other_masses) = (rows.centres.masses(), others.centres.masses());
    let meter = Meter::new(run, "comparing examples", left.codes.len());
    // The inner products of one distinct atom with each column. A symmetric table is taken as L + Lᵀ.
    let evaluate = |atom: usize| -> Result<Vec<f64>> {
        let mut kernel = vec![0.0; table.columns.codes.len()];
        if symmetric {
            table.fill(atom, &mut kernel[..=atom]);
            kernel[atom] /= 2.0;
        } else {
            table.fill(atom, &mut kernel);
        }
        let mean = |j| {
            others
                .centres
                .range(j)
                .map(|p| other_masses[p] * kernel[table.columns.numbers[p]])
                .sum()
        };
        meter.add(1).map(|()| (0..width).map(mean).collect())
    };
    let (mut products, block) = (
        Matrix::zeros(height, width),
        (1 << 20) / width.clamp(1, 1 << 14),
    );
    for first in (0..left.codes.len()).step_by(block) {
        let atoms = first..left.codes.len().min(first + block);
        let values = parallel::try_map(atoms.clone(), evaluate)?;
        products
            .values_mut()
            .par_chunks_mut(width.max(1))
            .enumerate()
            .for_each(|(i, out)| {
                let own = rows
                    .centres
                    .range(i)
                    .filter(|&p| atoms.contains(&left.numbers[p]));
                let terms: Vec<_> = own
                    .map(|p| (masses[p], &values[left.numbers[p] - first][..]))
                    .collect();
                <f64 as mercer_simd::Real>::combine(&terms, out);
            });
    }
    Ok(if symmetric {
        Matrix::from_fn(height, width, |i, j| {
            products.row(i)[j] + products.row(j)[i]
        })
    } else {
        products
    })
}

/// About how many nanoseconds the kernel between two atoms of `dim` axes takes, if they share no interval.
pub(super) fn pair_cost(base: &Base, dim: usize, boxes: bool) -> f64 {
    let (dim, lags) = (
        dim as f64,
        base.binning.map_or(1, |binning| 2 * binning.shifts - 1) as f64,
    );
    match &base.family {
        Family::Shift(mixture, _) if boxes => mixture.terms.len() as f64 * dim * lags * 100.0,
        Family::Shift(mixture, _) => {
            mixture.terms.len() as f64 * if mixture.by_axis { 15.0 * dim } else { 8.0 }
        }
        _ => 25.0 + 2.0 * dim,
    }
}

/// About how many nanoseconds the inner products among `atoms` take.
pub(super) fn cost(atoms: &Atoms, base: &Base) -> f64 {
    let (distinct, dim) = (Distinct::new(atoms), atoms.centres.dim());
    let (count, intervals) = (
        distinct.codes.len() as f64,
        distinct.intervals.iter().map(Vec::len).sum::<usize>(),
    );
    let (pair, terms) = (
        pair_cost(base, dim, atoms.widths.is_some()),
        base.mixture(dim).map_or(1, |own| own.terms.len()),
    );
    let integrals = match atoms.widths {
        Some(_) => pair * intervals as f64 / dim as f64 + 2.0 * count * (terms * dim) as f64,
        None => pair * count,
    };
    count * integrals / 2.0 + atoms.count() as f64 * (2.0 * count + 0.3 * atoms.len() as f64)
}
