//! Random relabellings that keep groups whole.

use rustc_hash::FxHashMap;

use crate::error::ensure;
use crate::random::Random;
use crate::{Result, Run};

pub(super) struct Relabeller<'a> {
    sides: &'a [bool],
    /// The unit that each example moves with.
    units: Vec<usize>,
    /// The side of each unit, or `None` if it holds both.
    kinds: Vec<Option<bool>>,
    grouped: bool,
}

impl<'a> Relabeller<'a> {
    pub(super) fn new(sides: &'a [bool], groups: Option<&[String]>, run: &Run) -> Result<Self> {
        let (mut numbers, mut kinds, mut units) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (i, &side) in sides.iter().enumerate() {
            let unit = groups.map_or(i, |groups| {
                *numbers.entry(&groups[i]).or_insert(kinds.len())
            });
            kinds.resize(kinds.len().max(unit + 1), Some(side));
            kinds[unit] = kinds[unit].filter(|&own| own == side);
            units.push(unit);
        }
        ensure!(
            kinds.len() >= 2,
            "all examples are in one group, so nothing can be permuted; leave out --group"
        );
        let count = |kind| kinds.iter().filter(|&&own| own == kind).count() as f64;
        let (first, second) = (count(Some(false)), count(Some(true)));
        let choices = libm::lgamma(first + second + 1.0)
            - libm::lgamma(first + 1.0)
            - libm::lgamma(second + 1.0);
        // With as many units on each side, every labelling has a mirror image with the same statistic.
        let distinct =
            (choices.exp() * count(None).exp2() / if first == second { 2.0 } else { 1.0 }).round();
        if distinct < 20.0 {
            run.warn(format!(
                "there are only {distinct} distinct ways to relabel so few examples or groups, so the test cannot reach the level 0.05"
            ));
        }
        Ok(Self {
            sides,
            units,
            kinds,
            grouped: groups.is_some(),
        })
    }

    pub(super) fn groups(&self) -> Option<usize> {
        self.grouped.then_some(self.kinds.len())
    }

    /// The true labelling, and then random ones without end. Units of one side trade their sides, and a unit that
    /// holds both swaps them at the toss of a coin.
    pub(super) fn labellings(&self, seed: u64) -> impl Iterator<Item = Vec<bool>> {
        let mut random = Random::new(seed, "permutations");
        let mut pure: Vec<bool> = self.kinds.iter().flatten().copied().collect();
        let draw = move || {
            random.shuffle(&mut pure);
            let mut dealt = pure.iter();
            let swap = |kind: &Option<bool>| {
                kind.map_or_else(|| random.below(2) == 1, |side| dealt.next() != Some(&side))
            };
            let swaps: Vec<bool> = self.kinds.iter().map(swap).collect();
            self.sides
                .iter()
                .zip(&self.units)
                .map(|(side, &unit)| side ^ swaps[unit])
                .collect()
        };
        std::iter::once(self.sides.to_vec()).chain(std::iter::repeat_with(draw))
    }
}
