//! Density estimates, as mixtures Σ βᵢk(xᵢ, ·) whose weights are positive and add up to 1.
//!
//! Dividing one by the kernel's integral gives a density. Where there is no such integral it is a
//! novelty score. The Parzen estimate p has every example, at its share of the weight. A sparse
//! estimate q has a few *centres*, chosen and weighted to make ‖q − p‖ small in feature space.

use super::{Expansion, Function, Learner, Link, Machine, Sample, Tuning, fit_each};
use crate::data::{Task, pick};
use crate::error::ensure;
use crate::gram::{self, Gram};
use crate::random::Random;
use crate::spec::{Domain, Grid};
use crate::stats::argmax;
use crate::{Result, Run, Spec};

/// The centres of a sparse estimate, unless the user gives their number.
const DEFAULT_SIZE: usize = 100;
/// Centres are chosen from a random pool of this many examples, as each costs a pass over the data.
const LEAST_POOL: usize = 2000;
/// The pool grows to this many examples for each centre, so that there is still a choice.
const POOL_PER_CENTRE: usize = 4;
/// The moves of weight between two centres, for each centre.
const MOVES_PER_CENTRE: usize = 20;

pub(super) const DENSITY: Learner = Learner {
    name: "density",
    task: Task::Describe,
    keys: &[
        ("method", Domain::Choice(&["parzen", "sparse"])),
        ("size", Domain::Count(1, 10_000)),
    ],
    cubic: false,
    tuning: Tuning::Likelihood,
    grid: |spec, _| match (spec.get("method"), spec.get("size")) {
        (Some("sparse"), _) => Grid::new(spec).default("size", DEFAULT_SIZE),
        (_, Some(_)) => Grid::new(spec).default("method", "sparse"),
        (_, None) => Grid::new(spec).default("method", "parzen"),
    },
    feasible: |spec, _| {
        ensure!(
            spec.get("method") != Some("parzen") || spec.get("size").is_none(),
            usage: "`method=parzen` keeps every example; leave out `size`, or use method=sparse"
        );
        Ok(())
    },
    fit: |specs, gram, sample, run| fit_each(fit, specs, gram, sample, run),
};

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let parzen = Function::new(sample.rows.iter().copied().zip(sample.shares()), 0.0);
    let asked_size = spec.value_or("size", usize::MAX)?;
    let size = asked_size.min(sample.rank.unwrap_or(usize::MAX));
    let function = if size < sample.rows.len() {
        sparsify(parzen, size, gram, sample.rows, run)?
    } else {
        parzen
    };
    Ok(Machine::new(vec![function], Link::Novelty))
}

/// A sparse estimate q. Each list has an entry a centre.
struct Mixture {
    centres: Vec<usize>,
    weights: Vec<f64>,
    /// q − p at the centre, which is the derivative of ½‖q − p‖² by its weight.
    excess: Vec<f64>,
}

/// A mixture of at most `size` of `rows` that lies near `parzen`.
fn sparsify(
    parzen: Function,
    size: usize,
    gram: &dyn Gram,
    rows: &[usize],
    run: &Run,
) -> Result<Function> {
    let pool_size = LEAST_POOL.max(POOL_PER_CENTRE * size);
    let drawn = Random::new(run.seed, "centres").sample(rows.len(), pool_size);
    let pool = pick(rows, &drawn);
    // The centres' matrix, in f64.
    run.afford(
        8.0 * (size * size) as f64,
        &format!("a mixture of {size} examples"),
        "lower `size`",
    )?;
    let parzen_values = Expansion(vec![parzen]).evaluate(gram, &pool, run)?;
    let mut mixture = herd(size, gram, &pool, parzen_values.values(), run)?;
    mixture.reweigh(MOVES_PER_CENTRE * size, gram, run)?;
    let terms = mixture.centres.into_iter().zip(mixture.weights);
    Ok(Function::new(terms, 0.0))
}

/// Kernel herding: `size` picks of equal weight from `pool`, each the one that brings the mixture
/// nearest to p. `parzen` holds p at each example of the pool.
fn herd(
    size: usize,
    gram: &dyn Gram,
    pool: &[usize],
    parzen: &[f64],
    run: &Run,
) -> Result<Mixture> {
    let strip = gram.strip(pool);
    let mut kernel_row = vec![0.0; pool.len()];
    // Σ k(pick, x) over the picks so far, at each x of the pool.
    let mut sums = vec![0.0; pool.len()];
    let mut picks = Vec::new();
    for count in 1..=size {
        // With x as pick number n, ‖q − p‖² is a constant less 2/n² times this.
        let gain = |i: usize| count as f64 * parzen[i] - sums[i] - 0.5 * gram.diagonal(pool[i]);
        let gains: Vec<f64> = (0..pool.len()).map(gain).collect();
        let best = argmax(&gains);
        strip.double(&[pool[best]], &mut kernel_row);
        for (sum, value) in sums.iter_mut().zip(&kernel_row) {
            *sum += value;
        }
        picks.push(best);
        run.check()?;
    }

    // An example that was picked several times is one heavier centre.
    picks.sort_unstable();
    let mut mixture = Mixture {
        centres: Vec::new(),
        weights: Vec::new(),
        excess: Vec::new(),
    };
    for repeats in picks.chunk_by(|a, b| a == b) {
        let i = repeats[0];
        mixture.centres.push(pool[i]);
        mixture.weights.push(repeats.len() as f64 / size as f64);
        mixture.excess.push(sums[i] / size as f64 - parzen[i]);
    }
    Ok(mixture)
}

impl Mixture {
    /// Makes up to `moves` moves of weight, each from the centre with the most excess to the one
    /// with the least, until those two are level. That is SMO on ‖q − p‖².
    fn reweigh(&mut self, moves: usize, gram: &dyn Gram, run: &Run) -> Result<()> {
        let Self {
            centres,
            weights,
            excess,
        } = self;
        let block = gram::block(gram, centres, centres, run)?;
        for _ in 0..moves {
            let by_excess = |a: &usize, b: &usize| excess[*a].total_cmp(&excess[*b]);
            let with_weight = (0..centres.len()).filter(|&i| weights[i] > 0.0);
            let giver = with_weight.max_by(by_excess);
            let taker = (0..centres.len()).min_by(by_excess);
            let (Some(from), Some(to)) = (giver, taker) else {
                break;
            };
            let curvature = block.row(from)[from] + block.row(to)[to] - 2.0 * block.row(from)[to];
            if curvature <= 0.0 {
                break;
            }
            let moved = ((excess[from] - excess[to]) / curvature).min(weights[from]);
            weights[from] -= moved;
            weights[to] += moved;
            for (i, excess) in excess.iter_mut().enumerate() {
                *excess += moved * (block.row(to)[i] - block.row(from)[i]);
            }
            run.check()?;
        }
        Ok(())
    }
}
