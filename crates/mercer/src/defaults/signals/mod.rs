//! The default for signals: one of two families of views, as the data decides.
//!
//! [`shapes`] serves nearly all signals. [`spectra`] serves smooth curves whose small differences
//! at fixed places carry the answer. Where the signals may be spectra, both are tried on a pilot
//! sample, and the one with the lower leave-one-out error is taken.

mod shapes;
mod spectra;

use super::{Examples, ViewSum, likelihood};
use crate::data::pick;
use crate::learner::{Bias, RidgePath, Sample};
use crate::random::Random;
use crate::select::{self, squared_error};
use crate::{Result, Run};

/// The most examples in the pilot sample. Weighing kernels takes cubic time, and about a second at
/// this size.
const PILOT_EXAMPLES: usize = 600;
/// With fewer examples, or groups, a leave-one-out error says too little to choose by.
const FEWEST_UNITS: usize = 8;
/// The spectra's shares are fitted to the labels, which flatters their error. On classes, where
/// shapes are seldom beaten by much, it must be below this share of theirs.
const MARGIN_ON_CLASSES: f64 = 0.9;
/// The penalties that are tried are these powers of √10, times the mean weight of an example.
const PENALTY_RUNGS: std::ops::RangeInclusive<i32> = -14..=4;

pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    let Examples { inputs, sample, .. } = *examples;
    // Half of the budget is left for the views.
    let affordable = run.memory() / (2 * likelihood::bytes_per_pair(spectra::KERNELS));
    let most = PILOT_EXAMPLES.min(affordable.isqrt());
    let random = &mut Random::new(run.seed, "families");
    let rows = select::subsample(inputs.len(), most, sample.targets, random);
    let can_choose = sample.targets.is_some() && units(&sample, &rows) >= FEWEST_UNITS;
    if !can_choose || !spectra::are_plausible(examples, run)? {
        return shapes::compose(examples, run).map(ViewSum::label_free);
    }
    if rows.len() == inputs.len() {
        return Ok(Contest::hold(examples, run)?.winner);
    }

    let targets = sample.targets.map(|targets| targets.select(&rows));
    let groups = sample.groups.map(|groups| pick(groups, &rows));
    let pilot = Examples {
        inputs: &inputs.select(&rows),
        sample: Sample {
            rows: &(0..rows.len()).collect::<Vec<_>>(),
            targets: targets.as_ref(),
            weights: &pick(sample.weights, &rows),
            groups: groups.as_deref(),
            ..sample
        },
        ..*examples
    };
    let shares = Contest::hold(&pilot, &run.steps(0..1, 2))?.spectra_shares;
    let run = &run.steps(1..2, 2);
    let Some(shares) = shares else {
        return shapes::compose(examples, run);
    };
    let mut sum = spectra::compose(examples, run)?;
    sum.reweigh(&shares);
    Ok(sum)
}

/// The number of examples, or of their groups, that can be left out in turn.
fn units(sample: &Sample, rows: &[usize]) -> usize {
    let Some(groups) = sample.groups else {
        return rows.len();
    };
    let mut names: Vec<&String> = rows.iter().map(|&row| &groups[row]).collect();
    names.sort_unstable();
    names.dedup();
    names.len()
}

/// The outcome of trying both families.
struct Contest {
    winner: ViewSum,
    /// The share of each of the spectra's kernels, if they won.
    spectra_shares: Option<Vec<f64>>,
}

impl Contest {
    fn hold(examples: &Examples, run: &Run) -> Result<Self> {
        let sample = &examples.sample;
        let shapes = shapes::compose(examples, &run.steps(0..1, 2))?;
        let mut spectra = spectra::compose(examples, &run.steps(1..2, 2))?;
        let run = &run.untracked();
        let shares = spectra::shares(&spectra, sample, run)?;
        spectra.reweigh(&shares);

        let margin = sample.classes().map_or(1.0, |_| MARGIN_ON_CLASSES);
        let error = |sum: &ViewSum| leave_one_out_error(sum, sample, run);
        Ok(if error(&spectra)? < margin * error(&shapes)? {
            Self {
                winner: spectra,
                spectra_shares: Some(shares),
            }
        } else {
            Self {
                winner: shapes,
                spectra_shares: None,
            }
        })
    }
}

/// The squared error of ridge at its best penalty, with each example or group left out in turn.
fn leave_one_out_error(sum: &ViewSum, sample: &Sample, run: &Run) -> Result<f64> {
    let path = RidgePath::new(Bias::Free, &*sum.gram()?, sample, run)?;
    let mean_weight = sample.weight(sample.rows) / sample.rows.len() as f64;
    let penalty = |rung: i32| mean_weight * 10_f64.sqrt().powi(rung);
    let penalties: Vec<f64> = PENALTY_RUNGS.map(penalty).collect();
    let mut least = f64::INFINITY;
    for predicted in path.predict(&penalties, run)? {
        least = least.min(squared_error(sample, sample.rows, &predicted)?);
    }
    Ok(least)
}
