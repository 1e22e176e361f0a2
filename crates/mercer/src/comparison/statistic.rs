//! The squared MMD under many labellings at once.
//!
//! Let a and b hold the weights of the two samples' examples, with 0 for all others. Then
//!
//! ```text
//! MMD² = aᵀKa/(Σa)² + bᵀKb/(Σb)² − 2·aᵀKb/(Σa·Σb)
//! ```
//!
//! The unbiased estimate leaves the pairs (i, i) out of the first two means. As a = u − b for all
//! the weights u, a labelling needs only bᵀKb and bᵀKu, so one matrix product serves a whole batch.

use super::relabel::Relabeller;
use crate::data::Matrix;
use crate::gram::Gram;
use crate::learner::basis::{BATCH, Basis};
use crate::learner::dense::{add_scaled, dot, product};
use crate::learner::operator::Operator;
use crate::run::Meter;
use crate::{Result, Run};

/// The most labellings that share one pass over K.
const LARGEST_BATCH: usize = 512;
/// The budget for each weight of a batch, so that its few copies take a small share.
const BYTES_PER_WEIGHT: usize = 64;

/// The squared MMD under one labelling.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub(super) unbiased: f64,
    pub(super) biased: f64,
}

/// How products with K are computed.
enum Route<'a> {
    Exact(Operator<'a>),
    /// As ΦΦᵀ, for the coordinates Φ in this basis.
    LowRank(Basis),
}

/// The examples of a test, ready to be labelled in any way.
pub(super) struct Estimator<'a> {
    gram: &'a dyn Gram,
    rows: &'a [usize],
    weights: &'a [f64],
    route: Route<'a>,
}

/// The sums over one set of examples, whose weights are v.
#[derive(Clone, Copy)]
struct Sums {
    /// vᵀKv.
    within: f64,
    /// vᵀKu.
    with_all: f64,
    /// Σ vᵢ.
    weight: f64,
    /// Σ vᵢ², the weight of the pairs (i, i).
    diagonal_weight: f64,
    /// Σ vᵢ²·Kᵢᵢ, their part of `within`.
    diagonal: f64,
}

impl Sums {
    /// The sums over the examples of `all` that are not in this set.
    fn complement(self, all: Self) -> Self {
        Self {
            within: all.within - 2.0 * self.with_all + self.within,
            with_all: all.with_all - self.with_all,
            weight: all.weight - self.weight,
            diagonal_weight: all.diagonal_weight - self.diagonal_weight,
            diagonal: all.diagonal - self.diagonal,
        }
    }

    /// The mean kernel value over all pairs.
    fn biased_mean(self) -> f64 {
        self.within / (self.weight * self.weight)
    }

    /// The mean kernel value over pairs of distinct examples.
    fn unbiased_mean(self) -> f64 {
        (self.within - self.diagonal) / (self.weight * self.weight - self.diagonal_weight)
    }
}

impl Estimate {
    /// From the sums over the `second` sample, and over `all` examples.
    fn new(second: Sums, all: Sums) -> Self {
        let first = second.complement(all);
        let across = 2.0 * (second.with_all - second.within) / (first.weight * second.weight);
        Self {
            unbiased: first.unbiased_mean() + second.unbiased_mean() - across,
            biased: first.biased_mean() + second.biased_mean() - across,
        }
    }
}

impl<'a> Estimator<'a> {
    /// `rows` are all those of `gram`. With a `rank`, K is approximated by that many landmarks.
    pub(super) fn new(
        gram: &'a dyn Gram,
        rows: &'a [usize],
        weights: &'a [f64],
        rank: Option<usize>,
        run: &Run,
    ) -> Result<Self> {
        let route = match rank {
            Some(rank) => Route::LowRank(Basis::random(gram, rows, rank, run)?),
            None => Route::Exact(Operator::new(gram, rows, run)?),
        };
        Ok(Self {
            gram,
            rows,
            weights,
            route,
        })
    }

    /// The estimate under the true labels, and then under each of `permutations` random ones.
    pub(super) fn estimates(
        &self,
        relabeller: &Relabeller,
        permutations: usize,
        run: &Run,
    ) -> Result<Vec<Estimate>> {
        let size = self.rows.len();
        let total_weight: f64 = self.weights.iter().sum();
        let batch = (run.memory() / BYTES_PER_WEIGHT / size).clamp(1, LARGEST_BATCH);
        let count = permutations + 1;
        let meter = Meter::new(run, "permuting", count);
        let mut labellings = relabeller.labellings(run.seed).take(count);
        let mut estimates = Vec::new();
        while estimates.len() < count {
            // A row u, and then a row b for each labelling.
            let mut values: Vec<f64> = self.weights.iter().map(|w| w / total_weight).collect();
            for in_second in labellings.by_ref().take(batch) {
                let members = in_second.iter().zip(self.weights);
                values.extend(members.map(|(&is_in, w)| f64::from(is_in) * w / total_weight));
                run.check()?;
            }
            let sums = self.sums(&Matrix::new(values.len() / size, size, values)?, run)?;
            let all = sums[0];
            estimates.extend(sums[1..].iter().map(|&second| Estimate::new(second, all)));
            meter.add(sums.len() - 1)?;
        }
        Ok(estimates)
    }

    /// The sums for each row of `weights`, of which the first is u.
    fn sums(&self, weights: &Matrix, run: &Run) -> Result<Vec<Sums>> {
        match &self.route {
            Route::Exact(operator) => {
                let entry = |&row: &usize| self.gram.diagonal(row);
                let diagonal: Vec<f64> = self.rows.iter().map(entry).collect();
                let products = operator.apply(weights, run)?;
                Ok(sums_from(weights, &diagonal, weights, &products))
            }
            Route::LowRank(basis) => {
                // Φᵀv for each row v. Its inner products are those of v under ΦΦᵀ.
                let mut embedded = Matrix::zeros(weights.rows(), basis.rank());
                let mut diagonal = Vec::new();
                for batch in self.rows.chunks(BATCH) {
                    let features = basis.features(self.gram, batch, run)?;
                    let part = product(&weights.select_columns(batch), &features);
                    add_scaled(&mut embedded, 1.0, &part);
                    diagonal.extend(features.iter().map(|example| dot(example, example)));
                }
                Ok(sums_from(weights, &diagonal, &embedded, &embedded))
            }
        }
    }
}

/// The sums for each row of `weights`, given the `diagonal` of K. For rows i and j, vᵢᵀKvⱼ is the
/// inner product of row i of `left` with row j of `right`.
fn sums_from(weights: &Matrix, diagonal: &[f64], left: &Matrix, right: &Matrix) -> Vec<Sums> {
    let sums_of = |(i, v): (usize, &[f64])| Sums {
        within: dot(left.row(i), right.row(i)),
        with_all: dot(left.row(i), right.row(0)),
        weight: v.iter().sum(),
        diagonal_weight: dot(v, v),
        diagonal: v.iter().zip(diagonal).map(|(v, entry)| v * v * entry).sum(),
    };
    weights.iter().enumerate().map(sums_of).collect()
}
