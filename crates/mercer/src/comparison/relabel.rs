//! Random relabellings that keep groups whole.
//!
//! Examples of one group are not independent, so they are relabelled together, as one *unit*.
//! Without groups, each example is a unit. Units that lie in one sample trade places with each
//! other. A unit that lies in both, such as a donor before and after, swaps its labels or does not.

use rustc_hash::FxHashMap;

use crate::error::ensure;
use crate::random::Random;
use crate::{Result, Run, setting};

/// With fewer distinct labellings than this, no p-value can be as low as 0.05.
const FEWEST_LABELLINGS: f64 = 20.0;

/// Where the examples of a unit lie.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Membership {
    First,
    Second,
    Both,
}

pub(super) struct Relabeller<'a> {
    /// The true labelling: whether each example is in the second sample.
    in_second: &'a [bool],
    /// The unit of each example.
    unit_of: Vec<usize>,
    units: Vec<Membership>,
    grouped: bool,
}

impl<'a> Relabeller<'a> {
    pub(super) fn new(in_second: &'a [bool], groups: Option<&[String]>, run: &Run) -> Result<Self> {
        let mut group_numbers = FxHashMap::default();
        let mut units = Vec::new();
        let mut unit_of = Vec::new();
        for (example, &is_second) in in_second.iter().enumerate() {
            let sample = if is_second {
                Membership::Second
            } else {
                Membership::First
            };
            let unit = match groups {
                Some(groups) => *group_numbers.entry(&groups[example]).or_insert(units.len()),
                None => example,
            };
            if unit == units.len() {
                units.push(sample);
            } else if units[unit] != sample {
                units[unit] = Membership::Both;
            }
            unit_of.push(unit);
        }
        ensure!(
            units.len() >= 2,
            [
                "all examples are in one group, so nothing can be permuted; leave out ",
                setting("group")
            ]
        );
        let distinct = distinct_labellings(&units);
        if distinct < FEWEST_LABELLINGS {
            run.warn(format!(
                "there are only {distinct} distinct ways to relabel so few examples or groups, \
                 so the test cannot reach the level 0.05"
            ));
        }
        Ok(Self {
            in_second,
            unit_of,
            units,
            grouped: groups.is_some(),
        })
    }

    /// The number of groups, if there are any.
    pub(super) fn groups(&self) -> Option<usize> {
        self.grouped.then_some(self.units.len())
    }

    /// The true labelling, and then random ones without end.
    pub(super) fn labellings(&self, seed: u64) -> impl Iterator<Item = Vec<bool>> {
        let mut random = Random::new(seed, "permutations");
        // The places of the units that lie in one sample, which are dealt out anew each time.
        let mut places = self.units.clone();
        places.retain(|&membership| membership != Membership::Both);
        let draw = move || {
            random.shuffle(&mut places);
            let mut dealt = places.iter();
            let is_swapped = |membership: &Membership| match membership {
                Membership::Both => random.below(2) == 1,
                _ => dealt.next() != Some(membership),
            };
            let swapped: Vec<bool> = self.units.iter().map(is_swapped).collect();
            let examples = self.in_second.iter().zip(&self.unit_of);
            examples
                .map(|(label, &unit)| label ^ swapped[unit])
                .collect()
        };
        std::iter::once(self.in_second.to_vec()).chain(std::iter::repeat_with(draw))
    }
}

/// The labellings that give different statistics: C(first + second, first)·2^both, for that many
/// units of each membership.
fn distinct_labellings(units: &[Membership]) -> f64 {
    let count = |wanted| units.iter().filter(|&&unit| unit == wanted).count() as f64;
    let first = count(Membership::First);
    let second = count(Membership::Second);
    let log_factorial = |n: f64| libm::lgamma(n + 1.0);
    let log_choices = log_factorial(first + second) - log_factorial(first) - log_factorial(second);
    // With as many units in each sample, every labelling has a mirror image of the same statistic.
    let copies = if first == second { 2.0 } else { 1.0 };
    (log_choices.exp() * count(Membership::Both).exp2() / copies).round()
}
