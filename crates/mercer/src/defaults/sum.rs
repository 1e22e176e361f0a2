//! A sum of kernels over views, put on one scale.
//!
//! A default gives *relative* specs, which mean the same on any data:
//!
//! | Relative | Becomes |
//! |---|---|
//! | The `weight` of a view | One that makes this its mean squared distance between examples |
//! | The `gamma` of a radial kernel | That, divided by the mean d² of its views, or by the root |
//! | The `weight` of a kernel | One that gives it this share of the trace of the centred sum |
//!
//! The kernels are never centred themselves. Centring changes a kernel by functions of one example,
//! and those cancel once a free bias makes the coefficients sum to 0.

use std::sync::Arc;

use super::Examples;
use crate::embedding::{Applied, Composite, Images};
use crate::gram::{self, Gram, Measure};
use crate::kernel::{self, Kernel, Scope};
use crate::random::Random;
use crate::select::OutOfFold;
use crate::spec::tidy;
use crate::{Precision, Result, Run, Spec};

/// Examples enough to tell a mean distance or a trace to within a few percent.
const SCALING_SAMPLE: usize = 256;
/// A variance below this share of the mean squared norm is only rounding.
const NEGLIGIBLE_VARIANCE: f64 = 1e-12;

/// The views of the training examples, and the kernels on them.
pub(crate) struct ViewSum {
    composite: Composite,
    images: Images<'static>,
    /// The same for a sample of the examples, with the inner products stored.
    sampled: Images<'static>,
    /// For each view, its mean squared distance under its weight.
    spreads: Vec<f64>,
    terms: Vec<KernelTerm>,
    /// Scores of examples whose labels neither the learner nor the views had seen. A default that
    /// reads labels in some way of its own sets them, and they then calibrate the model.
    pub(crate) held_out: Option<OutOfFold>,
    /// For a table, each value column's share of what moves the model.
    pub(crate) importances: Option<Vec<f64>>,
    /// Whether the default would have made the same sum under any labels, but for what its
    /// supervised views learn. One sum then serves every fold of a report, and every permutation.
    pub(crate) is_label_free: bool,
}

struct KernelTerm {
    /// As it was given.
    relative: Spec,
    /// With its final gamma, and no weight.
    spec: Spec,
    /// Its variance in feature space, which is its centred trace for each example.
    variance: f64,
    share: f64,
}

impl ViewSum {
    /// Computes the views of `embedding`, and scales them and `kernel`. Both specs are relative.
    /// Parameters that the embedding leaves open take their usual values.
    pub(super) fn new(
        examples: &Examples,
        embedding: &Spec,
        kernel: &Spec,
        run: &Run,
    ) -> Result<Self> {
        let Examples {
            inputs, catalogue, ..
        } = *examples;
        let embedding = Spec::combine("sum", embedding.leaves().to_vec());
        let complete = catalogue.grids(Some(&embedding), inputs, false, &run.untracked())?;
        let applied =
            catalogue.apply(&complete[0].usual(), inputs, examples.sample.labels(), run)?;
        Self::of_applied(applied, kernel, run)
    }

    /// As [`new`](Self::new), for views that have been computed.
    pub(super) fn of_applied(applied: Applied, kernel: &Spec, run: &Run) -> Result<Self> {
        let Applied {
            mut composite,
            images,
        } = applied;
        composite.make_sum();
        let mut images = images.into_owned();
        let drawn = Random::new(run.seed, "scaling").sample(images.len(), SCALING_SAMPLE);
        let mut sampled = images.among(&drawn, run)?;

        let mut spreads = Vec::new();
        for (place, term) in composite.terms.iter_mut().enumerate() {
            let spread = sampled.spread(place, run)?.unwrap_or(1.0);
            spreads.push(term.weight);
            term.set_weight(&tidy(term.weight / spread))?;
        }
        composite.rename(&mut images);
        composite.rename(&mut sampled);
        let mut sum = Self {
            images,
            sampled,
            composite,
            spreads,
            terms: Vec::new(),
            held_out: None,
            importances: None,
            is_label_free: false,
        };
        for term in kernel.leaves() {
            sum.push_kernel(term.clone(), run)?;
        }
        sum.normalise_shares();
        Ok(sum)
    }

    /// Adds a kernel, given by a relative spec. The others have a share of 1 between them for each
    /// sum that was [joined](Self::join).
    pub(super) fn add_kernel(&mut self, term: Spec, run: &Run) -> Result<()> {
        self.push_kernel(term, run)?;
        self.normalise_shares();
        Ok(())
    }

    fn push_kernel(&mut self, relative: Spec, run: &Run) -> Result<()> {
        let scope = Scope::of(&relative);
        let views = self.composite.terms.iter().zip(&self.spreads);
        let seen = views.filter(|(view, _)| scope.sees(&view.spec));
        let spread: f64 = seen.map(|(_, spread)| spread).sum();
        let unit = match kernel::formula(&relative)?.measure {
            Measure::Distance { .. } => Some(spread),
            Measure::FineDistance { .. } => Some(spread.sqrt()),
            Measure::Dot => None,
        };
        let mut spec = relative.clone().without("weight");
        if let Some(unit) = unit {
            spec = spec.with("gamma", tidy(relative.value::<f64>("gamma")? / unit));
        }
        let gram = self.sampled.gram(&Kernel::new(&spec)?, Precision::Double)?;
        self.terms.push(KernelTerm {
            spec,
            // A kernel that is constant on the training examples has no effect at any weight.
            variance: variance(&*gram, run)?.unwrap_or(1.0),
            share: relative.value_or("weight", 1.0)?,
            relative,
        });
        Ok(())
    }

