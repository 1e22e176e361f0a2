//! Honest scores: all that is learned, from imputation and scaling to tuning, is learned without
//! the test examples.

use rustc_hash::FxHashSet;

use crate::data::{Dataset, Kind, Matrix, Targets, Task};
use crate::error::ensure;
use crate::metrics::{Outcomes, Scores};
use crate::random::Random;
use crate::select::{self, Split};
use crate::stage::Stage;
use crate::stats::moments;
use crate::training::{Preparation, TrainingSet, train};
use crate::{Context, Error, Model, Options, Result, Run, Spec, Specs, setting};

/// How well the whole procedure of [`fit`](crate::fit) predicts, beside a simple baseline on the
/// same examples.
#[derive(Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The scores of the model.
    pub scores: Scores,
    /// What the baseline is.
    pub baseline_name: &'static str,
    /// The scores of the baseline.
    pub baseline: Scores,
    /// What each fold chose.
    pub choices: Vec<Specs>,
    /// The model of the first fold.
    pub model: Model,
}

/// Nested cross-validation with `folds` outer folds, cut anew `repeats` times. Folds are
/// stratified, and never split a group. With fewer groups than folds, each group is a fold.
pub fn evaluate(
    data: &Dataset,
    options: &Options,
    folds: usize,
    repeats: usize,
    context: &Context,
) -> Result<Evaluation> {
    ensure!(
        folds >= 2 && repeats >= 1,
        usage: "cross-validation needs at least 2 folds and 1 repeat"
    );
    let run = &options.run(context);
    let study = Study::new(data, options, run)?;
    let splits = study.splits(folds, repeats, run)?;
    context.install(|| {
        let count = splits.len();
        let run_fold = |place: usize| {
            let fold = study.hold_out(&splits[place], &run.steps(place..place + 1, count));
            fold.map_err(|error| error.at(format!("in fold {} of {count}", place + 1)))
        };
        // Models can be large, so only the first is kept.
        let (first_model, first_fold) = run_fold(0)?;
        let mut folds = vec![first_fold];
        for place in 1..count {
            let (_, fold) = run_fold(place)?;
            folds.push(fold);
        }
        Ok(Evaluation::new(first_model, folds))
    })
}

