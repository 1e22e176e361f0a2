//! What a user would try before a kernel machine, scored on the same folds.

mod forest;
mod method;
mod summaries;

use std::borrow::Cow;

use method::Method;
use summaries::{Clusters, Summaries};

use super::plan::Plan;
use super::study::{Sides, Study};
use crate::data::{Dataset, Inputs, Kind, Matrix, Task};
use crate::metrics::{Scores, sign, title, written};
use crate::{ErrorKind, Options, Rank, Result, Run, Spec, message};

const BAG_MEANS: &str = "bag means";
/// A linear model of a narrow table needs few landmarks, but rare categories need some to spare.
const LEAST_LINEAR_RANK: usize = 512;

/// A simple method's scores on the folds of an evaluation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baseline {
    /// What it is, such as `forest on quantiles`.
    pub name: String,
    /// Its scores, with the same main metric as the model's.
    pub scores: Scores,
    /// The 95% interval `[low, high]` for the model's main metric less this one's, unless the
    /// examples are too few.
    pub difference: Option<[f64; 2]>,
}

impl super::Evaluation {
    /// Whether the model beat the strongest baseline, in a sentence.
    pub fn verdict(&self) -> String {
        let metric = &self.scores.metrics[0];
        let Some(Baseline {
            name,
            difference: Some(difference),
            ..
        }) = self.baselines.first()
        else {
            return "There are too few examples to tell Mercer from a baseline.".into();
        };
        let sign = sign(metric.name);
        let outcome = if difference.iter().all(|end| sign * end > 0.0) {
            "Mercer beat"
        } else if difference.iter().all(|end| sign * end < 0.0) {
            "Mercer lost to"
        } else {
            "Mercer did not clearly beat"
        };
        let [low, high] = difference.map(|end| written(metric.name, end));
        format!(
            "{outcome} the strongest baseline, {name}: the difference in {} is between {low} and {high}.",
            title(metric.name)
        )
    }
}

pub(super) struct Compared {
    pub(super) plainest_name: &'static str,
    pub(super) plainest: Scores,
    /// The strongest first.
    pub(super) all: Vec<Baseline>,
}

/// A method, and the examples in the form that it takes.
struct Contender<'a> {
    name: String,
    method: Method,
    sides: Sides<'a>,
}

/// Scores every baseline that suits the study, beside the model's `scores` with its `learner`.
pub(super) fn compare(
    study: &Study,
    plan: &Plan,
    scores: &Scores,
    learner: &Spec,
    run: &Run,
) -> Result<Compared> {
    let quiet = &run.quietly();
    let score = |contender: &Contender, run: &Run| -> Result<Baseline> {
        let mut outcomes = Vec::new();
        for (place, fold) in plan.folds.iter().enumerate() {
            let [training, test] = contender.sides.cut(fold);
            let run = &run.steps(place..place + 1, plan.folds.len());
            outcomes.push(
                contender
                    .method
                    .test(&training, &test, &study.options, run)?,
            );
        }
        let theirs = plan.score(outcomes, study.goal);
        Ok(Baseline {
            name: contender.name.clone(),
            difference: plan.difference(scores, &theirs),
            scores: theirs,
        })
    };
    let mut plainest_name = match study.task {
        Task::Classify => "commonest class",
        Task::Regress => "training mean",
        _ => "equal risks",
    };
    let constant = Contender::on(plainest_name, Method::Constant, &labels_only(&study.sides)?);
    let mut all = vec![score(&constant, quiet)?];

    let contenders = contenders(study, learner, &quiet.untracked())?;
    for (place, contender) in contenders.iter().enumerate() {
        match score(contender, &quiet.steps(place..place + 1, contenders.len())) {
            Ok(baseline) => all.push(baseline),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            // The model's own score is worth having without it.
            Err(error) => {
                let name = &contender.name;
                run.warn(message![
                    "the baseline `{name}` is left out: ",
                    error.message().clone()
                ]);
            }
        }
    }
    let mut plainest = all[0].scores.clone();
    if let Some(means) = all.iter().find(|baseline| baseline.name == BAG_MEANS) {
        plainest_name = BAG_MEANS;
        plainest = means.scores.clone();
    }
    let main = scores.metrics[0].name;
    let loss = |baseline: &Baseline| match baseline.scores.metric(main) {
        Some(metric) if !metric.pooled.is_nan() => -sign(main) * metric.pooled,
        _ => f64::INFINITY,
    };
    all.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
    Ok(Compared {
        plainest_name,
        plainest,
        all,
    })
}

