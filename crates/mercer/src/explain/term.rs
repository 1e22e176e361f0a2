//! One term of a model's embedding, as an explanation uses it: its inner products, and the split of
//! a direction among the parts of an example.
//!
//! An embedding gives raw images. The model weights and perhaps normalises them, which multiplies
//! each by a factor of its own. [`Products`] and [`Direction`]s are of the images so scaled.

use std::borrow::Cow;

use super::products::{Direction, Products, StoredProducts};
use crate::data::{Inputs, Matrix};
use crate::embedding::Term;
use crate::gram::{self, Measure};
use crate::learner::{Expansion, Function};
use crate::{Precision, Result, Run};

/// What `term` multiplies a raw image of this squared norm by.
fn scale_factor(term: &Term, squared_norm: f64) -> f64 {
    if term.normalize && squared_norm > 0.0 {
        term.weight.sqrt() / squared_norm.sqrt()
    } else {
        term.weight.sqrt()
    }
}

/// A term of the embedding, with the examples that the model stores.
pub(super) struct StoredTerm<'a> {
    term: &'a Term,
    stored: Cow<'a, Inputs>,
    /// The weight of each stored example in the mean.
    masses: &'a [f64],
    /// The scale factor of each stored example.
    factors: Vec<f64>,
    /// The coefficient of each stored example's raw image in the mean.
    mean: Vec<f64>,
    /// The products that involve no new example.
    products: Products,
}

impl<'a> StoredTerm<'a> {
    pub(super) fn new(
        term: &'a Term,
        stored: Cow<'a, Inputs>,
        masses: &'a [f64],
        run: &Run,
    ) -> Result<Self> {
        let images = term.embedding.embed(&stored, None, run)?;
        let (norms, _) = images.norms();
        let factors: Vec<f64> = norms.iter().map(|&norm| scale_factor(term, norm)).collect();
        let all: Vec<usize> = (0..stored.len()).collect();
        let mean: Vec<f64> = all.iter().map(|&i| masses[i] * factors[i]).collect();

        // ⟨m, ·⟩ is an expansion under the linear kernel, which needs no stored Gram matrix.
        let mean_function = Expansion(vec![Function::new(mean.iter().copied().enumerate(), 0.0)]);
        let dots = images.measure(Measure::Dot, Precision::Double);
        let with_mean = mean_function.evaluate(&*dots, &all, run)?;
        drop(dots);
        drop(images);

        let mut products = Products::default();
        for (i, (norm, factor)) in norms.iter().zip(&factors).enumerate() {
            let stored = StoredProducts {
                squared_norm: norm * factor.powi(2),
                with_mean: with_mean.row(i)[0] * factor,
                with_example: 0.0,
            };
            products.mean_squared_norm += stored.with_mean * masses[i];
            products.stored.push(stored);
        }
        Ok(Self {
            term,
            stored,
            masses,
            factors,
            mean,
            products,
        })
    }

    /// Compares the stored examples with the prepared `inputs`.
    pub(super) fn compare<'b>(&'b self, inputs: &'b Inputs, run: &Run) -> Result<Compared<'b>> {
        let new = self.term.input(inputs)?;
        let images = self.term.embedding.embed(&self.stored, Some(new), run)?;
        let dots = images.measure(Measure::Dot, Precision::Double);
        let rows: Vec<usize> = (0..self.masses.len()).collect();
        let columns: Vec<usize> = (0..new.len()).collect();
        let (_, raw_norms) = images.norms();
        Ok(Compared {
            stored_term: self,
            new,
            raw_products: gram::block(&*dots, &rows, &columns, run)?,
            raw_norms,
        })
    }
}

/// The integrated gradient of one example in one term of the embedding.
pub(super) struct Gradient {
    pub(super) direction: Direction,
    /// Its inner product with the mean.
    pub(super) at_mean: f64,
}

/// A term of the embedding, with a batch of new examples.
pub(super) struct Compared<'a> {
    stored_term: &'a StoredTerm<'a>,
    new: &'a Inputs,
    /// A row a stored example, a column a new one.
    raw_products: Matrix,
    /// The squared norm of each new example's raw image.
    raw_norms: Vec<f64>,
}

impl Compared<'_> {
    fn factor(&self, example: usize) -> f64 {
        scale_factor(self.stored_term.term, self.raw_norms[example])
    }

    /// All inner products of the stored examples, the mean and one new example.
    pub(super) fn products(&self, example: usize) -> Products {
        let StoredTerm {
            masses, factors, ..
        } = self.stored_term;
        let factor = self.factor(example);
        let mut products = self.stored_term.products.clone();
        for (i, stored) in products.stored.iter_mut().enumerate() {
            stored.with_example = self.raw_products.row(i)[example] * factors[i] * factor;
            products.mean_with_example += stored.with_example * masses[i];
        }
        products.example_squared_norm = self.raw_norms[example] * factor * factor;
        products
    }

    /// For each new example x and its gradient v, ⟨x − m, v⟩ split among the parts of x.
    pub(super) fn contributions(
        &self,
        gradients: &[&Gradient],
        run: &Run,
    ) -> Result<Vec<Vec<f64>>> {
        let StoredTerm {
            term, stored, mean, ..
        } = self.stored_term;
        let directions = self.raw_directions(gradients);
        let embedding = &term.embedding;
        let mean_pieces = embedding.reference_pieces(stored, mean, self.new, &directions, run)?;
        let example_pieces = embedding.pieces(stored, self.new, &directions, run)?;

        let mut all = Vec::new();
        for (example, pieces) in example_pieces.into_iter().enumerate() {
            let factor = self.factor(example);
            let mut contributions = Vec::with_capacity(pieces.len());
            for (part, piece) in pieces.into_iter().enumerate() {
                // A mean without parts that match the example's is split by their shares.
                let of_mean = match &mean_pieces {
                    Some(mean_pieces) => mean_pieces[example][part],
                    None => piece.share * gradients[example].at_mean,
                };
                contributions.push(piece.product * factor - of_mean);
            }
            all.push(contributions);
        }
        Ok(all)
    }

    /// The gradients as an embedding takes them: a row each, with the coefficient of each stored
    /// example's raw image, and then that of the new example's.
    fn raw_directions(&self, gradients: &[&Gradient]) -> Matrix {
        let StoredTerm {
            masses, factors, ..
        } = self.stored_term;
        Matrix::from_fn(gradients.len(), masses.len() + 1, |example, i| {
            let direction = &gradients[example].direction;
            if i < masses.len() {
                (direction.stored[i] + direction.mean * masses[i]) * factors[i]
            } else {
                direction.example * self.factor(example)
            }
        })
    }
}
