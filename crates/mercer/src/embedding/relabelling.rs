//! A kernel's matrix under other labels. Only what a supervised view touches is computed again.

use std::sync::Arc;

use super::composite::Composite;
use super::images::Images;
use crate::data::{Inputs, Labels};
use crate::gram::{self, Combined, Gram};
use crate::kernel::Kernel;
use crate::{Precision, Result, Run, Spec};

/// A kernel among some examples, split by whether its terms depend on the labels.
pub(crate) struct Relabelling<'a> {
    composite: &'a Composite,
    images: &'a Images<'a>,
    /// The matrix of the terms that do not, if there are any.
    fixed: Option<Arc<dyn Gram>>,
    /// The terms that do, if there are any.
    supervised: Option<Kernel>,
    is_product: bool,
}

impl<'a> Relabelling<'a> {
    /// `images` are those of the examples under `composite`.
    pub(crate) fn new(
        composite: &'a Composite,
        images: &'a Images<'a>,
        kernel: &Kernel,
        run: &Run,
    ) -> Result<Self> {
        let sees_labels = |term: &Spec| composite.sees_labels(term);
        let (supervised, fixed): (Vec<Spec>, Vec<Spec>) =
            kernel.spec.leaves().iter().cloned().partition(sees_labels);
        let is_product = kernel.spec.name() == "product";
        let part = |terms: Vec<Spec>| {
            let name = if is_product { "product" } else { "sum" };
            let has_terms = !terms.is_empty();
            has_terms.then(|| Kernel::new(&Spec::combine(name, terms)))
        };
        let fixed = match part(fixed).transpose()? {
            Some(kernel) => {
                let gram = images.gram(&kernel, Precision::Double)?;
                Some(gram::keep(gram, true, run)?)
            }
            None => None,
        };
        Ok(Self {
            composite,
            images,
            fixed,
            supervised: part(supervised).transpose()?,
            is_product,
        })
    }

    /// The matrix among `inputs`, the examples, once the views have learned from `labels` alone.
    pub(crate) fn gram(&self, inputs: &Inputs, labels: Labels, run: &Run) -> Result<Arc<dyn Gram>> {
        let mut terms: Vec<_> = self.fixed.iter().map(|gram| (1.0, gram.clone())).collect();
        if let Some(kernel) = &self.supervised {
            let mut composite = self.composite.clone();
            composite.supervise(inputs, labels, run)?;
            let mut images = self.images.clone();
            for (place, view) in composite.terms.iter().enumerate() {
                if view.is_supervised {
                    let embedded = view.embedding.embed(view.input(inputs)?, None, run)?;
                    images.terms[place] = view.images(embedded, inputs.len(), inputs.len())?;
                }
            }
            terms.push((1.0, images.gram(kernel, Precision::Double)?));
        }
        Ok(Arc::new(Combined {
            terms,
            multiply: self.is_product,
        }))
    }
}
