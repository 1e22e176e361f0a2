//! What a model keeps in order to know its mean training embedding, which explanations start from.

use crate::data::{Inputs, Kind, pick};
use crate::embedding::{Composite, KeptImages};
use crate::random::Random;
use crate::{Result, Run};

/// The most examples kept beyond the support: enough for a steady mean, and little to store.
const MOST_OTHERS: usize = 64;

/// The mean training embedding, as a weighted sum of the support examples and a sample of the
/// others.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reference {
    /// What each term of the embedding keeps of that sample; empty if there are no others.
    pub(crate) others: Vec<Inputs>,
    /// The weight of each support example and then of each other; empty if the mean is not known.
    pub(crate) masses: Vec<f64>,
    /// The ids of the same examples.
    pub(crate) ids: Vec<String>,
}

impl Reference {
    /// `support`, `weights` and `id` are indexed as `inputs` is.
    pub(crate) fn new(
        composite: &Composite,
        inputs: &Inputs,
        images: &KeptImages,
        support: &[usize],
        weights: &[f64],
        id: &dyn Fn(usize) -> String,
        run: &Run,
    ) -> Result<Self> {
        if inputs.kind() == Kind::Precomputed {
            return Ok(Self::default());
        }
        let mut is_support = vec![false; inputs.len()];
        for &row in support {
            is_support[row] = true;
        }
        let rest: Vec<usize> = (0..inputs.len()).filter(|&row| !is_support[row]).collect();
        let drawn = Random::new(run.seed, "reference").sample(rest.len(), MOST_OTHERS);
        let sample = pick(&rest, &drawn);

        // The sample stands for all of the rest, so it carries their weight.
        let weight_of = |rows: &[usize]| rows.iter().map(|&row| weights[row]).sum::<f64>();
        let inflation = weight_of(&rest) / weight_of(&sample);
        let total: f64 = weights.iter().sum();
        let mut masses: Vec<f64> = support.iter().map(|&row| weights[row] / total).collect();
        masses.extend(sample.iter().map(|&row| weights[row] * inflation / total));

        let others = if sample.is_empty() {
            Vec::new()
        } else {
            composite.keep(inputs, images, &sample, run)?
        };
        let ids = support.iter().chain(&sample).map(|&row| id(row)).collect();
        Ok(Self {
            others,
            masses,
            ids,
        })
    }
}
