//! The kernel matrix as a result of its own.

use rayon::prelude::*;

use crate::data::{Dataset, Matrix};
use crate::error::ensure;
use crate::gram::materialise;
use crate::kernel::Kernel;
use crate::model::Schema;
use crate::scaler::Scaler;
use crate::{Approximation, Context, Options, Result, Spec};

/// Kernel values, with the choices that gave them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelMatrix {
    /// A row for each example of the first set, and a column for each of the second.
    pub values: Matrix,
    /// The embedding, with every parameter.
    pub embedding: Spec,
    /// The kernel, with every parameter.
    pub kernel: Spec,
    /// What stands in for the exact embedding, if anything does.
    pub approximation: Option<Approximation>,
}

/// The kernel between the examples of `data` and those of `other`, or else themselves.
///
/// Scaling and open parameters come from `data` alone. No labels are used, so open parameters take their usual
/// values, such as a bandwidth near the median distance.
pub fn gram(
    data: &Dataset,
    other: Option<&Dataset>,
    options: &Options,
    context: &Context,
) -> Result<KernelMatrix> {
    options.check()?;
    let (spec, catalogue, run) = (
        options.kernel_for(data.inputs.kind())?,
        options.catalogue(),
        &options.run(context),
    );
    let listed = options
        .embedding
        .iter()
        .chain([&spec])
        .find_map(Spec::listed);
    ensure!(listed.is_none(), usage: "a kernel matrix has no labels to choose by; give `{}` one value", listed.unwrap_or_default());
    let (rows, columns) = (data.inputs.len(), other.unwrap_or(data).inputs.len());
    run.afford(
        8.0 * rows as f64 * columns as f64,
        &format!("a matrix of {rows} × {columns} examples"),
        "use fewer examples",
    )?;
    context.install(|| {
        let weights = data.weights.clone().unwrap_or_else(|| vec![1.0; rows]);
        let scaler = Scaler::learn(&data.inputs, &weights, options.scale, &run.untracked())?;
        let inputs = &*scaler.apply(&data.inputs)?;
        let embedding =
            catalogue.grids(options.embedding.as_ref(), inputs, false, &run.untracked())?[0]
                .usual();
        let composite = catalogue.build(&embedding, inputs, &run.untracked())?;
        let (kernel, values) = match other {
            None => {
                let images = composite.embed(inputs, &run.part(0.0, 0.95))?;
                let kernel = images.usual_kernel(&spec, run)?;
                let gram = images.gram(&kernel, run.precision)?;
                let mut values = materialise::<f64>(&*gram, true, &run.part(0.95, 1.0))?.values;
                values
                    .par_chunks_mut(rows.max(1))
                    .enumerate()
                    .for_each(|(i, row)| row[i] = gram.diagonal(i));
                (kernel, values)
            }
            Some(other) => {
                let kernel = Kernel::usual(&spec, || {
                    composite
                        .embed(inputs, &run.untracked())?
                        .geometries(&spec, run)
                })?;
                let kept =
                    composite.keep(inputs, &(0..rows).collect::<Vec<_>>(), &run.untracked())?;
                let conformed = Schema::of(data).conform(other)?;
                let gram = composite
                    .embed_new(&kept, &*scaler.apply(&conformed)?, &run.part(0.0, 0.1))?
                    .gram(&kernel, run.precision)?;
                (
                    kernel,
                    materialise::<f64>(&*gram, false, &run.part(0.1, 1.0))?.values,
                )
            }
        };
        let (embedding, approximation) = (composite.spec(), composite.approximation());
        Ok(KernelMatrix {
            values: Matrix::new(rows, columns, values)?,
            embedding,
            kernel: kernel.spec,
            approximation,
        })
    })
}