/// Fits on `data` and scores on `test`.
pub fn evaluate_on(
    data: &Dataset,
    test: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<Evaluation> {
    let run = &options.run(context);
    let study = Study::new(data, options, run)?;
    ensure!(
        test.targets().is_some(),
        [
            "the test data has no labels to score against; name their column with ",
            setting("label")
        ]
    );
    if let (Some(trained), Some(tested)) = (data.groups(), test.groups()) {
        let trained: FxHashSet<&String> = trained.iter().collect();
        if let Some(group) = tested.iter().find(|group| trained.contains(group)) {
            run.warn(format!(
                "group `{group}` is in both the training and the test data, \
                 so the score may be optimistic"
            ));
        }
    }
    let (model, fold) = context.install(|| Fold::new(&study.data, test, &study.options, run))?;
    let evaluation = Evaluation::new(model, vec![fold]);
    evaluation.scores.warn_of_new_classes(context);
    Ok(evaluation)
}

impl Evaluation {
    /// There is at least one fold.
    fn new(model: Model, folds: Vec<Fold>) -> Self {
        let baseline_name = folds[0].baseline.name;
        let mut outcomes = Vec::new();
        let mut baselines = Vec::new();
        let mut choices = Vec::new();
        for fold in folds {
            outcomes.push(fold.outcomes);
            baselines.push(fold.baseline.outcomes);
            choices.push(fold.choice);
        }
        Self {
            scores: Scores::of_folds(outcomes),
            baseline_name,
            baseline: Scores::of_folds(baselines),
            choices,
            model,
        }
    }
}

/// Data and options whose task and classes are fixed, so that every fold has the same.
struct Study {
    data: Dataset,
    options: Options,
    task: Task,
}

impl Study {
    fn new(data: &Dataset, options: &Options, run: &Run) -> Result<Self> {
        options.check()?;
        let (learner, _) = options.learner_for(data, run)?;
        let task = learner.task;
        ensure!(
            task != Task::Describe,
            usage: "`{}` learns without labels, so it has no score; \
                    use fit, then predict on examples labelled 1 and -1",
            learner.name
        );
        let targets = data.targets().map(|targets| targets.for_task(task));
        let data = Dataset {
            targets: targets.transpose()?,
            ..data.clone()
        };
        let options = Options {
            task: Some(task),
            ..options.clone()
        };
        Ok(Self {
            data,
            options,
            task,
        })
    }

    /// The outer folds, over the examples that have a weight. There is at least one.
    fn splits(&self, folds: usize, repeats: usize, run: &Run) -> Result<Vec<Split>> {
        let data = &self.data;
        let training_set = TrainingSet::new(data, self.task, &self.options)?;
        training_set.check_classes(true, run)?;
        let rows = &training_set.origins;
        let random = &mut Random::new(run.seed, "evaluation");
        let mut splits = Vec::new();
        for _ in 0..repeats {
            splits.extend(select::splits(
                rows,
                data.targets(),
                data.groups(),
                folds,
                random,
            ));
        }
        ensure!(
            !splits.is_empty(),
            [
                "there is only one example or group, so nothing can be held out; add more, or use ",
                setting("test")
            ]
        );
        let folds_cut = splits.len() / repeats;
        if folds_cut < folds {
            run.note(format!(
                "using {folds_cut} folds, as there are no more examples or groups"
            ));
        }
        Ok(splits)
    }

    /// Prepares and trains on one side of `split`, and tests on the other.
    fn hold_out(&self, split: &Split, run: &Run) -> Result<(Model, Fold)> {
        let training = self.data.select(&split.train);
        let preparation = Preparation::learn(&training);
        let training = preparation.apply(training);
        let test = preparation.apply(self.data.select(&split.test));
        let (model, mut fold) = Fold::new(&training, &test, &self.options, run)?;
        fold.outcomes.examples.clone_from(&split.test);
        fold.baseline.outcomes.examples.clone_from(&split.test);
        Ok((model, fold))
    }
}

/// What came of one fold.
struct Fold {
    outcomes: Outcomes,
    baseline: Baseline,
    choice: Specs,
}

struct Baseline {
    name: &'static str,
    outcomes: Outcomes,
}

impl Fold {
    fn new(
        training: &Dataset,
        test: &Dataset,
        options: &Options,
        run: &Run,
    ) -> Result<(Model, Self)> {
        let has_means = matches!(training.inputs.kind(), Kind::Distribution | Kind::Histogram);
        let [modelling, comparing] = run.stages([Stage::Train, Stage::Baseline.only_if(has_means)]);
        let (model, outcomes) = train_and_test(training, test, options, &modelling)?;
        let baseline = if has_means {
            Baseline::bag_means(training, test, options, model.learner(), &comparing)?
        } else {
            Baseline::constant(training, test)?
        };
        let choice = Specs {
            embedding: model.embedding(),
            kernel: model.kernel().clone(),
            learner: model.learner().clone(),
        };
        let fold = Self {
            outcomes,
            baseline,
            choice,
        };
        Ok((model, fold))
    }
}

fn train_and_test(
    training: &Dataset,
    test: &Dataset,
    options: &Options,
    run: &Run,
) -> Result<(Model, Outcomes)> {
    let [fitting, predicting] = run.stages([Stage::Train, Stage::Predict]);
    let model = train(training, options, &fitting)?;
    let prediction = model.predict_in(test, &predicting)?;
    let mut outcomes = Outcomes::new(test, &prediction.classes(), prediction.scores().clone())?;
    outcomes.probabilities = prediction.probabilities(&run.context).ok();
    Ok((model, outcomes))
}

impl Baseline {
    /// The same `learner` on each example's mean point.
    fn bag_means(
        training: &Dataset,
        test: &Dataset,
        options: &Options,
        learner: &Spec,
        run: &Run,
    ) -> Result<Self> {
        // The user's parameters were meant for their embedding, so the baseline tunes its own.
        let options = Options {
            embedding: Some(Spec::new("mean").with("base", "linear")),
            kernel: None,
            learner: Some(Spec::new(learner.name())),
            calibrate: false,
            ..options.clone()
        };
        let (_, outcomes) = train_and_test(training, test, &options, &run.quietly())?;
        let name = "bag means";
        Ok(Self { name, outcomes })
    }

    /// The best prediction that ignores the inputs.
    fn constant(training: &Dataset, test: &Dataset) -> Result<Self> {
        let weights = training.weights_or_ones();
        let always =
            |scores: &[f64]| Matrix::from_fn(test.inputs.len(), scores.len(), |_, k| scores[k]);
        match training.targets() {
            Some(Targets::Classes { names, codes }) => {
                let mut totals = vec![0.0; names.len()];
                for (&class, weight) in codes.iter().zip(&weights) {
                    totals[class] += weight;
                }
                let classes: Vec<&str> = names.iter().map(String::as_str).collect();
                Ok(Self {
                    name: "commonest class",
                    outcomes: Outcomes::new(test, &classes, always(&totals))?,
                })
            }
            Some(Targets::Values(values)) => {
                let mut means = Vec::new();
                for target in 0..values.columns() {
                    let labels = values.iter().map(|row| row[target]);
                    let (mean, _) = moments(labels.zip(weights.iter().copied()));
                    means.push(mean);
                }
                Ok(Self {
                    name: "training mean",
                    outcomes: Outcomes::new(test, &[], always(&means))?,
                })
            }
            _ => Err(Error::data("the data has no labels")),
        }
    }
}
