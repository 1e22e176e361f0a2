//! Density estimates, as mixtures Σ βᵢk(xᵢ, ·) whose weights are positive and add up to 1.
//!
//! Dividing one by the kernel's integral gives a density. Where there is no such integral it is a novelty score.

use super::{Expansion, Function, Learner, Link, Machine, Sample};
use crate::data::{Task, pick};
use crate::error::ensure;
use crate::gram::{self, Gram};
use crate::random::Random;
use crate::spec::{Domain, Grid};
use crate::{Result, Run, Spec};

pub(super) const DENSITY: Learner = Learner {
    name: "density",
    task: Task::Describe,
    keys: &[
        ("method", Domain::Choice(&["parzen", "sparse"])),
        ("size", Domain::Count(1, 10_000)),
    ],
    cubic: false,
    grid: |spec, _| match spec.get("method") {
        Some("sparse") => Grid::new(spec).default("size", 100),
        _ => Grid::new(spec).default(
            "method",
            if spec.get("size").is_some() {
                "sparse"
            } else {
                "parzen"
            },
        ),
    },
    feasible: |spec, _| {
        let sized = spec.get("method") == Some("parzen") && spec.get("size").is_some();
        ensure!(!sized, usage: "`method=parzen` keeps every example; leave out `size`, or use method=sparse");
        Ok(())
    },
    fit: |specs, gram, sample, run| {
        specs
            .iter()
            .map(|spec| fit(spec, gram, sample, run))
            .collect()
    },
};

/// The centres of a sparse estimate are chosen among this many examples, or among four for each if that is more.
const POOL: usize = 2000;

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let total = sample.weight(sample.rows);
    let parzen = Function::new(
        sample
            .rows
            .iter()
            .map(|&row| (row, sample.weights[row] / total)),
        0.0,
    );
    let size = spec
        .value_or("size", usize::MAX)?
        .min(sample.rank.unwrap_or(usize::MAX));
    let function = if size < sample.rows.len() {
        thin(parzen, size, gram, sample.rows, run)?
    } else {
        parzen
    };
    Ok(Machine::new(vec![function], Link::Novelty))
}

/// The mixture of at most `size` examples that lies near `parzen` in the kernel's space.
///
/// Kernel herding picks the centres, each where the mixture so far falls shortest. Then weight moves from the centre
/// where the mixture overshoots most to the one where it falls shortest, until they are level.
fn thin(
    parzen: Function,
    size: usize,
    gram: &dyn Gram,
    rows: &[usize],
    run: &Run,
) -> Result<Function> {
    let pool = pick(
        rows,
        &Random::new(run.seed, "centres").sample(rows.len(), POOL.max(4 * size)),
    );
    run.afford(
        8.0 * (size * size) as f64,
        &format!("a mixture of {size} examples"),
        "lower `size`",
    )?;
    let wanted = Expansion(vec![parzen])
        .evaluate(gram, &pool, run)?
        .into_values();
    let (strip, mut sums, mut column) = (
        gram.strip(&pool),
        vec![0.0; pool.len()],
        vec![0.0; pool.len()],
    );
    let mut places = Vec::new();
    for count in 1..=size {
        let shortfall =
            |i: usize| count as f64 * wanted[i] - sums[i] - 0.5 * gram.diagonal(pool[i]);
        let best = crate::stats::argmax(&(0..pool.len()).map(shortfall).collect::<Vec<_>>());
        strip.double(&[pool[best]], &mut column);
        sums.iter_mut()
            .zip(&column)
            .for_each(|(sum, value)| *sum += value);
        places.push(best);
        run.check()?;
    }
    places.sort_unstable();
    let (places, mut weights): (Vec<usize>, Vec<f64>) = places
        .chunk_by(|a, b| a == b)
        .map(|same| (same[0], same.len() as f64 / size as f64))
        .unzip();
    let centres = pick(&pool, &places);
    let (block, all) = (
        gram::block(gram, &centres, &centres, run)?,
        0..centres.len(),
    );
    let mut excess: Vec<f64> = places
        .iter()
        .map(|&i| sums[i] / size as f64 - wanted[i])
        .collect();
    for _ in 0..20 * size {
        let by_excess = |a: &usize, b: &usize| excess[*a].total_cmp(&excess[*b]);
        let giver = all.clone().filter(|&i| weights[i] > 0.0).max_by(by_excess);
        let (Some(from), Some(to)) = (giver, all.clone().min_by(by_excess)) else {
            break;
        };
        let distance = block.row(from)[from] + block.row(to)[to] - 2.0 * block.row(from)[to];
        if distance <= 0.0 {
            break;
        }
        let moved = ((excess[from] - excess[to]) / distance).min(weights[from]);
        (weights[from], weights[to]) = (weights[from] - moved, weights[to] + moved);
        all.clone()
            .for_each(|i| excess[i] += moved * (block.row(to)[i] - block.row(from)[i]));
        run.check()?;
    }
    Ok(Function::new(centres.into_iter().zip(weights), 0.0))
}
