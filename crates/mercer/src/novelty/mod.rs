//! How unusual a new example is, as a conformal p-value.
//!
//! A [`Measure`] gives each example a number that grows as it gets less like the training data. Each
//! training example is measured against the others, without its own group. A new example from the
//! same distribution is then as likely to take any rank among those n numbers, so
//! (1 + the number that are at least as large)/(n + 1) is uniform.

mod columns;
pub(crate) mod drift;
mod neighbours;

pub(crate) use columns::Columns;
pub(crate) use neighbours::Neighbours;

use crate::data::{Inputs, Kind};
use crate::gram::Gram;
use crate::random::Random;
use crate::{Result, Run, sort};

/// The most training examples that are measured. The least p-value is 1 over one more.
const MOST_HELD_OUT: usize = 999;
/// With fewer groups or examples, leaving one out leaves too little to measure against.
const FEWEST_UNITS: usize = 4;

#[derive(Clone)]
pub(crate) struct Novelty {
    pub(crate) measure: Measure,
    /// The measures of training examples, ascending.
    pub(crate) held_out: Vec<f64>,
}

#[derive(Clone)]
pub(crate) enum Measure {
    /// For bags. Their views are learned from the training bags' own points, so in feature space
    /// every new bag would look unusual. Also for a table whose columns were weighed, as its kernel
    /// hardly sees those of little weight.
    Columns(Columns),
    /// For every other kind.
    Neighbours(Neighbours),
}

/// The training examples of a model.
pub(crate) struct Examples<'a> {
    /// After scaling.
    pub(crate) inputs: &'a Inputs,
    /// The model's kernel among them.
    pub(crate) gram: &'a dyn Gram,
    /// Whether they are a table, and that kernel weighs its columns by the labels.
    pub(crate) has_weighted_columns: bool,
    /// Those that the model keeps.
    pub(crate) support: &'a [usize],
    /// The group of each, from 0 up.
    pub(crate) units: &'a [usize],
}

/// The examples that a model is applied to.
pub(crate) struct NewExamples<'a> {
    /// After scaling.
    pub(crate) inputs: &'a Inputs,
    /// The kernel between the support examples, as rows, and these.
    pub(crate) gram: &'a dyn Gram,
    /// The kernel between each and itself.
    pub(crate) diagonal: &'a [f64],
}

impl Novelty {
    /// `None` if the examples are too few, or are only kernel values.
    pub(crate) fn learn(examples: &Examples, run: &Run) -> Result<Option<Self>> {
        let inputs = examples.inputs;
        let has_enough = examples.units.iter().any(|unit| unit + 1 >= FEWEST_UNITS);
        if !has_enough || inputs.kind() == Kind::Precomputed {
            return Ok(None);
        }
        let rows = &Random::new(run.seed, "novelty").sample(inputs.len(), MOST_HELD_OUT);
        let (measure, mut held_out) = if Columns::suit(inputs) || examples.has_weighted_columns {
            let (columns, held_out) = Columns::learn(examples, rows, run)?;
            (Measure::Columns(columns), held_out)
        } else {
            let (neighbours, held_out) = Neighbours::learn(examples, rows, run)?;
            (Measure::Neighbours(neighbours), held_out)
        };
        sort::numbers(&mut held_out);
        Ok(Some(Self { measure, held_out }))
    }

    /// The p-value of each of these `places` among the `new` examples.
    pub(crate) fn p_values(
        &self,
        new: &NewExamples,
        places: &[usize],
        run: &Run,
    ) -> Result<Vec<f64>> {
        let measures = match &self.measure {
            Measure::Columns(columns) => columns.measure(new.inputs, places, run)?,
            Measure::Neighbours(neighbours) => neighbours.measure(new, places, run)?,
        };
        let count = self.held_out.len();
        let p_value = |&measure: &f64| {
            let more_usual = self.held_out.partition_point(|&other| other < measure);
            (1 + count - more_usual) as f64 / (count + 1) as f64
        };
        Ok(measures.iter().map(p_value).collect())
    }
}
