//! What the user asks of an evaluation.

use std::str::FromStr;

use crate::data::Dataset;
use crate::error::ensure;
use crate::{Error, Result};

/// Every permutation's score is kept, so their number has a limit.
const MOST_PERMUTATIONS: usize = 1_000_000;

/// Which examples are held out together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Folds {
    /// The data's [own folds](Dataset::with_folds) if it has any, and otherwise 5 as for `Count`.
    Usual,
    /// So many folds, stratified by label, that never split a group. If the data has an
    /// [order](Dataset::with_order), they follow it, and each is trained on the past only.
    Count(usize),
    /// Each group in turn, or else each example.
    LeaveOneOut,
    /// For each fold, the places of its training examples and of its test examples. A new repeat
    /// begins where an example is tested again.
    Given(Vec<(Vec<usize>, Vec<usize>)>),
    /// One model, trained on all the data, is scored on these examples.
    TestSet(Box<Dataset>),
}

impl FromStr for Folds {
    type Err = Error;

    /// Reads `loo`, or a number of folds.
    fn from_str(text: &str) -> Result<Self> {
        match (text, text.parse()) {
            ("loo", _) => Ok(Self::LeaveOneOut),
            (_, Ok(count)) => Ok(Self::Count(count)),
            _ => Err(Error::usage(format!(
                "unknown folds `{text}`; give their number, or loo to leave one example or group out"
            ))),
        }
    }
}

/// How to evaluate. Start from the default, which is 5 folds once.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Protocol {
    /// Which examples are held out together.
    pub folds: Folds,
    /// How many times to cut random folds anew.
    pub repeats: usize,
    /// How many times to shuffle the labels for a p-value; 0 for none.
    pub permutations: usize,
}

impl Default for Protocol {
    fn default() -> Self {
        Self {
            folds: Folds::Usual,
            repeats: 1,
            permutations: 0,
        }
    }
}

impl Protocol {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            !matches!(self.folds, Folds::Count(..2)) && self.repeats >= 1,
            usage: "cross-validation needs at least 2 folds and 1 repeat"
        );
        ensure!(
            self.permutations <= MOST_PERMUTATIONS,
            usage: "an evaluation takes at most 1,000,000 permutations"
        );
        Ok(())
    }

    /// Whether it is left to Mercer which examples of `data` share a fold.
    pub(super) fn may_regroup(&self, data: &Dataset) -> bool {
        let is_given = matches!(self.folds, Folds::Given(_) | Folds::TestSet(_));
        !is_given && data.folds().is_none() && data.order().is_none()
    }

    pub(super) fn test_set(&self) -> Option<&Dataset> {
        match &self.folds {
            Folds::TestSet(test) => Some(test),
            _ => None,
        }
    }
}
