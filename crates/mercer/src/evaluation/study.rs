//! The data and options of an evaluation, and the training and testing of each fold.

use std::borrow::Cow;

use super::folds::Fold;
use super::plan::Plan;
use crate::data::{Dataset, Inputs, Targets, Task, pick};
use crate::error::ensure;
use crate::metrics::Outcomes;
use crate::model::Schema;
use crate::run::Meter;
use crate::scoring::{Goal, log_loss};
use crate::stage::Stage;
use crate::training::{Preparation, Refit, Refitter, train};
use crate::{Error, Extras, Finding, Model, Options, Prediction, Result, Run, Specs, setting};

/// The examples that folds are cut from.
#[derive(Clone)]
pub(super) struct Sides<'a> {
    pub(super) data: Cow<'a, Dataset>,
    /// If there is a test set, all of `data` trains, and all of this is tested.
    pub(super) test: Option<Cow<'a, Dataset>>,
}

impl Sides<'_> {
    /// The data, and then the test set if there is one.
    pub(super) fn both(&self) -> impl Iterator<Item = &Dataset> {
        std::iter::once(&*self.data).chain(self.test.as_deref())
    }

    /// `work` of the inputs of [`both`](Self::both), with their columns in one order.
    pub(super) fn each<T>(&self, work: impl Fn(&Inputs) -> Result<T>) -> Result<Vec<T>> {
        let schema = Schema::of(&self.data);
        self.both()
            .map(|side| work(&*schema.conform(side)?))
            .collect()
    }

    /// The same labels, weights, groups and batches, with other `inputs` for [`both`](Self::both).
    pub(super) fn with_inputs(&self, inputs: Vec<Inputs>) -> Result<Sides<'static>> {
        let mut sides = Vec::new();
        for (side, inputs) in self.both().zip(inputs) {
            sides.push(Cow::Owned(Dataset {
                targets: side.targets.clone(),
                weights: side.weights.clone(),
                groups: side.groups.clone(),
                batches: side.batches.clone(),
                ..Dataset::new(inputs)?
            }));
        }
        let data = sides.remove(0);
        Ok(Sides {
            data,
            test: sides.pop(),
        })
    }

    /// The training and the test examples of `fold`, prepared by what the former show.
    pub(super) fn cut(&self, fold: &Fold) -> [Cow<'_, Dataset>; 2] {
        if let Some(test) = &self.test {
            return [Cow::Borrowed(&self.data), Cow::Borrowed(test)];
        }
        let training = self.data.select(&fold.train);
        let preparation = Preparation::learn(&training);
        [training, self.data.select(&fold.test)].map(|side| Cow::Owned(preparation.apply(side)))
    }
}

/// Data and options whose task, classes and class of interest are fixed, so that every fold has the
/// same.
pub(super) struct Study<'a> {
    pub(super) sides: Sides<'a>,
    pub(super) options: Options,
    pub(super) task: Task,
    pub(super) goal: Goal,
}

/// What came of all the folds.
pub(super) struct Trained {
    /// Models can be large, so only the first is kept.
    pub(super) model: Model,
    pub(super) outcomes: Vec<Outcomes>,
    pub(super) choices: Vec<Specs>,
    /// Only a test set can drift. Folds that follow batches or time are meant to differ.
    pub(super) drift: Vec<Finding>,
}

impl<'a> Study<'a> {
    pub(super) fn new(
        data: &Dataset,
        test: Option<&'a Dataset>,
        options: &Options,
        run: &Run,
    ) -> Result<Self> {
        options.check()?;
        let task = options.task_for(data, run)?;
        let (learner, _) = options.learner_for(task, false)?;
        ensure!(
            task != Task::Describe,
            usage: "`{}` learns without labels, so it has no score; \
                    use fit, then predict on examples labelled 1 and -1",
            learner.name
        );
        ensure!(
            test.is_none_or(|test| test.targets().is_some()),
            [
                "the test data has no labels to score against; name their column with ",
                setting("label")
            ]
        );
        let targets = data.targets().map(|targets| targets.for_task(task));
        let data = Dataset {
            targets: targets.transpose()?,
            ..data.clone()
        };
        let goal = options.goal(task, data.targets(), &data.weights_or_ones())?;
        let positive = match (data.targets(), goal.positive) {
            (Some(Targets::Classes { names, .. }), Some(class)) => Some(names[class].clone()),
            _ => None,
        };
        let needs_probabilities = options.metric.as_deref() == Some(log_loss::SCORER.name);
        let options = Options {
            task: Some(task),
            positive,
            calibrate: options.calibrate || needs_probabilities,
            ..options.clone()
        };
        let sides = Sides {
            data: Cow::Owned(data),
            test: test.map(Cow::Borrowed),
        };
        Ok(Self {
            sides,
            options,
            task,
            goal,
        })
    }

