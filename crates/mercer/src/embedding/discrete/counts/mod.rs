//! Embeddings whose features are counts of patterns.
//!
//! ```text
//! ρ(x)ᵤ = weight(u)·idf(u)·f(the count of the pattern u in x)
//! ```
//!
//! The weight is 1 unless the embedding says otherwise, and [`idf`] is 1 without `tfidf=true`.
//! f(c) is c, or 1 + ln c with `sublinear=true`. With `minmax=true`, t is the [`min_max`] kernel of
//! these vectors and not their dot product.
//!
//! An embedding implements [`Patterns`], which reports each occurrence of a pattern to a [`Sink`].
//! Sinks count them in training examples ([`tally`]) and in new ones ([`lookup`]), and credit their
//! positions ([`explain`]).
//!
//! A pattern is known by a key of bytes. Keys are compared in full, so a hash collision changes
//! nothing. Each distinct key gets an id, which is its coordinate in the sparse vectors. Ids are
//! not saved: a model stores its support examples, and makes an [`index`] of them on first use.

mod bases;
mod explain;
mod idf;
mod index;
mod lookup;
mod min_max;
mod tally;
mod vocabulary;

use std::sync::Arc;

use super::remembered::Remembered;
use super::{Structure, not_injective};
use crate::data::{Inputs, Matrix, Sparse};
use crate::embedding::{Arrays, Embedded, Embedding, Origin, Piece};
use crate::spec::{Domain, Key};
use crate::{Claim, Result, Run, Spec, parallel};
use idf::Idf;
use index::Index;
use lookup::{Counted, Image, Lookup};
pub(super) use tally::ENTRY_BYTES;
use tally::Tally;
use vocabulary::Vocabulary;

/// Takes a count c to 1 + ln c.
pub(super) const SUBLINEAR: Key = ("sublinear", Domain::Flag);
/// Weighs a pattern by how few training examples have it. Only for patterns whose keys are text.
pub(super) const TFIDF: Key = ("tfidf", Domain::Flag);
/// Compares counts by the min-max kernel.
pub(super) const MINMAX: Key = ("minmax", Domain::Flag);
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
                let examples = P::Example::listed(inputs)?;
                Idf::learn(&Tally::of(&patterns, &examples, spec, run)?)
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
        min_max: spec.value_or("minmax", false)?,
        idf,
        last_index: Remembered::new(),
    }))
}

struct Counts<P: Patterns> {
    patterns: P,
    spec: Spec,
    sublinear: bool,
    min_max: bool,
    idf: Option<Idf>,
    last_index: Remembered<P::Example, Index>,
}

impl<P: Patterns> Counts<P> {
    /// weight(u)·idf(u).
    fn weight(&self, key: &[u8]) -> f64 {
        let idf = self.idf.as_ref().map_or(1.0, |idf| idf.weight(key));
        self.patterns.weight(key) * idf
    }

    /// The weight of each pattern, in the order of their ids.
    fn weights(&self, patterns: &Vocabulary) -> Vec<f64> {
        patterns
            .keys()
            .into_iter()
            .map(|key| self.weight(key))
            .collect()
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

    /// The images of training examples among themselves.
    fn among(&self, rows: &Inputs, run: &Run) -> Result<Embedded<'static>> {
        let tally = Tally::of(&self.patterns, &P::Example::listed(rows)?, &self.spec, run)?;
        let weights = self.weights(&tally.ids);
        let coordinate = |count: f64, id: u32| self.coordinate(count, weights[id as usize]);
        if self.min_max {
            return min_max::among(&tally, &coordinate, run);
        }
        let mut images = tally.counts;
        parallel::map(&mut images, |image| {
            for (id, value) in image {
                *value = coordinate(*value, *id);
            }
        });
        Ok(Embedded::sparse(Sparse::from_sorted(images), None))
    }

    /// The images of stored examples, as `rows`, and of new ones.
    fn across(&self, rows: &Inputs, columns: &Inputs, run: &Run) -> Result<Embedded<'static>> {
        let index = self.index(rows, run)?;
        let new = P::Example::listed(columns)?;
        let images = parallel::try_map(0..new.len(), |j| self.image(new[j], &index, run))?;
        let totals = images.iter().map(Image::total).collect();
        let squared_norms = images.iter().map(Image::squared_norm).collect();
        let overlaps = Arc::new(index.clone().matrix(images, self.min_max));
        if self.min_max {
            min_max::images(overlaps, index.totals.clone(), totals)
        } else {
            Embedded::across(overlaps, index.squared_norms.clone(), squared_norms)
        }
    }

    fn index(&self, rows: &Inputs, run: &Run) -> Result<Arc<Index>> {
        let examples = P::Example::listed(rows)?;
        self.last_index.get_or_make(&examples, || {
            let tally = Tally::of(&self.patterns, &examples, &self.spec, run)?;
            let weights = self.weights(&tally.ids);
            let coordinate = |count, weight| self.coordinate(count, weight);
            Ok(Index::new(tally, weights, &coordinate))
        })
    }

    /// A new example, under the ids of `index`.
    fn image(&self, example: &P::Example, index: &Index, run: &Run) -> Result<Image> {
        run.check()?;
        let mut lookup = Lookup::new(&index.ids, run);
        self.patterns.find(example, &mut lookup)?;
        let known = index.weights.len();
        let unknown_weights = self.weights(&lookup.unknown);
        let mut patterns = Vec::with_capacity(lookup.counts.len());
        for (id, count) in lookup.counts {
            let weight = index.weights.get(id as usize);
            let weight = weight.unwrap_or_else(|| &unknown_weights[id as usize - known]);
            let coordinate = self.coordinate(count, *weight);
            patterns.push(Counted {
                id,
                count,
                coordinate,
            });
        }
        // So that sums do not depend on the order of a hash table.
        patterns.sort_unstable_by_key(|pattern| pattern.id);
        Ok(Image { patterns })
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
        match columns {
            Some(columns) => self.across(rows, columns, run),
            None => self.among(rows, run),
        }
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
