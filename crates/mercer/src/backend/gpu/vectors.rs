//! Blocks of a radial kernel between dense vectors on the GPU, whole or as an operator.

use std::sync::Arc;

use mercer_gpu::{Arithmetic, Float, Gpu, Packer, Points, Radial};

use super::{Attempt, Workload, allows, engage, least_float, radial, settle, watch};
use crate::backend::jobs::{Block, Operator, Terms, Usage};
use crate::data::Matrix;
use crate::gram::{self, Coordinates};
use crate::{Device, Result, Run};

/// The functions whose coefficients are written out in full at a time.
const FUNCTIONS_AT_ONCE: usize = 64;

/// A block whose vectors are on the GPU.
struct Resident<'a> {
    /// The same block on the CPU, which takes over if the GPU fails.
    block: Block<'a>,
    gpu: Arc<Gpu>,
    kernel: Radial,
    arithmetic: Arithmetic,
    rows: Points,
    columns: Points,
}

impl<'a> Resident<'a> {
    /// Sends `block` to the GPU, if that can serve it and is to be asked for a job of this `cost`.
    fn new(block: Block<'a>, cost: Cost, run: &Run) -> Result<Option<Self>> {
        let Some(dense) = block.gram.dense_distances() else {
            return Ok(None);
        };
        let traits = block.gram.traits();
        let Some((kernel, least)) = radial(dense.shape).zip(least_float(traits.double, run)) else {
            return Ok(None);
        };
        let entries = block.rows.len() as f64 * block.columns.len() as f64;
        let coordinates = (block.rows.len() + block.columns.len()) as f64 * dense.dim as f64;
        let workload = Workload {
            cpu_time: cost.repeats * entries * traits.cost,
            multiply_adds: cost.repeats
                * entries
                * (cost.passes * dense.dim as f64 + cost.multiply_adds),
            transfers: coordinates + cost.repeats * cost.results,
        };
        // An integrated GPU keeps its copy of the vectors in the host's memory.
        if entries == 0.0 || coordinates * size_of::<f32>() as f64 > run.memory() as f64 {
            return Ok(None);
        }
        let Some(gpu) = engage(&workload, run)? else {
            return Ok(None);
        };
        let arithmetic = Arithmetic::choose(&[kernel], dense.dim, dense.reach, least);
        // Vectors that the CPU has rounded to f32 gain nothing by more digits.
        let arithmetic = if arithmetic.float == least {
            arithmetic
        } else {
            Arithmetic::differences(least)
        };
        // A solver that repeats a product would be misled by the noise of sums in f32.
        let is_noisy = cost.repeats > 1.0 && !gpu.supports(Float::Double);
        if !allows(&gpu, least, run) || (is_noisy && run.context.device().choice == Device::Auto) {
            return Ok(None);
        }

        let upload = |vectors: &dyn Coordinates, chosen: &[usize]| -> Attempt<Points> {
            // They are centred already.
            let origin = vec![0.0; dense.dim];
            let mut packer = Packer::new(&gpu, &origin, least)?;
            let mut vector = origin.clone();
            for &i in chosen {
                run.check()?;
                vectors.copy_to(i, &mut vector);
                packer.push(&vector, 1.0)?;
            }
            packer.end_bag();
            Ok(packer.finish()?)
        };
        let sides = upload(dense.rows, block.rows)
            .and_then(|rows| Ok([rows, upload(dense.columns, block.columns)?]));
        let [rows, columns] = match sides {
            Ok(sides) => sides,
            Err(halt) => return halt.settle(run).map(|()| None),
        };
        Ok(Some(Self {
            block,
            gpu,
            kernel,
            arithmetic,
            rows,
            columns,
        }))
    }

    /// The values at `examples` of the functions with these `coefficients` of `centres`, a row
    /// each.
    fn expand(
        &self,
        centres: &Points,
        coefficients: &Matrix,
        examples: &Points,
        run: &Run,
    ) -> Attempt<Vec<f64>> {
        let functions: Vec<&[f64]> = coefficients.iter().collect();
        let watch = watch("predicting", run);
        Ok(mercer_gpu::expand(
            &self.gpu,
            centres,
            &functions,
            examples,
            self.kernel,
            self.arithmetic,
            &watch,
        )?)
    }

