//! Examples under every term of an embedding, and the Gram matrix of a kernel over them.
//!
//! In a direct sum with weights wₜ, inner products are Σ wₜ⟨ρₜ(x), ρₜ(y)⟩, and squared distances
//! add up in the same way.

use std::sync::Arc;

use super::Embedded;
use crate::error::ensure;
use crate::gram::{Combined, Gram, Measure};
use crate::kernel::{Geometry, Kernel};
use crate::random::Random;
use crate::stats::median_positive;
use crate::{Precision, Result, Run, Spec};

/// Examples enough for a steady median distance.
const GEOMETRY_SAMPLE: usize = 160;

pub(crate) struct Images<'a> {
    pub(super) terms: Vec<TermImages<'a>>,
}

/// Examples under one term.
pub(super) struct TermImages<'a> {
    /// The name of the term's input, if the data has several.
    pub(super) input: Option<String>,
    pub(super) weight: f64,
    pub(super) embedded: Embedded<'a>,
    /// The squared norms of the rows, before weighting.
    pub(super) row_norms: Vec<f64>,
    pub(super) column_norms: Vec<f64>,
}

impl Images<'_> {
    /// The terms on this input, or all. There is at least one.
    fn terms_on(&self, input: Option<&str>) -> Result<Vec<&TermImages<'_>>> {
        let is_on_input = |term: &&TermImages| input.is_none() || term.input.as_deref() == input;
        let terms: Vec<_> = self.terms.iter().filter(is_on_input).collect();
        ensure!(
            !terms.is_empty(),
            usage: "the kernel names the input `{}`, which no embedding has; \
                    give an embedding that `input`",
            input.unwrap_or_default()
        );
        Ok(terms)
    }

    /// The squared norms of the rows.
    fn row_norms(&self, input: Option<&str>) -> Result<Vec<f64>> {
        Ok(weighted_sum(&self.terms_on(input)?, |term| &term.row_norms))
    }

    /// The squared norms of the columns.
    pub(crate) fn column_norms(&self, input: Option<&str>) -> Result<Vec<f64>> {
        Ok(weighted_sum(&self.terms_on(input)?, |term| {
            &term.column_norms
        }))
    }

    /// How the training examples lie.
    pub(crate) fn geometry(&self, input: Option<&str>, run: &Run) -> Result<Geometry> {
        let norms = self.row_norms(input)?;
        let sample = Random::new(run.seed, "geometry").sample(norms.len(), GEOMETRY_SAMPLE);
        let mut distances = vec![0.0; sample.len() * sample.len()];
        for term in self.terms_on(input)? {
            let term_distances = term.embedded.distances(&sample, run)?;
            for (sum, distance) in distances.iter_mut().zip(term_distances.values()) {
                *sum += term.weight * distance;
            }
        }
        Ok(Geometry {
            distance: median_positive(distances).unwrap_or(1.0),
            norm: norms.iter().sum::<f64>() / norms.len() as f64,
            largest: norms.iter().copied().fold(0.0, f64::max),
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

    /// The matrix of `measure` in the direct sum.
    pub(crate) fn measure(
        &self,
        input: Option<&str>,
        measure: Measure,
        precision: Precision,
    ) -> Result<Arc<dyn Gram>> {
        let mut terms = Vec::new();
        for term in self.terms_on(input)? {
            let matrix = term
                .embedded
                .measure(measure.scaled(term.weight), precision);
            terms.push((term.weight, matrix));
        }
        if let [(1.0, matrix)] = &terms[..] {
            return Ok(matrix.clone());
        }
        Ok(Arc::new(Combined {
            terms,
            multiply: false,
        }))
    }

    /// What each term of `kernel` needs: its measure, and the largest squared norm.
    pub(crate) fn measures(
        &self,
        kernel: &Kernel,
        precision: Precision,
    ) -> Result<Vec<(Arc<dyn Gram>, f64)>> {
        let mut measures = Vec::new();
        for (input, formula) in Kernel::inputs(&kernel.spec).zip(&kernel.terms) {
            let norms = self.row_norms(input)?.into_iter();
            let largest_norm = norms.chain(self.column_norms(input)?).fold(0.0, f64::max);
            let measure = self.measure(input, formula.measure, precision)?;
            measures.push((measure, largest_norm));
        }
        Ok(measures)
    }

    /// The matrix of `kernel` between the rows and the columns.
    pub(crate) fn gram(&self, kernel: &Kernel, precision: Precision) -> Result<Arc<dyn Gram>> {
        kernel.gram(&self.measures(kernel, precision)?)
    }

    /// The memory that this holds beyond the inputs, in bytes.
    pub(crate) fn bytes(&self) -> usize {
        self.terms.iter().map(|term| term.embedded.bytes()).sum()
    }
}

/// For each example, the sum over `terms` of its weighted `values`.
fn weighted_sum(
    terms: &[&TermImages],
    values: for<'t> fn(&'t TermImages) -> &'t [f64],
) -> Vec<f64> {
    let sum_at = |i: usize| terms.iter().map(|term| term.weight * values(term)[i]).sum();
    (0..values(terms[0]).len()).map(sum_at).collect()
}
