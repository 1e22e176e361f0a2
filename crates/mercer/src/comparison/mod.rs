//! The two-sample test by maximum mean discrepancy (MMD).

mod pool;
mod relabel;
#[cfg(test)]
mod tests;

pub use pool::pool;
use relabel::Relabeller;

use crate::data::{Dataset, Matrix, Targets, Task};
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::basis::{BATCH, Basis};
use crate::learner::dense::{self, Operator, dot, product};
use crate::random::Random;
use crate::run::Meter;
use crate::scaler::Scaler;
use crate::training::Examples;
use crate::{Approximation, Context, Error, Options, Precision, Result, Run, Spec};

/// The outcome of a two-sample test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The unbiased estimate of the squared MMD. It is about 0, and may be below, if the distributions are the same.
    pub statistic: f64,
    /// The squared distance between the samples' means in feature space, which is the biased estimate.
    pub biased: f64,
    /// The share of relabellings, the true one included, whose statistic is at least as large. It is never 0.
    pub p_value: f64,
    /// The statistic of each random relabelling.
    pub null: Vec<f64>,
    /// The label of each sample.
    pub labels: [String; 2],
    /// The number of examples in each.
    pub sizes: [usize; 2],
    /// The number of groups, if it was groups that were relabelled.
    pub groups: Option<usize>,
    /// The embedding, with every parameter.
    pub embedding: Spec,
    /// The kernel, with every parameter.
    pub kernel: Spec,
    /// What stands in for the exact computation, if anything does. The p-value is valid all the same.
    pub approximation: Option<Approximation>,
}

/// Tests whether the examples of the two labels of `data` come from one distribution.
///
/// Scaling and open parameters come from all examples together, without their labels. Each of the `permutations`
/// relabels whole examples, or whole groups if `data` has groups; a group that holds both labels has them swapped or not.
pub fn compare(
    data: &Dataset,
    options: &Options,
    permutations: usize,
    context: &Context,
) -> Result<Comparison> {
    options.check()?;
    ensure!((1..=10_000_000).contains(&permutations), usage: "a test takes from 1 to 10,000,000 permutations");
    let unused =
        options.learner.is_some() || options.loss.is_some() || options.class_weights.is_some();
    ensure!(!unused, usage: "a two-sample test has no learner, loss or class weights; leave them out");
    let (spec, catalogue, run) = (
        options.kernel_for(data.inputs.kind())?,
        options.catalogue(),
        &options.run(context),
    );
    let listed = options
        .embedding
        .iter()
        .chain([&spec])
        .find_map(Spec::listed);
    ensure!(listed.is_none(), usage: "a test may not choose by the labels; give `{}` one value", listed.unwrap_or_default());
    let examples = Examples::new(data, Task::Classify, options)?;
    let (labels, sides) = sides(&examples)?;
    let sizes = [false, true].map(|side| sides.iter().filter(|&&own| own == side).count());
    ensure!(
        sizes.iter().all(|&size| size >= 2),
        "the samples have {} and {} examples; each needs at least 2",
        sizes[0],
        sizes[1]
    );
    let relabeller = Relabeller::new(&sides, examples.groups.as_deref(), run)?;
    context.install(|| {
        let scaler = Scaler::learn(&examples.inputs, &examples.counts, options.scale, &run.untracked())?;
        let inputs = &*scaler.apply(&examples.inputs)?;
        let embedding = catalogue.grids(options.embedding.as_ref(), inputs, false, &run.untracked())?[0].usual();
        let (composite, images) = catalogue.sweep(&[embedding], inputs, &run.part(0.0, 0.4))?.remove(0);
        let kernel = images.usual_kernel(&spec, run)?;
        ensure!(kernel.is_definite(), usage: "the MMD needs a positive definite kernel, which `{spec}` is not; use another");
        let (gram, rows) = (images.gram(&kernel, Precision::Double)?, (0..sides.len()).collect::<Vec<_>>());
        let rank = options.rank.resolve(rows.len(), true, run);
        if inputs.kind() == crate::data::Kind::Precomputed || options.custom_embedding.is_some() {
            let some = Random::new(run.seed, "subsample").sample(rows.len(), 1500);
            dense::factor_gram(&*gram, &some, &[], &[dense::ROUNDING], &run.untracked())?;
        }
        let test = Test::new(&*gram, &rows, &examples.weights, rank, run)?;
        let mut results = test.statistics(&relabeller, permutations, &run.part(0.4, 1.0))?.into_iter();
        let (statistic, biased) = results.next().unwrap_or_default();
        ensure!(statistic.is_finite(), "{}", dense::OVERFLOW);
        let null: Vec<f64> = results.map(|result| result.0).collect();
        // A relabelling that equals the true one, or mirrors it, must count although rounding differs.
        let rounding = 1e-12 * rows.iter().map(|&row| gram.diagonal(row).abs()).fold(0.0, f64::max);
        let extreme = null.iter().filter(|&&own| own >= statistic - rounding || own.is_nan()).count();
        Ok(Comparison {
            statistic,
            biased: biased.max(0.0),
            p_value: (extreme + 1) as f64 / (permutations + 1) as f64,
            null,
            labels,
            sizes,
            groups: relabeller.groups(),
            embedding: composite.spec(),
            kernel: kernel.spec,
            approximation: Approximation::with_rank(composite.approximation(), rank),
        })
    })
}

