//! The default for DNA, text, graphs and trees.
//!
//! Which patterns carry a label differs from set to set: one strand or both, spelling or wording.
//! A view that carries nothing dilutes the others, and these views are costly. So all are weighed
//! on a pilot sample, and only those that matter are computed for the rest.

use super::{Examples, ViewSum, left_out, likelihood};
use crate::data::{Inputs, pick};
use crate::embedding::Family;
use crate::learner::Sample;
use crate::random::Random;
use crate::stats::argmax;
use crate::{Rank, Result, Run, Spec, select};

/// Examples enough to tell the useful views, in about a second.
const PILOT_EXAMPLES: usize = 1000;
/// A view with less than this part of the leader's share is not worth its time.
const LEAST_SHARE: f64 = 0.15;

/// Whether a sum of views is as accurate on these examples as the search is.
///
/// Rare patterns carry much of the signal, and a low rank loses them. So past the limit of exact
/// ridge, the search and its sparse SVM do better, unless they lack a view that the sum has.
pub(super) fn suits(inputs: &Inputs) -> bool {
    match Family::of(inputs) {
        Some(Family::Nucleic | Family::AttributedGraphs) => true,
        Some(_) => Rank::exact_ridge_is_cheaper(inputs.len()),
        None => false,
    }
}

pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    let views = Family::views(examples.inputs, run.memory())?;
    let count = examples.inputs.len();
    let affordable = (run.memory() / likelihood::bytes_per_pair(views.len())).isqrt();
    let most = PILOT_EXAMPLES.min(affordable);
    let equal = vec![1.0; views.len()];
    if examples.sample.targets.is_none() {
        return sum_of(examples, &views, &equal, run);
    }
    if count <= most {
        let mut sum = sum_of(examples, &views, &equal, run)?;
        sum.reweigh(&shares(&sum, &examples.sample, run)?);
        return Ok(sum);
    }

    let all = examples.sample;
    let rows = select::subsample(
        count,
        most,
        all.targets,
        &mut Random::new(run.seed, "views"),
    );
    let targets = all.targets.map(|targets| targets.select(&rows));
    let pilot = Examples {
        inputs: &examples.inputs.select(&rows),
        sample: Sample {
            rows: &Vec::from_iter(0..rows.len()),
            targets: targets.as_ref(),
            weights: &pick(all.weights, &rows),
            groups: None,
            ..all
        },
        ..*examples
    };
    let piloting = &run.steps(0..1, 2);
    let shares = if Family::of(examples.inputs) == Some(Family::Nucleic) {
        // The plainer views that stand in for `mismatch` on many strings would lose on these few.
        let mut for_few = Family::views(pilot.inputs, run.memory())?;
        for_few.truncate(views.len());
        best_alone(
            &sum_of(&pilot, &for_few, &equal, piloting)?,
            &pilot.sample,
            piloting,
        )?
    } else {
        shares(
            &sum_of(&pilot, &views, &equal, piloting)?,
            &pilot.sample,
            piloting,
        )?
    };
    // The pilot has given any warning. A view that it dropped is no cause for another.
    sum_of(examples, &views, &shares, &run.steps(1..2, 2).quietly())
}

/// The share of each kernel of `sum`, with 0 for those that add little.
fn shares(sum: &ViewSum, sample: &Sample, run: &Run) -> Result<Vec<f64>> {
    let shares = likelihood::likeliest_shares(&sum.term_grams()?, sample, run)?;
    let least = LEAST_SHARE * shares.iter().copied().fold(0.0, f64::max);
    let kept = |&share: &f64| if share >= least { share } else { 0.0 };
    Ok(shares.iter().map(kept).collect())
}

/// A share of 1 for the kernel of `sum` that predicts best by itself, and of 0 for the others.
///
/// A view of motifs has thousands of features a string, so two take too long. Likelihood is no
/// judge of it: on few strings its matrix is nearly diagonal, which passes for noise.
fn best_alone(sum: &ViewSum, sample: &Sample, run: &Run) -> Result<Vec<f64>> {
    let mut correlations = Vec::new();
    for gram in sum.term_grams()? {
        correlations.push(left_out::correlation(&*gram, sample, run)?);
    }
    let best = argmax(&correlations);
    Ok((0..correlations.len())
        .map(|kernel| f64::from(kernel == best))
        .collect())
}

/// A kernel on each of the `views` whose share is positive.
fn sum_of(examples: &Examples, views: &[Spec], shares: &[f64], run: &Run) -> Result<ViewSum> {
    let mut used = Vec::new();
    let mut kernels = Vec::new();
    for (view, &share) in views.iter().zip(shares).filter(|(_, share)| **share > 0.0) {
        // The min-max kernel is not linear in the counts as it is.
        let kernel = match view.get("minmax") {
            Some(_) => Spec::new("linear"),
            None => Spec::new("gaussian").with("gamma", 0.5),
        };
        let name = view.get("view").unwrap_or(view.name());
        kernels.push(kernel.with("view", name).with("weight", share));
        used.push(view.clone());
    }
    ViewSum::new(
        examples,
        &Spec::combine("sum", used),
        &Spec::combine("sum", kernels),
        run,
    )
}
