//! The backend of other machines: the features of files, and tiles of exact inner products.
//!
//! A job is a few parts, each some bytes: a task, and the distributions that it is about. Doing a
//! job twice gives the same bytes, so an executor may repeat those of a lost worker. Python's
//! `_dask.py` is the executor, and [`worker`] is what it calls at the other end.

pub(crate) mod wire;
pub(crate) mod worker;

use std::ops::Range;

use self::wire::{MEANS, NORMS, PRODUCTS, SUMMARIES};
use super::Backend;
use super::jobs::{FeatureMeans, PairSums, Summaries};
use crate::arrays::Arrays;
use crate::data::{Inputs, Matrix};
use crate::distribution::atoms;
use crate::distribution::base::Base;
use crate::distribution::pairs::InnerProducts;
use crate::error::ensure;
use crate::executor::Executor;
use crate::run::Meter;
use crate::{Result, Run};

/// Each side of a matrix is cut into about this many batches, which makes enough jobs for a
/// cluster.
const BATCHES: usize = 12;
/// The bounds on the points in a batch. A job should outlast its messages, and be cheap to repeat.
const FEWEST_POINTS: usize = 2048;
const MOST_POINTS: usize = 32_768;

pub(super) struct Dask;

impl Backend for Dask {
    fn pair_sums(&self, job: &PairSums, run: &Run) -> Result<Option<Vec<InnerProducts>>> {
        let Some(executor) = run.context.executor() else {
            return Ok(None);
        };
        let Some(columns) = job.columns else {
            if !job.is_storable(run) {
                return Ok(None);
            }
            let matrices = products(executor, job, run)?;
            return Ok(Some(
                matrices.into_iter().map(InnerProducts::among).collect(),
            ));
        };
        let mut all = Vec::new();
        for (base, matrix) in job.bases.iter().zip(products(executor, job, run)?) {
            let row_norms = squared_norms(executor, job.rows, base, run)?;
            let column_norms = squared_norms(executor, columns, base, run)?;
            all.push(InnerProducts::across(matrix, row_norms, column_norms));
        }
        Ok(Some(all))
    }

    fn feature_means(&self, job: &FeatureMeans, run: &Run) -> Result<()> {
        let Some(executor) = executor_for_files(job.inputs, run) else {
            return Ok(());
        };
        let bases: Vec<&Base> = job.maps.iter().map(|map| &map.base).collect();
        let mut task = task(MEANS, &bases, run);
        for (number, map) in job.maps.iter().enumerate() {
            task.put_folder(&number.to_string(), map.state());
        }
        let bags = job.unfinished_bags();
        let jobs = Jobs::for_each_bag(&task, job.inputs, &bags)?;
        jobs.submit(executor, run, &mut |finished, result| {
            for (number, map) in job.maps.iter().enumerate() {
                let means = layer(result, number, 1, map.len(job.inputs.width()))?;
                job.enter(bags[finished], number, means.values().to_vec())?;
            }
            Ok(())
        })
    }

    fn summaries(&self, job: &Summaries, run: &Run) -> Result<()> {
        let Some(executor) = executor_for_files(job.inputs, run) else {
            return Ok(());
        };
        let mut task = task(SUMMARIES, &[], run);
        task.put_folder("summary", job.summary.state());
        let bags = job.unfinished_bags();
        let jobs = Jobs::for_each_bag(&task, job.inputs, &bags)?;
        let width = job.summary.len(job.inputs.width());
        jobs.submit(executor, run, &mut |finished, result| {
            let pieces = result.matrix("0")?.rows().max(1);
            job.enter(bags[finished], layer(result, 0, pieces, width)?.clone())
        })
    }
}

/// The executor, if `inputs` are bags in files that its workers can open. Sending them points would
/// outlast embedding those.
fn executor_for_files<'r>(inputs: &Inputs, run: &'r Run) -> Option<&'r dyn Executor> {
    let Inputs::Cohort(cohort) = inputs else {
        return None;
    };
    run.context
        .executor()
        .filter(|_| cohort.addresses().is_some())
}

/// What a worker needs to know beside the distributions.
fn task(kind: &str, bases: &[&Base], run: &Run) -> Arrays {
    let mut arrays = Arrays::default();
    arrays.put_texts("task", [kind, run.precision.name()]);
    arrays.put_texts("specs", bases.iter().map(|base| base.spec.to_string()));
    arrays.put_counts("memory", [run.memory()]);
    arrays
}

/// Consecutive examples that travel as one part.
#[derive(Clone)]
struct Batch {
    part: usize,
    examples: Range<usize>,
}

/// The jobs of one task. The task is part 0, and each job lists it first.
struct Jobs {
    parts: Vec<Vec<u8>>,
    jobs: Vec<Vec<usize>>,
}

impl Jobs {
    fn new(task: &Arrays) -> Self {
        Self {
            parts: vec![wire::encode(task)],
            jobs: Vec::new(),
        }
    }

    /// A job for each of these `bags` of `inputs`.
    fn for_each_bag(task: &Arrays, inputs: &Inputs, bags: &[usize]) -> Result<Self> {
        let mut jobs = Self::new(task);
        for &bag in bags {
            let part = jobs.add_part(&inputs.select(&[bag]))?;
            jobs.add(&[part]);
        }
        Ok(jobs)
    }

