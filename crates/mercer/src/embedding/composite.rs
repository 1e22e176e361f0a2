//! A model's embedding: one term, or the direct sum of several, each on its own input.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::embedded::Rows;
use super::images::{Images, TermImages};
use super::registry::input_of;
use super::{Embedded, Embedding};
use crate::data::{Inputs, Labels};
use crate::error::ensure;
use crate::kernel::Scope;
use crate::{Approximation, Result, Run, Spec};

/// An embedding with the parameters that all embeddings take.
#[derive(Clone)]
pub(crate) struct Term {
    pub(crate) spec: Spec,
    pub(crate) embedding: Arc<dyn Embedding>,
    /// Multiplies inner products and squared distances.
    pub(crate) weight: f64,
    pub(crate) normalize: bool,
    /// Whether it has learned from labels.
    pub(crate) is_supervised: bool,
}

impl Term {
    /// `embedding` with the common parameters of `given`. It is normalised by default or not.
    pub(super) fn new(
        given: &Spec,
        embedding: Arc<dyn Embedding>,
        normalize: bool,
    ) -> Result<Self> {
        let mut spec = embedding.spec();
        for key in ["normalize", "input", "view", "weight"] {
            if let Some(value) = given.get(key) {
                spec = spec.with(key, value);
            }
        }
        Ok(Self {
            spec,
            embedding,
            weight: given.value_or("weight", 1.0)?,
            normalize: given.value_or("normalize", normalize)?,
            is_supervised: false,
        })
    }

    /// Ties the term to the input `name`.
    pub(crate) fn set_input(&mut self, name: &str) {
        let mut spec = self.spec.clone().with("input", name);
        // The keys keep the order of `new`, so that a model prints the same after it is saved.
        for key in ["view", "weight"] {
            if let Some(value) = self.spec.get(key) {
                spec = spec.without(key).with(key, value);
            }
        }
        self.spec = spec;
    }

    /// Sets the weight to a number that is written as it should be shown.
    pub(crate) fn set_weight(&mut self, weight: &str) -> Result<()> {
        self.spec = self.spec.clone().with("weight", weight);
        self.weight = self.spec.value("weight")?;
        Ok(())
    }

    /// Normalises what its embedding gave for so many `rows` and `columns`, and checks the shape, as
    /// the embedding may be the user's.
    pub(super) fn images<'a>(
        &self,
        embedded: Embedded<'a>,
        rows: usize,
        columns: usize,
    ) -> Result<TermImages<'a>> {
        self.checked(self.normalized(embedded), rows, columns)
    }

    fn normalized<'a>(&self, embedded: Embedded<'a>) -> Embedded<'a> {
        if self.normalize {
            embedded.normalized()
        } else {
            embedded
        }
    }

    /// Its images of what was `kept` and of `new` examples. If those are vectors, the former are
    /// computed only the first time, and then stay in `rows`.
    fn embed_new<'a>(
        &self,
        kept: &'a Inputs,
        rows: &OnceLock<Option<Rows>>,
        new: &'a Inputs,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        if self.embedding.has_fixed_features() && !kept.is_empty() {
            if rows.get().is_none() {
                let among = self.embedding.embed(kept, None, &run.untracked())?;
                run.check()?;
                // Another thread may have been quicker, with the same result.
                let _ = rows.set(self.normalized(among).into_rows());
            }
            if let Some(Some(rows)) = rows.get() {
                let first = kept.select(&[0]);
                let against_first =
                    self.normalized(self.embedding.embed(&first, Some(new), run)?);
                if let Some(embedded) = against_first.with_rows(rows) {
                    return Ok(embedded.into_owned());
                }
            }
        }
        Ok(self.normalized(self.embedding.embed(kept, Some(new), run)?))
    }

    fn checked<'a>(
        &self,
        embedded: Embedded<'a>,
        rows: usize,
        columns: usize,
    ) -> Result<TermImages<'a>> {
        let (row_norms, column_norms) = embedded.norms();
        let shape = (row_norms.len(), column_norms.len());
        ensure!(
            shape == (rows, columns),
            "`{}` gave {shape:?} images for {:?} examples",
            self.spec.name(),
            (rows, columns)
        );
        Ok(TermImages {
            spec: self.spec.clone(),
            weight: self.weight,
            embedded: Arc::new(embedded),
            row_norms,
            column_norms,
        })
    }

    /// The part of `inputs` that this term embeds.
    pub(crate) fn input<'a>(&self, inputs: &'a Inputs) -> Result<&'a Inputs> {
        Ok(input_of(&self.spec, inputs)?.examples)
    }
}

/// For each term of an embedding, its images of the training examples if a model keeps those.
#[derive(Default)]
pub(crate) struct KeptImages(Vec<Option<Inputs>>);

/// What each term of an embedding keeps of a model's support examples, already scaled.
#[derive(Clone)]
pub(crate) struct Support {
    kept: Vec<Inputs>,
    /// Each term's images of them, from the first prediction on.
    rows: Arc<[OnceLock<Option<Rows>>]>,
}

