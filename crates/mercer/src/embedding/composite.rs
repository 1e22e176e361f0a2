//! A model's embedding: one term, or the direct sum of several, each on its own input.

use std::sync::Arc;

use super::registry::input_of;
use super::{Embedded, Embedding, distributions};
use crate::data::Inputs;
use crate::error::ensure;
use crate::gram::{Combined, Gram, Measure};
use crate::kernel::{Geometry, Kernel};
use crate::random::Random;
use crate::{Claim, Precision, Result, Run, Spec, Verdict};

/// Examples enough for a steady median distance.
const SAMPLE: usize = 160;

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
    pub(super) fn new(
        given: &Spec,
        embedding: Arc<dyn Embedding>,
        normalize: bool,
    ) -> Result<Self> {
        let copy = |spec: Spec, key| {
            given
                .get(key)
                .map_or(spec.clone(), |value| spec.with(key, value))
        };
        let spec = ["normalize", "input", "weight"]
            .into_iter()
            .fold(embedding.spec(), copy);
        Ok(Self {
            spec,
            embedding,
            weight: given.value_or("weight", 1.0)?,
            normalize: given.value_or("normalize", normalize)?,
        })
    }

    /// The part of `inputs` that this term embeds.
    pub(crate) fn input<'a>(&self, inputs: &'a Inputs) -> Result<&'a Inputs> {
        Ok(input_of(&self.spec, inputs)?.1)
    }
}

#[derive(Clone)]
pub(crate) struct Composite {
    pub(crate) terms: Vec<Term>,
    pub(super) sum: bool,
}

impl Composite {
    pub(crate) fn spec(&self) -> Spec {
        let mut terms: Vec<Spec> = self.terms.iter().map(|term| term.spec.clone()).collect();
        if self.sum {
            Spec::combine("sum", terms)
        } else {
            terms.remove(0)
        }
    }

    /// The roughest of the terms' approximations.
    pub(crate) fn approximation(&self) -> Option<crate::Approximation> {
        let all = self
            .terms
            .iter()
            .filter_map(|term| term.embedding.approximation());
        all.max_by(|a, b| a.error.unwrap_or(0.0).total_cmp(&b.error.unwrap_or(0.0)))
    }

    fn share(&self, place: usize, run: &Run) -> Run {
        run.part(
            place as f64 / self.terms.len() as f64,
            (place + 1) as f64 / self.terms.len() as f64,
        )
    }

