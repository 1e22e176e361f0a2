//! Bags of one size for both samples.
//!
//! A small bag is a noisier picture of its distribution than a large one. So bags whose sizes differ
//! between the samples differ as examples, even if their points all come from one distribution.

use crate::audit::{CommonSize, common_size};
use crate::data::{Inputs, Kind, numbered};
use crate::distribution::atoms;
use crate::distribution::sample::thinned_bags;
use crate::training::TrainingSet;
use crate::{Result, Run};

/// The bags among `inputs` cut down at random to a common size, if their sizes go with the labels
/// of `examples`. Under the null hypothesis they can then be relabelled freely.
pub(super) fn even_sizes(
    inputs: &Inputs,
    examples: &TrainingSet,
    run: &Run,
) -> Result<Option<Inputs>> {
    if let Inputs::Named(parts) = inputs {
        let mut evened = parts.clone();
        for (_, part) in &mut evened {
            if let Some(bags) = even_sizes(part, examples, run)? {
                *part = bags;
            }
        }
        return Ok(Some(Inputs::Named(evened)));
    }
    let (Kind::Distribution, Some(targets)) = (inputs.kind(), &examples.targets) else {
        return Ok(None);
    };
    let units = examples.groups.as_deref().map(numbered);
    let Some(CommonSize { size, .. }) =
        common_size(&atoms::sizes(inputs)?, targets, units.as_deref())
    else {
        return Ok(None);
    };
    run.note(format!(
        "the samples' bags differ in size, so each is compared by at most {size} of its points"
    ));
    Ok(Some(Inputs::Bags(thinned_bags(
        inputs, size, run.seed, run,
    )?)))
}