impl From<Vec<Inputs>> for Support {
    fn from(kept: Vec<Inputs>) -> Self {
        let rows = kept.iter().map(|_| OnceLock::new()).collect();
        Self { kept, rows }
    }
}

impl Deref for Support {
    type Target = [Inputs];

    fn deref(&self) -> &[Inputs] {
        &self.kept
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

    /// Writes it as a sum from now on, even if it has one term.
    pub(crate) fn make_sum(&mut self) {
        self.is_sum = true;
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
        self.embed_terms(&rows.collect::<Result<Vec<_>>>()?, run)
    }

    /// Lets each term that takes labels learn from these, which belong to `inputs`.
    pub(crate) fn supervise(&mut self, inputs: &Inputs, labels: Labels, run: &Run) -> Result<()> {
        for term in &mut self.terms {
            if let Some(taught) = term.embedding.supervise(term.input(inputs)?, labels, run)? {
                term.embedding = taught;
                term.is_supervised = true;
            }
        }
        Ok(())
    }

    /// Whether this term of a kernel sees a term that has learned from labels.
    pub(crate) fn sees_labels(&self, kernel_term: &Spec) -> bool {
        let mut supervised = self.terms.iter().filter(|term| term.is_supervised);
        supervised.any(|term| Scope::of(kernel_term).sees(&term.spec))
    }

    /// Whether any term has learned from labels.
    pub(crate) fn is_supervised(&self) -> bool {
        self.terms.iter().any(|term| term.is_supervised)
    }

    /// Gives its `images` the names and weights that its terms now have.
    pub(crate) fn rename(&self, images: &mut Images) {
        for (images, term) in images.terms.iter_mut().zip(&self.terms) {
            images.spec = term.spec.clone();
            images.weight = term.weight;
        }
    }

    /// Frees all of its training `images` but those that a model will keep.
    pub(crate) fn kept_images(&self, images: Images) -> KeptImages {
        let kept = |(images, term): (TermImages, &Term)| {
            let is_kept = term.embedding.keeps_images();
            is_kept.then(|| Arc::unwrap_or_clone(images.embedded).into_vectors())?
        };
        KeptImages(
            images
                .terms
                .into_iter()
                .zip(&self.terms)
                .map(kept)
                .collect(),
        )
    }

    /// What each term stores of these `rows` of the training examples. Any `images` that are at hand
    /// are not computed again.
    pub(crate) fn keep(
        &self,
        inputs: &Inputs,
        images: &KeptImages,
        rows: &[usize],
        run: &Run,
    ) -> Result<Vec<Inputs>> {
        let mut kept = Vec::new();
        for (place, term) in self.terms.iter().enumerate() {
            kept.push(match images.0.get(place) {
                Some(Some(vectors)) => vectors.select(rows),
                _ => term.embedding.keep(term.input(inputs)?.select(rows), run)?,
            });
        }
        Ok(kept)
    }

    /// The images of what [`keep`](Self::keep) gave, among themselves.
    pub(crate) fn embed_kept<'a>(&self, kept: &'a [Inputs], run: &Run) -> Result<Images<'a>> {
        self.embed_terms(&kept.iter().collect::<Vec<_>>(), run)
    }

    /// The images of the `support` examples, as rows, and of new examples, as columns.
    pub(crate) fn embed_new<'a>(
        &self,
        support: &'a Support,
        new: &'a Inputs,
        run: &Run,
    ) -> Result<Images<'a>> {
        // Views of the same examples may rest on the same work.
        let run = &run.sharing(new);
        let mut terms = Vec::new();
        for (place, (term, kept)) in self.terms.iter().zip(&support.kept).enumerate() {
            let run = &run.steps(place..place + 1, self.terms.len());
            let embedded = term.embed_new(kept, &support.rows[place], term.input(new)?, run)?;
            terms.push(term.checked(embedded, support[0].len(), new.len())?);
        }
        Ok(Images { terms })
    }

    /// Applies each term to its own `rows`.
    fn embed_terms<'a>(&self, rows: &[&'a Inputs], run: &Run) -> Result<Images<'a>> {
        let mut embedded = Vec::new();
        for (place, (term, rows)) in self.terms.iter().zip(rows).enumerate() {
            let run = &run.steps(place..place + 1, self.terms.len());
            embedded.push(term.embedding.embed(rows, None, run)?);
        }
        self.images(embedded, rows[0].len(), rows[0].len())
    }

    /// The images that the terms gave for so many `rows` and `columns`.
    pub(super) fn images<'a>(
        &self,
        embedded: Vec<Embedded<'a>>,
        rows: usize,
        columns: usize,
    ) -> Result<Images<'a>> {
        let mut terms = Vec::new();
        for (term, embedded) in self.terms.iter().zip(embedded) {
            terms.push(term.images(embedded, rows, columns)?);
        }
        Ok(Images { terms })
    }
}
