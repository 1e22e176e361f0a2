//! The default for examples with several inputs, such as a bag and its covariates.

use super::{Examples, VIEW_GAMMA, ViewSum, composer};
use crate::data::Inputs;
use crate::embedding::usual_embedding;
use crate::{Error, Result, Run, Spec};

/// Each input's own sum, with equal shares, and one more share for a Gaussian kernel on them all.
/// A sum over separate inputs could not express how they interact.
pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    let Inputs::Named(parts) = examples.inputs else {
        return Err(Error::usage("the examples have only one input"));
    };
    let mut sums = Vec::new();
    for (place, (name, inputs)) in parts.iter().enumerate() {
        let part = Examples {
            inputs,
            ..*examples
        };
        let run = &run.steps(place..place + 1, parts.len());
        let sum = match composer(inputs) {
            Some(compose) => compose(&part, run)?,
            None => ViewSum::new(&part, &usual_embedding(inputs), &usual_kernel(), run)?,
        };
        sums.push(sum.on_input(name, run)?);
    }
    let mut whole = ViewSum::join(sums);
    // That is the product of the usual kernel on each input.
    let gamma = VIEW_GAMMA * parts.len() as f64;
    whole.add_kernel(usual_kernel().with("gamma", gamma), run)?;
    Ok(whole)
}

fn usual_kernel() -> Spec {
    Spec::new("gaussian").with("gamma", VIEW_GAMMA)
}
