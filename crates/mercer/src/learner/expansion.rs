//! Functions of the form Σ αᵢk(xᵢ, ·) + b, which is what every learner gives (the representer
//! theorem).

use crate::backend::{self, Block, Terms, Usage};
use crate::data::Matrix;
use crate::gram::{self, Gram};
use crate::{Result, Run};

/// The values that are evaluated at once, if the budget allows: 32 MiB of them.
const BLOCK_VALUES: usize = 1 << 22;
/// Sorting the terms costs about as much as evaluating them at this many examples.
const LEAST_BLOCK: usize = 128;
/// The budget for each value of a block, so that it and its sums take a quarter.
const BYTES_PER_VALUE: usize = 64;

/// One function Σ αᵢk(xᵢ, ·) + b.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Function {
    /// Each (i, αᵢ) with αᵢ ≠ 0, by ascending i. In a model, i counts its support examples.
    pub terms: Vec<(usize, f64)>,
    /// b.
    pub bias: f64,
    /// The steps that the solver took.
    pub iterations: usize,
    /// For an SVM, the dual objective at the solution, with LIBSVM's sign and scale. For a Gaussian
    /// process, the negative log marginal likelihood of its target.
    pub objective: Option<f64>,
}

impl Function {
    /// Σ αᵢk(xᵢ, ·) + `bias` from pairs (i, αᵢ), each i once.
    #[doc(hidden)]
    pub fn new(terms: impl IntoIterator<Item = (usize, f64)>, bias: f64) -> Self {
        let mut terms: Vec<_> = terms
            .into_iter()
            .filter(|&(_, alpha)| alpha != 0.0)
            .collect();
        terms.shrink_to_fit();
        sort_by_example(&mut terms);
        Self {
            terms,
            bias,
            iterations: 0,
            objective: None,
        }
    }

    /// The same function times `factor`, plus `shift`.
    pub(crate) fn affine(&self, factor: f64, shift: f64) -> Self {
        let terms = self.terms.iter().map(|&(i, alpha)| (i, factor * alpha));
        Self {
            iterations: self.iterations,
            ..Self::new(terms, factor * self.bias + shift)
        }
    }
}

fn sort_by_example(terms: &mut [(usize, f64)]) {
    terms.sort_unstable_by_key(|&(example, _)| example);
}

/// Several functions over the same examples.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expansion(pub(crate) Vec<Function>);

impl Expansion {
    /// The functions: one for each pair of classes, class, target or level.
    pub fn functions(&self) -> &[Function] {
        &self.0
    }

    /// The terms of each function.
    pub(crate) fn terms(&self) -> Vec<Terms<'_>> {
        self.0.iter().map(|function| &function.terms[..]).collect()
    }

    /// The examples that any function uses, ascending.
    pub(crate) fn support(&self) -> Vec<usize> {
        gram::rows_used(&self.terms())
    }

    /// Renumbers the examples by their place in `support`, which holds all that are used.
    pub(crate) fn renumber(&mut self, support: &[usize]) {
        let places = gram::places_of(support);
        for function in &mut self.0 {
            for (example, _) in &mut function.terms {
                *example = places[*example];
            }
            sort_by_example(&mut function.terms);
        }
    }

    /// The number of examples at which to [`evaluate`](Self::evaluate) so many `functions` at once.
    pub(crate) fn block_size(functions: usize, run: &Run) -> usize {
        let functions = functions.max(1);
        let affordable = run.memory() / BYTES_PER_VALUE / functions;
        (BLOCK_VALUES / functions)
            .max(LEAST_BLOCK)
            .min(affordable)
            .max(1)
    }

    /// Every function's value at these columns of `gram`: a row an example, a column a function.
    pub(crate) fn evaluate(&self, gram: &dyn Gram, columns: &[usize], run: &Run) -> Result<Matrix> {
        let support = self.support();
        let usage = Usage {
            functions: self.0.len(),
            products: 1,
        };
        let operator = backend::operator(Block::new(gram, &support, columns), usage, run)?;
        let mut values = operator.apply(&self.terms(), run)?;
        for example in 0..columns.len() {
            for (value, function) in values.row_mut(example).iter_mut().zip(&self.0) {
                *value += function.bias;
            }
        }
        Ok(values)
    }
}
