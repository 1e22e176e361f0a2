//! The two-sample test by maximum mean discrepancy (MMD), which is the distance between the two
//! samples' means in feature space.
//!
//! If both come from one distribution, the true labels are as likely as any other to give a large
//! [`statistic`]. So the p-value is its rank among those of random [relabellings](relabel).

mod pool;
mod relabel;
mod sizes;
mod statistic;
#[cfg(test)]
mod tests;

pub use pool::pool;
use relabel::Relabeller;
use sizes::even_sizes;
use statistic::Estimator;

use crate::data::{Dataset, Inputs, Kind, Targets, Task};
use crate::embedding::Applied;
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::dense;
use crate::random::Random;
use crate::scaler::Scaler;
use crate::stage::Stage;
use crate::training::TrainingSet;
use crate::{Approximation, Context, Error, Options, Precision, Result, Run, Spec};
use crate::{Finding, audit, message, setting};

/// Every permutation's statistic is kept, so their number has a limit.
const MOST_PERMUTATIONS: usize = 10_000_000;
/// A matrix that is not known to be positive definite is tried on this many examples.
const DEFINITENESS_SAMPLE: usize = 1500;
/// Statistics that differ by less than this share of the largest kernel value count as equal.
const TIE: f64 = 1e-12;

/// The outcome of a two-sample test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The unbiased estimate of the squared MMD. It is about 0, and may be below, if the
    /// distributions are the same.
    pub statistic: f64,
    /// The squared distance between the samples' means in feature space, which is the biased
    /// estimate.
    pub biased: f64,
    /// The share of relabellings, the true one included, whose statistic is at least as large. It
    /// is never 0.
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
    /// What stands in for the exact computation, if anything does. The p-value is valid all the
    /// same.
    pub approximation: Option<Approximation>,
    /// Reasons to doubt that a difference is one of the distributions.
    pub findings: Vec<Finding>,
}

/// Tests whether the examples of the two labels of `data` come from one distribution.
///
/// Scaling and open parameters come from all examples together, without their labels. Each of the
/// `permutations` relabels whole examples, or whole groups if `data` has groups; a group that holds
/// both labels has them swapped or not.
pub fn compare(
    data: &Dataset,
    options: &Options,
    permutations: usize,
    context: &Context,
) -> Result<Comparison> {
    let kernel_spec = check_request(data, options, permutations)?;
    let catalogue = options.catalogue();
    let run = &options.run(context);
    let mut examples = TrainingSet::new(data, Task::Classify, options)?;
    context.install(|| examples.align(data, Task::Classify, run))?;
    let samples = Samples::of(examples.targets.as_ref())?;
    let relabeller = Relabeller::new(&samples.in_second, examples.groups.as_deref(), run)?;
    let findings = audit::of_confounds(data, Task::Classify)?;
    run.report(&findings);

    context.install(|| {
        let [embedding, permuting] = run.stages([Stage::Embed, Stage::Permute]);
        let untracked = &run.untracked();
        let scaler = Scaler::learn(&examples.inputs, &examples.counts, options.scale, untracked)?;
        let scaled = scaler.apply(&examples.inputs)?;
        let evened = even_sizes(&scaled, &examples, untracked)?;
        let inputs = evened.as_ref().unwrap_or(&scaled);
        let grids = catalogue.grids(options.embedding.as_ref(), inputs, false, untracked)?;
        let Applied { composite, images } =
            catalogue.apply(&grids[0].usual(), inputs, None, &embedding)?;

        let kernel = images.usual_kernel(&kernel_spec, run)?;
        ensure!(
            kernel.is_definite(),
            usage: "the MMD needs a positive definite kernel, which `{kernel_spec}` is not; \
                    use another"
        );
        let gram = &*images.gram(&kernel, Precision::Double)?;
        let rows: Vec<usize> = (0..samples.in_second.len()).collect();
        let rank = options.rank.resolve(rows.len(), true, run);
        check_users_matrix(gram, inputs, options, run)?;

        let estimator = Estimator::new(gram, &rows, &examples.weights, rank, run)?;
        let estimates = estimator.estimates(&relabeller, permutations, &permuting)?;
        let observed = estimates[0];
        if !observed.unbiased.is_finite() {
            return Err(dense::overflow());
        }
        let null: Vec<f64> = estimates[1..].iter().map(|one| one.unbiased).collect();
        Ok(Comparison {
            statistic: observed.unbiased,
            biased: observed.biased.max(0.0),
            p_value: p_value(observed.unbiased, &null, gram),
            null,
            labels: samples.labels.clone(),
            sizes: samples.sizes,
            groups: relabeller.groups(),
            findings,
            embedding: composite.spec(),
            kernel: kernel.spec,
            approximation: Approximation::with_rank(composite.approximation(), rank),
        })
    })
}

