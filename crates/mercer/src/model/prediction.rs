//! A model's answers for some examples.

use std::sync::Arc;

use rayon::prelude::*;

use crate::data::{Matrix, Task};
use crate::error::ensure;
use crate::learner::{Calibration, Link};
use crate::stats::argmax;
use crate::{Context, Error, Result};

/// What turns the values of a model's functions into answers.
#[derive(Debug)]
pub(crate) struct Head {
    pub(crate) link: Link,
    pub(crate) classes: Vec<String>,
    pub(crate) calibration: Option<Calibration>,
}

impl Head {
    pub(crate) fn task(&self) -> Task {
        match self.link {
            Link::Vote { .. } => Task::Classify,
            Link::Value => Task::Regress,
            Link::Inlier { .. } => Task::Describe,
        }
    }
}

/// A model's answers, a row an example.
#[derive(Clone, Debug)]
pub struct Prediction {
    head: Arc<Head>,
    decisions: Matrix,
    scores: Matrix,
}

impl Prediction {
    pub(crate) fn new(head: Arc<Head>, decisions: Matrix) -> Result<Self> {
        let overflow = decisions.iter().position(|row| row.iter().any(|value| !value.is_finite()));
        ensure!(
            overflow.is_none(),
            "the model overflows on example {}, which lies far outside the training data",
            overflow.unwrap_or(0)
        );
        let mut scores = Matrix::zeros(decisions.rows(), head.link.width(decisions.columns()));
        let width = scores.columns();
        let rows = scores.values_mut().par_chunks_mut(width).enumerate().with_min_len(1024);
        rows.for_each(|(i, scores)| head.link.scores(decisions.row(i), scores));
        Ok(Self { head, decisions, scores })
    }

    /// The raw value of each of the model's [functions](crate::Model::expansion). For an SVM's pair of classes, a
    /// positive value favours the first.
    pub fn decisions(&self) -> &Matrix {
        &self.decisions
    }

    /// For a classifier a column a class, where the first of the highest is the prediction; for a regressor the
    /// predicted values.
    pub fn scores(&self) -> &Matrix {
        &self.scores
    }

    /// The label of each column of [`scores`](Self::scores). A regressor has none.
    pub fn classes(&self) -> Vec<&str> {
        match self.head.link {
            Link::Inlier { .. } => vec!["-1", "1"],
            _ => self.head.classes.iter().map(String::as_str).collect(),
        }
    }

    /// The place in [`classes`](Self::classes) of the prediction for example `i`.
    pub fn class(&self, i: usize) -> usize {
        argmax(self.scores.row(i))
    }

    /// The prediction for example `i` as text: a label as spelled in training, or the first predicted value.
    pub fn label(&self, i: usize) -> String {
        match self.head.link {
            Link::Vote { .. } => self.head.classes[self.class(i)].clone(),
            Link::Inlier { .. } => self.classes()[self.class(i)].to_owned(),
            Link::Value => self.scores.row(i)[0].to_string(),
        }
    }

    /// The probability of each class. The predicted class always has the largest.
    pub fn probabilities(&self, context: &Context) -> Result<Matrix> {
        let Some(Calibration::Pairs(fits)) = &self.head.calibration else {
            return Err(Error::usage(
                "this model gives no probabilities; they need a classifier that was fitted with calibration",
            ));
        };
        let mut probabilities = Matrix::zeros(self.scores.rows(), self.scores.columns());
        let rows = probabilities.values_mut().par_chunks_mut(self.scores.columns()).enumerate();
        let one = |(i, out)| {
            context.check().map(|()| Calibration::probabilities(fits, self.decisions.row(i), self.class(i), out))
        };
        context.install(|| rows.try_for_each(one))?;
        Ok(probabilities)
    }

    /// The lower and upper ends of intervals that hold the true value with probability `level`, a column a target.
    pub fn intervals(&self, level: f64) -> Result<(Matrix, Matrix)> {
        ensure!(level > 0.0 && level < 1.0, usage: "the level of an interval must lie between 0 and 1, not {level}");
        let Some(Calibration::Errors(errors)) = &self.head.calibration else {
            return Err(Error::usage(
                "this model gives no intervals; they need a regressor that was fitted with calibration",
            ));
        };
        let widths: Vec<f64> = errors.iter().map(|errors| Calibration::half_width(errors, level)).collect();
        let (count, most) = (errors.columns(), errors.columns() as f64 / (errors.columns() + 1) as f64);
        ensure!(
            widths[0].is_finite(),
            "the model was calibrated on {count} examples, which supports a level of {most:.3} at most; lower --level"
        );
        let end = |sign: f64| {
            Matrix::from_fn(self.scores.rows(), widths.len(), |i, k| self.scores.row(i)[k] + sign * widths[k])
        };
        Ok((end(-1.0), end(1.0)))
    }
}
