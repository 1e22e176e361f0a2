//! The choices behind a fit, from Python.

use std::str::FromStr;
use std::sync::Arc;

use mercer::data::Inputs;
use mercer::embedding::{Embedded, Embedding};
use mercer::{ClassWeights, Error, Options, Result, Run, Spec};
use pyo3::prelude::*;

/// The vectors that a Python function has made of the examples. The name in a model file keeps other programs from
/// taking raw examples for those vectors.
pub(crate) struct Features;

impl Embedding for Features {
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

/// The attributes of `mercer._session.Choices`.
#[derive(FromPyObject)]
pub(crate) struct Choices {
    embedding: Option<String>,
    kernel: Option<String>,
    learner: Option<String>,
    task: Option<String>,
    scale: Option<String>,
    class_weights: Option<Vec<(String, f64)>>,
    rank: String,
    search: bool,
    folds: usize,
    calibrate: bool,
    precision: String,
    seed: u64,
}

fn parse<T: FromStr<Err = Error>>(text: Option<String>) -> Result<Option<T>> {
    text.map(|text| text.parse()).transpose()
}

impl Choices {
    pub(crate) fn options(self) -> Result<Options> {
        let mut options = Options::default();
        options.embedding = parse(self.embedding)?;
        if options.embedding == Some(Features.spec()) {
            options.custom_embedding = Some(Arc::new(Features));
        }
        options.kernel = parse(self.kernel)?;
        options.learner = parse(self.learner)?;
        options.task = parse(self.task)?;
        options.scale = parse(self.scale)?;
        options.class_weights = self.class_weights.map(ClassWeights::Given);
        options.rank = self.rank.parse()?;
        options.search = self.search;
        options.folds = self.folds;
        options.calibrate = self.calibrate;
        options.precision = self.precision.parse()?;
        options.seed = self.seed;
        Ok(options)
    }
}