/// Tests whether the examples of `first` and of `second` come from one distribution, as [`compare`] does. Their labels
/// are ignored. If each is a single bag, it is their points that are compared.
pub fn compare_sets(
    first: &Dataset,
    second: &Dataset,
    options: &Options,
    permutations: usize,
    context: &Context,
) -> Result<Comparison> {
    compare(&pool(first, second)?, options, permutations, context)
}

/// The two labels, and whether each example has the second.
fn sides(examples: &Examples) -> Result<([String; 2], Vec<bool>)> {
    let Some(Targets::Classes { names, codes }) = &examples.targets else {
        return Err(Error::data(
            "the data has no labels; name their column with --label, or give two files",
        ));
    };
    let present: Vec<usize> = (0..names.len())
        .filter(|class| codes.contains(class))
        .collect();
    let [first, second] = present[..] else {
        return Err(Error::data(format!(
            "a two-sample test needs 2 labels, but the data has {}",
            present.len()
        )));
    };
    Ok((
        [names[first].clone(), names[second].clone()],
        codes.iter().map(|&code| code == second).collect(),
    ))
}

/// How sums of kernel values over pairs of examples are computed.
enum Route<'a> {
    Exact(Operator<'a>),
    LowRank(Basis),
}

struct Test<'a> {
    gram: &'a dyn Gram,
    rows: &'a [usize],
    weights: &'a [f64],
    route: Route<'a>,
}

impl<'a> Test<'a> {
    fn new(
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

    /// For each row v of `vectors`, vᵀKv and vᵀKu, where u is the first row; and the diagonal of K.
    fn forms(&self, vectors: &Matrix, run: &Run) -> Result<(Vec<[f64; 2]>, Vec<f64>)> {
        let pairs = |left: &Matrix, right: &Matrix| {
            left.iter()
                .zip(right.iter())
                .map(|(own, image)| [dot(own, image), dot(own, right.row(0))])
                .collect()
        };
        match &self.route {
            Route::Exact(operator) => {
                let diagonal = self
                    .rows
                    .iter()
                    .map(|&row| self.gram.diagonal(row))
                    .collect();
                Ok((pairs(vectors, &operator.apply(vectors, run)?), diagonal))
            }
            Route::LowRank(basis) => {
                let (mut sums, mut diagonal) =
                    (Matrix::zeros(vectors.rows(), basis.rank()), Vec::new());
                for batch in self.rows.chunks(BATCH) {
                    let features = basis.features(self.gram, batch, run)?;
                    let own = product(&vectors.select_columns(batch), &features);
                    sums.values_mut()
                        .iter_mut()
                        .zip(own.values())
                        .for_each(|(sum, own)| *sum += own);
                    diagonal.extend(features.iter().map(|own| dot(own, own)));
                }
                Ok((pairs(&sums, &sums), diagonal))
            }
        }
    }

    /// The unbiased and the biased statistic of the true labels, and then of each random relabelling.
    fn statistics(
        &self,
        relabeller: &Relabeller,
        permutations: usize,
        run: &Run,
    ) -> Result<Vec<(f64, f64)>> {
        let (size, total) = (self.rows.len(), self.weights.iter().sum::<f64>());
        let (mut labellings, mut results) = (
            relabeller.labellings(run.seed).take(permutations + 1),
            Vec::new(),
        );
        let (batch, meter) = (
            (run.memory() / 64 / size).clamp(1, 512),
            Meter::new(run, "permuting", permutations + 1),
        );
        while results.len() <= permutations {
            // A row of all the weights, and then one of the second sample's for each labelling.
            let mut values: Vec<f64> = self.weights.iter().map(|weight| weight / total).collect();
            for sides in labellings.by_ref().take(batch) {
                values.extend(
                    sides
                        .iter()
                        .zip(self.weights)
                        .map(|(&side, weight)| f64::from(side) * weight / total),
                );
                run.check()?;
            }
            let vectors = Matrix::new(values.len() / size, size, values)?;
            let (forms, diagonal) = self.forms(&vectors, run)?;
            // The weight of a sample, that of its pairs (i, i), and their part of its sum.
            let tally = |own: &[f64]| {
                [
                    own.iter().sum(),
                    dot(own, own),
                    own.iter()
                        .zip(&diagonal)
                        .map(|(w, own)| w * w * own)
                        .sum::<f64>(),
                ]
            };
            let all = tally(vectors.row(0));
            for (own, &[square, with_all]) in vectors.iter().zip(&forms).skip(1) {
                let second = tally(own);
                let first = [0, 1, 2].map(|k| all[k] - second[k]);
                let sums = [
                    (forms[0][0] - 2.0 * with_all + square, first),
                    (square, second),
                ];
                let across = 2.0 * (with_all - square) / (first[0] * second[0]);
                let unbiased: f64 = sums
                    .iter()
                    .map(|(sum, [w, ww, own])| (sum - own) / (w * w - ww))
                    .sum();
                let biased: f64 = sums.iter().map(|(sum, [w, ..])| sum / (w * w)).sum();
                results.push((unbiased - across, biased - across));
            }
            meter.add(vectors.rows() - 1)?;
        }
        Ok(results)
    }
}
