//! Two sets of examples as one, labelled by where each came from.

use crate::Result;
use crate::data::{Bags, Dataset, Inputs, Kind, Sparse, Targets};
use crate::error::ensure;
use crate::model::Schema;

/// Two sets of examples as one, labelled by where each came from, as
/// [`compare_sets`](crate::compare_sets) tests them.
pub fn pool(first: &Dataset, second: &Dataset) -> Result<Dataset> {
    let conformed = Schema::of(first)
        .conform(second)
        .map_err(|error| error.at("the second sample is unlike the first"))?;
    let inputs = join(&first.inputs, &conformed)?;
    let sizes = [first.inputs.len(), second.inputs.len()];
    if let (Inputs::Bags(bags), [1, 1]) = (&inputs, sizes) {
        return pool_points(bags);
    }
    ensure!(
        first.groups.is_some() == second.groups.is_some(),
        "only one sample has groups; give both or neither"
    );
    let groups = first.groups().zip(second.groups());
    let batches = first.batches().zip(second.batches());
    Ok(Dataset {
        batches: batches.map(|(first, second)| [first, second].concat()),
        weights: join_weights(first, second),
        groups: groups.map(|(first, second)| [first, second].concat()),
        ..labelled(inputs, sizes)?
    })
}

/// The points of two `bags` as examples.
fn pool_points(bags: &Bags) -> Result<Dataset> {
    let sizes = [0, 1].map(|bag| bags.range(bag).len());
    // Each sample's weights get a mean of 1, so that a weight does not give its sample away.
    let mut weights = bags.masses();
    for (bag, size) in sizes.into_iter().enumerate() {
        for weight in &mut weights[bags.range(bag)] {
            *weight *= size as f64;
        }
    }
    Ok(Dataset {
        weights: Some(weights),
        ..labelled(Inputs::Dense(bags.points().clone()), sizes)?
    })
}

/// `inputs` that hold two samples of these `sizes`, one after the other.
fn labelled(inputs: Inputs, sizes: [usize; 2]) -> Result<Dataset> {
    Dataset::new(inputs)?.with_targets(Targets::Classes {
        names: vec!["first".into(), "second".into()],
        codes: [vec![0; sizes[0]], vec![1; sizes[1]]].concat(),
    })
}

/// The weights of both samples, if either has any.
fn join_weights(first: &Dataset, second: &Dataset) -> Option<Vec<f64>> {
    first.weights().or(second.weights())?;
    let weights_or_ones = |data: &Dataset| match data.weights() {
        Some(weights) => weights.to_vec(),
        None => vec![1.0; data.inputs.len()],
    };
    Some([first, second].map(weights_or_ones).concat())
}

/// The examples of `first` and then those of `second`, in one form.
fn join(first: &Inputs, second: &Inputs) -> Result<Inputs> {
    match (first, second) {
        (Inputs::Sparse(_), Inputs::Dense(dense)) => {
            first.chain(&Inputs::Sparse(Sparse::from_dense(dense)))
        }
        (Inputs::Cohort(cohort), _) => join(&Inputs::Bags(cohort.load()?), second),
        (_, Inputs::Cohort(cohort)) => join(first, &Inputs::Bags(cohort.load()?)),
        (Inputs::Named(first_parts), Inputs::Named(second_parts)) => {
            let mut joined = Vec::new();
            for ((name, first), (_, second)) in first_parts.iter().zip(second_parts) {
                joined.push((name.clone(), join(first, second)?));
            }
            Ok(Inputs::Named(joined))
        }
        _ => {
            let first_kind = first.kind();
            let second_kind = second.kind();
            // Two precomputed matrices lack the values between their examples.
            ensure!(
                first_kind == second_kind && first_kind != Kind::Precomputed,
                "{first_kind} and {second_kind} examples cannot be pooled; \
                 give one file with two labels"
            );
            first.chain(second)
        }
    }
}
