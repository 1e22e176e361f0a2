//! A model's embedding: one term, or the direct sum of several, each on its own input.

use std::sync::Arc;

use super::images::{Images, TermImages};
use super::registry::input_of;
use super::{Embedded, Embedding};
use crate::data::Inputs;
use crate::error::ensure;
use crate::{Approximation, Result, Run, Spec};

/// An embedding with the parameters that all embeddings take.
#[derive(Clone)]
pub(crate) struct Term {
    pub(crate) spec: Spec,
    pub(crate) embedding: Arc<dyn Embedding>,
    /// Multiplies inner products and squared distances.
    pub(crate) weight: f64,
    pub(crate) normalize: bool,
}

impl Term {
    /// `embedding` with the common parameters of `given`. It is normalised by default or not.
    pub(super) fn new(
        given: &Spec,
        embedding: Arc<dyn Embedding>,
        normalize: bool,
    ) -> Result<Self> {
        let mut spec = embedding.spec();
        for key in ["normalize", "input", "weight"] {
            if let Some(value) = given.get(key) {
                spec = spec.with(key, value);
            }
        }
        Ok(Self {
            spec,
            embedding,
            weight: given.value_or("weight", 1.0)?,
            normalize: given.value_or("normalize", normalize)?,
        })
    }

    /// The part of `inputs` that this term embeds.
    pub(crate) fn input<'a>(&self, inputs: &'a Inputs) -> Result<&'a Inputs> {
        Ok(input_of(&self.spec, inputs)?.examples)
    }
}

#[derive(Clone)]
pub(crate) struct Composite {
    pub(crate) terms: Vec<Term>,
    /// Whether it was written as a sum, which may have a single term.
    is_sum: bool,
}

impl Composite {
    /// The embedding that `spec` asks for, given a term for each of its leaves.
    pub(super) fn new(spec: &Spec, terms: Vec<Term>) -> Self {
        let is_sum = !spec.terms().is_empty();
        Self { terms, is_sum }
    }

    pub(crate) fn spec(&self) -> Spec {
        let mut terms: Vec<Spec> = self.terms.iter().map(|term| term.spec.clone()).collect();
        if self.is_sum {
            Spec::combine("sum", terms)
        } else {
            terms.remove(0)
        }
    }

    /// The roughest of the terms' approximations.
    pub(crate) fn approximation(&self) -> Option<Approximation> {
        let error = |approximation: &Approximation| approximation.error.unwrap_or(0.0);
        self.terms
            .iter()
            .filter_map(|term| term.embedding.approximation())
            .max_by(|a, b| error(a).total_cmp(&error(b)))
    }

    /// The images of training examples.
    pub(crate) fn embed<'a>(&self, inputs: &'a Inputs, run: &Run) -> Result<Images<'a>> {
        let rows = self.terms.iter().map(|term| term.input(inputs));
        self.embed_terms(&rows.collect::<Result<Vec<_>>>()?, None, run)
    }

    /// What each term stores of these training examples.
    pub(crate) fn keep(
        &self,
        inputs: &Inputs,
        support: &[usize],
        run: &Run,
    ) -> Result<Vec<Inputs>> {
        let mut kept = Vec::new();
        for term in &self.terms {
            let examples = term.input(inputs)?.select(support);
            kept.push(term.embedding.keep(examples, run)?);
        }
        Ok(kept)
    }

    /// The images of what [`keep`](Self::keep) gave, among themselves.
    pub(crate) fn embed_kept<'a>(&self, kept: &'a [Inputs], run: &Run) -> Result<Images<'a>> {
        self.embed_terms(&kept.iter().collect::<Vec<_>>(), None, run)
    }

    /// The images of what [`keep`](Self::keep) gave, as rows, and of new examples, as columns.
    pub(crate) fn embed_new<'a>(
        &self,
        kept: &'a [Inputs],
        new: &'a Inputs,
        run: &Run,
    ) -> Result<Images<'a>> {
        self.embed_terms(&kept.iter().collect::<Vec<_>>(), Some(new), run)
    }

    /// Applies each term to its own `rows`, and to its input of the `new` examples if there are
    /// any.
    fn embed_terms<'a>(
        &self,
        rows: &[&'a Inputs],
        new: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Images<'a>> {
        let mut embedded = Vec::new();
        for (place, (term, rows)) in self.terms.iter().zip(rows).enumerate() {
            let columns = new.map(|new| term.input(new)).transpose()?;
            let run = &run.steps(place..place + 1, self.terms.len());
            embedded.push(term.embedding.embed(rows, columns, run)?);
        }
        self.images(embedded, rows[0].len(), new.unwrap_or(rows[0]).len())
    }

    /// Normalises what each term gave for so many `rows` and `columns`, and checks its shape, as
    /// the embedding may be the user's.
    pub(super) fn images<'a>(
        &self,
        embedded: Vec<Embedded<'a>>,
        rows: usize,
        columns: usize,
    ) -> Result<Images<'a>> {
        let mut terms = Vec::new();
        for (term, mut embedded) in self.terms.iter().zip(embedded) {
            if term.normalize {
                embedded = embedded.normalized();
            }
            let (row_norms, column_norms) = embedded.norms();
            let shape = (row_norms.len(), column_norms.len());
            ensure!(
                shape == (rows, columns),
                "`{}` gave {shape:?} images for {:?} examples",
                term.spec.name(),
                (rows, columns)
            );
            terms.push(TermImages {
                input: term.spec.get("input").map(str::to_owned),
                weight: term.weight,
                embedded,
                row_norms,
                column_norms,
            });
        }
        Ok(Images { terms })
    }
}
