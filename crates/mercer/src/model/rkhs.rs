//! A model's functions as elements of the kernel's Hilbert space. Biases are no part of them.

use super::Model;
use crate::data::{Dataset, Kind, Matrix};
use crate::error::ensure;
use crate::learner::{Function, Link, pairs};
use crate::stage::Stage;
use crate::{Context, Result, setting};

/// ⟨f, g⟩ = Σ βᵢf(xᵢ) for g = Σ βᵢk(xᵢ, ·), by the reproducing property. `f_at` gives the value of
/// f, bias included, at each support example of g.
fn inner_product(f: &Function, f_at: impl Fn(usize) -> f64, g: &Function) -> f64 {
    let term = |&(i, beta): &(usize, f64)| beta * (f_at(i) - f.bias);
    g.terms.iter().map(term).sum()
}

impl Model {
    /// The kernel among these `examples` of `data`, if that is the training data and the model keeps
    /// them all. It embeds nothing anew where the model keeps their images.
    #[doc(hidden)]
    pub fn kernel_among(
        &self,
        data: &Dataset,
        examples: &[usize],
        context: &Context,
    ) -> Result<Option<Matrix>> {
        let encoder = &self.encoder;
        let run = &encoder.run(context).untracked();
        let place = |example| self.support().binary_search(example).ok();
        let Some(places) = examples.iter().map(place).collect::<Option<Vec<usize>>>() else {
            return Ok(None);
        };
        if self.kind() == Kind::Precomputed
            || !context.install(|| self.was_trained_on(data, run))?
        {
            return Ok(None);
        }
        let kept: Vec<_> = encoder
            .kept
            .iter()
            .map(|kept| kept.select(&places))
            .collect();
        let all: Vec<usize> = (0..places.len()).collect();
        context.install(|| {
            let images = encoder.composite.embed_kept(&kept, run)?;
            let gram = images.gram(&encoder.kernel, encoder.tile_precision)?;
            crate::gram::entries(&*gram, &all, &all, true, run).map(Some)
        })
    }

    /// The norm ‖f‖ of each of its [functions](Self::expansion).
    pub fn norms(&self, context: &Context) -> Result<Vec<f64>> {
        let values = self.values_at_support(context)?;
        let mut norms = Vec::new();
        for (place, function) in self.expansion.0.iter().enumerate() {
            let squared_norm = inner_product(function, |i| values.row(i)[place], function);
            norms.push(squared_norm.max(0.0).sqrt());
        }
        Ok(norms)
    }

    /// The margin 1/‖f‖ of the function that separates each pair of classes: the distance in feature
    /// space from its boundary to where it is ±1. For ridge, that function is the difference of the
    /// two classes' own.
    pub fn margins(&self, context: &Context) -> Result<Vec<f64>> {
        if matches!(self.head.link, Link::Vote { .. }) {
            return Ok(self.norms(context)?.into_iter().map(f64::recip).collect());
        }
        let name = self.learner.name();
        ensure!(
            name == "ridge-classifier",
            usage: "`{name}` has no margin; use svc, nu-svc or ridge-classifier"
        );
        let values = self.values_at_support(context)?;
        let functions = self.expansion.functions();
        let product = |a: usize, b| inner_product(&functions[a], |i| values.row(i)[a], b);
        let squares: Vec<f64> = (0..functions.len())
            .map(|a| product(a, &functions[a]))
            .collect();
        let margin = |(a, b): (usize, usize)| {
            let squared_norm = squares[a] + squares[b] - 2.0 * product(a, &functions[b]);
            squared_norm.max(0.0).sqrt().recip()
        };
        Ok(pairs(functions.len()).map(margin).collect())
    }

    /// The value of each function, a column each, at the support examples.
    fn values_at_support(&self, context: &Context) -> Result<Matrix> {
        let run = self.encoder.run(context);
        let [embedding, predicting] = run.stages([Stage::Embed, Stage::Predict]);
        let support: Vec<usize> = (0..self.support().len()).collect();
        context.install(|| {
            let gram = self.encoder.among_support(&embedding)?;
            self.expansion.evaluate(&*gram, &support, &predicting)
        })
    }

    /// ⟨f, g⟩ for each of its functions f, a row each, and each function g of `other`, which was
    /// trained on `data`.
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
            usage: [
                "the models' functions lie in different spaces; fit both with the same ",
                setting("embedding"),
                " and ",
                setting("kernel")
            ]
        );
        ensure!(
            self.encoder.scaler == other.encoder.scaler,
            usage: [
                "the models scale their data differently; fit both on the same examples, or with ",
                setting("scale").to("none")
            ]
        );
        let given = data.inputs.len();
        let needed = other.support().iter().max().map_or(0, |last| last + 1);
        ensure!(
            given >= needed.max(other.examples()),
            "{given} examples cannot be the other model's training data"
        );
        let prediction = self.predict(&data.select(other.support()), context)?;
        let values = prediction.decisions();
        let rows = self.expansion.functions();
        let columns = other.expansion.functions();
        Ok(Matrix::from_fn(rows.len(), columns.len(), |a, b| {
            inner_product(&rows[a], |i| values.row(i)[a], &columns[b])
        }))
    }
}
