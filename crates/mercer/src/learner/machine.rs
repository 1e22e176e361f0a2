//! A fitted learner: its functions, and the rule that turns their values into an answer.

use super::link::Link;
use super::posterior::Posterior;
use super::{BaselineHazard, Expansion, Function};
use crate::data::Matrix;

/// The axes that a machine projects examples on.
#[derive(Clone, Debug)]
pub(crate) struct Axes {
    /// What each axis explains, largest first.
    pub(crate) eigenvalues: Vec<f64>,
    /// What all possible axes explain.
    pub(crate) total: f64,
    /// For each axis, a weight for each function and then a constant. Without it, the functions are
    /// the coordinates.
    pub(crate) map: Option<Matrix>,
}

/// What a learner gives. Its examples are numbered as the rows of the Gram matrix.
#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub(crate) expansion: Expansion,
    pub(crate) link: Link,
    pub(crate) axes: Option<Axes>,
    /// A Gaussian process's uncertainty, and the rows, ascending, that it rests on.
    pub(crate) posterior: Option<(Posterior, Vec<usize>)>,
    /// What turns a survival model's risks into curves, as its training examples tell it.
    pub(crate) hazard: Option<BaselineHazard>,
}

impl Machine {
    pub(crate) fn new(functions: Vec<Function>, link: Link) -> Self {
        Self {
            expansion: Expansion(functions),
            link,
            axes: None,
            posterior: None,
            hazard: None,
        }
    }

    /// The rows that a model must keep, ascending.
    pub(crate) fn support(&self) -> Vec<usize> {
        let support = match &self.posterior {
            // An example lowers the variance even if its coefficient is 0.
            Some((_, rows)) => rows.clone(),
            None => self.expansion.support(),
        };
        // A constant function needs no example, but an embedding needs one to compare with.
        if support.is_empty() { vec![0] } else { support }
    }
}
