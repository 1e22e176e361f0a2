//! Embeddings whose features are counts of patterns.
//!
//! A pattern is known by a key of bytes, and keys are compared in full, so a hash collision changes nothing.

mod explain;
mod tally;

use std::sync::Arc;

use rayon::prelude::*;

use super::Item;
use super::idf::Idf;
use crate::data::{Inputs, Matrix, Sparse};
use crate::embedding::{Arrays, Embedded, Embedding, Origin, Piece};
use crate::spec::{Domain, Key};
use crate::{Claim, Result, Run, Spec};
pub(super) use tally::ENTRY_BYTES;
use tally::Tally;

/// Takes a count c to 1 + ln c.
pub(super) const SUBLINEAR: Key = ("sublinear", Domain::Flag);
/// Weighs a pattern by how few training examples have it. Only for patterns whose keys are text.
pub(super) const TFIDF: Key = ("tfidf", Domain::Flag);
/// Ends a label within a key. UTF-8 never uses this byte.
pub(super) const END: u8 = 0xFF;

/// A way to find patterns in an example.
pub(super) trait Patterns: Send + Sync + 'static {
    type Item: Item;

    /// Whether keys hold the numbers of other patterns, so that all examples must be read in one series.
    const NESTED: bool = false;

    /// Gives `sink` every occurrence.
    fn find(&self, item: &Self::Item, sink: &mut impl Sink) -> Result<()>;

    /// What the count of this pattern is multiplied by.
    fn weight(&self, _key: &[u8]) -> f64 {
        1.0
    }

    /// See [`Embedding::state`].
    fn state(&self) -> Arrays {
        Arrays::default()
    }

    /// See [`Embedding::injective`]; `None` if it is not.
    fn injective(&self) -> Option<Claim> {
        None
    }
}

/// Takes the occurrences of patterns.
pub(super) trait Sink {
    /// Takes one occurrence and gives its pattern's number. Its `positions` are asked for only to explain.
    fn add<I: IntoIterator<Item = usize>>(
        &mut self,
        key: &[u8],
        positions: impl FnOnce() -> I,
    ) -> Result<u32>;
}

/// The embedding that counts `patterns`, weighted as `spec` says.
pub(super) fn counted<P: Patterns>(
    patterns: P,
    spec: &Spec,
    origin: Origin,
) -> Result<Arc<dyn Embedding>> {
    let idf = match origin {
        _ if !spec.value_or(TFIDF.0, false)? => None,
        Origin::Training(inputs, run) => {
            let tally = Tally::of(&patterns, &P::Item::chain(inputs, None)?, spec, run)?;
            let holders = tally.holders();
            let counts = tally
                .numbers
                .into_iter()
                .map(|(key, number)| (key, holders[number as usize]));
            Some(Idf::new(counts.collect(), inputs.len()))
        }
        Origin::Saved(state) => Some(Idf::restore(state)?),
    };
    Ok(Arc::new(Counted {
        patterns,
        spec: spec.clone(),
        sublinear: spec.value_or(SUBLINEAR.0, false)?,
        idf,
    }))
}

struct Counted<P> {
    patterns: P,
    spec: Spec,
    sublinear: bool,
    idf: Option<Idf>,
}

impl<P: Patterns> Counted<P> {
    /// The factor of each pattern of `tally`, by number.
    fn weights(&self, tally: &Tally) -> Vec<f64> {
        let mut weights = vec![0.0; tally.numbers.len()];
        for (key, &number) in &tally.numbers {
            weights[number as usize] =
                self.patterns.weight(key) * self.idf.as_ref().map_or(1.0, |idf| idf.weight(key));
        }
        weights
    }

    /// The coordinate of a pattern that occurs `count` times.
    fn value(&self, count: f64, weight: f64) -> f64 {
        weight
            * if self.sublinear && count > 1.0 {
                1.0 + libm::log(count)
            } else {
                count
            }
    }
}

impl<P: Patterns> Embedding for Counted<P> {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let tally = Tally::of(
            &self.patterns,
            &P::Item::chain(rows, columns)?,
            &self.spec,
            run,
        )?;
        let weights = self.weights(&tally);
        let mut examples = tally.examples;
        examples
            .par_iter_mut()
            .flatten_iter()
            .for_each(|(number, x)| *x = self.value(*x, weights[*number as usize]));
        let new = examples.split_off(rows.len());
        Ok(Embedded::sparse(
            Sparse::from_sorted(examples),
            columns.map(|_| Sparse::from_sorted(new)),
        ))
    }

    fn injective(&self, _: bool) -> Claim {
        self.patterns
            .injective()
            .unwrap_or_else(|| super::confuses::<P::Item>(self.spec.name()))
    }

    fn state(&self) -> Arrays {
        let mut state = self.patterns.state();
        self.idf.iter().for_each(|idf| idf.save(&mut state));
        state
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        explain::pieces(self, rows, new, directions, run)
    }
}