/// The baselines that look at the inputs. Of several inputs, each has its own.
fn contenders<'a>(study: &'a Study, learner: &Spec, run: &Run) -> Result<Vec<Contender<'a>>> {
    let Sides { data, test } = &study.sides;
    let Inputs::Named(parts) = &data.inputs else {
        let sides = Sides {
            data: Cow::Borrowed(&**data),
            test: test.as_deref().map(Cow::Borrowed),
        };
        let mut contenders = of_one_input(&sides, study, run)?;
        if matches!(data.inputs.kind(), Kind::Distribution | Kind::Histogram) {
            // The user's parameters were meant for their embedding, so the baseline tunes its own.
            let options = Options {
                embedding: Some(Spec::new("mean").with("base", "linear")),
                kernel: None,
                learner: Some(Spec::new(learner.name())),
                ..study.options.clone()
            };
            contenders.push(Contender::on(
                BAG_MEANS,
                Method::Machine(Box::new(options)),
                &sides,
            ));
        }
        return Ok(contenders);
    };
    let mut contenders = Vec::new();
    for (place, (input, _)) in parts.iter().enumerate() {
        let part = |inputs: &Inputs| match inputs {
            Inputs::Named(parts) => Ok(parts[place].1.clone()),
            other => Ok(other.clone()),
        };
        for mut contender in of_one_input(
            &study.sides.with_inputs(study.sides.each(part)?)?,
            study,
            run,
        )? {
            contender.name += &format!(" ({input} only)");
            contenders.push(contender);
        }
    }
    Ok(contenders)
}

fn of_one_input<'a>(sides: &Sides<'a>, study: &Study, run: &Run) -> Result<Vec<Contender<'a>>> {
    let machine = |name: &str, embedding: Spec, kernel: &str, sides: &Sides<'a>| {
        let rank = match &sides.data.inputs {
            Inputs::Dense(table) if table.columns() < LEAST_LINEAR_RANK => {
                Rank::Fixed(LEAST_LINEAR_RANK.max(2 * table.columns()))
            }
            _ => study.options.rank,
        };
        let options = Options {
            embedding: Some(embedding),
            custom_embedding: None,
            kernel: Some(Spec::new(kernel)),
            learner: None,
            loss: None,
            rank,
            scale: None,
            search: true,
            ..study.options.clone()
        };
        Contender::on(name, Method::Machine(Box::new(options)), sides)
    };
    let linear = |name: &str, embedding: Spec| vec![machine(name, embedding, "linear", sides)];
    Ok(match &sides.data.inputs {
        bags @ (Inputs::Bags(_) | Inputs::Cohort(_) | Inputs::Histograms(_)) => {
            let clusters = Clusters::learn(bags, run)?;
            let summaries = sides.each(|bags| clusters.summarise(bags, run))?;
            let of_table = |name: &str, table: fn(&Summaries) -> &Matrix| -> Result<_> {
                let tables = summaries
                    .iter()
                    .map(|side| Inputs::Dense(table(side).clone()));
                let sides = &sides.with_inputs(tables.collect())?;
                Ok(match study.task {
                    Task::Classify | Task::Regress => {
                        Contender::on(&format!("forest on {name}"), Method::Forest, sides)
                    }
                    _ => machine(
                        &format!("linear model of {name}"),
                        Spec::new("identity"),
                        "linear",
                        sides,
                    ),
                })
            };
            vec![
                of_table("quantiles", |side| &side.quantiles)?,
                of_table("cluster frequencies", |side| &side.frequencies)?,
            ]
        }
        Inputs::Dense(_) | Inputs::Sparse(_) => linear("linear model", Spec::new("identity")),
        Inputs::Signals(_) => {
            let curve = Spec::new("l2").with("derivative", 0);
            match study.task {
                Task::Classify => vec![machine(
                    "distance between raw signals",
                    curve,
                    "gaussian",
                    sides,
                )],
                _ => linear("linear model of raw signals", curve),
            }
        }
        Inputs::Strings(texts)
            if 2 * texts.iter().filter(|text| text.contains(' ')).count() > texts.len() =>
        {
            linear(
                "linear model of word counts",
                Spec::new("words").with("ngrams", 1),
            )
        }
        Inputs::Strings(_) => linear(
            "linear model of 3-mer counts",
            Spec::new("spectrum").with("k", 3),
        ),
        Inputs::Graphs(_) => linear(
            "linear model of node counts",
            Spec::new("wl").with("iterations", 0),
        ),
        Inputs::Molecules(_) => linear(
            "Tanimoto kernel on Morgan counts",
            Spec::new("morgan").with("radius", 2).with("minmax", true),
        ),
        // So small a decay leaves little but the fragments of one production.
        Inputs::Trees(_) => linear(
            "linear model of production counts",
            Spec::new("subset-tree").with("decay", 0.01),
        ),
        _ => Vec::new(),
    })
}

impl<'a> Contender<'a> {
    fn on(name: &str, method: Method, sides: &Sides<'a>) -> Self {
        Self {
            name: name.to_owned(),
            method,
            sides: sides.clone(),
        }
    }
}

/// The same labels and weights, without inputs that each fold would copy for nothing.
fn labels_only(sides: &Sides) -> Result<Sides<'static>> {
    let blank = |side: &Dataset| Inputs::Dense(Matrix::zeros(side.inputs.len(), 1));
    sides.with_inputs(sides.both().map(blank).collect())
}
