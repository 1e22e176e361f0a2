//! Sharing ⟨ρ(x), v⟩ among the positions of x, where ρ counts patterns.
//!
//! The product is a sum with a term for each pattern u of x: xᵤ·vᵤ, or under the min-max kernel
//! that pattern's part of each sum of minima. Each term is shared evenly among the occurrences of
//! its pattern, and each occurrence's part evenly among its positions.

use rustc_hash::FxHashMap;

use super::index::Index;
use super::lookup::{Counted, Image, Lookup};
use super::min_max::sum_of_maxima;
use super::{Counts, Patterns, Sink};
use crate::data::{Inputs, Matrix};
use crate::embedding::Piece;
use crate::embedding::discrete::{Structure, shares};
use crate::{Result, Run, parallel};

/// See [`Embedding::pieces`](crate::embedding::Embedding::pieces).
pub(super) fn pieces<P: Patterns>(
    embedding: &Counts<P>,
    rows: &Inputs,
    new: &Inputs,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let index = embedding.index(rows, run)?;
    let examples = P::Example::listed(new)?;
    parallel::try_map(0..examples.len(), |j| {
        let image = embedding.image(examples[j], &index, run)?;
        let terms = if embedding.min_max {
            min_max_terms(&image, &index, directions.row(j))
        } else {
            dot_terms(&image, &index, directions.row(j))
        };
        let of_occurrence = |(pattern, term): (&Counted, f64)| (pattern.id, term / pattern.count);

        // Counting kept no positions, so the patterns are found once more.
        let mut attribution = Attribution {
            lookup: Lookup::new(&index.ids, run),
            per_occurrence: image
                .patterns
                .iter()
                .zip(terms)
                .map(of_occurrence)
                .collect(),
            positions: Vec::new(),
            products: vec![0.0; examples[j].size()],
            run,
        };
        embedding.patterns.find(examples[j], &mut attribution)?;
        Ok(shares::pieces(&attribution.products))
    })
}

/// The term of each pattern of `image`. The last entry of `direction` is that of the image itself.
fn dot_terms(image: &Image, index: &Index, direction: &[f64]) -> Vec<f64> {
    let term = |pattern: &Counted| {
        let x = pattern.coordinate;
        let from_rows: f64 = index
            .holders(pattern.id)
            .map(|(row, y)| direction[row] * y)
            .sum();
        x * (from_rows + direction[index.len()] * x)
    };
    image.patterns.iter().map(term).collect()
}

/// As [`dot_terms`], under the min-max kernel.
fn min_max_terms(image: &Image, index: &Index, direction: &[f64]) -> Vec<f64> {
    let total = image.total();
    let mut factors = index.overlaps(image, true);
    for (row, factor) in factors.iter_mut().enumerate() {
        *factor = direction[row] / sum_of_maxima(*factor, total, index.totals[row]);
    }
    let term = |pattern: &Counted| {
        let x = pattern.coordinate;
        let holders = index.holders(pattern.id);
        let from_rows: f64 = holders.map(|(row, y)| factors[row] * x.min(y)).sum();
        from_rows + direction[index.len()] * x / total
    };
    image.patterns.iter().map(term).collect()
}

/// The sink that credits each occurrence in one example to its positions.
struct Attribution<'a> {
    /// Gives the ids that the example's image has, as the patterns come in the same order.
    lookup: Lookup<'a>,
    /// What one occurrence of each of the example's patterns adds to the product, by id.
    per_occurrence: FxHashMap<u32, f64>,
    /// A buffer for the positions of one occurrence.
    positions: Vec<usize>,
    /// The part of the product that each position has been given so far.
    products: Vec<f64>,
    run: &'a Run,
}

impl Sink for Attribution<'_> {
    fn add<I: IntoIterator<Item = usize>>(
        &mut self,
        key: &[u8],
        positions: impl FnOnce() -> I,
    ) -> Result<u32> {
        let id = self.lookup.id(key)?;
        self.positions.clear();
        self.positions.extend(positions());
        let share = self.per_occurrence[&id] / self.positions.len() as f64;
        for &position in &self.positions {
            self.products[position] += share;
        }
        self.run.check()?;
        Ok(id)
    }
}
