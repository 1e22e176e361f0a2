//! A model's functions as elements of the kernel's Hilbert space. Biases are no part of them.

use super::Model;
use crate::data::{Dataset, Matrix};
use crate::error::ensure;
use crate::learner::{Function, Link};
use crate::{Context, Result};

/// ⟨f, g⟩ = Σ βᵢf(xᵢ) for g = Σ βᵢk(xᵢ, ·), given the `values` of the function `own` with its bias.
fn reproduce(own: &Function, values: impl Fn(usize) -> f64, other: &Function) -> f64 {
    other
        .terms
        .iter()
        .map(|&(i, beta)| beta * (values(i) - own.bias))
        .sum()
}

impl Model {
    /// The norm ‖f‖ of each of its [functions](Self::expansion).
    pub fn norms(&self, context: &Context) -> Result<Vec<f64>> {
        let (run, support) = (
            self.encoder.run(context),
            (0..self.support().len()).collect::<Vec<_>>(),
        );
        let values = context.install(|| {
            self.expansion.evaluate(
                &*self.encoder.among_support(&run.part(0.0, 0.5))?,
                &support,
                &run.part(0.5, 1.0),
            )
        })?;
        let norm = |(k, own): (usize, &Function)| {
            reproduce(own, |i| values.row(i)[k], own).max(0.0).sqrt()
        };
        Ok(self.expansion.0.iter().enumerate().map(norm).collect())
    }

    /// The margin 1/‖f‖ of an SVM's function for each pair of classes: the distance in feature space from its boundary
    /// to where it is ±1.
    pub fn margins(&self, context: &Context) -> Result<Vec<f64>> {
        let name = self.learner.name();
        ensure!(matches!(self.head.link, Link::Vote { .. }), usage: "`{name}` has no margin; use svc or nu-svc");
        Ok(self.norms(context)?.into_iter().map(f64::recip).collect())
    }

    /// ⟨f, g⟩ for each of its functions f, a row each, and each function g of `other`, which was trained on `data`.
    ///
    /// Both models need the same scaling, embedding and kernel. `other` may be the model itself.
    pub fn inner_products(
        &self,
        other: &Model,
        data: &Dataset,
        context: &Context,
    ) -> Result<Matrix> {
        ensure!(
            self.embedding() == other.embedding() && self.kernel() == other.kernel(),
            usage: "the models' functions lie in different spaces; fit both with the same --embedding and --kernel"
        );
        ensure!(
            self.encoder.scaler == other.encoder.scaler,
            usage: "the models scale their data differently; fit both on the same examples, or with --scale none"
        );
        let (given, needed) = (
            data.inputs.len(),
            other.support().iter().max().map_or(0, |last| last + 1),
        );
        ensure!(
            given >= needed.max(other.examples()),
            "{given} examples cannot be the other model's training data"
        );
        let prediction = self.predict(&data.select(other.support()), context)?;
        let (own, others) = (&self.expansion.0, &other.expansion.0);
        let entry = |a: usize, b: usize| {
            reproduce(&own[a], |i| prediction.decisions().row(i)[a], &others[b])
        };
        Ok(Matrix::from_fn(own.len(), others.len(), entry))
    }
}
