//! Prediction a block of examples at a time, so that its memory does not grow with their number.
//!
//! There are two sizes of block. Embedding has a cost for each call, so it takes many examples at
//! once. The functions are then evaluated on smaller blocks of those, since an SVM has a function
//! for each pair of classes.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::novelty::NoveltyCheck;
use super::{Extras, Model, Prediction};
use crate::data::{Dataset, Inputs, Matrix, pick};
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::gp::Posterior;
use crate::learner::{Calibration, Expansion};
use crate::novelty::NewExamples;
use crate::stage::Stage;
use crate::{Context, Result, Run};

/// The most examples that are embedded at once. More would save no time, and their images may be
/// many times as wide as they are.
const MOST_EMBEDDED: usize = 1 << 14;
/// Their images may take one part in this many of the budget.
const IMAGES_SHARE: usize = 4;
/// The copies of an example's features that are alive at once: scaled, embedded and packed.
const FEATURE_COPIES: usize = 4;

/// The predictions for consecutive blocks of examples, from [`Model::predict_blocks`]. The last one
/// has the findings. Nothing follows an error.
pub struct Blocks<'a> {
    model: &'a Model,
    data: &'a Dataset,
    extras: Extras,
    novelty: Option<NoveltyCheck<'a>>,
    run: Run,
    /// The most examples in one prediction.
    block_size: usize,
    /// The first example that has no prediction yet.
    next: usize,
    embedded: Option<Embedded>,
}

/// Some examples, as their kernel values with the support examples, and with their extras.
struct Embedded {
    examples: Range<usize>,
    gram: Arc<dyn Gram>,
    deviations: Option<Matrix>,
    novelty_p: Option<Vec<f64>>,
    /// The share of the progress bar for evaluating the functions on them.
    predicting: Run,
}

impl Model {
    /// As [`predict_with`](Self::predict_with), for one block of examples after another. Each comes
    /// with the places in `data` of its examples. Only one block's values are held at a time.
    pub fn predict_blocks<'a>(
        &'a self,
        data: &'a Dataset,
        extras: Extras,
        context: &Context,
    ) -> Result<Blocks<'a>> {
        Blocks::bare(self, data, &self.encoder.run(context)).with_extras(extras)
    }

    /// The bare prediction, with no check for drift.
    pub(crate) fn predict_in(&self, data: &Dataset, run: &Run) -> Result<Prediction> {
        Blocks::bare(self, data, run).join()
    }

    /// The whole prediction, whose findings are not reported yet.
    pub(crate) fn predict_with_extras(
        &self,
        data: &Dataset,
        extras: Extras,
        run: &Run,
    ) -> Result<Prediction> {
        Blocks::bare(self, data, run).with_extras(extras)?.join()
    }
}

impl<'a> Blocks<'a> {
    fn bare(model: &'a Model, data: &'a Dataset, run: &Run) -> Self {
        Self {
            model,
            data,
            extras: Extras::default(),
            novelty: None,
            run: run.clone(),
            block_size: Expansion::block_size(model.expansion.functions().len(), run),
            next: 0,
            embedded: None,
        }
    }

    /// The same with `extras`, and with a check for drift.
    fn with_extras(self, extras: Extras) -> Result<Self> {
        let check = |novelty| NoveltyCheck::new(self.model, novelty, self.data, &self.run);
        let novelty = self.model.novelty_for(extras)?.map(check);
        Ok(Self {
            extras,
            novelty,
            ..self
        })
    }

    /// All the blocks as one prediction.
    fn join(mut self) -> Result<Prediction> {
        let count = self.data.inputs.len();
        // All values are kept, so nothing is saved by evaluating few at a time.
        self.block_size = count;
        let (_, mut prediction) = self.predict_next()?;
        while self.next < count {
            prediction.append(self.predict_next()?.1);
        }
        Ok(prediction)
    }

