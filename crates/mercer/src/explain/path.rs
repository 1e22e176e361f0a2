//! The integral of the score's gradient along the line from the mean embedding m to an example x.
//!
//! The score is f(z) = Σ αᵢk(sᵢ, z) + b over the stored examples sᵢ, and each term of the kernel k
//! is a function of one argument, ⟨s, z⟩ or ‖s − z‖².
//!
//! The line is cut into steps. Over each, a term's derivative is its divided difference, and the
//! gradient of its argument, which is linear along the line, is taken at the middle. The steps then
//! telescope, so the contributions add up exactly however few the steps are, and no kernel needs a
//! derivative of its own.

use super::products::{Direction, Products};
use crate::gram::Measure;
use crate::kernel::Formula;

/// More steps would only refine how the contributions are shared, not their sum.
const STEPS: usize = 24;
/// An argument that changes by less than this share of the squared norms is too near rounding for a
/// divided difference, which is then taken over this much.
const LEAST_CHANGE: f64 = 1e-9;
/// Stands in for squared norms of 0, so that the least change is still a normal float.
const LEAST_SCALE: f64 = 1e-290;

/// A model's kernel, as a path needs it.
pub(super) struct KernelTerms<'a> {
    pub(super) terms: Vec<KernelTerm<'a>>,
    /// Whether the terms are multiplied, and not added.
    pub(super) is_product: bool,
}

/// One term of a kernel that is a sum or product, or the whole of any other.
pub(super) struct KernelTerm<'a> {
    pub(super) formula: &'a Formula,
    pub(super) weight: f64,
    /// The terms of the embedding that it is applied to.
    pub(super) embedding_terms: Vec<usize>,
}

impl KernelTerms<'_> {
    /// The kernel's value, given the `value` of each term by its index.
    fn combine(&self, value: &dyn Fn(usize) -> f64) -> f64 {
        let terms = self.terms.iter().enumerate();
        let weighted = terms.map(|(index, term)| term.weight * value(index));
        if self.is_product {
            weighted.product()
        } else {
            weighted.sum()
        }
    }

    /// k(z, z), given the `squared_norm` of z under each term by its index.
    fn diagonal(&self, squared_norm: &dyn Fn(usize) -> f64) -> f64 {
        self.combine(&|term| {
            let formula = self.terms[term].formula;
            let argument = match formula.measure {
                Measure::Dot => squared_norm(term),
                _ => 0.0,
            };
            formula.function.at(argument)
        })
    }
}

/// One term of the kernel, between each stored example and one point of the line.
struct TermValues {
    arguments: Vec<f64>,
    values: Vec<f64>,
}

/// The line from the mean to one example.
pub(super) struct Path<'a> {
    kernel: &'a KernelTerms<'a>,
    /// For each term of the kernel, the inner products in the space that it sees.
    products: Vec<Products>,
    stored_count: usize,
    embedding_term_count: usize,
}

impl<'a> Path<'a> {
    /// `embedding_products` has the inner products in each term of the embedding.
    pub(super) fn new(kernel: &'a KernelTerms<'a>, embedding_products: &[Products]) -> Self {
        let stored_count = embedding_products[0].stored.len();
        let mut products = Vec::new();
        for term in &kernel.terms {
            let mut total = Products::zeros(stored_count);
            for &seen in &term.embedding_terms {
                total.add(&embedding_products[seen]);
            }
            products.push(total);
        }
        Self {
            kernel,
            products,
            stored_count,
            embedding_term_count: embedding_products.len(),
        }
    }

    /// Each term of the kernel at m + τ(x − m).
    fn at(&self, tau: f64) -> Vec<TermValues> {
        let mut all = Vec::new();
        for (term, products) in self.kernel.terms.iter().zip(&self.products) {
            let arguments = products.measure_at(term.formula.measure, tau);
            let mut values = arguments.clone();
            term.formula.function.map(&mut values);
            all.push(TermValues { arguments, values });
        }
        all
    }

