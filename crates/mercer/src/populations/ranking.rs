//! The q-value of each population, and their order.
//!
//! A population's evidence is the least of three:
//!
//! - That of the candidate that it grew from, which the labels had no part in shaping.
//! - That of its own shares, which are what the user is shown.
//! - That of its shares of what the stronger, significant populations leave. When one population
//!   grows, the share of every other falls, and that is no second finding.

use super::chance::{Chance, LEVEL};
use super::design::Design;
use super::outline::Outline;
use crate::sort;

pub(super) struct Ranked {
    pub(super) outline: usize,
    pub(super) q_value: f64,
}

/// The outlines that have some but not all points, the most significant first. `shares` has a list for each.
pub(super) fn rank(
    outlines: &[Outline],
    shares: &[Vec<f64>],
    design: &Design,
    chance: &Chance,
) -> Vec<Ranked> {
    let strength = |outline: usize| design.strength(&shares[outline], outlines[outline].trend);
    let mut by_strength: Vec<usize> = (0..outlines.len()).collect();
    by_strength
        .retain(|&outline| (f64::MIN_POSITIVE..1.0).contains(&design.mean(&shares[outline])));
    sort::by_value(&mut by_strength, |&place| -strength(place));

    let mut evidence = vec![0.0; outlines.len()];
    let mut left = vec![1.0; shares.first().map_or(0, Vec::len)];
    for &outline in &by_strength {
        let trend = outlines[outline].trend;
        let evidence_of = |shares: &[f64]| design.correlation(&design.profile(shares), trend);
        let pairs = shares[outline].iter().zip(&left);
        let of_what_is_left: Vec<f64> = pairs
            .map(|(share, left)| share / f64::max(*left, 1e-9))
            .collect();
        let measured = evidence_of(&shares[outline]).min(evidence_of(&of_what_is_left));
        evidence[outline] = measured.min(outlines[outline].evidence);
        if chance.q_value(evidence[outline], 0) < LEVEL {
            for (left, share) in left.iter_mut().zip(&shares[outline]) {
                *left -= share;
            }
        }
    }

    let mut by_evidence = by_strength.clone();
    sort::by_value(&mut by_evidence, |&place| -evidence[place]);
    let mut q_values = vec![0.0; outlines.len()];
    let mut largest: f64 = 0.0;
    for (before, &outline) in by_evidence.iter().enumerate() {
        // No population is surer than one with more evidence.
        largest = largest.max(chance.q_value(evidence[outline], before));
        q_values[outline] = largest;
    }
    // Many may have the least q-value that the permutations allow. The strongest of them leads.
    sort::by_value(&mut by_strength, |&place| q_values[place]);
    let ranked = |outline: usize| Ranked {
        outline,
        q_value: q_values[outline],
    };
    by_strength.into_iter().map(ranked).collect()
}