    fn normalise_shares(&mut self) {
        let total: f64 = self.terms.iter().map(|term| term.share).sum();
        for term in &mut self.terms {
            term.share /= total;
        }
    }

    /// The same sum, from a default that [read no label](Self::is_label_free) to make it.
    pub(super) fn label_free(self) -> Self {
        Self {
            is_label_free: true,
            ..self
        }
    }

    /// The same sum, on the input `name` of examples that have several. Its views together get a
    /// spread of 1, so that an input with many does not drown one with few.
    pub(super) fn on_input(mut self, name: &str, run: &Run) -> Result<Self> {
        let total: f64 = self.spreads.iter().sum();
        for (view, spread) in self.composite.terms.iter_mut().zip(&mut self.spreads) {
            view.set_input(name);
            view.set_weight(&tidy(view.weight / total))?;
            *spread /= total;
        }
        self.composite.rename(&mut self.images);
        self.composite.rename(&mut self.sampled);
        for term in std::mem::take(&mut self.terms) {
            let relative = term.relative.with("input", name).with("weight", term.share);
            self.push_kernel(relative, run)?;
        }
        Ok(self)
    }

    /// The views and kernels of all `sums`, of which there is at least one.
    pub(super) fn join(mut sums: Vec<Self>) -> Self {
        let mut whole = sums.remove(0);
        for sum in sums {
            whole.composite.terms.extend(sum.composite.terms);
            whole.images.extend(sum.images);
            whole.sampled.extend(sum.sampled);
            whole.spreads.extend(sum.spreads);
            whole.terms.extend(sum.terms);
            whole.is_label_free &= sum.is_label_free;
            // Scores under one part's kernels say nothing of the whole.
            whole.held_out = None;
            whole.importances = None;
        }
        whole
    }

    /// The embedding, with every parameter.
    pub(crate) fn embedding(&self) -> Spec {
        self.composite.spec()
    }

    /// The kernel, with every parameter. Its variance in feature space is 1.
    pub(crate) fn kernel(&self) -> Spec {
        let weighted = |term: &KernelTerm| {
            let weight = tidy(term.share / term.variance);
            term.spec.clone().with("weight", weight)
        };
        Spec::combine("sum", self.terms.iter().map(weighted).collect())
    }

    /// The embedding, with its images of the training examples.
    pub(crate) fn into_applied(self) -> Applied<'static> {
        Applied {
            composite: self.composite,
            images: self.images,
        }
    }
}

/// For a default that looks at its kernels before it settles their shares.
impl ViewSum {
    /// The matrix of each kernel among the training examples, with the weight that gives it a
    /// variance of 1.
    pub(super) fn term_grams(&self) -> Result<Vec<Arc<dyn Gram>>> {
        let gram = |term: &KernelTerm| {
            let spec = term.spec.clone().with("weight", term.variance.recip());
            let kernel = Kernel::new(&Spec::combine("sum", vec![spec]))?;
            self.images.gram(&kernel, Precision::Double)
        };
        self.terms.iter().map(gram).collect()
    }

    /// The matrix of the whole sum among the training examples.
    pub(super) fn gram(&self) -> Result<Arc<dyn Gram>> {
        self.images
            .gram(&Kernel::new(&self.kernel())?, Precision::Double)
    }

    /// The same without the kernels that see a supervised view, which would flatter held-out scores.
    pub(super) fn label_free_gram(&self) -> Result<Arc<dyn Gram>> {
        let mut terms = self.kernel().terms().to_vec();
        terms.retain(|term| !self.composite.sees_labels(term));
        let kernel = Kernel::new(&Spec::combine("sum", terms))?;
        self.images.gram(&kernel, Precision::Double)
    }

    /// The share of each kernel.
    pub(super) fn shares(&self) -> Vec<f64> {
        self.terms.iter().map(|term| term.share).collect()
    }

    /// Gives the kernels these `shares`. One with a share of 0 is dropped, and so is a view that no
    /// kernel then sees. Some share must be positive.
    pub(super) fn reweigh(&mut self, shares: &[f64]) {
        for (term, &share) in self.terms.iter_mut().zip(shares) {
            term.share = share;
        }
        self.terms.retain(|term| term.share > 0.0);
        self.normalise_shares();
        for place in (0..self.spreads.len()).rev() {
            let view = &self.composite.terms[place].spec;
            if !self
                .terms
                .iter()
                .any(|term| Scope::of(&term.spec).sees(view))
            {
                self.composite.terms.remove(place);
                self.images.remove(place);
                self.sampled.remove(place);
                self.spreads.remove(place);
            }
        }
    }
}

/// The variance of a square matrix's examples in its feature space, E k(x, x) − E k(x, x′), unless
/// they are all equal.
fn variance(gram: &dyn Gram, run: &Run) -> Result<Option<f64>> {
    let (size, _) = gram.shape();
    let all: Vec<usize> = (0..size).collect();
    let matrix = gram::block(gram, &all, &all, run)?;
    let mean_diagonal = all.iter().map(|&i| matrix.row(i)[i]).sum::<f64>() / size as f64;
    let mean = matrix.values().iter().sum::<f64>() / (size * size) as f64;
    let variance = mean_diagonal - mean;
    Ok((variance > NEGLIGIBLE_VARIANCE * mean_diagonal.abs()).then_some(variance))
}
