//! Honest scores: everything that is learned, scaling and tuning included, is learned without the test examples.

use crate::data::{Dataset, Kind, Matrix, Targets, Task};
use crate::error::ensure;
use crate::metrics::{Outcomes, Scores};
use crate::random::Random;
use crate::training::{Preparation, TrainingSet, train};
use crate::{Context, Model, Options, Result, Run, Spec, select};

/// How well the whole procedure of [`fit`](crate::fit) predicts, beside a simple baseline on the same examples.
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

/// The three choices behind a model, each with every parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Specs {
    /// The embedding.
    pub embedding: Spec,
    /// The kernel.
    pub kernel: Spec,
    /// The learner.
    pub learner: Spec,
}

/// Nested cross-validation with `folds` outer folds, cut anew `repeats` times. Folds are stratified, and never split a
/// group. With fewer groups than folds, each group is a fold.
pub fn evaluate(
    data: &Dataset,
    options: &Options,
    folds: usize,
    repeats: usize,
    context: &Context,
) -> Result<Evaluation> {
    ensure!(folds >= 2 && repeats >= 1, usage: "cross-validation needs at least 2 folds and 1 repeat");
    let run = &options.run(context);
    let (data, options) = settle(data, options, run)?;
    let task = options.task.unwrap_or(Task::Classify);
    let examples = TrainingSet::new(&data, task, &options)?;
    examples.check_classes(true, run)?;
    let (mut random, rows) = (Random::new(run.seed, "evaluation"), &examples.origins);
    let splits: Vec<_> = (0..repeats)
        .flat_map(|_| select::splits(rows, data.targets(), data.groups(), folds, &mut random))
        .collect();
    ensure!(
        !splits.is_empty(),
        "there is only one example or group, so nothing can be held out; add more, or use --test"
    );
    if splits.len() < folds * repeats {
        run.note(format!(
            "using {} folds, as there are no more examples or groups",
            splits.len() / repeats
        ));
    }
    context.install(|| {
        let fold = |(place, split): (usize, &select::Split)| {
            let run = run.part(
                place as f64 / splits.len() as f64,
                (place + 1) as f64 / splits.len() as f64,
            );
            let training = data.select(&split.train);
            let preparation = Preparation::learn(&training);
            let fold = Fold::new(
                &preparation.apply(training),
                &preparation.apply(data.select(&split.test)),
                &options,
                &run,
            );
            let mut fold = fold
                .map_err(|error| error.at(format!("in fold {} of {}", place + 1, splits.len())))?;
            fold.outcomes
                .iter_mut()
                .for_each(|outcomes| outcomes.examples.clone_from(&split.test));
            fold.model.take_if(|_| place > 0);
            Ok(fold)
        };
        gather(splits.iter().enumerate().map(fold).collect::<Result<_>>()?)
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
    let (data, options) = settle(data, options, run)?;
    ensure!(
        test.targets().is_some(),
        "the test data has no labels to score against; name their column with --label"
    );
    if let (Some(trained), Some(tested)) = (data.groups(), test.groups()) {
        let trained: rustc_hash::FxHashSet<&String> = trained.iter().collect();
        if let Some(group) = tested.iter().find(|group| trained.contains(group)) {
            run.warn(format!(
                "group `{group}` is in both the training and the test data, so the score may be optimistic"
            ));
        }
    }
    let evaluation = context.install(|| gather(vec![Fold::new(&data, test, &options, run)?]))?;
    evaluation.scores.warn_of_new_classes(context);
    Ok(evaluation)
}

/// Fixes the task and the classes once, so that every fold has the same.
fn settle(data: &Dataset, options: &Options, run: &Run) -> Result<(Dataset, Options)> {
    options.check()?;
    let (learner, _) = options.learner_for(data, run)?;
    ensure!(learner.task != Task::Describe, usage: "`{}` learns without labels, so it has no score; use fit, then predict on examples labelled 1 and -1", learner.name);
    let targets = data
        .targets()
        .map(|targets| targets.for_task(learner.task))
        .transpose()?;
    Ok((
        Dataset {
            targets,
            ..data.clone()
        },
        Options {
            task: Some(learner.task),
            ..options.clone()
        },
    ))
}

struct Fold {
    /// Those of the model and of the baseline.
    outcomes: [Outcomes; 2],
    baseline_name: &'static str,
    choice: Specs,
    model: Option<Model>,
}

impl Fold {
    fn new(data: &Dataset, test: &Dataset, options: &Options, run: &Run) -> Result<Self> {
        let outcomes = |options: &Options, run: &Run| {
            let model = train(data, options, &run.part(0.0, 0.95))?;
            let prediction = model.predict_in(test, &run.part(0.95, 1.0))?;
            let mut outcomes =
                Outcomes::new(test, &prediction.classes(), prediction.scores().clone())?;
            outcomes.probabilities = prediction.probabilities(&run.context).ok();
            Ok((outcomes, model))
        };
        let (own, model) = outcomes(options, &run.part(0.0, 0.8))?;
        let (baseline_name, baseline) = match data.inputs.kind() {
            // The user's parameters were meant for their own embedding, so the baseline tunes its own.
            Kind::Distribution | Kind::Histogram => {
                let means = Options {
                    embedding: Some(Spec::new("mean").with("base", "linear")),
                    kernel: None,
                    learner: Some(Spec::new(model.learner().name())),
                    calibrate: false,
                    ..options.clone()
                };
                (
                    "bag means",
                    outcomes(&means, &run.part(0.8, 1.0).quietly())?.0,
                )
            }
            _ => constant(data, test)?,
        };
        let choice = Specs {
            embedding: model.embedding(),
            kernel: model.kernel().clone(),
            learner: model.learner().clone(),
        };
        Ok(Self {
            outcomes: [own, baseline],
            baseline_name,
            choice,
            model: Some(model),
        })
    }
}

/// The best prediction that ignores the inputs.
fn constant(data: &Dataset, test: &Dataset) -> Result<(&'static str, Outcomes)> {
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let (name, classes, scores) = match data.targets() {
        Some(Targets::Classes { names, codes }) => {
            let mut totals = vec![0.0; names.len()];
            codes
                .iter()
                .enumerate()
                .for_each(|(row, &code)| totals[code] += weight(row));
            (
                "commonest class",
                names.iter().map(String::as_str).collect(),
                totals,
            )
        }
        Some(Targets::Values(values)) => {
            let mean = |target: usize| {
                crate::stats::moments(
                    values
                        .iter()
                        .enumerate()
                        .map(|(row, y)| (y[target], weight(row))),
                )
                .0
            };
            (
                "training mean",
                Vec::new(),
                (0..values.columns()).map(mean).collect(),
            )
        }
        _ => return Err(crate::Error::data("the data has no labels")),
    };
    Ok((
        name,
        Outcomes::new(
            test,
            &classes,
            Matrix::from_fn(test.inputs.len(), scores.len(), |_, k| scores[k]),
        )?,
    ))
}

fn gather(mut folds: Vec<Fold>) -> Result<Evaluation> {
    let model = folds[0]
        .model
        .take()
        .ok_or_else(|| crate::Error::data("no model was fitted"))?;
    let (baseline_name, choices) = (
        folds[0].baseline_name,
        folds.iter().map(|fold| fold.choice.clone()).collect(),
    );
    let (own, baseline) = folds.into_iter().map(|fold| fold.outcomes.into()).unzip();
    Ok(Evaluation {
        scores: Scores::of_folds(own),
        baseline_name,
        baseline: Scores::of_folds(baseline),
        choices,
        model,
    })
}
