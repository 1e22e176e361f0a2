//! The choices behind a fit, from Python.

use std::str::FromStr;
use std::sync::Arc;

use mercer::data::Inputs;
use mercer::embedding::{Embedded, Embedding};
use mercer::{ClassWeights, Error, Options, Result, Run, Spec};
use pyo3::prelude::*;

/// The vectors that a Python function has made of the examples. Its name in a model file keeps
/// other programs from taking raw examples for those vectors.
pub(crate) struct FunctionEmbedding;

impl Embedding for FunctionEmbedding {
    fn spec(&self) -> Spec {
        Spec::new("function")
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        _: &Run,
    ) -> Result<Embedded<'a>> {
        let vectors = |inputs: &Inputs| match inputs {
            Inputs::Dense(matrix) => Ok(matrix.clone()),
            _ => Err(Error::usage(
                "the embedding `function` stands for a Python function; pass the function itself",
            )),
        };
        Embedded::dense(vectors(rows)?, columns.map(vectors).transpose()?)
    }
}

/// The attributes of `mercer._session.Choices`. `None` leaves the core's default.
#[derive(FromPyObject)]
pub(crate) struct Choices {
    embedding: Option<String>,
    kernel: Option<String>,
    learner: Option<String>,
    task: Option<String>,
    scale: Option<String>,
    class_weights: Option<Vec<(String, f64)>>,
    metric: Option<String>,
    positive: Option<String>,
    rank: Option<String>,
    search: Option<bool>,
    folds: Option<usize>,
    calibrate: Option<bool>,
    precision: Option<String>,
    seed: Option<u64>,
    describes_by_views: bool,
}

fn parse<T: FromStr<Err = Error>>(text: Option<String>) -> Result<Option<T>> {
    text.map(|text| text.parse()).transpose()
}

impl Choices {
    pub(crate) fn into_options(self) -> Result<Options> {
        let mut options = Options::default();
        options.embedding = parse(self.embedding)?;
        if options.embedding == Some(FunctionEmbedding.spec()) {
            options.custom_embedding = Some(Arc::new(FunctionEmbedding));
        }
        options.kernel = parse(self.kernel)?;
        options.learner = parse(self.learner)?;
        options.task = parse(self.task)?;
        options.scale = parse(self.scale)?;
        options.class_weights = self.class_weights.map(ClassWeights::Given);
        options.metric = self.metric;
        options.positive = self.positive;
        options.rank = parse(self.rank)?.unwrap_or(options.rank);
        options.search = self.search.unwrap_or(options.search);
        options.folds = self.folds.unwrap_or(options.folds);
        options.calibrate = self.calibrate.unwrap_or(options.calibrate);
        options.precision = parse(self.precision)?.unwrap_or(options.precision);
        options.seed = self.seed.unwrap_or(options.seed);
        options.describes_by_views = self.describes_by_views;
        Ok(options)
    }
}
