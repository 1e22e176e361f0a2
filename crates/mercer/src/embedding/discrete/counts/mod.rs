//! Embeddings whose features are counts of patterns.
//!
//! ```text
//! ρ(x)ᵤ = weight(u)·idf(u)·f(the count of the pattern u in x)
//! ```
//!
//! The weight is 1 unless the embedding says otherwise, and [`idf`] is 1 without `tfidf=true`.
//! f(c) is c, or 1 + ln c with `sublinear=true`.
//!
//! An embedding implements [`Patterns`], which reports each occurrence of a pattern to a [`Sink`].
//! One sink counts them ([`tally`]), and another credits their positions ([`explain`]).
//!
//! A pattern is known by a key of bytes. Keys are compared in full, so a hash collision changes
//! nothing. Each distinct key gets an id, which is its coordinate in the sparse vectors. Ids hold
//! only within one call, so a model stores its support examples and counts them again.

mod explain;
mod idf;
mod tally;

use std::sync::Arc;

use rayon::prelude::*;

use super::{Structure, not_injective};
use crate::data::{Inputs, Matrix, Sparse};
use crate::embedding::{Arrays, Embedded, Embedding, Origin, Piece};
use crate::spec::{Domain, Key};
use crate::{Claim, Result, Run, Spec};
use idf::Idf;
pub(super) use tally::ENTRY_BYTES;
use tally::Tally;

/// Takes a count c to 1 + ln c.
pub(super) const SUBLINEAR: Key = ("sublinear", Domain::Flag);
/// Weighs a pattern by how few training examples have it. Only for patterns whose keys are text.
pub(super) const TFIDF: Key = ("tfidf", Domain::Flag);
/// Ends a label within a key. UTF-8 never uses this byte, so no label can hold it.
pub(super) const LABEL_END: u8 = 0xFF;

/// A way to find patterns in an example.
pub(super) trait Patterns: Send + Sync + 'static {
    type Example: Structure;

    /// Whether keys hold the ids of other patterns. Then one sink must read all the examples,
    /// because two sinks would give one pattern different ids.
    const KEYS_HOLD_IDS: bool = false;

    /// Reports every occurrence of a pattern in `example` to `sink`.
    fn find(&self, example: &Self::Example, sink: &mut impl Sink) -> Result<()>;

    /// What the count of this pattern is multiplied by.
    fn weight(&self, _key: &[u8]) -> f64 {
        1.0
    }

    /// See [`Embedding::state`].
    fn state(&self) -> Arrays {
        Arrays::default()
    }

    /// See [`Embedding::injective`]. `None` says that it is not.
    fn injective(&self) -> Option<Claim> {
        None
    }
}

/// Receives the occurrences of patterns.
pub(super) trait Sink {
    /// Takes one occurrence, and returns the id of its pattern. `positions` lists the characters or
    /// nodes that it covers. Only explanations call that, so it may be slow.
    fn add<I: IntoIterator<Item = usize>>(
        &mut self,
        key: &[u8],
        positions: impl FnOnce() -> I,
    ) -> Result<u32>;
}

/// The embedding that counts `patterns`, weighted as `spec` says.
pub(super) fn embedding<P: Patterns>(
    patterns: P,
    spec: &Spec,
    origin: Origin,
) -> Result<Arc<dyn Embedding>> {
    let idf = if spec.value_or("tfidf", false)? {
        Some(match origin {
            Origin::Training(inputs, run) => {
                let examples = P::Example::rows_then_columns(inputs, None)?;
                Idf::learn(Tally::of(&patterns, &examples, spec, run)?)
            }
            Origin::Saved(state) => Idf::restore(state)?,
        })
    } else {
        None
    };
    Ok(Arc::new(Counts {
        patterns,
        spec: spec.clone(),
        sublinear: spec.value_or("sublinear", false)?,
        idf,
    }))
}

struct Counts<P> {
    patterns: P,
    spec: Spec,
    sublinear: bool,
    idf: Option<Idf>,
}

impl<P: Patterns> Counts<P> {
    /// weight(u)·idf(u) for each pattern u of `tally`, by id.
    fn weights(&self, tally: &Tally) -> Vec<f64> {
        let mut weights = vec![0.0; tally.ids.len()];
        for (key, &id) in &tally.ids {
            let idf = self.idf.as_ref().map_or(1.0, |idf| idf.weight(key));
            weights[id as usize] = self.patterns.weight(key) * idf;
        }
        weights
    }

    /// The coordinate of a pattern that occurs `count` times.
    fn coordinate(&self, count: f64, weight: f64) -> f64 {
        // Most counts are 1, and 1 + ln 1 needs no logarithm.
        if self.sublinear && count > 1.0 {
            weight * (1.0 + libm::log(count))
        } else {
            weight * count
        }
    }
}

impl<P: Patterns> Embedding for Counts<P> {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        // A pattern that only a column has adds nothing to any product with a row. It still gets
        // a coordinate, because it adds to that column's norm.
        let examples = P::Example::rows_then_columns(rows, columns)?;
        let tally = Tally::of(&self.patterns, &examples, &self.spec, run)?;
        let weights = self.weights(&tally);

        let mut images = tally.counts;
        images.par_iter_mut().for_each(|image| {
            for (id, value) in image {
                *value = self.coordinate(*value, weights[*id as usize]);
            }
        });
        let column_images = images.split_off(rows.len());
        Ok(Embedded::sparse(
            Sparse::from_sorted(images),
            columns.map(|_| Sparse::from_sorted(column_images)),
        ))
    }

    fn injective(&self, _: bool) -> Claim {
        let claim = self.patterns.injective();
        claim.unwrap_or_else(|| not_injective(self.spec.name(), P::Example::KIND))
    }

    fn state(&self) -> Arrays {
        let mut state = self.patterns.state();
        if let Some(idf) = &self.idf {
            idf.save(&mut state);
        }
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
