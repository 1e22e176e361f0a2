//! What a worker does with a job. It computes on its CPU, so that any worker gives the same bytes.

use super::wire::{self, MEANS, NORMS, Open, SUMMARIES};
use crate::arrays::Arrays;
use crate::data::{Inputs, Matrix};
use crate::distribution::atoms::{self, Atoms};
use crate::distribution::base::Base;
use crate::distribution::features::FeatureMap;
use crate::distribution::means::{self, PackedMap};
use crate::distribution::products;
use crate::distribution::summary::Summary;
use crate::{Context, Error, Result, Run};

fn malformed() -> Error {
    Error::data("the job is malformed")
}

/// Does the job that has these `parts`. `open` finds bags by the addresses that their source gave.
pub fn perform(parts: &[&[u8]], open: Open, context: &Context) -> Result<Vec<u8>> {
    let (task, sides) = parts.split_first().ok_or_else(malformed)?;
    let mut task = wire::decode(task)?;
    let sides = sides
        .iter()
        .map(|side| wire::unpack(side, open))
        .collect::<Result<Vec<_>>>()?;
    let mut bases = Vec::new();
    for spec in task.texts("specs")? {
        bases.push(Base::new(&spec.parse()?)?);
    }
    let [kind, precision] = &task.texts("task")?[..] else {
        return Err(malformed());
    };
    let [memory] = task.counts::<usize>("memory")?[..] else {
        return Err(malformed());
    };
    if sides.is_empty() || (bases.is_empty() && kind != SUMMARIES) {
        return Err(malformed());
    }

    let run = &Run::new(&context.clone().with_memory(memory), precision.parse()?, 0);
    let matrices = context.install(|| match kind.as_str() {
        MEANS => feature_means(&sides[0], &bases, &mut task, run),
        SUMMARIES => {
            let summary = Summary::restore(&task.take_folder("summary"))?;
            Ok(vec![summary.packed(run).of_bag(&sides[0], 0)?])
        }
        kind => pair_sums(kind, &sides, &bases, run),
    })?;
    // The result has a matrix for each base, under its number.
    let mut result = Arrays::default();
    for (number, matrix) in matrices.into_iter().enumerate() {
        result.put_matrix(&number.to_string(), matrix);
    }
    Ok(wire::encode(&result))
}

/// The means of the one bag of `inputs`, under the map that `task` holds for each base.
fn feature_means(
    inputs: &Inputs,
    bases: &[Base],
    task: &mut Arrays,
    run: &Run,
) -> Result<Vec<Matrix>> {
    let mut maps = Vec::new();
    for (number, base) in bases.iter().enumerate() {
        let state = task.take_folder(&number.to_string());
        maps.push(FeatureMap::restore(base, &state)?.ok_or_else(malformed)?);
    }
    let packed = maps
        .iter()
        .map(|map| PackedMap::new(map, run))
        .collect::<Result<Vec<_>>>()?;
    let means = means::of_bag(inputs, 0, &packed.iter().collect::<Vec<_>>())?;
    means
        .into_iter()
        .map(|means| Matrix::new(1, means.len(), means))
        .collect()
}

/// The squared norms of one side, or the inner products of one side with itself or with another.
fn pair_sums(kind: &str, sides: &[Inputs], bases: &[Base], run: &Run) -> Result<Vec<Matrix>> {
    let loaded = sides
        .iter()
        .map(|side| atoms::loaded(side, run))
        .collect::<Result<Vec<_>>>()?;
    let sides = loaded
        .iter()
        .map(|side| Atoms::of(side, bases[0].binning))
        .collect::<Result<Vec<_>>>()?;
    if kind == NORMS {
        let norms = products::squared_norms(&sides[0], &bases[0], run)?;
        return Ok(vec![Matrix::new(norms.len(), 1, norms)?]);
    }
    products::matrices(
        &sides[0],
        sides.get(1),
        &bases.iter().collect::<Vec<_>>(),
        run,
    )
}