/// Tests whether the examples of `first` and of `second` come from one distribution, as [`compare`]
/// does. Their labels are ignored. If each is a single bag, it is their points that are compared.
pub fn compare_sets(
    first: &Dataset,
    second: &Dataset,
    options: &Options,
    permutations: usize,
    context: &Context,
) -> Result<Comparison> {
    compare(&pool(first, second)?, options, permutations, context)
}

/// Refuses options that make no sense for a test, and gives the spec of its kernel.
fn check_request(data: &Dataset, options: &Options, permutations: usize) -> Result<Spec> {
    options.check()?;
    ensure!(
        (1..=MOST_PERMUTATIONS).contains(&permutations),
        usage: "a test takes from 1 to 10,000,000 permutations"
    );
    ensure!(
        options.learner.is_none() && options.loss.is_none() && options.class_weights.is_none(),
        usage: "a two-sample test has no learner, loss or class weights; leave them out"
    );
    let kernel = options.kernel_for(data.inputs.kind())?;
    let mut specs = options.embedding.iter().chain(std::iter::once(&kernel));
    if let Some(key) = specs.find_map(Spec::listed) {
        return Err(Error::usage(format!(
            "a test may not choose by the labels; give `{key}` one value"
        )));
    }
    Ok(kernel)
}

/// Refuses a matrix that rests on the user's own values or embedding, and proves to be indefinite.
fn check_users_matrix(
    gram: &dyn Gram,
    inputs: &Inputs,
    options: &Options,
    run: &Run,
) -> Result<()> {
    if inputs.kind() == Kind::Precomputed || options.custom_embedding.is_some() {
        let rows = Random::new(run.seed, "subsample").sample(inputs.len(), DEFINITENESS_SAMPLE);
        dense::factor_gram(gram, &rows, &[], &[dense::ROUNDING], &run.untracked())?;
    }
    Ok(())
}

/// The share of all labellings, the true one included, whose statistic reaches the `observed` one.
fn p_value(observed: f64, null: &[f64], gram: &dyn Gram) -> f64 {
    let (size, _) = gram.shape();
    let diagonal = (0..size).map(|row| gram.diagonal(row).abs());
    // A relabelling that equals the true one, or mirrors it, must count although rounding differs.
    let threshold = observed - TIE * diagonal.fold(0.0, f64::max);
    // One that leaves a sample too small for a statistic counts too, which errs on the safe side.
    let reaches = |&&statistic: &&f64| statistic >= threshold || statistic.is_nan();
    (null.iter().filter(reaches).count() + 1) as f64 / (null.len() + 1) as f64
}

/// The two samples of a test.
struct Samples {
    labels: [String; 2],
    sizes: [usize; 2],
    /// Whether each example belongs to the second.
    in_second: Vec<bool>,
}

impl Samples {
    fn of(targets: Option<&Targets>) -> Result<Self> {
        let Some(Targets::Classes { names, codes }) = targets else {
            return Err(Error::data(message![
                "the data has no labels; name their column with ",
                setting("label"),
                ", or give two files"
            ]));
        };
        let is_present = |class: &usize| codes.contains(class);
        let present: Vec<usize> = (0..names.len()).filter(is_present).collect();
        let [first, second] = present[..] else {
            return Err(Error::data(format!(
                "a two-sample test needs 2 labels, but the data has {}",
                present.len()
            )));
        };
        let size_of = |class: usize| codes.iter().filter(|&&code| code == class).count();
        let sizes @ [first_size, second_size] = [first, second].map(size_of);
        // The unbiased estimate takes a mean over the pairs within each sample.
        ensure!(
            first_size >= 2 && second_size >= 2,
            "the samples have {first_size} and {second_size} examples; each needs at least 2"
        );
        Ok(Self {
            labels: [names[first].clone(), names[second].clone()],
            sizes,
            in_second: codes.iter().map(|&code| code == second).collect(),
        })
    }
}
