//! A density model's values in logarithms, which hold where the values themselves underflow.

use super::Model;
use crate::data::{Dataset, Matrix};
use crate::learner::Link;
use crate::learner::tails::{self, Tails};
use crate::{Result, Run};

impl Model {
    /// The logarithm of the mixture at the examples of `data` from `first` on, where it has these
    /// `decisions`. Only a density has any.
    pub(super) fn log_mixtures(
        &self,
        decisions: &Matrix,
        data: &Dataset,
        first: usize,
        run: &Run,
    ) -> Result<Vec<f64>> {
        if !matches!(self.head.link, Link::Density { .. }) {
            return Ok(Vec::new());
        }
        let values = decisions.values();
        let mut logarithms: Vec<f64> = values.iter().map(|value| value.ln()).collect();
        let mut far: Vec<usize> = (first..first + values.len()).collect();
        far.retain(|example| tails::underflows(values[example - first]));
        if far.is_empty() {
            return Ok(logarithms);
        }
        let encoder = &self.encoder;
        let run = &run.untracked();
        let tails = encoder.prepare(data, &run.quietly(), |inputs| {
            let inputs = &inputs.select(&far);
            let images = encoder.composite.embed_new(&encoder.kept, inputs, run)?;
            Tails::new(self.kernel(), &|kernel, precision| {
                images.gram(kernel, precision)
            })
        })?;
        let columns: Vec<usize> = (0..far.len()).collect();
        let terms = &self.expansion.functions()[0].terms;
        for (example, found) in far.iter().zip(tails.log_mixture(terms, &columns, run)?) {
            logarithms[example - first] = found;
        }
        Ok(logarithms)
    }
}
