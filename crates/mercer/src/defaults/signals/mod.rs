//! The default for signals: one of two families of views, as the data decides.
//!
//! [`shapes`] serves nearly all signals. [`spectra`] serves smooth curves whose small differences
//! at fixed places carry the answer. Where the signals may be spectra, both are tried on a pilot
//! sample, and the one with the lower leave-one-out error is taken.

mod shapes;
mod spectra;

use super::{Examples, ViewSum, left_out, likelihood};
use crate::data::pick;
use crate::learner::Sample;
use crate::random::Random;
use crate::{Result, Run, select, sort};

/// The most examples in the pilot sample. Weighing kernels takes cubic time, and about a second at
/// this size.
const PILOT_EXAMPLES: usize = 600;
/// With fewer examples, or groups, a leave-one-out error says too little to choose by.
const FEWEST_UNITS: usize = 8;
/// The spectra's shares are fitted to the labels, which flatters their error. On classes, where
/// shapes are seldom beaten by much, it must be below this share of theirs.
const MARGIN_ON_CLASSES: f64 = 0.9;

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
    sort::by(&mut names, Ord::cmp);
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
        let error = |sum: &ViewSum| left_out::error(&*sum.gram()?, sample, run);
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
