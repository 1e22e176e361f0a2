//! What a fit with no options uses: a sum of kernels, each on one view of the examples.
//!
//! With few examples a wide search overfits, and a fixed sum does not. Each kind of input has a
//! file here that names its views and their kernels. [`ViewSum`] computes the views and puts the
//! kernels on one scale. A kind that has no file is left to the search.

mod bags;
mod left_out;
mod likelihood;
mod molecules;
mod named;
mod sharp_mean;
mod signals;
mod structures;
mod sum;
mod tables;

pub(crate) use sum::ViewSum;

use crate::data::Inputs;
use crate::embedding::Catalogue;
use crate::learner::Sample;
use crate::{Result, Run};

/// The usual gamma of a Gaussian kernel on a view: it falls to e^−½ at the mean squared distance.
const VIEW_GAMMA: f64 = 0.5;

/// The training examples that a default is made for.
#[derive(Clone, Copy)]
pub(crate) struct Examples<'a> {
    /// They are scaled.
    pub(crate) inputs: &'a Inputs,
    /// All of them, with their labels, weights and groups.
    pub(crate) sample: Sample<'a>,
    pub(crate) catalogue: &'a Catalogue,
}

/// Makes the default sum for some examples.
pub(crate) type Compose = fn(&Examples, &Run) -> Result<ViewSum>;

/// What makes the default for these `inputs`, if it is a sum of views.
pub(crate) fn composer(inputs: &Inputs) -> Option<Compose> {
    match inputs {
        Inputs::Bags(_) | Inputs::Cohort(_) => Some(bags::compose),
        Inputs::Named(parts) if parts.iter().any(|(_, part)| composer(part).is_some()) => {
            Some(named::compose)
        }
        Inputs::Signals(_) => Some(signals::compose),
        Inputs::Dense(_) => Some(tables::compose),
        Inputs::Molecules(_) => Some(molecules::compose),
        _ if structures::suits(inputs) => Some(structures::compose),
        _ => None,
    }
}
