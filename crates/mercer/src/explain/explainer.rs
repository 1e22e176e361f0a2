//! Explaining a batch of examples under one model.
//!
//! 1. Each term of the embedding compares the batch with the examples that the model stores.
//! 2. For each example, the score's gradient is integrated along its [`Path`] from the mean.
//! 3. Each term splits its part of that gradient among the parts of the example.

use std::borrow::Cow;

use super::path::{KernelTerm, KernelTerms, Path};
use super::products::Products;
use super::term::{Compared, Gradient, StoredTerm};
use crate::data::Inputs;
use crate::embedding::Term;
use crate::kernel::{Kernel, Scope};
use crate::{Model, Result, Run, parallel, sort, stats};

/// The similar training examples that are listed for each example.
const SIMILAR_EXAMPLES: usize = 3;

/// What the line from the mean tells of one example. See [`Explained`](super::Explained).
pub(super) struct Attribution {
    pub(super) reference: f64,
    pub(super) contributions: Vec<Vec<f64>>,
    pub(super) similar: Vec<(String, f64)>,
}

/// One example after step 2.
struct Integrated {
    /// For each term of the embedding.
    gradients: Vec<Gradient>,
    /// Its contributions are still empty.
    attribution: Attribution,
}

/// A model, with what the explanations of all examples share.
pub(super) struct Explainer<'a> {
    model: &'a Model,
    kernel: KernelTerms<'a>,
    terms: Vec<StoredTerm<'a>>,
    /// For each term of the embedding, the index in `input_names` of the input that it embeds.
    input_of_term: Vec<usize>,
    /// The inputs that the model uses, each once.
    pub(super) input_names: Vec<String>,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(model: &'a Model, run: &Run) -> Result<Self> {
        let encoder = &model.encoder;
        let reference = &model.history.reference;
        let mut terms = Vec::new();
        let mut input_of_term = Vec::new();
        let mut input_names: Vec<String> = Vec::new();
        for (index, term) in encoder.composite.terms.iter().enumerate() {
            let support = &encoder.kept[index];
            let stored = match reference.others.get(index) {
                Some(others) => Cow::Owned(support.chain(others)?),
                None => Cow::Borrowed(support),
            };
            terms.push(StoredTerm::new(term, stored, &reference.masses, run)?);

            let name = term.spec.get("input").unwrap_or_default();
            let known = input_names.iter().position(|known| known == name);
            input_of_term.push(known.unwrap_or(input_names.len()));
            if known.is_none() {
                input_names.push(name.to_owned());
            }
        }
        Ok(Self {
            model,
            kernel: kernel_terms(&encoder.kernel, &encoder.composite.terms)?,
            terms,
            input_of_term,
            input_names,
        })
    }

    /// Explains prepared examples. The score of each is the sum of the model's functions, weighted
    /// by its entry of `function_weights`.
    pub(super) fn explain(
        &self,
        inputs: &Inputs,
        function_weights: &[Vec<f64>],
        run: &Run,
    ) -> Result<Vec<Attribution>> {
        let run = &run.sharing(inputs);
        let mut compared = Vec::new();
        for term in &self.terms {
            compared.push(term.compare(inputs, run)?);
        }

        let mut examples = parallel::try_map(0..inputs.len(), |example| {
            run.check()?;
            Ok(self.integrate(&compared, example, &function_weights[example]))
        })?;

        for (index, term) in compared.iter().enumerate() {
            let gradients: Vec<&Gradient> = examples
                .iter()
                .map(|example| &example.gradients[index])
                .collect();
            let contributions = term.contributions(&gradients, run)?;
            // Terms that embed the same input split it into the same parts, so theirs add up.
            for (example, of_term) in examples.iter_mut().zip(contributions) {
                let totals = &mut example.attribution.contributions[self.input_of_term[index]];
                totals.resize(of_term.len().max(totals.len()), 0.0);
                for (total, contribution) in totals.iter_mut().zip(of_term) {
                    *total += contribution;
                }
            }
        }
        let attributions = examples.into_iter().map(|example| example.attribution);
        Ok(attributions.collect())
    }

    fn integrate(&self, terms: &[Compared], example: usize, weights: &[f64]) -> Integrated {
        let products: Vec<Products> = terms.iter().map(|term| term.products(example)).collect();
        let path = Path::new(&self.kernel, &products);
        let score = Score::new(self.model, weights);

        let mut gradients = Vec::new();
        for (direction, products) in path.integrate(&score.alphas).into_iter().zip(&products) {
            let at_mean = direction.dot_mean(products);
            gradients.push(Gradient { direction, at_mean });
        }
        let attribution = Attribution {
            reference: score.bias + stats::dot(&score.alphas, &path.kernel_at(0.0)),
            contributions: vec![Vec::new(); self.input_names.len()],
            similar: self.most_similar(&path.cosines()),
        };
        Integrated {
            gradients,
            attribution,
        }
    }

    /// The ids of the stored examples with the largest `cosines`, and those cosines.
    fn most_similar(&self, cosines: &[f64]) -> Vec<(String, f64)> {
        let ids = &self.model.history.reference.ids;
        // An image of length 0 has no cosine.
        let mut order: Vec<usize> = (0..cosines.len())
            .filter(|&i| cosines[i].is_finite())
            .collect();
        sort::by_value(&mut order, |&place| -cosines[place]);
        order.truncate(SIMILAR_EXAMPLES);
        let with_id = |&i: &usize| (ids[i].clone(), cosines[i]);
        order.iter().map(with_id).collect()
    }
}

/// The terms of `kernel`, given those of the embedding.
fn kernel_terms<'a>(kernel: &'a Kernel, views: &[Term]) -> Result<KernelTerms<'a>> {
    let mut terms = Vec::new();
    for (formula, spec) in kernel.terms.iter().zip(kernel.spec.leaves()) {
        let is_seen = |view: &usize| Scope::of(spec).sees(&views[*view].spec);
        terms.push(KernelTerm {
            formula,
            weight: spec.value_or("weight", 1.0)?,
            embedding_terms: (0..views.len()).filter(is_seen).collect(),
        });
    }
    Ok(KernelTerms {
        terms,
        is_product: kernel.spec.name() == "product",
    })
}

/// The function Σ αᵢk(sᵢ, ·) + b that is explained, with an α for every stored example.
struct Score {
    alphas: Vec<f64>,
    bias: f64,
}

impl Score {
    /// The sum of the model's functions with these `weights`.
    fn new(model: &Model, weights: &[f64]) -> Self {
        let mut alphas = vec![0.0; model.history.reference.masses.len()];
        let mut bias = 0.0;
        for (function, &weight) in model.expansion.functions().iter().zip(weights) {
            if weight == 0.0 {
                continue;
            }
            for &(i, alpha) in &function.terms {
                alphas[i] += weight * alpha;
            }
            bias += weight * function.bias;
        }
        Self { alphas, bias }
    }
}
