//! Which baselines suit each kind of example.

use std::borrow::Cow;

use super::method::Method;
use super::summaries::{Clusters, Summaries};
use crate::data::{Dataset, Inputs, Kind, Matrix, Task};
use crate::evaluation::study::{Sides, Study};
use crate::scoring::log_loss;
use crate::{Options, Rank, Result, Run, Spec};

pub(super) const BAG_MEANS: &str = "bag means";
/// A linear model of d columns has rank d, but rare categories need landmarks to spare.
const LEAST_LINEAR_RANK: usize = 256;

/// A method, and the examples in the form that it takes.
pub(super) struct Contender<'a> {
    pub(super) name: String,
    pub(super) method: Method,
    pub(super) sides: Sides<'a>,
}

impl<'a> Contender<'a> {
    fn new(name: &str, method: Method, sides: Sides<'a>) -> Self {
        let name = name.to_owned();
        Self {
            name,
            method,
            sides,
        }
    }

    /// The best guess that ignores the inputs, and its name.
    pub(super) fn constant(study: &Study) -> Result<(Self, &'static str)> {
        let name = match study.task {
            Task::Classify => "commonest class",
            Task::Regress => "training mean",
            _ => "equal risks",
        };
        // Each fold would copy the inputs for nothing.
        let blank = |side: &Dataset| Inputs::Dense(Matrix::zeros(side.inputs.len(), 1));
        let sides = study
            .sides
            .with_inputs(study.sides.both().map(blank).collect())?;
        Ok((Self::new(name, Method::Constant, sides), name))
    }

    /// Those that look at the inputs. Of several inputs, each has its own.
    pub(super) fn all(study: &'a Study, run: &Run) -> Result<Vec<Self>> {
        let Sides { data, test } = &study.sides;
        let Inputs::Named(parts) = &data.inputs else {
            let sides = Sides {
                data: Cow::Borrowed(&**data),
                test: test.as_deref().map(Cow::Borrowed),
            };
            let mut contenders = Self::of_one_input(sides.clone(), study, run)?;
            if matches!(data.inputs.kind(), Kind::Distribution | Kind::Histogram) {
                contenders.push(Self::bag_means(sides, study));
            }
            return Ok(contenders);
        };
        let mut contenders = Vec::new();
        for (place, (input, _)) in parts.iter().enumerate() {
            let parts = study
                .sides
                .each(|inputs| Ok(inputs.parts()[place].clone()))?;
            for mut contender in Self::of_one_input(study.sides.with_inputs(parts)?, study, run)? {
                contender.name += &format!(" ({input} only)");
                contenders.push(contender);
            }
        }
        Ok(contenders)
    }

    /// The user's learner on each bag's mean point.
    fn bag_means(sides: Sides<'a>, study: &Study) -> Self {
        let given = &study.options;
        // The user's parameters were meant for their embedding, so the baseline tunes its own.
        let options = Options {
            embedding: Some(Spec::new("mean").with("base", "linear")),
            kernel: None,
            learner: given
                .learner
                .as_ref()
                .map(|learner| Spec::new(learner.name())),
            calibrate: given.metric.as_deref() == Some(log_loss::SCORER.name),
            ..given.clone()
        };
        Self::new(BAG_MEANS, Method::Machine(Box::new(options)), sides)
    }

    fn of_one_input(sides: Sides<'a>, study: &Study, run: &Run) -> Result<Vec<Self>> {
        let (name, embedding) = match &sides.data.inputs {
            Inputs::Bags(_) | Inputs::Cohort(_) | Inputs::Histograms(_) => {
                return Self::of_bags(&sides, study, run);
            }
            Inputs::Dense(_) | Inputs::Sparse(_) => ("linear model", Spec::new("identity")),
            Inputs::Signals(_) => (
                "linear model of raw signals",
                Spec::new("l2").with("derivative", 0),
            ),
            Inputs::Strings(texts) if are_prose(texts) => (
                "linear model of word counts",
                Spec::new("words").with("ngrams", 1),
            ),
            Inputs::Strings(_) => (
                "linear model of 3-mer counts",
                Spec::new("spectrum").with("k", 3),
            ),
            Inputs::Graphs(_) => (
                "linear model of node counts",
                Spec::new("wl").with("iterations", 0),
            ),
            Inputs::Molecules(_) => (
                "Tanimoto kernel on Morgan counts",
                Spec::new("morgan").with("radius", 2).with("minmax", true),
            ),
            // So small a decay leaves little but the fragments of one production.
            Inputs::Trees(_) => (
                "linear model of production counts",
                Spec::new("subset-tree").with("decay", 0.01),
            ),
            _ => return Ok(Vec::new()),
        };
        let mut contenders = Vec::new();
        if sides.data.inputs.kind() == Kind::Signal && study.task == Task::Classify {
            let options = Options {
                kernel: None,
                learner: None,
                search: false,
                ..linear_options(embedding.clone(), &sides, study)
            };
            let method = Method::Machine(Box::new(options));
            contenders.push(Self::new(
                "Gaussian SVM on raw signals",
                method,
                sides.clone(),
            ));
        }
        contenders.push(Self::linear(name, embedding, sides, study));
        Ok(contenders)
    }

    fn of_bags(sides: &Sides, study: &Study, run: &Run) -> Result<Vec<Self>> {
        let clusters = Clusters::learn(&sides.data.inputs, run)?;
        let summaries = sides.each(|bags| clusters.summarise(bags, run))?;
        let of_table = |name: &str, table: fn(&Summaries) -> &Matrix| -> Result<_> {
            let tables = summaries
                .iter()
                .map(|side| Inputs::Dense(table(side).clone()));
            let sides = sides.with_inputs(tables.collect())?;
            Ok(match study.task {
                Task::Classify | Task::Regress => {
                    Self::new(&format!("forest on {name}"), Method::Forest, sides)
                }
                _ => Self::linear(
                    &format!("linear model of {name}"),
                    Spec::new("identity"),
                    sides,
                    study,
                ),
            })
        };
        Ok(vec![
            of_table("quantiles", |side| &side.quantiles)?,
            of_table("cluster frequencies", |side| &side.frequencies)?,
        ])
    }

    fn linear(name: &str, embedding: Spec, sides: Sides<'a>, study: &Study) -> Self {
        let options = linear_options(embedding, &sides, study);
        Self::new(name, Method::Machine(Box::new(options)), sides)
    }
}

fn are_prose(texts: &[String]) -> bool {
    2 * texts.iter().filter(|text| text.contains(' ')).count() > texts.len()
}

/// A linear model of an `embedding`, for the user's metric and class weights.
fn linear_options(embedding: Spec, sides: &Sides, study: &Study) -> Options {
    let narrow_width = match &sides.data.inputs {
        Inputs::Dense(table) => Some(table.columns()).filter(|&width| width < table.rows() / 2),
        _ => None,
    };
    let learner = match study.task {
        // With few columns, ridge never predicts a class that lies between two others.
        Task::Classify if narrow_width.is_some() => Some(Spec::new("logistic").with("c", 1)),
        Task::Classify => Some(Spec::new("ridge-classifier")),
        _ => None,
    };
    let rank = narrow_width.map(|width| Rank::Fixed(LEAST_LINEAR_RANK.max(2 * width)));
    Options {
        embedding: Some(embedding),
        custom_embedding: None,
        kernel: Some(Spec::new("linear")),
        learner,
        loss: None,
        rank: rank.unwrap_or(study.options.rank),
        scale: None,
        search: true,
        ..study.options.clone()
    }
}