    fn try_apply(&self, functions: &[Terms], run: &Run) -> Attempt<Matrix> {
        let places = gram::places_of(self.block.rows);
        let count = self.block.columns.len();
        let mut values = Matrix::zeros(count, functions.len());
        for (number, group) in functions.chunks(FUNCTIONS_AT_ONCE).enumerate() {
            let first = number * FUNCTIONS_AT_ONCE;
            let mut coefficients = Matrix::zeros(group.len(), self.block.rows.len());
            for (function, terms) in group.iter().enumerate() {
                for &(row, coefficient) in *terms {
                    coefficients.row_mut(function)[places[row]] = coefficient;
                }
            }
            let step = run.steps(first..first + group.len(), functions.len());
            let expanded = self.expand(&self.rows, &coefficients, &self.columns, &step)?;
            for (function, expanded) in expanded.chunks(count).enumerate() {
                for (example, &value) in expanded.iter().enumerate() {
                    values.row_mut(example)[first + function] = value;
                }
            }
        }
        Ok(values)
    }

    fn try_adjoint(&self, weights: &Matrix, run: &Run) -> Attempt<Matrix> {
        let sums = self.expand(
            &self.columns,
            &weights.transposed(),
            &self.rows,
            &run.untracked(),
        )?;
        Ok(Matrix::new(weights.columns(), self.block.rows.len(), sums)?)
    }
}

impl Operator for Resident<'_> {
    fn apply(&self, functions: &[Terms], run: &Run) -> Result<Matrix> {
        match settle(|| self.try_apply(functions, run), &self.gpu, run)? {
            Some(values) => Ok(values),
            None => self.block.apply(functions, run),
        }
    }

    fn adjoint(&self, weights: &Matrix, run: &Run) -> Result<Matrix> {
        match settle(|| self.try_adjoint(weights, run), &self.gpu, run)? {
            Some(sums) => Ok(sums),
            None => self.block.adjoint(weights, run),
        }
    }
}

/// What a job on a block costs the GPU.
struct Cost {
    /// How often the job is done.
    repeats: f64,
    /// How often one job computes each distance.
    passes: f64,
    /// What one job spends on each entry beyond its distance.
    multiply_adds: f64,
    /// The numbers that one job fetches.
    results: f64,
}

pub(super) fn entries(block: Block, run: &Run) -> Result<Option<Matrix>> {
    let height = block.rows.len();
    let width = block.columns.len();
    let cost = Cost {
        repeats: 1.0,
        passes: 1.0,
        multiply_adds: 8.0,
        results: height as f64 * width as f64,
    };
    let Some(resident) = Resident::new(block, cost, run)? else {
        return Ok(None);
    };
    let Resident {
        gpu,
        rows,
        columns,
        kernel,
        arithmetic,
        ..
    } = &resident;
    let work = || {
        let watch = watch("comparing examples", run);
        let mut values = mercer_gpu::entries(gpu, rows, columns, *kernel, *arithmetic, &watch)?;
        if block.symmetric {
            gram::mirror(&mut values, width);
        }
        Ok(Matrix::new(height, width, values)?)
    };
    settle(work, gpu, run)
}

pub(super) fn operator<'a>(
    block: Block<'a>,
    usage: Usage,
    run: &Run,
) -> Result<Option<Box<dyn Operator + 'a>>> {
    let functions = usage.functions as f64;
    let cost = Cost {
        repeats: usage.products as f64,
        // A pass serves eight functions, and an f64 sum is worth some forty f32 operations.
        passes: (functions / 8.0).ceil(),
        multiply_adds: 40.0 * functions,
        results: functions * block.columns.len() as f64,
    };
    Ok(Resident::new(block, cost, run)?.map(|resident| Box::new(resident) as _))
}
