//! Examples under every term of an embedding, and the Gram matrix of a kernel over them.
//!
//! In a direct sum with weights wₜ, inner products are Σ wₜ⟨ρₜ(x), ρₜ(y)⟩, and squared distances
//! add up in the same way.

use std::sync::Arc;

use super::Embedded;
use crate::error::ensure;
use crate::gram::{Combined, Gram, Measure};
use crate::kernel::{Geometry, Kernel, Scope};
use crate::random::Random;
use crate::stats::median_positive;
use crate::{Precision, Result, Run, Spec};

/// Examples enough for a steady median distance.
const GEOMETRY_SAMPLE: usize = 160;

#[derive(Clone)]
pub(crate) struct Images<'a> {
    pub(super) terms: Vec<TermImages<'a>>,
}

/// Examples under one term.
#[derive(Clone)]
pub(super) struct TermImages<'a> {
    /// The term's own, by which a kernel knows it.
    pub(super) spec: Spec,
    pub(super) weight: f64,
    pub(super) embedded: Arc<Embedded<'a>>,
    /// The squared norms of the rows, before weighting.
    pub(super) row_norms: Vec<f64>,
    pub(super) column_norms: Vec<f64>,
}

impl<'a> Images<'a> {
    /// The number of rows.
    pub(crate) fn len(&self) -> usize {
        self.terms[0].row_norms.len()
    }

    /// The same images, which no longer borrow from the examples.
    pub(crate) fn into_owned(self) -> Images<'static> {
        let owned = |term: TermImages| TermImages {
            embedded: Arc::new(Arc::unwrap_or_clone(term.embedded).into_owned()),
            spec: term.spec,
            weight: term.weight,
            row_norms: term.row_norms,
            column_norms: term.column_norms,
        };
        let terms = self.terms.into_iter().map(owned).collect();
        Images { terms }
    }

    /// Some of the rows among themselves, with their inner products computed and stored.
    pub(crate) fn among(&self, rows: &[usize], run: &Run) -> Result<Images<'static>> {
        let mut terms = Vec::new();
        for term in &self.terms {
            let embedded = term.embedded.stored_among(rows, run)?;
            let (row_norms, column_norms) = embedded.norms();
            terms.push(TermImages {
                spec: term.spec.clone(),
                weight: term.weight,
                embedded: Arc::new(embedded),
                row_norms,
                column_norms,
            });
        }
        Ok(Images { terms })
    }

    /// Adds the terms of `other`, which has the same examples.
    pub(crate) fn extend(&mut self, other: Self) {
        self.terms.extend(other.terms);
    }

    /// Drops the term at this `place`.
    pub(crate) fn remove(&mut self, place: usize) {
        self.terms.remove(place);
    }

    /// The mean squared distance between two rows under the term at this `place`, before its weight.
    /// `None` if the rows are equal but for rounding.
    pub(crate) fn spread(&self, place: usize, run: &Run) -> Result<Option<f64>> {
        let term = &self.terms[place];
        let all: Vec<usize> = (0..self.len()).collect();
        let distances = term.embedded.distances(&all, run)?;
        let spread = distances.values().iter().sum::<f64>() / distances.values().len() as f64;
        let largest_norm = term.row_norms.iter().copied().fold(0.0, f64::max);
        Ok((spread > 1e-12 * largest_norm).then_some(spread))
    }

    /// The terms in this `scope`. There is at least one.
    fn terms_in(&self, scope: Scope) -> Result<Vec<&TermImages<'a>>> {
        let is_seen = |term: &&TermImages| scope.sees(&term.spec);
        let terms: Vec<_> = self.terms.iter().filter(is_seen).collect();
        ensure!(
            !terms.is_empty(),
            usage: "the kernel names {scope}, which no embedding has; give an embedding that `{}`",
            if scope.view.is_some() { "view" } else { "input" }
        );
        Ok(terms)
    }

    /// The squared norms of the rows.
    fn row_norms(&self, scope: Scope) -> Result<Vec<f64>> {
        Ok(weighted_sum(&self.terms_in(scope)?, |term| &term.row_norms))
    }

    /// The squared norms of the columns.
    pub(crate) fn column_norms(&self, scope: Scope) -> Result<Vec<f64>> {
        Ok(weighted_sum(&self.terms_in(scope)?, |term| {
            &term.column_norms
        }))
    }

    /// How the training examples lie.
    pub(crate) fn geometry(&self, scope: Scope, run: &Run) -> Result<Geometry> {
        let norms = self.row_norms(scope)?;
        let sample = Random::new(run.seed, "geometry").sample(norms.len(), GEOMETRY_SAMPLE);
        let mut distances = vec![0.0; sample.len() * sample.len()];
        for term in self.terms_in(scope)? {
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
        Kernel::scopes(kernel)
            .map(|scope| self.geometry(scope, run))
            .collect()
    }

    /// `spec` with its open parameters at their usual values for these training examples.
    pub(crate) fn usual_kernel(&self, spec: &Spec, run: &Run) -> Result<Kernel> {
        Kernel::usual(spec, || self.geometries(spec, run))
    }

    /// The matrix of `measure` in the direct sum.
    pub(crate) fn measure(
        &self,
        scope: Scope,
        measure: Measure,
        precision: Precision,
    ) -> Result<Arc<dyn Gram>> {
        let mut terms = Vec::new();
        for term in self.terms_in(scope)? {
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
        for (scope, formula) in Kernel::scopes(&kernel.spec).zip(&kernel.terms) {
            let norms = self.row_norms(scope)?.into_iter();
            let largest_norm = norms.chain(self.column_norms(scope)?).fold(0.0, f64::max);
            let measure = self.measure(scope, formula.measure, precision)?;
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
