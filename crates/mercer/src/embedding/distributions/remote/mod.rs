//! Work on other machines: the features of files, and tiles of exact inner products.
//!
//! A job is a few parts, each some bytes: a task, and the distributions that it is about. Doing a job twice gives the
//! same bytes, so an executor may repeat those of a lost worker. This serves the Python package and is not stable.

mod wire;

use std::ops::Range;

pub use wire::Open;

use super::atoms::{self, Atoms};
use super::base::Base;
use super::exact;
use super::features::{self, FeatureMap};
use crate::data::{Inputs, Matrix};
use crate::embedding::Arrays;
use crate::error::ensure;
use crate::run::Meter;
use crate::{Context, Error, Result, Run};

/// Hears of a finished job, by its number and its result. `None` only asks whether to go on.
pub type Report<'a> = &'a mut (dyn FnMut(Option<(usize, &[u8])>) -> Result<()> + Send);

/// Something that has [`perform`] called elsewhere.
pub trait Executor: Send + Sync {
    /// Runs each job, which lists places in `parts`. It reports each result once, and `None` several times a second
    /// while it waits. If a job or `report` fails, it drops the other jobs.
    fn run(&self, parts: &[Vec<u8>], jobs: &[Vec<usize>], report: Report) -> Result<()>;
}

/// What a job computes, for each of its bases.
const MEANS: &str = "means";
const PRODUCTS: &str = "products";
const NORMS: &str = "norms";

fn task(kind: &str, bases: &[&Base], run: &Run) -> Arrays {
    let mut arrays = Arrays::default();
    arrays.put_texts("task", [kind, run.precision.name()]);
    arrays.put_texts("specs", bases.iter().map(|base| base.spec.to_string()));
    arrays.put_counts("memory", [run.memory()]);
    arrays
}

/// Does the job that has these `parts`. `open` finds bags by the addresses that their source gave.
pub fn perform(parts: &[&[u8]], open: Open, context: &Context) -> Result<Vec<u8>> {
    let malformed = || Error::data("the job is malformed");
    let mut task = wire::decode(parts.first().ok_or_else(malformed)?)?;
    let sets = parts[1..]
        .iter()
        .map(|part| wire::unpack(part, open))
        .collect::<Result<Vec<_>>>()?;
    let bases = task
        .texts("specs")?
        .iter()
        .map(|spec| Base::new(&spec.parse()?))
        .collect::<Result<Vec<_>>>()?;
    let ([kind, precision], [memory], [rows, ..], [first, ..]) = (
        &task.texts("task")?[..],
        &task.counts::<usize>("memory")?[..],
        &sets[..],
        &bases[..],
    ) else {
        return Err(malformed());
    };
    let run = &Run::new(&context.clone().with_memory(*memory), precision.parse()?, 0);
    let matrices = context.install(|| {
        if kind == MEANS {
            let restore = |(k, base): (usize, &Base)| {
                FeatureMap::restore(base, &task.take_folder(&k.to_string()))?.ok_or_else(malformed)
            };
            let maps = bases
                .iter()
                .enumerate()
                .map(restore)
                .collect::<Result<Vec<_>>>()?;
            let prepared = maps
                .iter()
                .map(|map| map.prepare(run))
                .collect::<Result<Vec<_>>>()?;
            let means = features::means(rows, 0, &prepared.iter().collect::<Vec<_>>())?;
            return means
                .into_iter()
                .map(|means| Matrix::new(1, means.len(), means))
                .collect();
        }
        let loaded = sets
            .iter()
            .map(|set| atoms::loaded(set, run))
            .collect::<Result<Vec<_>>>()?;
        let sides = loaded
            .iter()
            .map(|set| Atoms::of(set, first.binning))
            .collect::<Result<Vec<_>>>()?;
        if kind == NORMS {
            return Ok(vec![Matrix::new(
                rows.len(),
                1,
                exact::norms(&sides[0], first, run)?,
            )?]);
        }
        exact::products(
            &sides[0],
            sides.get(1),
            &bases.iter().collect::<Vec<_>>(),
            run,
        )
    })?;
    let mut result = Arrays::default();
    matrices
        .into_iter()
        .enumerate()
        .for_each(|(k, matrix)| result.put_matrix(&k.to_string(), matrix));
    Ok(wire::encode(&result))
}

/// Runs `jobs`, and gives `take` the number and the result of each. The result has a matrix for each base, by number.
fn submit(
    executor: &dyn Executor,
    (parts, jobs): (&[Vec<u8>], &[Vec<usize>]),
    mut take: impl FnMut(usize, &Arrays) -> Result<()> + Send,
    run: &Run,
) -> Result<()> {
    let (meter, mut open) = (
        Meter::new(run, "waiting for workers", jobs.len()),
        vec![true; jobs.len()],
    );
    executor.run(parts, jobs, &mut |finished| {
        let Some((job, bytes)) = finished else {
            return run.check();
        };
        ensure!(
            open.get_mut(job).is_some_and(std::mem::take),
            "the executor reported a job that it did not have"
        );
        take(job, &wire::decode(bytes)?)?;
        meter.add(1)
    })?;
    ensure!(
        !open.contains(&true),
        "the executor stopped before all jobs were done"
    );
    Ok(())
}

