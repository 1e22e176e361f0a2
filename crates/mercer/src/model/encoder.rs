//! The part of a model that turns new examples into kernel values against the stored ones.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::data::{Dataset, Inputs, Kind};
use crate::embedding::Composite;
use crate::error::ensure;
use crate::gram::{Gram, Measure};
use crate::kernel::Kernel;
use crate::scaler::Scaler;
use crate::{Context, Error, Precision, Result, Run};

/// The form of the training data, which new data must match.
#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub(crate) kind: Kind,
    /// The number of value columns; 0 for sparse vectors and for data that has none.
    pub(crate) width: usize,
    pub(crate) columns: Option<Vec<String>>,
    /// The names of the inputs, if there are several.
    pub(crate) inputs: Vec<String>,
    pub(crate) recipe: BTreeMap<String, String>,
}

impl Schema {
    pub(crate) fn of(data: &Dataset) -> Self {
        let inputs = match &data.inputs {
            Inputs::Named(parts) => parts.iter().map(|part| part.0.clone()).collect(),
            _ => Vec::new(),
        };
        Self {
            kind: data.inputs.kind(),
            width: data.inputs.width(),
            columns: data.columns.clone(),
            inputs,
            recipe: data.recipe.clone(),
        }
    }

    /// The examples of `data` in this form. Columns are matched by name if both sides have names.
    pub(crate) fn conform<'a>(&self, data: &'a Dataset) -> Result<Cow<'a, Inputs>> {
        let (inputs, kind, width) = (&data.inputs, data.inputs.kind(), data.inputs.width());
        let measures = |kind| matches!(kind, Kind::Distribution | Kind::Histogram);
        let same = kind == self.kind;
        ensure!(
            same || (measures(kind) && measures(self.kind)),
            "the model takes {} data, but this is {kind} data; set --kind",
            self.kind
        );
        match (inputs, &self.columns, &data.columns) {
            (Inputs::Named(parts), ..) if !parts.iter().map(|part| &part.0).eq(&self.inputs) => {
                let find = |name: &String| parts.iter().find(|part| part.0 == *name).cloned();
                let missing = || {
                    Error::data(format!(
                        "the model needs the inputs {}",
                        self.inputs.join(", ")
                    ))
                };
                return Ok(Cow::Owned(Inputs::Named(
                    self.inputs
                        .iter()
                        .map(find)
                        .collect::<Option<_>>()
                        .ok_or_else(missing)?,
                )));
            }
            (Inputs::Sparse(sparse), ..) if self.width > 0 => {
                let (last, known) = (sparse.width().saturating_sub(1), self.width);
                ensure!(
                    last < known,
                    "the vectors use index {last}, but the model has {known} features, counted from 0"
                );
                return Ok(Cow::Owned(Inputs::Dense(sparse.to_dense(known))));
            }
            (_, Some(wanted), Some(given))
                if same && wanted != given && self.width > 0 && width > 0 =>
            {
                let place = |name: &String| {
                    let missing = || {
                        Error::data(format!(
                            "the model needs the column `{name}`, but the data has {}",
                            given.join(", ")
                        ))
                    };
                    given
                        .iter()
                        .position(|other| other == name)
                        .ok_or_else(missing)
                };
                let places = wanted.iter().map(place).collect::<Result<Vec<_>>>()?;
                ensure!(
                    inputs.table().is_some(),
                    "the columns must come in the model's order: {}",
                    wanted.join(", ")
                );
                return Ok(Cow::Owned(
                    inputs.map_table(|table, _| table.select_columns(&places)),
                ));
            }
            _ => {}
        }
        ensure!(
            self.width == 0 || width == self.width,
            "the data has {width} features, but the model is expecting {}",
            self.width
        );
        Ok(Cow::Borrowed(inputs))
    }
}

pub(crate) struct Encoder {
    pub(crate) schema: Schema,
    pub(crate) scaler: Scaler,
    pub(crate) composite: Composite,
    pub(crate) kernel: Kernel,
    /// What each term of the embedding keeps of the support examples, already scaled.
    pub(crate) kept: Vec<Inputs>,
    /// That of the embedding, and that of explicit vectors' tiles.
    pub(crate) precision: (Precision, Precision),
    pub(crate) seed: u64,
}

impl Encoder {
    pub(crate) fn run(&self, context: &Context) -> Run {
        Run::new(context, self.precision.0, self.seed)
    }

    /// Calls `work` with the examples of `data` as the embedding takes them.
    pub(crate) fn prepare<T>(
        &self,
        data: &Dataset,
        work: impl FnOnce(&Inputs) -> Result<T>,
    ) -> Result<T> {
        work(&*self.scaler.apply(&*self.schema.conform(data)?)?)
    }

    /// The kernel between the support examples, as rows, and prepared `inputs`.
    pub(crate) fn gram(&self, inputs: &Inputs, run: &Run) -> Result<Arc<dyn Gram>> {
        self.composite
            .embed_new(&self.kept, inputs, run)?
            .gram(&self.kernel, self.precision.1)
    }

    /// As [`gram`](Self::gram), with the kernel between each of `inputs` and itself.
    pub(crate) fn gram_and_own(
        &self,
        inputs: &Inputs,
        run: &Run,
    ) -> Result<(Arc<dyn Gram>, Vec<f64>)> {
        let (images, spec) = (
            self.composite.embed_new(&self.kept, inputs, run)?,
            &self.kernel.spec,
        );
        let multiply = spec.name() == "product";
        let mut own = vec![f64::from(multiply); inputs.len()];
        for (term, formula) in spec.leaves().iter().zip(&self.kernel.terms) {
            let weight = term.value_or("weight", 1.0)?;
            for (own, norm) in own.iter_mut().zip(images.norms(term.get("input"))?.1) {
                let value = weight
                    * formula.function.at(if formula.measure == Measure::Dot {
                        norm
                    } else {
                        0.0
                    });
                *own = if multiply { *own * value } else { *own + value };
            }
        }
        Ok((images.gram(&self.kernel, self.precision.1)?, own))
    }

    /// The kernel among the support examples.
    pub(crate) fn among_support(&self, run: &Run) -> Result<Arc<dyn Gram>> {
        ensure!(
            self.schema.kind != Kind::Precomputed,
            usage: "a model of precomputed values does not keep them; use `inner_products` with its training data"
        );
        self.composite
            .embed_kept(&self.kept, run)?
            .gram(&self.kernel, self.precision.1)
    }
}
