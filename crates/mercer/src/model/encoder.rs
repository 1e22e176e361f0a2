//! The part of a model that turns new examples into kernel values against the stored ones.

use std::borrow::Cow;
use std::sync::Arc;

use super::schema::Schema;
use crate::alignment::Alignment;
use crate::data::{Dataset, Inputs, Kind};
use crate::embedding::{Composite, Images, Support};
use crate::error::ensure;
use crate::gram::{Gram, Measure};
use crate::kernel::{Kernel, Scope};
use crate::scaler::Scaler;
use crate::{Context, Precision, Result, Run};

#[derive(Clone)]
pub(crate) struct Encoder {
    pub(crate) schema: Schema,
    pub(crate) alignment: Option<Alignment>,
    pub(crate) scaler: Scaler,
    pub(crate) composite: Composite,
    pub(crate) kernel: Kernel,
    pub(crate) kept: Support,
    /// The precision that the user asked for, in which the embedding works.
    pub(crate) precision: Precision,
    /// That of explicit vectors' tiles, which some learners raise.
    pub(crate) tile_precision: Precision,
    pub(crate) seed: u64,
}

impl Encoder {
    pub(crate) fn run(&self, context: &Context) -> Run {
        Run::new(context, self.precision, self.seed)
    }

    /// Calls `work` with the examples of `data` as the embedding takes them. A new batch is aligned
    /// by its examples in `data`, so it must not be passed in parts.
    pub(crate) fn prepare<T>(
        &self,
        data: &Dataset,
        run: &Run,
        work: impl FnOnce(&Inputs) -> Result<T>,
    ) -> Result<T> {
        let conformed = self.schema.conform(data)?;
        let aligned = match &self.alignment {
            Some(alignment) => alignment.apply(&conformed, data.batches(), run)?,
            None => Cow::Borrowed(&*conformed),
        };
        work(&*self.scaler.apply(&aligned)?)
    }

    /// The kernel between the support examples, as rows, and prepared `inputs`.
    pub(crate) fn gram(&self, inputs: &Inputs, run: &Run) -> Result<Arc<dyn Gram>> {
        let images = self.composite.embed_new(&self.kept, inputs, run)?;
        images.gram(&self.kernel, self.tile_precision)
    }

    /// As [`gram`](Self::gram), with the kernel between each of `inputs` and itself.
    pub(super) fn gram_and_diagonal(
        &self,
        inputs: &Inputs,
        run: &Run,
    ) -> Result<(Arc<dyn Gram>, Vec<f64>)> {
        let images = self.composite.embed_new(&self.kept, inputs, run)?;
        let diagonal = self.diagonal(&images, inputs.len())?;
        Ok((images.gram(&self.kernel, self.tile_precision)?, diagonal))
    }

    /// k(x, x) for each of the `count` columns of `images`.
    fn diagonal(&self, images: &Images, count: usize) -> Result<Vec<f64>> {
        let spec = &self.kernel.spec;
        let is_product = spec.name() == "product";
        let mut diagonal = vec![if is_product { 1.0 } else { 0.0 }; count];
        for (term, formula) in spec.leaves().iter().zip(&self.kernel.terms) {
            let weight = term.value_or("weight", 1.0)?;
            let norms = images.column_norms(Scope::of(term))?;
            for (total, squared_norm) in diagonal.iter_mut().zip(norms) {
                // An example's inner product with itself is its squared norm, and its distance 0.
                let is_dot = formula.measure == Measure::Dot;
                let value = weight * formula.function.at(if is_dot { squared_norm } else { 0.0 });
                if is_product {
                    *total *= value;
                } else {
                    *total += value;
                }
            }
        }
        Ok(diagonal)
    }

    /// The kernel among the support examples.
    pub(crate) fn among_support(&self, run: &Run) -> Result<Arc<dyn Gram>> {
        ensure!(
            self.schema.kind != Kind::Precomputed,
            usage: "a model of precomputed values does not keep them; \
                    use `inner_products` with its training data"
        );
        let images = self.composite.embed_kept(&self.kept, run)?;
        images.gram(&self.kernel, self.tile_precision)
    }
}
