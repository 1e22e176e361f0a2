//! Sharing a feature's product evenly among its occurrences, and each occurrence's among its positions.

use rustc_hash::FxHashMap;

use super::{Counted, Item, Patterns, Sink, Tally};
use crate::data::{Inputs, Matrix};
use crate::embedding::Piece;
use crate::embedding::discrete::shares;
use crate::{Result, Run, parallel};

struct Sharer<'a> {
    tally: &'a Tally,
    /// The product of one occurrence of each of the example's patterns.
    each: FxHashMap<u32, f64>,
    positions: Vec<usize>,
    products: Vec<f64>,
    run: &'a Run,
}

impl Sink for Sharer<'_> {
    fn add<I: IntoIterator<Item = usize>>(
        &mut self,
        key: &[u8],
        positions: impl FnOnce() -> I,
    ) -> Result<u32> {
        let number = self.tally.numbers[key];
        self.positions.clear();
        self.positions.extend(positions());
        let share = self.each[&number] / self.positions.len() as f64;
        self.positions
            .iter()
            .for_each(|&position| self.products[position] += share);
        self.run.check().map(|()| number)
    }
}

/// See [`Embedding::pieces`](crate::embedding::Embedding::pieces).
pub(super) fn pieces<P: Patterns>(
    counted: &Counted<P>,
    rows: &Inputs,
    new: &Inputs,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let (items, size) = (P::Item::chain(rows, Some(new))?, rows.len());
    let tally = Tally::of(&counted.patterns, &items, &counted.spec, run)?;
    let weights = counted.weights(&tally);
    let mut holders = vec![Vec::new(); weights.len()];
    for (row, example) in tally.examples[..size].iter().enumerate() {
        for &(number, count) in example {
            holders[number as usize].push((row, counted.value(count, weights[number as usize])));
        }
    }
    let explain = |j: usize| {
        let (item, direction) = (items[size + j], directions.row(j));
        let one = |&(number, count): &(u32, f64)| {
            let own = counted.value(count, weights[number as usize]);
            let others: f64 = holders[number as usize]
                .iter()
                .map(|&(row, value)| direction[row] * value)
                .sum();
            (number, own * (others + direction[size] * own) / count)
        };
        let each = tally.examples[size + j].iter().map(one).collect();
        let mut sharer = Sharer {
            tally: &tally,
            each,
            positions: Vec::new(),
            products: vec![0.0; item.size()],
            run,
        };
        counted.patterns.find(item, &mut sharer)?;
        Ok(shares::pieces(&sharer.products))
    };
    parallel::try_map(0..new.len(), explain)
}
