//! Honest scores: all that is learned, from imputation and scaling to tuning, is learned without
//! the test examples.
//!
//! A [`Study`] is the data and options, which is trained and tested on the `folds` of a [`Plan`].
//! The `baselines` run on the same folds, and `permutation` runs them again with shuffled labels.

mod baselines;
mod folds;
mod permutation;
mod plan;
mod predictions;
mod protocol;
mod shuffle;
mod skill;
mod study;

pub use baselines::Baseline;
pub use permutation::PermutationTest;
pub use predictions::{Answers, PredictionTable};
pub use protocol::{Folds, Protocol};

use folds::Cutter;
use plan::Plan;
use study::Study;

use std::borrow::Cow;

use crate::audit::Audit;
use crate::data::Dataset;
use crate::metrics::Scores;
use crate::stage::Stage;
use crate::training::TrainingSet;
use crate::{Context, ErrorKind, Finding, Model, Options, Result, Run, Specs, audit, message};

/// How well the whole procedure of [`fit`](crate::fit) predicts, beside simple baselines on the
/// same examples.
#[derive(Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The scores of the model.
    pub scores: Scores,
    /// What `baseline` is.
    pub baseline_name: &'static str,
    /// The scores of the plainest baseline: bag means for bags, and otherwise a constant.
    pub baseline: Scores,
    /// What a user would try first, and `baseline` too, the strongest first.
    pub baselines: Vec<Baseline>,
    /// What each fold chose.
    pub choices: Vec<Specs>,
    /// The model of the first fold.
    pub model: Model,
    /// How the examples were held out, as in `5-fold cross-validation, stratified by label`.
    pub scheme: String,
    /// Whether the scaling and the views were learned once for all folds, without labels. `model` is
    /// then that of all the data.
    #[doc(hidden)]
    pub shares_kernel: bool,
    /// The test against shuffled labels, if it was asked for.
    pub permutation_test: Option<PermutationTest>,
    /// The scores with whole batches left out, if the data has several.
    pub batches_left_out: Option<Scores>,
    /// Reasons to doubt the scores.
    pub findings: Vec<Finding>,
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
    let protocol = Protocol {
        folds: Folds::Count(folds),
        repeats,
        ..Protocol::default()
    };
    evaluate_with(data, options, &protocol, context)
}

/// Fits on `data` and scores on `test`.
pub fn evaluate_on(
    data: &Dataset,
    test: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<Evaluation> {
    let protocol = Protocol {
        folds: Folds::TestSet(Box::new(test.clone())),
        ..Protocol::default()
    };
    evaluate_with(data, options, &protocol, context)
}

/// Scores the whole procedure on the folds of `protocol`.
pub fn evaluate_with(
    data: &Dataset,
    options: &Options,
    protocol: &Protocol,
    context: &Context,
) -> Result<Evaluation> {
    audit_and_evaluate(data, options, protocol, None, context)
}

/// As [`evaluate`] with 5 folds, for the report on a `model` that was fitted to `data` with
/// `options`. The folds take the model's own views and kernel, if no label chose those.
#[doc(hidden)]
pub fn evaluate_fitted(
    model: &Model,
    data: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<Evaluation> {
    audit_and_evaluate(data, options, &Protocol::default(), Some(model), context)
}

fn audit_and_evaluate(
    data: &Dataset,
    options: &Options,
    protocol: &Protocol,
    fitted: Option<&Model>,
    context: &Context,
) -> Result<Evaluation> {
    protocol.check()?;
    let run = &options.run(context);
    let mut study = Study::new(data, protocol.test_set(), options, run)?;
    context.install(|| {
        let findings = if protocol.may_regroup(data) {
            let Audit {
                findings,
                regrouped,
                ..
            } = Audit::of(&study.sides.data, study.task, run)?;
            if let Some(regrouped) = regrouped {
                study.sides.data = Cow::Owned(regrouped);
            }
            findings
        } else {
            audit::of_labels(&study.sides.data, study.task)?
        };
        evaluate_study(&study, protocol, fitted, findings, run)
    })
}

/// The evaluation of a `study` whose data has these `findings`.
fn evaluate_study(
    study: &Study,
    protocol: &Protocol,
    fitted: Option<&Model>,
    mut findings: Vec<Finding>,
    run: &Run,
) -> Result<Evaluation> {
    let data = &*study.sides.data;
    let test = study.sides.test.as_deref();
    let training_set = TrainingSet::new(data, study.task, &study.options)?;
    training_set.check_classes(test.is_none(), run)?;
    let rows = training_set.origins;
    let cutter = Cutter { data, rows, run };
    let plan = &Plan::new(cutter.cut(protocol)?, &cutter, test);
    let batch_scheme = cutter.by_batch().filter(|_| test.is_none());
    let batch_plan = batch_scheme.map(|scheme| Plan::new(scheme, &cutter, None));
    let permutations = protocol.permutations;
    let [modelling, comparing, leaving_batches_out, permuting] = run.stages([
        Stage::Train,
        Stage::Baseline,
        Stage::Train.only_if(batch_plan.is_some()),
        Stage::Train.only_if(permutations > 0),
    ]);
    if !protocol.may_regroup(data) {
        findings.extend(plan.duplicates(data, run)?);
    }
    // These come first, so that the user can stop a run that is not worth waiting for.
    run.report(&findings);

    let refitted = fitted.map(|model| study.cross_validate_on(model, plan, &modelling));
    let refitted = refitted.transpose()?.flatten();
    let shares_kernel = refitted.is_some();
    let trained = match refitted {
        Some(trained) => trained,
        None => study.cross_validate(plan, &modelling)?,
    };
    let scores = plan.score(trained.outcomes, study.goal);
    if test.is_some() {
        scores.warn_of_new_classes(&run.context);
    }
    let compared = baselines::compare(study, plan, &scores, &comparing)?;
    let batches_left_out = match batch_plan {
        Some(plan) => score_if_possible(study, &plan, &leaving_batches_out)?,
        None => None,
    };
    let permutation_test =
        permutation::test(study, plan, &cutter.rows, &scores, permutations, &permuting)?;

    let mut later_findings = Vec::from_iter(skill::no_skill(&scores, study.goal, run));
    later_findings.extend(trained.drift);
    run.report(&later_findings);
    findings.extend(later_findings);
    Ok(Evaluation {
        scores,
        baseline_name: compared.plainest_name,
        baseline: compared.plainest,
        baselines: compared.all,
        choices: trained.choices,
        model: trained.model,
        scheme: plan.description.clone(),
        shares_kernel,
        permutation_test,
        batches_left_out,
        findings,
    })
}

/// The scores on the folds of a second `plan`, which the first does not depend on.
fn score_if_possible(study: &Study, plan: &Plan, run: &Run) -> Result<Option<Scores>> {
    match study.cross_validate(plan, &run.quietly()) {
        Ok(trained) => Ok(Some(plan.score(trained.outcomes, study.goal))),
        Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
        Err(error) => {
            let folds = &plan.description;
            run.warn(message![
                "there is no score on {folds}: ",
                error.message().clone()
            ]);
            Ok(None)
        }
    }
}