    /// The images of training examples.
    pub(crate) fn embed<'a>(&self, inputs: &'a Inputs, run: &Run) -> Result<Images<'a>> {
        let embed = |(place, term): (usize, &Term)| {
            term.embedding
                .embed(term.input(inputs)?, None, &self.share(place, run))
        };
        self.images(
            self.terms
                .iter()
                .enumerate()
                .map(embed)
                .collect::<Result<_>>()?,
            inputs.len(),
            inputs.len(),
        )
    }

    /// What each term stores of these training examples.
    pub(crate) fn keep(
        &self,
        inputs: &Inputs,
        support: &[usize],
        run: &Run,
    ) -> Result<Vec<Inputs>> {
        self.terms
            .iter()
            .map(|term| {
                term.embedding
                    .keep(term.input(inputs)?.select(support), run)
            })
            .collect()
    }

    /// The images of what [`keep`](Self::keep) gave, among themselves.
    pub(crate) fn embed_kept<'a>(&self, kept: &'a [Inputs], run: &Run) -> Result<Images<'a>> {
        let embed = |(place, term): (usize, &Term)| {
            term.embedding
                .embed(&kept[place], None, &self.share(place, run))
        };
        self.images(
            self.terms
                .iter()
                .enumerate()
                .map(embed)
                .collect::<Result<_>>()?,
            kept[0].len(),
            kept[0].len(),
        )
    }

    /// The images of what [`keep`](Self::keep) gave, as rows, and of new examples, as columns.
    pub(crate) fn embed_new<'a>(
        &self,
        kept: &'a [Inputs],
        new: &'a Inputs,
        run: &Run,
    ) -> Result<Images<'a>> {
        let embed = |(place, term): (usize, &Term)| {
            term.embedding.embed(
                &kept[place],
                Some(term.input(new)?),
                &self.share(place, run),
            )
        };
        self.images(
            self.terms
                .iter()
                .enumerate()
                .map(embed)
                .collect::<Result<_>>()?,
            kept[0].len(),
            new.len(),
        )
    }

    pub(super) fn images<'a>(
        &self,
        parts: Vec<Embedded<'a>>,
        rows: usize,
        columns: usize,
    ) -> Result<Images<'a>> {
        let part = |(term, embedded): (&Term, Embedded<'a>)| {
            let embedded = if term.normalize {
                embedded.normalized()
            } else {
                embedded
            };
            let norms = embedded.norms();
            let (name, got) = (term.spec.name(), (norms.0.len(), norms.1.len()));
            ensure!(
                got == (rows, columns),
                "`{name}` gave {got:?} images for {:?} examples",
                (rows, columns)
            );
            Ok(Part {
                input: term.spec.get("input").map(str::to_owned),
                weight: term.weight,
                embedded,
                norms,
            })
        };
        Ok(Images(
            self.terms
                .iter()
                .zip(parts)
                .map(part)
                .collect::<Result<_>>()?,
        ))
    }

    /// Whether `kernel` over this embedding is universal on examples with these named inputs.
    pub(crate) fn universal(&self, kernel: &Kernel, inputs: &[String]) -> Claim {
        let names: Vec<Option<&str>> = if inputs.is_empty() {
            vec![None]
        } else {
            inputs.iter().map(|name| Some(&**name)).collect()
        };
        let strongest =
            |claims: Vec<Claim>| claims.into_iter().rev().max_by_key(|claim| claim.verdict);
        let weakest = |claims: Vec<Claim>| claims.into_iter().min_by_key(|claim| claim.verdict);
        let unused = || Claim::new(Verdict::No, "the model leaves out one of the inputs");
        let injective = |name: &Option<&str>| {
            let terms = self
                .terms
                .iter()
                .filter(|term| term.spec.get("input") == *name);
            strongest(
                terms
                    .map(|term| term.embedding.injective(term.normalize))
                    .collect(),
            )
            .unwrap_or_else(unused)
        };
        let embedding = weakest(names.iter().map(injective).collect()).unwrap_or_else(unused);
        // A sum is universal if one term that sees everything is, and a product if its factors are and cover all inputs.
        let terms = || Kernel::inputs(&kernel.spec).zip(&kernel.terms);
        let outer = match kernel.spec.name() {
            "product"
                if !names
                    .iter()
                    .all(|name| terms().any(|term| term.0.is_none() || term.0 == *name)) =>
            {
                unused()
            }
            "product" if terms().any(|term| term.1.universal.verdict != Verdict::Yes) => {
                Claim::new(
                    Verdict::Unproved,
                    "a factor of the product is not known to be universal",
                )
            }
            "product" => Claim::new(
                Verdict::Yes,
                "the kernel is a product of universal kernels that cover every input",
            ),
            _ => strongest(
                terms()
                    .filter(|term| term.0.is_none() || names.len() == 1)
                    .map(|term| term.1.universal.clone())
                    .collect(),
            )
            .unwrap_or_else(|| {
                Claim::new(
                    Verdict::No,
                    "a sum over separate inputs cannot express how they interact",
                )
            }),
        };
        let is_definite = kernel.is_definite()
            && self
                .terms
                .iter()
                .all(|term| distributions::is_definite(&term.spec));
        match (outer.verdict, embedding.verdict) {
            // The kernel is then the user's, and `linear` only passes its values on.
            _ if self
                .terms
                .iter()
                .all(|term| term.spec.name() == "precomputed") =>
            {
                embedding
            }
            (Verdict::Yes, Verdict::Yes) if !is_definite => Claim::new(
                Verdict::Unproved,
                "one term of the sum is not positive definite",
            ),
            (Verdict::Yes, Verdict::Yes) => Claim::new(
                Verdict::Yes,
                format!(
                    "on any compact set of inputs, as {} and {}",
                    embedding.reason, outer.reason
                ),
            ),
            (kernel, injective) if kernel <= injective => outer,
            _ => embedding,
        }
    }
}

pub(crate) struct Part<'a> {
    input: Option<String>,
    weight: f64,
    embedded: Embedded<'a>,
    norms: (Vec<f64>, Vec<f64>),
}