    /// What `refitter` makes of one `fold`, when each example has the label of its entry in `sources`.
    pub(super) fn refit(
        &self,
        refitter: &Refitter,
        fold: &Fold,
        sources: &[usize],
        run: &Run,
    ) -> Result<(Specs, Outcomes)> {
        let data = &self.sides.data;
        let Refit {
            specs,
            prediction,
            standardiser,
        } = refitter.fit(&fold.train, &fold.test, sources, run)?;
        let targets = labels_of(data)?.select(&pick(sources, &fold.test));
        let weights = pick(&data.weights_or_ones(), &fold.test);
        let outcomes = Outcomes::of_prediction(
            &prediction,
            standardiser.as_ref(),
            &targets,
            weights,
            &run.context,
        )?;
        Ok((specs, outcomes))
    }

    /// As [`cross_validate`](Self::cross_validate), on the kernel of a `model` of all the data.
    /// `None` if that would leak labels.
    pub(super) fn cross_validate_on(
        &self,
        model: &Model,
        plan: &Plan,
        run: &Run,
    ) -> Result<Option<Trained>> {
        let data = &self.sides.data;
        let own_labels: Vec<usize> = (0..data.inputs.len()).collect();
        Refitter::with_kernel_of(model, data, &self.options, run, &|refitter, run| {
            let meter = Meter::new(run, "cross-validating", plan.folds.len());
            let mut trained = Trained {
                model: model.clone(),
                outcomes: Vec::new(),
                choices: Vec::new(),
                drift: Vec::new(),
            };
            for fold in &plan.folds {
                let (specs, outcomes) =
                    self.refit(refitter, fold, &own_labels, &run.untracked().quietly())?;
                trained.choices.push(specs);
                trained.outcomes.push(outcomes);
                meter.add(1)?;
            }
            Ok(trained)
        })
    }

    /// Trains and tests on each fold of `plan`.
    pub(super) fn cross_validate(&self, plan: &Plan, run: &Run) -> Result<Trained> {
        let count = plan.folds.len();
        let run_fold = |place: usize| {
            let fold = &plan.folds[place];
            let [training, test] = self.sides.cut(fold);
            let run = &run.steps(place..place + 1, count);
            if self.sides.test.is_some() {
                return Tested::watching_for_drift(&training, &test, &self.options, run);
            }
            Tested::new(&training, &test, &self.options, run)
                .map_err(|error| error.at(format!("in fold {} of {count}", place + 1)))
        };
        let first = run_fold(0)?;
        let mut trained = Trained {
            choices: vec![specs_of(&first.model)],
            drift: first.prediction.findings().to_vec(),
            model: first.model,
            outcomes: vec![first.outcomes],
        };
        for place in 1..count {
            let tested = run_fold(place)?;
            trained.choices.push(specs_of(&tested.model));
            trained.outcomes.push(tested.outcomes);
        }
        Ok(trained)
    }
}

pub(super) fn labels_of(data: &Dataset) -> Result<&Targets> {
    data.targets()
        .ok_or_else(|| Error::data("the data has no labels"))
}

fn specs_of(model: &Model) -> Specs {
    Specs {
        embedding: model.embedding(),
        kernel: model.kernel().clone(),
        learner: model.learner().clone(),
    }
}

/// A model, and what it made of examples that it was not trained on.
pub(super) struct Tested {
    model: Model,
    prediction: Prediction,
    pub(super) outcomes: Outcomes,
}

impl Tested {
    pub(super) fn new(
        training: &Dataset,
        test: &Dataset,
        options: &Options,
        run: &Run,
    ) -> Result<Self> {
        Self::with(&Model::predict_in, training, test, options, run)
    }

    /// The same, with a prediction that may have the finding `drift`.
    fn watching_for_drift(
        training: &Dataset,
        test: &Dataset,
        options: &Options,
        run: &Run,
    ) -> Result<Self> {
        let predict = |model: &Model, test: &Dataset, run: &Run| {
            model.predict_with_extras(test, Extras::default(), run)
        };
        Self::with(&predict, training, test, options, run)
    }

    fn with(
        predict: &dyn Fn(&Model, &Dataset, &Run) -> Result<Prediction>,
        training: &Dataset,
        test: &Dataset,
        options: &Options,
        run: &Run,
    ) -> Result<Self> {
        let [fitting, predicting] = run.stages([Stage::Train, Stage::Predict]);
        let model = train(training, options, &fitting)?;
        let prediction = predict(&model, test, &predicting)?;
        let standardiser = model.history.standardiser.as_ref();
        let weights = test.weights_or_ones();
        let outcomes = Outcomes::of_prediction(
            &prediction,
            standardiser,
            labels_of(test)?,
            weights,
            &run.context,
        )?;
        Ok(Self {
            model,
            prediction,
            outcomes,
        })
    }
}