    /// A Gaussian process's posterior, if its deviations are wanted.
    fn posterior(&self) -> Option<&'a Posterior> {
        match &self.model.head.calibration {
            Some(Calibration::Posterior(posterior)) if self.extras.intervals => Some(posterior),
            _ => None,
        }
    }

    /// The number of examples to embed at once.
    fn embedded_size(&self) -> usize {
        // Aligning a batch needs all of its examples. A posterior is factorised for each block, and
        // cuts smaller ones of its own.
        if self.data.batches().is_some() || self.posterior().is_some() {
            return self.data.inputs.len();
        }
        // An embedding without features stores a value for each support example.
        let values_of_term = |kept: &Inputs| match kept {
            Inputs::Dense(features) => FEATURE_COPIES * features.columns(),
            Inputs::Sparse(_) => 1,
            _ => kept.len(),
        };
        let values: usize = self.model.encoder.kept.iter().map(values_of_term).sum();
        let bytes = size_of::<f64>() * values.max(1);
        (self.run.memory() / IMAGES_SHARE / bytes).clamp(1, MOST_EMBEDDED)
    }

    fn embed_next(&mut self) -> Result<Embedded> {
        let count = self.data.inputs.len();
        let examples = self.next..count.min(self.next + self.embedded_size());
        let posterior = self.posterior();
        let solve = Stage::Solve.only_if(posterior.is_some());
        let run = self.run.steps(examples.clone(), count);
        let [embedding, solving, predicting] = run.stages([Stage::EmbedNew, solve, Stage::Predict]);
        let data = if examples.len() == count {
            Cow::Borrowed(self.data)
        } else {
            Cow::Owned(self.data.select(&Vec::from_iter(examples.clone())))
        };
        let encoder = &self.model.encoder;
        encoder.prepare(&data, &run, |inputs| {
            let (gram, diagonal) = if posterior.is_some() || self.novelty.is_some() {
                encoder.gram_and_diagonal(inputs, &embedding)?
            } else {
                (encoder.gram(inputs, &embedding)?, Vec::new())
            };
            let mut novelty_p = None;
            if let Some(check) = &mut self.novelty {
                let new = NewExamples {
                    inputs,
                    gram: &*gram,
                    diagonal: &diagonal,
                };
                novelty_p = check.measure(&new, examples.clone(), self.extras, &run.untracked())?;
            }
            let among_support = |run: &Run| encoder.among_support(run);
            let deviations =
                posterior.map(|it| it.deviations(&*gram, diagonal, among_support, &solving));
            Ok(Embedded {
                examples,
                deviations: deviations.transpose()?,
                gram,
                novelty_p,
                predicting,
            })
        })
    }

    fn predict_next(&mut self) -> Result<(Range<usize>, Prediction)> {
        let next = self.next;
        let embedded = match self.embedded.take() {
            Some(embedded) => embedded,
            None => self.embed_next().map_err(|error| match next {
                0 => error,
                _ => error.at(format!("counting from example {next}")),
            })?,
        };
        let Range { start: first, end } = embedded.examples;
        let examples = next..end.min(next + self.block_size);
        let places = examples.start - first..examples.end - first;
        let run = &embedded.predicting.steps(places.clone(), end - first);
        let columns = Vec::from_iter(places);

        let model = self.model;
        let decisions = model.expansion.evaluate(&*embedded.gram, &columns, run)?;
        for (example, values) in examples.clone().zip(decisions.iter()) {
            ensure!(
                values.iter().all(|value| value.is_finite()),
                "the model overflows on example {example}, which lies far outside the training data"
            );
        }
        let log_mixtures = model.log_mixtures(&decisions, self.data, next, run)?;
        let mut prediction =
            Prediction::new(model.head.clone(), decisions).with_log_mixtures(log_mixtures);
        prediction.deviations = embedded.deviations.as_ref().map(|all| all.select(&columns));
        prediction.novelty_p = embedded.novelty_p.as_ref().map(|all| pick(all, &columns));
        if examples.end == self.data.inputs.len() {
            prediction.findings = self
                .novelty
                .iter()
                .flat_map(NoveltyCheck::finding)
                .collect();
        }
        self.next = examples.end;
        self.embedded = Some(embedded).filter(|_| examples.end < end);
        Ok((examples, prediction))
    }
}

impl Iterator for Blocks<'_> {
    type Item = Result<(Range<usize>, Prediction)>;

    fn next(&mut self) -> Option<Self::Item> {
        let count = self.data.inputs.len();
        if self.next == count {
            return None;
        }
        let context = self.run.context.clone();
        let block = context.install(|| self.predict_next());
        match &block {
            Ok((_, prediction)) => self.run.report(prediction.findings()),
            Err(_) => self.next = count,
        }
        Some(block)
    }
}
