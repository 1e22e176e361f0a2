//! The pass over all the points, which places each and counts the populations and their gates.

use super::gate::Gate;
use super::mixture::Mixture;
use super::outline::Outline;
use super::sample::{BLOCK, Points, Sample};
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// The points of a bag in memory between two checks for an interruption.
const CHUNK: usize = 64 * BLOCK;

/// Each list but `memberships` has an entry for each outline.
pub(super) struct Census {
    /// For each point of each bag, the number from 1 of its outline, or 0.
    pub(super) memberships: Vec<Vec<u8>>,
    /// The share of each bag.
    pub(super) shares: Vec<Vec<f64>>,
    pub(super) points: Vec<usize>,
    /// With their precision and recall.
    pub(super) gates: Vec<Gate>,
}

/// One bag's points in a population, and their weights in it, in its gate, and in both.
#[derive(Clone, Copy, Default)]
struct Tally {
    points: usize,
    members: f64,
    gated: f64,
    both: f64,
}

struct CountedBag {
    numbers: Vec<u8>,
    weight: f64,
    tallies: Vec<Tally>,
}

impl Census {
    pub(super) fn take(
        points: Points,
        sample: &Sample,
        mixture: &Mixture,
        outlines: &[Outline],
        mut gates: Vec<Gate>,
        run: &Run,
    ) -> Result<Self> {
        let dim = sample.dim();
        let sizes = points.sizes();
        let meter = Meter::new(run, "counting", sizes.iter().sum());
        let bags = parallel::try_map(0..sizes.len(), |bag| {
            let mut counted = CountedBag {
                numbers: Vec::with_capacity(sizes[bag]),
                weight: 0.0,
                tallies: vec![Tally::default(); outlines.len()],
            };
            points.stream(bag, &mut |values, weights| {
                let first = counted.numbers.len();
                for chunk in values.chunks(CHUNK * dim) {
                    mixture.assign(outlines, chunk, sample, &mut counted.numbers);
                    meter.add(chunk.len() / dim)?;
                }
                for (row, point) in values.chunks_exact(dim).enumerate() {
                    let weight = weights.map_or(1.0, |weights| weights[row]);
                    counted.add(point, first + row, weight, &gates);
                }
                Ok(())
            })?;
            Ok(counted)
        })?;

        let mut shares = Vec::new();
        let mut points = Vec::new();
        for (outline, gate) in gates.iter_mut().enumerate() {
            let share = |bag: &CountedBag| bag.tallies[outline].members / bag.weight;
            shares.push(bags.iter().map(share).collect());
            let mut total = Tally::default();
            for tally in bags.iter().map(|bag| bag.tallies[outline]) {
                total.points += tally.points;
                total.members += tally.members;
                total.gated += tally.gated;
                total.both += tally.both;
            }
            points.push(total.points);
            gate.precision = total.both / total.gated.max(f64::MIN_POSITIVE);
            gate.recall = total.both / total.members.max(f64::MIN_POSITIVE);
        }
        Ok(Self {
            memberships: bags.into_iter().map(|bag| bag.numbers).collect(),
            shares,
            points,
            gates,
        })
    }

    /// Numbers the points by the place of their outline in `order`.
    pub(super) fn renumber(&mut self, order: &[usize]) {
        let mut numbers = vec![0; self.gates.len() + 1];
        for (&outline, number) in order.iter().zip(1..) {
            numbers[outline + 1] = number;
        }
        for number in self.memberships.iter_mut().flatten() {
            *number = numbers[usize::from(*number)];
        }
    }
}

impl CountedBag {
    /// Counts the point at `place`, which has its number already.
    fn add(&mut self, point: &[f64], place: usize, weight: f64, gates: &[Gate]) {
        self.weight += weight;
        for (outline, (tally, gate)) in self.tallies.iter_mut().zip(gates).enumerate() {
            let gated = if gate.holds(point) { weight } else { 0.0 };
            tally.gated += gated;
            if usize::from(self.numbers[place]) == outline + 1 {
                tally.points += 1;
                tally.members += weight;
                tally.both += gated;
            }
        }
    }
}