/// Examples under every term of an embedding.
pub(crate) struct Images<'a>(Vec<Part<'a>>);

impl Images<'_> {
    /// The terms on this input, or all.
    fn parts(&self, input: Option<&str>) -> Result<Vec<&Part<'_>>> {
        let parts: Vec<_> = self
            .0
            .iter()
            .filter(|part| input.is_none() || part.input.as_deref() == input)
            .collect();
        ensure!(!parts.is_empty(), usage: "the kernel names the input `{}`, which no embedding has; give an embedding that `input`", input.unwrap_or_default());
        Ok(parts)
    }

    /// The squared norms of the rows and of the columns.
    pub(crate) fn norms(&self, input: Option<&str>) -> Result<(Vec<f64>, Vec<f64>)> {
        let parts = self.parts(input)?;
        let sum = |side: for<'p> fn(&'p Part) -> &'p [f64]| {
            (0..side(parts[0]).len())
                .map(|i| parts.iter().map(|part| part.weight * side(part)[i]).sum())
                .collect()
        };
        Ok((sum(|part| &part.norms.0), sum(|part| &part.norms.1)))
    }

    /// How the training examples lie.
    pub(crate) fn geometry(&self, input: Option<&str>, run: &Run) -> Result<Geometry> {
        let norms = self.norms(input)?.0;
        let sample = Random::new(run.seed, "geometry").sample(norms.len(), SAMPLE);
        let mut distances = vec![0.0; sample.len() * sample.len()];
        for part in self.parts(input)? {
            let own = part.embedded.distances(&sample, run)?;
            distances
                .iter_mut()
                .zip(own.values())
                .for_each(|(sum, distance)| *sum += part.weight * distance);
        }
        let (norm, largest) = (
            norms.iter().sum::<f64>() / norms.len() as f64,
            norms.iter().copied().fold(0.0, f64::max),
        );
        Ok(Geometry {
            distance: crate::stats::median_positive(distances).unwrap_or(1.0),
            norm,
            largest,
        })
    }

    /// The geometry that each term of a kernel sees.
    pub(crate) fn geometries(&self, kernel: &Spec, run: &Run) -> Result<Vec<Geometry>> {
        Kernel::inputs(kernel)
            .map(|input| self.geometry(input, run))
            .collect()
    }

    /// `spec` with its open parameters at their usual values for these training examples.
    pub(crate) fn usual_kernel(&self, spec: &Spec, run: &Run) -> Result<Kernel> {
        Kernel::usual(spec, || self.geometries(spec, run))
    }

    /// The matrix of `measure` in the direct sum, where both inner products and squared distances add up.
    pub(crate) fn measure(
        &self,
        input: Option<&str>,
        measure: Measure,
        precision: Precision,
    ) -> Result<Arc<dyn Gram>> {
        let term = |part: &&Part| {
            (
                part.weight,
                part.embedded
                    .measure(measure.scaled(part.weight), precision),
            )
        };
        let mut terms: Vec<_> = self.parts(input)?.iter().map(term).collect();
        Ok(if terms.len() == 1 && terms[0].0 == 1.0 {
            terms.remove(0).1
        } else {
            Arc::new(Combined {
                terms,
                multiply: false,
            })
        })
    }

    /// What each term of `kernel` needs: its measure, and the largest squared norm.
    pub(crate) fn measures(
        &self,
        kernel: &Kernel,
        precision: Precision,
    ) -> Result<Vec<(Arc<dyn Gram>, f64)>> {
        let term = |(input, formula): (Option<&str>, &crate::kernel::Formula)| {
            let (rows, columns) = self.norms(input)?;
            Ok((
                self.measure(input, formula.measure, precision)?,
                rows.into_iter().chain(columns).fold(0.0, f64::max),
            ))
        };
        Kernel::inputs(&kernel.spec)
            .zip(&kernel.terms)
            .map(term)
            .collect()
    }

    /// The matrix of `kernel` between the rows and the columns.
    pub(crate) fn gram(&self, kernel: &Kernel, precision: Precision) -> Result<Arc<dyn Gram>> {
        kernel.gram(&self.measures(kernel, precision)?)
    }

    /// The memory that this holds beyond the inputs, in bytes.
    pub(crate) fn bytes(&self) -> usize {
        self.0.iter().map(|part| part.embedded.bytes()).sum()
    }
}
