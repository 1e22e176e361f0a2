//! What the best candidates reach when the labels are permuted.
//!
//! A permutation's *peaks* are its best candidates that share no point. If V of them reach the
//! evidence of the k-th population, V / (V + k − 1) of a list that long would be false. The mean of
//! that over the permutations is the false discovery rate of Yekutieli and Benjamini (1999). For
//! k = 1 it is the chance that any candidate at all does as well.

use mercer_linalg::{View, multiply};

use super::design::Design;
use super::sample::pieces;
use super::tree::{Candidate, overlap};
use crate::random::Random;
use crate::run::Meter;
use crate::stats::dot;
use crate::{Result, Run, parallel, sort};

/// The peaks that are kept of a permutation.
const PEAKS: usize = 32;
const PERMUTATIONS_OF_A_TASK: usize = 32;
/// Correlations that differ by less count as equal, since rounding differs between permutations.
const TIE: f64 = 1e-9;
/// The usual level of significance.
pub(super) const LEVEL: f64 = 0.05;

pub(super) struct Chance {
    /// The evidence of each permutation's peaks, falling.
    peaks: Vec<Vec<f64>>,
}

impl Chance {
    pub(super) fn permute(
        candidates: &[Candidate],
        design: &Design,
        permutations: usize,
        run: &Run,
    ) -> Result<Self> {
        let true_contrasts = design.contrasts();
        let examples = true_contrasts[0].len();
        let profiles: Vec<f64> = candidates
            .iter()
            .flat_map(|it| &it.profile)
            .copied()
            .collect();
        let profiles = View::new(&profiles, candidates.len(), examples);
        let meter = Meter::new(run, "permuting", permutations);
        let tasks = parallel::try_map(pieces(0..permutations, PERMUTATIONS_OF_A_TASK), |task| {
            let mut random = Random::new(run.seed, &format!("permutations from {}", task.start));
            let drawn: Vec<_> = task.clone().map(|_| design.permuted(&mut random)).collect();
            let contrasts = drawn.concat().concat();
            let rows = task.len() * true_contrasts.len();
            let mut correlations = vec![0.0; rows * candidates.len()];
            let contrasts = View::new(&contrasts, rows, examples);
            multiply(contrasts, profiles.t(), &mut correlations);

            let size = true_contrasts.len() * candidates.len();
            let peaks_of = |k: usize| peaks(&correlations[k * size..][..size], candidates);
            let repeats = drawn
                .iter()
                .filter(|it| is_same(it, true_contrasts))
                .count();
            meter.add(task.len())?;
            Ok(((0..task.len()).map(peaks_of).collect::<Vec<_>>(), repeats))
        })?;
        let (peaks, repeats): (Vec<_>, Vec<usize>) = tasks.into_iter().unzip();
        let least_q = (1 + repeats.iter().sum::<usize>()) as f64 / (1 + permutations) as f64;
        if least_q >= LEVEL {
            run.warn(format!(
                "with so few examples, groups or permutations, the best population cannot have a \
                 q-value below {least_q:.2}"
            ));
        }
        Ok(Self {
            peaks: peaks.concat(),
        })
    }

    /// The false discovery rate of a list whose last population has this `evidence`, and has so many
    /// `before` it. The true labels count as one more permutation, so it is never 0.
    pub(super) fn q_value(&self, evidence: f64, before: usize) -> f64 {
        if evidence <= TIE {
            return 1.0;
        }
        let false_share = |peaks: &Vec<f64>| {
            let reaching = peaks.partition_point(|&peak| peak >= evidence - TIE);
            reaching as f64 / (reaching + before).max(1) as f64
        };
        (1.0 + self.peaks.iter().map(false_share).sum::<f64>()) / (1 + self.peaks.len()) as f64
    }
}

/// Whether two labellings are the same, or mirror each other.
fn is_same(first: &[Vec<f64>], second: &[Vec<f64>]) -> bool {
    let mut pairs = first.iter().zip(second);
    pairs.all(|(a, b)| dot(a, b).abs() >= dot(b, b) - TIE)
}

/// `correlations` has a row for each contrast and a column for each candidate.
fn peaks(correlations: &[f64], candidates: &[Candidate]) -> Vec<f64> {
    let evidence_of = |candidate: usize| {
        let of_contrasts = correlations[candidate..].iter().step_by(candidates.len());
        of_contrasts.fold(0.0, |most, it| it.abs().max(most))
    };
    let evidence: Vec<f64> = (0..candidates.len()).map(evidence_of).collect();
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    sort::by_value(&mut order, |&place| -evidence[place]);
    let mut peaks: Vec<usize> = Vec::new();
    for candidate in order {
        let span = &candidates[candidate].span;
        if peaks.len() == PEAKS {
            break;
        } else if !peaks.iter().any(|&it| overlap(&candidates[it].span, span)) {
            peaks.push(candidate);
        }
    }
    peaks.iter().map(|&peak| evidence[peak]).collect()
}