    /// k(sᵢ, m + τ(x − m)) for each stored example.
    pub(super) fn kernel_at(&self, tau: f64) -> Vec<f64> {
        let terms = self.at(tau);
        (0..self.stored_count)
            .map(|i| self.kernel.combine(&|term| terms[term].values[i]))
            .collect()
    }

    /// k(sᵢ, x) / √(k(x, x)·k(sᵢ, sᵢ)) for each stored example.
    pub(super) fn cosines(&self) -> Vec<f64> {
        let kernel = self.kernel;
        let products = &self.products;
        let of_example = kernel.diagonal(&|term| products[term].example_squared_norm);
        let mut cosines = self.kernel_at(1.0);
        for (i, cosine) in cosines.iter_mut().enumerate() {
            let of_stored = kernel.diagonal(&|term| products[term].stored[i].squared_norm);
            *cosine /= (of_example * of_stored).sqrt();
        }
        cosines
    }

    /// The mean gradient of Σ αᵢk(sᵢ, ·) over the line, in each term of the embedding.
    pub(super) fn integrate(&self, alphas: &[f64]) -> Vec<Direction> {
        let mut gradient = vec![Direction::zero(self.stored_count); self.embedding_term_count];
        let mut before = self.at(0.0);
        for step in 0..STEPS {
            let after = self.at((step + 1) as f64 / STEPS as f64);
            let middle = (step as f64 + 0.5) / STEPS as f64;
            for (index, term) in self.kernel.terms.iter().enumerate() {
                let partials = self.partials(index, alphas, &before, &after);
                // The gradient of ⟨s, z⟩ is s, and that of ‖s − z‖² is 2z − 2s.
                let (along_stored, along_point) = match term.formula.measure {
                    Measure::Dot => (1.0, 0.0),
                    _ => (-2.0, 2.0 * partials.iter().sum::<f64>()),
                };
                for &seen in &term.embedding_terms {
                    let direction = &mut gradient[seen];
                    for (total, partial) in direction.stored.iter_mut().zip(&partials) {
                        *total += along_stored * partial;
                    }
                    direction.mean += along_point * (1.0 - middle);
                    direction.example += along_point * middle;
                }
            }
            before = after;
        }
        gradient
    }

    /// The derivative of the score in each of one `term`'s arguments over one step, times the
    /// step's share of the line.
    fn partials(
        &self,
        term: usize,
        alphas: &[f64],
        before: &[TermValues],
        after: &[TermValues],
    ) -> Vec<f64> {
        let weight = self.kernel.terms[term].weight;
        let mut partials = vec![0.0; alphas.len()];
        for (i, &alpha) in alphas.iter().enumerate() {
            if alpha == 0.0 {
                continue;
            }
            // A product changes one factor at a time, so the earlier ones have already moved.
            let other_factors: f64 = if self.kernel.is_product {
                let others = after[..term].iter().chain(&before[term + 1..]);
                others.map(|other| other.values[i]).product()
            } else {
                1.0
            };
            let derivative = self.divided_difference(term, i, &before[term], &after[term]);
            partials[i] = alpha * weight * other_factors * derivative / STEPS as f64;
        }
        partials
    }

    /// The change of one `term` at stored example `i` over a step, per change of its argument.
    fn divided_difference(
        &self,
        term: usize,
        i: usize,
        before: &TermValues,
        after: &TermValues,
    ) -> f64 {
        let products = &self.products[term];
        let scale = products.stored[i].squared_norm + products.mean_squared_norm;
        let least_change = LEAST_CHANGE * scale.max(LEAST_SCALE);
        let change = after.arguments[i] - before.arguments[i];
        if change.abs() > least_change {
            return (after.values[i] - before.values[i]) / change;
        }
        let function = &self.kernel.terms[term].formula.function;
        (function.at(before.arguments[i] + least_change) - before.values[i]) / least_change
    }
}