/// Matrix `k` of a result, which must have this shape.
fn layer(result: &Arrays, k: usize, shape: (usize, usize)) -> Result<&Matrix> {
    let matrix = result.matrix(&k.to_string())?;
    ensure!(
        (matrix.rows(), matrix.columns()) == shape,
        "a worker's result has the wrong shape"
    );
    Ok(matrix)
}

/// Gives `take` each of these `bags` with its means under every map.
pub(super) fn means(
    executor: &dyn Executor,
    (inputs, bags): (&Inputs, &[usize]),
    maps: &[&FeatureMap],
    mut take: impl FnMut(usize, Vec<Vec<f64>>) -> Result<()> + Send,
    run: &Run,
) -> Result<()> {
    let mut task = task(
        MEANS,
        &maps.iter().map(|map| &map.base).collect::<Vec<_>>(),
        run,
    );
    maps.iter()
        .enumerate()
        .for_each(|(k, map)| task.put_folder(&k.to_string(), map.state()));
    let each = bags.iter().map(|&i| wire::pack(&inputs.select(&[i])));
    let parts = std::iter::once(Ok(wire::encode(&task)))
        .chain(each)
        .collect::<Result<Vec<_>>>()?;
    let jobs: Vec<Vec<usize>> = (1..parts.len()).map(|part| vec![0, part]).collect();
    let receive = |job: usize, result: &Arrays| {
        let own = |k: usize| {
            Ok(layer(result, k, (1, maps[k].len(inputs.width())))?
                .values()
                .to_vec())
        };
        take(bags[job], (0..maps.len()).map(own).collect::<Result<_>>()?)
    };
    submit(executor, (&parts, &jobs), receive, run)
}

/// Cuts `inputs` into runs of examples, appends each to `parts`, and gives its place there with its examples. The cut
/// does not depend on the workers, and so neither does the result.
fn cut(inputs: &Inputs, parts: &mut Vec<Vec<u8>>) -> Result<Vec<(usize, Range<usize>)>> {
    let (target, sizes) = (
        (inputs.points() / 12).clamp(2048, 32_768),
        atoms::sizes(inputs)?,
    );
    let (mut runs, mut first, mut held) = (Vec::new(), 0, 0);
    for (i, size) in sizes.iter().enumerate() {
        held += size;
        if held >= target || i + 1 == sizes.len() {
            runs.push((parts.len(), first..i + 1));
            parts.push(wire::pack(
                &inputs.select(&(first..=i).collect::<Vec<_>>()),
            )?);
            (first, held) = (i + 1, 0);
        }
    }
    Ok(runs)
}

/// As [`exact::products`], tile by tile, for bases of one binning.
pub(super) fn products(
    executor: &dyn Executor,
    (rows, columns): (&Inputs, Option<&Inputs>),
    bases: &[&Base],
    run: &Run,
) -> Result<Vec<Matrix>> {
    let (height, width) = (rows.len(), columns.unwrap_or(rows).len());
    let (what, bytes) = (
        format!("the inner products of {height} × {width} distributions"),
        8 * bases.len(),
    );
    run.afford(
        bytes as f64 * height as f64 * width as f64,
        &what,
        "allow an approximation",
    )?;
    let mut parts = vec![wire::encode(&task(PRODUCTS, bases, run))];
    let left = cut(rows, &mut parts)?;
    let right = columns.map_or_else(|| Ok(left.clone()), |columns| cut(columns, &mut parts))?;
    let all = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    let tiles: Vec<_> = all.filter(|(a, b)| a.0 <= b.0).collect();
    let jobs: Vec<_> = tiles
        .iter()
        .map(|(a, b)| {
            if a.0 == b.0 {
                vec![0, a.0]
            } else {
                vec![0, a.0, b.0]
            }
        })
        .collect();
    let mut matrices = vec![Matrix::zeros(height, width); bases.len()];
    let receive = |job: usize, result: &Arrays| {
        let ((_, down), (_, across)) = tiles[job];
        for (k, matrix) in matrices.iter_mut().enumerate() {
            for (i, row) in down
                .clone()
                .zip(layer(result, k, (down.len(), across.len()))?.iter())
            {
                matrix.row_mut(i)[across.clone()].copy_from_slice(row);
                if columns.is_none() {
                    across
                        .clone()
                        .zip(row)
                        .for_each(|(j, &value)| matrix.row_mut(j)[i] = value);
                }
            }
        }
        Ok(())
    };
    submit(executor, (&parts, &jobs), receive, run)?;
    Ok(matrices)
}

/// As [`exact::norms`].
pub(super) fn norms(
    executor: &dyn Executor,
    inputs: &Inputs,
    base: &Base,
    run: &Run,
) -> Result<Vec<f64>> {
    let (mut parts, mut norms) = (
        vec![wire::encode(&task(NORMS, &[base], run))],
        vec![0.0; inputs.len()],
    );
    let runs = cut(inputs, &mut parts)?;
    let jobs: Vec<_> = runs.iter().map(|own| vec![0, own.0]).collect();
    let receive = |job: usize, result: &Arrays| {
        let own = runs[job].1.clone();
        layer(result, 0, (own.len(), 1)).map(|values| norms[own].copy_from_slice(values.values()))
    };
    submit(executor, (&parts, &jobs), receive, &run.untracked())?;
    Ok(norms)
}
