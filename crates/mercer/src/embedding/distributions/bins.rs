//! Embeddings of histograms on shared bins, which compare the masses p and q bin by bin.
//!
//! `hellinger` has t = Σ √(pq), and `chi-squared` has t = Σ 2pq/(p + q).

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::data::{Bags, Histograms, Inputs, Kind, Matrix};
use crate::embedding::{Embedded, Embedding, Entry, Piece};
use crate::spec::Grid;
use crate::{Claim, Error, Result, Run, Spec, Verdict, parallel};

pub(super) const HELLINGER: Entry = Entry {
    name: "hellinger",
    kinds: &[Kind::Histogram],
    keys: &[],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |_, _| Ok(Arc::new(Binwise::Hellinger)),
    sweep: None,
};

pub(super) const CHI_SQUARED: Entry = Entry {
    name: "chi-squared",
    build: |_, _| Ok(Arc::new(Binwise::ChiSquared)),
    ..HELLINGER
};

/// Edges that differ by this share of a bin's width, or less, differ by rounding alone.
const ROUNDING: f64 = 1e-6;
/// The bytes for each histogram and bin: its mass in the table, and in the copies that are made.
const BYTES_PER_MASS: f64 = 20.0;

/// The lower and upper edge of a bin along one axis.
type Edges = [f64; 2];

/// Numbers from 0 for a list of bins, or of their intervals on one axis. Equal ones get the same.
struct Numbering {
    ids: Vec<usize>,
    /// The number of distinct ones.
    count: usize,
    /// Two intervals of one axis that overlap without being equal, if there are any.
    overlap: Option<[Edges; 2]>,
}

impl Numbering {
    fn of_intervals(intervals: &[Edges]) -> Self {
        let lower = |bin: usize| intervals[bin][0];
        let middle = |bin: usize| intervals[bin][0].midpoint(intervals[bin][1]);
        let mut order: Vec<usize> = (0..intervals.len()).collect();
        order.sort_unstable_by(|&a, &b| {
            let by_middle = middle(a).total_cmp(&middle(b));
            by_middle.then(lower(a).total_cmp(&lower(b)))
        });

        let mut ids = vec![0; intervals.len()];
        let mut count = intervals.len().min(1);
        let mut overlap = None;
        for neighbours in order.windows(2) {
            let before @ [start, end] = intervals[neighbours[0]];
            let after @ [next_start, next_end] = intervals[neighbours[1]];
            let slack = ROUNDING * (end - start).max(next_end - next_start);
            let is_same = (start - next_start).abs() <= slack && (end - next_end).abs() <= slack;
            if !is_same {
                count += 1;
                if next_start < end - slack {
                    overlap.get_or_insert([before, after]);
                }
            }
            ids[neighbours[1]] = count - 1;
        }
        Self {
            ids,
            count,
            overlap,
        }
    }

    /// Numbers the bins of all `sets`, end to end, which have `dim` axes.
    fn of_bins(sets: &[&Histograms], dim: usize) -> Self {
        let listed = sets.iter().map(|set| set.widths().rows()).sum();
        let mut bins = Self {
            ids: vec![0; listed],
            count: 0,
            overlap: None,
        };
        for axis in 0..dim {
            let intervals = Self::of_intervals(&edges_along(sets, axis));
            // Two bins are equal so far if they were before, and have the same interval here.
            let mut known = FxHashMap::default();
            for (id, interval_id) in bins.ids.iter_mut().zip(intervals.ids) {
                let next_id = known.len();
                *id = *known.entry((*id, interval_id)).or_insert(next_id);
            }
            bins.count = known.len();
            bins.overlap = bins.overlap.or(intervals.overlap);
        }
        bins
    }
}

/// The edges of the bins of all `sets`, end to end, along one axis.
fn edges_along(sets: &[&Histograms], axis: usize) -> Vec<Edges> {
    let mut edges = Vec::new();
    for set in sets {
        for (centre, width) in set.centres().points().iter().zip(set.widths().iter()) {
            edges.push([-0.5, 0.5].map(|side| centre[axis] + side * width[axis]));
        }
    }
    edges
}

/// A set of histograms on the shared list of bins. A histogram may leave out bins that are empty.
struct Aligned {
    /// For each bin that the set lists, its column in `masses`.
    columns: Vec<usize>,
    /// A row for each histogram, and a column for each shared bin.
    masses: Matrix,
}

impl Aligned {
    fn new(histograms: &Bags, columns: Vec<usize>, shared_bins: usize) -> Self {
        let listed_masses = histograms.masses();
        let mut masses = Matrix::zeros(histograms.len(), shared_bins);
        for i in 0..histograms.len() {
            for bin in histograms.range(i) {
                masses.row_mut(i)[columns[bin]] += listed_masses[bin];
            }
        }
        Self { columns, masses }
    }
}

/// An embedding whose inner product is a sum over the bins.
enum Binwise {
    Hellinger,
    ChiSquared,
}

/// 2pq/(p + q), and 0 where both are 0.
fn harmonic_mean(p: f64, q: f64) -> f64 {
    2.0 * p * q / (p + q + f64::MIN_POSITIVE)
}

