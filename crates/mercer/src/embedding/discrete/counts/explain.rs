//! Sharing ⟨ρ(x), v⟩ among the positions of x, where ρ counts patterns.
//!
//! The product is Σᵤ ρ(x)ᵤ·vᵤ over the patterns u of x. Each term is shared evenly among the
//! occurrences of its pattern, and each occurrence's part evenly among its positions.

use rustc_hash::FxHashMap;

use super::tally::Tally;
use super::{Counts, Patterns, Sink};
use crate::data::{Inputs, Matrix};
use crate::embedding::Piece;
use crate::embedding::discrete::{Structure, shares};
use crate::{Result, Run, parallel};

/// One row's coordinate for one pattern.
#[derive(Clone)]
struct Posting {
    row: usize,
    coordinate: f64,
}

/// See [`Embedding::pieces`](crate::embedding::Embedding::pieces).
pub(super) fn pieces<P: Patterns>(
    embedding: &Counts<P>,
    rows: &Inputs,
    new: &Inputs,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let examples = P::Example::rows_then_columns(rows, Some(new))?;
    let tally = Tally::of(&embedding.patterns, &examples, &embedding.spec, run)?;
    let weights = embedding.weights(&tally);
    let (row_counts, new_counts) = tally.counts.split_at(rows.len());

    // An inverted index: for each pattern, the rows that have it. So vᵤ is summed only for the
    // patterns of x, and only over those rows.
    let mut postings = vec![Vec::new(); weights.len()];
    for (row, counts) in row_counts.iter().enumerate() {
        for &(id, count) in counts {
            let coordinate = embedding.coordinate(count, weights[id as usize]);
            postings[id as usize].push(Posting { row, coordinate });
        }
    }

    parallel::try_map(0..new.len(), |j| {
        let direction = directions.row(j);
        let mut per_occurrence = FxHashMap::default();
        for &(id, count) in &new_counts[j] {
            let coordinate = embedding.coordinate(count, weights[id as usize]);
            let from_rows: f64 = postings[id as usize]
                .iter()
                .map(|posting| direction[posting.row] * posting.coordinate)
                .sum();
            let from_itself = direction[rows.len()] * coordinate;
            per_occurrence.insert(id, coordinate * (from_rows + from_itself) / count);
        }

        // The tally kept no positions, so the patterns are found once more.
        let example = examples[rows.len() + j];
        let mut attribution = Attribution {
            tally: &tally,
            per_occurrence,
            positions: Vec::new(),
            products: vec![0.0; example.size()],
            run,
        };
        embedding.patterns.find(example, &mut attribution)?;
        Ok(shares::pieces(&attribution.products))
    })
}

/// The sink that credits each occurrence in one example to its positions.
struct Attribution<'a> {
    tally: &'a Tally,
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
        let id = self.tally.ids[key];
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
