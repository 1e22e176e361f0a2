//! Two sets of examples as one, labelled by where each came from.

use crate::Result;
use crate::data::{Dataset, Inputs, Kind, Sparse, Targets};
use crate::error::ensure;
use crate::model::Schema;

/// The weights of two lists of these lengths, if either has any.
fn join_weights(sides: [(Option<&[f64]>, usize); 2]) -> Option<Vec<f64>> {
    let filled = |(weights, count): (Option<&[f64]>, usize)| {
        weights.map_or_else(|| vec![1.0; count], <[f64]>::to_vec)
    };
    sides
        .iter()
        .any(|side| side.0.is_some())
        .then(|| sides.map(filled).concat())
}

fn join(a: &Inputs, b: &Inputs) -> Result<Inputs> {
    match (a, b) {
        (Inputs::Sparse(_), Inputs::Dense(b)) => a.chain(&Inputs::Sparse(Sparse::from_dense(b))),
        (Inputs::Cohort(a), _) => join(&Inputs::Bags(a.load()?), b),
        (_, Inputs::Cohort(b)) => join(a, &Inputs::Bags(b.load()?)),
        (Inputs::Named(a), Inputs::Named(b)) => a
            .iter()
            .zip(b)
            .map(|(a, b)| Ok((a.0.clone(), join(&a.1, &b.1)?)))
            .collect::<Result<_>>()
            .map(Inputs::Named),
        _ => {
            let (first, second) = (a.kind(), b.kind());
            ensure!(
                first == second && first != Kind::Precomputed,
                "{first} and {second} examples cannot be pooled; give one file with two labels"
            );
            a.chain(b)
        }
    }
}

/// Two sets of examples as one, labelled by where each came from, as [`compare_sets`](crate::compare_sets) tests them.
pub fn pool(first: &Dataset, second: &Dataset) -> Result<Dataset> {
    let conformed = Schema::of(first)
        .conform(second)
        .map_err(|error| error.at("the second sample is unlike the first"))?;
    let (inputs, counts) = (
        join(&first.inputs, &conformed)?,
        [first.inputs.len(), second.inputs.len()],
    );
    let (inputs, counts, weights, groups) = match inputs {
        Inputs::Bags(bags) if counts == [1, 1] => {
            let counts = [0, 1].map(|bag| bags.range(bag).len());
            // Each sample's weights get a mean of 1, so that a weight does not give its sample away.
            let weigh =
                |(point, mass): (usize, f64)| mass * counts[usize::from(point >= counts[0])] as f64;
            let weights = bags.masses().into_iter().enumerate().map(weigh).collect();
            (
                Inputs::Dense(bags.points().clone()),
                counts,
                Some(weights),
                None,
            )
        }
        inputs => {
            ensure!(
                first.groups.is_some() == second.groups.is_some(),
                "only one sample has groups; give both or neither"
            );
            let groups = first
                .groups()
                .zip(second.groups())
                .map(|(a, b)| [a, b].concat());
            (
                inputs,
                counts,
                join_weights([(first.weights(), counts[0]), (second.weights(), counts[1])]),
                groups,
            )
        }
    };
    let codes = [vec![0; counts[0]], vec![1; counts[1]]].concat();
    let targets = Targets::Classes {
        names: vec!["first".into(), "second".into()],
        codes,
    };
    Ok(Dataset {
        weights,
        groups,
        ..Dataset::new(inputs)?.with_targets(targets)?
    })
}
