//! The kernel matrix as a result of its own.

use std::borrow::Cow;

use crate::alignment::Alignment;
use crate::backend::{self, Block};
use crate::data::{Dataset, Inputs, Matrix, Task};
use crate::embedding::{Composite, KeptImages, Support};
use crate::error::ensure;
use crate::kernel::Kernel;
use crate::model::Schema;
use crate::scaler::Scaler;
use crate::stage::Stage;
use crate::{Approximation, Context, Options, Result, Run, Spec, parallel};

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
/// Scaling and open parameters come from `data` alone. No labels are used, so open parameters take
/// their usual values, such as a bandwidth near the median distance.
pub fn gram(
    data: &Dataset,
    other: Option<&Dataset>,
    options: &Options,
    context: &Context,
) -> Result<KernelMatrix> {
    options.check()?;
    let run = &options.run(context);
    options.warn_of_idle_scale(run);
    let kernel = options.kernel_for(data.inputs.kind())?;
    let embedding = options.embedding.as_ref();
    let listed = embedding
        .into_iter()
        .chain([&kernel])
        .find_map(Spec::listed);
    ensure!(
        listed.is_none(),
        usage: "a kernel matrix has no labels to choose by; give `{}` one value",
        listed.unwrap_or_default()
    );
    let rows = data.inputs.len();
    let columns = other.unwrap_or(data).inputs.len();
    run.afford(
        size_of::<f64>() as f64 * rows as f64 * columns as f64,
        &format!("a matrix of {rows} × {columns} examples"),
        "use fewer examples",
    )?;
    context.install(|| {
        let untracked = &run.untracked();
        let (aligned, alignment) = Alignment::learn_and_apply(data, Task::Describe, run)?;
        let scaler = Scaler::learn(&aligned, &data.weights_or_ones(), options.scale, untracked)?;
        let inputs = &*scaler.apply(&aligned)?;
        let catalogue = options.catalogue();
        let embedding = catalogue.grids(embedding, inputs, false, untracked)?[0].usual();
        let composite = catalogue.build(&embedding, inputs, untracked)?;
        let Some(other) = other else {
            return KernelMatrix::among(&composite, &kernel, inputs, run);
        };
        let conformed = Schema::of(data).conform(other)?;
        let aligned = match &alignment {
            Some(alignment) => alignment.apply(&conformed, other.batches(), run)?,
            None => Cow::Borrowed(&*conformed),
        };
        KernelMatrix::across(&composite, &kernel, inputs, &*scaler.apply(&aligned)?, run)
    })
}

impl KernelMatrix {
    fn among(composite: &Composite, kernel: &Spec, inputs: &Inputs, run: &Run) -> Result<Self> {
        let [embedding, comparing] = run.stages([Stage::Embed, Stage::Compare]);
        let images = composite.embed(inputs, &embedding)?;
        let kernel = images.usual_kernel(kernel, &run.untracked())?;
        let gram = images.gram(&kernel, run.precision)?;
        let all: Vec<usize> = (0..inputs.len()).collect();
        let block = Block {
            symmetric: true,
            ..Block::new(&*gram, &all, &all)
        };
        let mut values = backend::entries(block, &comparing)?;
        // The tiles may leave an example a rounding error away from itself.
        let diagonal = parallel::map(0..all.len(), |i| gram.diagonal(i));
        for (i, value) in diagonal.into_iter().enumerate() {
            values.row_mut(i)[i] = value;
        }
        Ok(Self::new(values, composite, kernel))
    }

    /// The `columns` are embedded as a model embeds new examples.
    fn across(
        composite: &Composite,
        kernel: &Spec,
        rows: &Inputs,
        columns: &Inputs,
        run: &Run,
    ) -> Result<Self> {
        let untracked = &run.untracked();
        let geometries = || {
            composite
                .embed(rows, untracked)?
                .geometries(kernel, untracked)
        };
        let kernel = Kernel::usual(kernel, geometries)?;
        let all: Vec<usize> = (0..rows.len()).collect();
        let kept = composite.keep(rows, &KeptImages::default(), &all, untracked)?;
        let kept = Support::from(kept);
        let [embedding, comparing] = run.stages([Stage::EmbedNew, Stage::Predict]);
        let images = composite.embed_new(&kept, columns, &embedding)?;
        let gram = images.gram(&kernel, run.precision)?;
        drop(images);
        let new: Vec<usize> = (0..columns.len()).collect();
        let values = backend::entries(Block::new(&*gram, &all, &new), &comparing)?;
        Ok(Self::new(values, composite, kernel))
    }

    fn new(values: Matrix, composite: &Composite, kernel: Kernel) -> Self {
        Self {
            values,
            embedding: composite.spec(),
            kernel: kernel.spec,
            approximation: composite.approximation(),
        }
    }
}