impl Binwise {
    fn histograms<'a>(&self, inputs: &'a Inputs) -> Result<&'a Histograms> {
        match inputs {
            Inputs::Histograms(histograms) => Ok(histograms),
            _ => Err(Error::data(format!(
                "`{}` needs histograms, but this is {} data; bin it, or use `mean`",
                self.spec(),
                inputs.kind()
            ))),
        }
    }

    /// Puts each of `inputs` on one list of bins.
    fn align(&self, inputs: &[&Inputs], run: &Run) -> Result<Vec<Aligned>> {
        let dim = inputs[0].width();
        for set in inputs {
            super::check_width(dim, set)?;
        }
        let sets = inputs
            .iter()
            .map(|set| self.histograms(set))
            .collect::<Result<Vec<_>>>()?;
        let mut bins = Numbering::of_bins(&sets, dim);

        // Bins that are no grid, such as the cells of a tree, overlap along an axis. They are
        // shared all the same if every histogram lists them all.
        let lists_all = |set: &&Histograms| set.widths().rows() == bins.count * set.centres().len();
        if let Some([a, b]) = bins.overlap
            && !sets.iter().all(lists_all)
        {
            return Err(Error::data(format!(
                "`{}` needs all histograms on the same bins, but {a:?} and {b:?} overlap; rebin \
                 them, or use `mean`, which takes any bins",
                self.spec()
            )));
        }
        let examples: usize = inputs.iter().map(|set| set.len()).sum();
        run.afford(
            BYTES_PER_MASS * examples as f64 * bins.count as f64,
            &format!("a table of {} bins", bins.count),
            "use wider bins",
        )?;

        let mut aligned = Vec::new();
        for set in sets {
            let columns = bins.ids.drain(..set.widths().rows()).collect();
            aligned.push(Aligned::new(set.centres(), columns, bins.count));
        }
        Ok(aligned)
    }

    /// Adds to each bin's sum `weight` times that bin's term of the inner product of `p` and `q`.
    fn add_terms(&self, weight: f64, p: &[f64], q: &[f64], sums: &mut [f64]) {
        let bins = sums.iter_mut().zip(p.iter().zip(q));
        match self {
            Self::Hellinger => {
                for (sum, (p, q)) in bins {
                    *sum += weight * (p * q).sqrt();
                }
            }
            Self::ChiSquared => {
                for (sum, (&p, &q)) in bins {
                    *sum += weight * harmonic_mean(p, q);
                }
            }
        }
    }
}

fn square_roots(mut masses: Matrix) -> Matrix {
    for mass in masses.values_mut() {
        *mass = mass.sqrt();
    }
    masses
}

/// Chi-squared has no finite features, so its inner products are computed pair by pair.
fn chi_squared(rows: Matrix, columns: Option<Matrix>, run: &Run) -> Result<Embedded<'static>> {
    // Nanoseconds: a call, and a division for each bin.
    let cost = 5.0 + rows.columns() as f64;
    let split = |masses: Matrix| masses.iter().map(<[f64]>::to_vec).collect::<Vec<_>>();
    let product =
        |p: &Vec<f64>, q: &Vec<f64>| p.iter().zip(q).map(|(&p, &q)| harmonic_mean(p, q)).sum();
    Embedded::pairwise_costing(split(rows), columns.map(split), product, cost, run)
}

impl Embedding for Binwise {
    fn spec(&self) -> Spec {
        Spec::new(match self {
            Self::Hellinger => HELLINGER.name,
            Self::ChiSquared => CHI_SQUARED.name,
        })
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let mut sets = vec![rows];
        sets.extend(columns);
        let mut aligned = self.align(&sets, run)?;
        let rows = aligned.remove(0).masses;
        let columns = aligned.pop().map(|columns| columns.masses);
        match self {
            Self::Hellinger => Embedded::dense(square_roots(rows), columns.map(square_roots)),
            Self::ChiSquared => chi_squared(rows, columns, run),
        }
    }

    fn injective(&self, _: bool) -> Claim {
        let spec = self.spec();
        let reason = format!("`{spec}` is injective on histograms with shared bins");
        Claim::new(Verdict::Yes, reason)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let aligned = self.align(&[rows, new], run)?;
        let anchors = &aligned[0].masses;
        let Aligned { columns, masses } = &aligned[1];
        let histograms = self.histograms(new)?.centres();
        let shares = histograms.masses();
        parallel::try_map(0..histograms.len(), |example| {
            let masses = masses.row(example);
            let mut products = vec![0.0; masses.len()];
            let anchors_and_example = anchors.iter().chain([masses]);
            for (other, &weight) in anchors_and_example.zip(directions.row(example)) {
                self.add_terms(weight, masses, other, &mut products);
            }
            run.check()?;

            // A bin that is listed twice is split by its counts.
            let piece = |bin: usize| {
                let share = shares[bin];
                let column = columns[bin];
                if share > 0.0 {
                    Piece::new(share, products[column] * share / masses[column])
                } else {
                    Piece::new(share, 0.0)
                }
            };
            Ok(histograms.range(example).map(piece).collect())
        })
    }
}