    /// Adds these distributions as a part, and gives its number.
    fn add_part(&mut self, inputs: &Inputs) -> Result<usize> {
        self.parts.push(wire::pack(inputs)?);
        Ok(self.parts.len() - 1)
    }

    /// Adds `inputs` in batches. The cut does not depend on the workers, and so neither does the
    /// result.
    fn add_batches(&mut self, inputs: &Inputs) -> Result<Vec<Batch>> {
        let wanted_points = (inputs.points() / BATCHES).clamp(FEWEST_POINTS, MOST_POINTS);
        let mut batches = Vec::new();
        let mut first = 0;
        let mut points = 0;
        for (i, size) in atoms::sizes(inputs)?.into_iter().enumerate() {
            points += size;
            if points >= wanted_points || i + 1 == inputs.len() {
                let examples = first..i + 1;
                let part = self.add_part(&inputs.select(&examples.clone().collect::<Vec<_>>()))?;
                batches.push(Batch { part, examples });
                first = i + 1;
                points = 0;
            }
        }
        Ok(batches)
    }

    /// Adds the job that does the task on these parts.
    fn add(&mut self, parts: &[usize]) {
        self.jobs.push([&[0], parts].concat());
    }

    /// Runs the jobs, and gives `take` the number and the result of each.
    fn submit(
        &self,
        executor: &dyn Executor,
        run: &Run,
        take: &mut (dyn FnMut(usize, &Arrays) -> Result<()> + Send),
    ) -> Result<()> {
        let meter = Meter::new(run, "waiting for workers", self.jobs.len());
        let mut pending = vec![true; self.jobs.len()];
        executor.run(&self.parts, &self.jobs, &mut |finished| {
            let Some((job, bytes)) = finished else {
                return run.check();
            };
            let was_pending = pending.get_mut(job).is_some_and(std::mem::take);
            ensure!(
                was_pending,
                "the executor reported a job that it did not have"
            );
            take(job, &wire::decode(bytes)?)?;
            meter.add(1)
        })?;
        ensure!(
            !pending.contains(&true),
            "the executor stopped before all jobs were done"
        );
        Ok(())
    }
}

/// The matrix of the base with this `number` in a result, which must have this shape.
fn layer(result: &Arrays, number: usize, rows: usize, columns: usize) -> Result<&Matrix> {
    let matrix = result.matrix(&number.to_string())?;
    ensure!(
        matrix.rows() == rows && matrix.columns() == columns,
        "a worker's result has the wrong shape"
    );
    Ok(matrix)
}

/// The matrix of inner products for each base, from a job for each pair of batches.
fn products(executor: &dyn Executor, job: &PairSums, run: &Run) -> Result<Vec<Matrix>> {
    let height = job.rows.len();
    let width = job.columns().len();
    let what = format!("the inner products of {height} × {width} distributions");
    run.afford(
        job.entries() * size_of::<f64>() as f64,
        &what,
        "allow an approximation",
    )?;

    let mut jobs = Jobs::new(&task(PRODUCTS, job.bases, run));
    let row_batches = jobs.add_batches(job.rows)?;
    let column_batches = match job.columns {
        Some(columns) => jobs.add_batches(columns)?,
        None => row_batches.clone(),
    };
    let mut tiles = Vec::new();
    for down in &row_batches {
        // Of a symmetric matrix, only the upper triangle is computed.
        for across in column_batches
            .iter()
            .filter(|across| down.part <= across.part)
        {
            if down.part == across.part {
                jobs.add(&[down.part]);
            } else {
                jobs.add(&[down.part, across.part]);
            }
            tiles.push((&down.examples, &across.examples));
        }
    }

    let mut matrices = vec![Matrix::zeros(height, width); job.bases.len()];
    jobs.submit(executor, run, &mut |finished, result| {
        let (down, across) = tiles[finished];
        for (number, matrix) in matrices.iter_mut().enumerate() {
            let tile = layer(result, number, down.len(), across.len())?;
            for (i, row) in down.clone().zip(tile.iter()) {
                matrix.row_mut(i)[across.clone()].copy_from_slice(row);
                if job.columns.is_none() {
                    for (j, &value) in across.clone().zip(row) {
                        matrix.row_mut(j)[i] = value;
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(matrices)
}

/// The inner product of each distribution with itself, from a job for each batch.
fn squared_norms(
    executor: &dyn Executor,
    inputs: &Inputs,
    base: &Base,
    run: &Run,
) -> Result<Vec<f64>> {
    let mut jobs = Jobs::new(&task(NORMS, &[base], run));
    let batches = jobs.add_batches(inputs)?;
    for batch in &batches {
        jobs.add(&[batch.part]);
    }
    let mut norms = vec![0.0; inputs.len()];
    jobs.submit(executor, &run.untracked(), &mut |finished, result| {
        let examples = batches[finished].examples.clone();
        let values = layer(result, 0, examples.len(), 1)?.values();
        norms[examples].copy_from_slice(values);
        Ok(())
    })?;
    Ok(norms)
}
