//! What a model keeps in order to know its mean training embedding.

use crate::data::{Inputs, Kind};
use crate::embedding::Composite;
use crate::random::Random;
use crate::{Result, Run};

/// The most examples kept beyond the support.
const OTHERS: usize = 64;

/// The mean training embedding as a weighted sum of the support examples and a sample of the others.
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
    /// `support` is ascending, and `weights` and `id` are indexed as `inputs` is.
    pub(crate) fn new(
        composite: &Composite,
        inputs: &Inputs,
        support: &[usize],
        weights: &[f64],
        id: impl Fn(usize) -> String,
        run: &Run,
    ) -> Result<Self> {
        if inputs.kind() == Kind::Precomputed {
            return Ok(Self::default());
        }
        let mut used = support.iter().peekable();
        let rest: Vec<usize> = (0..inputs.len())
            .filter(|row| used.next_if_eq(&row).is_none())
            .collect();
        let sample = crate::data::pick(
            &rest,
            &Random::new(run.seed, "reference").sample(rest.len(), OTHERS),
        );
        let weight = |rows: &[usize]| rows.iter().map(|&row| weights[row]).sum::<f64>();
        let (total, stands_for) = (weights.iter().sum::<f64>(), weight(&rest) / weight(&sample));
        let masses = support
            .iter()
            .map(|&row| weights[row])
            .chain(sample.iter().map(|&row| weights[row] * stands_for));
        Ok(Self {
            others: if sample.is_empty() {
                Vec::new()
            } else {
                composite.keep(inputs, &sample, run)?
            },
            masses: masses.map(|mass| mass / total).collect(),
            ids: support.iter().chain(&sample).map(|&row| id(row)).collect(),
        })
    }
}
