//! The jobs, each as passes of the tiles and the f64 sums that the host makes of their results.
//!
//! Both sides of a job must be packed in the same float type, and about the same origin.

use crate::arithmetic::{Arithmetic, Float, Radial};
use crate::device::Gpu;
use crate::error::Result;
use crate::pass::{Finished, Pass, Sides, Task, Watch};
use crate::points::{Points, QUAD, Shard};
use crate::schedule::Pairing;
use crate::shader::{MOST_CHANNELS, Mode, Tiles};

/// With fewer held points than this, two quads a thread would leave much of a large GPU idle.
const MANY_HELD: usize = 8192;

impl<'a> Task<'a> {
    /// An unfolded task on all pairs, with a channel for each of `kernels`.
    fn new(mode: Mode, kernels: &'a [Radial], expanded: bool, held: &Points) -> Self {
        let tiles = Tiles {
            mode,
            channels: if mode == Mode::Waves {
                2
            } else {
                kernels.len()
            },
            dim: held.dim,
            expanded,
            float: held.float,
            sum_float: held.float,
            many_held: held.count >= MANY_HELD,
        };
        Self {
            tiles,
            kernels,
            pairing: Pairing::All,
            folded: false,
            coefficients: Vec::new(),
        }
    }
}

/// For each kernel k, the matrix of Σ mass(x)·mass(y)·k(x, y) over the points x of a bag of `rows`
/// and y of a bag of `columns`. Kernels of one family share their distances, eight at a time.
///
/// Under [`Pairing::LowerTriangle`] the rest of a matrix is 0. Under [`Pairing::Diagonal`] it has
/// only one column.
pub fn pair_sums(
    gpu: &Gpu,
    rows: &Points,
    columns: &Points,
    pairing: Pairing,
    kernels: &[Radial],
    arithmetic: Arithmetic,
    watch: Watch,
) -> Result<Vec<Vec<f64>>> {
    let sides = Sides {
        held: columns,
        streamed: rows,
    };
    let width = if pairing == Pairing::Diagonal {
        1
    } else {
        columns.bags
    };
    let families = kernels.chunk_by(|a, b| a.family() == b.family());
    let mut matrices = Vec::new();
    for ladder in families.flat_map(|family| family.chunks(MOST_CHANNELS)) {
        let mode = Mode::Ladder(ladder[0].family());
        let task = Task {
            pairing,
            folded: true,
            ..Task::new(mode, ladder, arithmetic.expanded, columns)
        };
        let mut sums: Vec<_> = ladder
            .iter()
            .map(|_| vec![0.0; rows.bags * width])
            .collect();
        let mut add = |block: Finished| {
            for (row, values) in block.values.chunks(block.row_length).enumerate() {
                let bag = block.streamed[row / ladder.len()].bag;
                let totals = &mut sums[row % ladder.len()][bag * width..][..width];
                for (piece, value) in block.held.iter().zip(values) {
                    match pairing {
                        Pairing::LowerTriangle if piece.bag > bag => {}
                        Pairing::Diagonal if piece.bag != bag => {}
                        Pairing::Diagonal => totals[0] += value,
                        _ => totals[piece.bag] += value,
                    }
                }
            }
        };
        let earlier = matrices.len() as f64;
        let watch =
            |done: f64| watch((earlier + done * ladder.len() as f64) / kernels.len() as f64);
        Pass::start(gpu, task, sides)?.finish(sides, &watch, &mut add)?;
        matrices.append(&mut sums);
    }
    Ok(matrices)
}

/// Adds the rows of an unfolded block, whose held points are one bag, to `totals`. That has a row
/// of `held_count` numbers for each channel of each streamed bag.
fn add_by_bag(block: &Finished, channels: usize, held_count: usize, totals: &mut [f64]) {
    let points = block.held[0].points.start..block.held[block.held.len() - 1].points.end;
    for (row, values) in block.values.chunks(block.row_length).enumerate() {
        let total_row = block.streamed[row / channels].bag * channels + row % channels;
        let totals = &mut totals[total_row * held_count..][points.clone()];
        for (total, value) in totals.iter_mut().zip(values) {
            *total += value;
        }
    }
}

/// The features of some bags, which the GPU computes while the caller reads the next ones.
pub struct Features<'g> {
    pass: Pass<'g>,
    channels: usize,
}

impl<'g> Features<'g> {
    /// Starts on Σ mass(y)·k(z, y) over the points y of each bag, for each landmark z.
    pub fn of_landmarks(
        gpu: &'g Gpu,
        landmarks: &Points,
        bags: &Points,
        kernel: Radial,
        arithmetic: Arithmetic,
    ) -> Result<Self> {
        let kernels = [kernel];
        let task = Task::new(
            Mode::Ladder(kernel.family()),
            &kernels,
            arithmetic.expanded,
            landmarks,
        );
        Self::start(gpu, task, landmarks, bags)
    }

    /// Starts on Σ mass(y)·cos(2π ν·y) over the points y of each bag, for each frequency ν in
    /// turns, followed by the same for the sines.
    pub fn of_frequencies(gpu: &'g Gpu, frequencies: &Points, bags: &Points) -> Result<Self> {
        Self::start(
            gpu,
            Task::new(Mode::Waves, &[], false, frequencies),
            frequencies,
            bags,
        )
    }

    fn start(gpu: &'g Gpu, task: Task, held: &Points, streamed: &Points) -> Result<Self> {
        let channels = task.tiles.channels;
        let pass = Pass::start(gpu, task, Sides { held, streamed })?;
        Ok(Self { pass, channels })
    }

    /// Waits for the features, a row for each bag. The points are those that it started with.
    pub fn finish(self, held: &Points, bags: &Points, watch: Watch) -> Result<Vec<f64>> {
        let mut features = vec![0.0; bags.bags * self.channels * held.count];
        let mut add =
            |block: Finished| add_by_bag(&block, self.channels, held.count, &mut features);
        self.pass.finish(
            Sides {
                held,
                streamed: bags,
            },
            watch,
            &mut add,
        )?;
        Ok(features)
    }
}

/// The coefficients of `functions` at the points of one shard, as `shaders/pairs.wgsl` reads them.
fn pack_coefficients(shard: &Shard, functions: &[&[f64]], channels: usize) -> Vec<f64> {
    let quads = shard.quads(&(0..shard.pieces.len()));
    let mut packed = vec![0.0; quads.len() * channels * QUAD];
    for piece in &shard.pieces {
        for (channel, function) in functions.iter().enumerate() {
            for (quad, values) in piece
                .quads
                .clone()
                .zip(function[piece.points.clone()].chunks(QUAD))
            {
                packed[(quad * channels + channel) * QUAD..][..values.len()]
                    .copy_from_slice(values);
            }
        }
    }
    packed
}

/// The values Σᵢ αᵢ·k(centresᵢ, x) at each of `examples` x, a row for each function. A function is
/// given by its coefficients α. Each side is one bag.
pub fn expand(
    gpu: &Gpu,
    centres: &Points,
    functions: &[&[f64]],
    examples: &Points,
    kernel: Radial,
    arithmetic: Arithmetic,
    watch: Watch,
) -> Result<Vec<f64>> {
    // Coefficients of both signs cancel, so these sums are in f64 wherever the adapter has it.
    let sum_float = if gpu.supports(Float::Double) {
        Float::Double
    } else {
        Float::Single
    };
    let sides = Sides {
        held: examples,
        streamed: centres,
    };
    let kernels = [kernel];
    let mut values = Vec::with_capacity(functions.len() * examples.count);
    for (number, group) in functions.chunks(MOST_CHANNELS).enumerate() {
        // Rounding the count up leaves four shaders to compile and not eight.
        let channels = group.len().next_power_of_two();
        let mode = Mode::Expansion(kernel.family());
        let mut task = Task::new(mode, &kernels, arithmetic.expanded, examples);
        task.tiles = Tiles {
            channels,
            sum_float,
            ..task.tiles
        };
        for shard in &centres.shards {
            let coefficients = pack_coefficients(shard, group, channels);
            task.coefficients
                .push(gpu.input(&sum_float.encode(&coefficients))?);
        }
        let mut sums = vec![0.0; channels * examples.count];
        let mut add = |block: Finished| add_by_bag(&block, channels, examples.count, &mut sums);
        let earlier = (number * MOST_CHANNELS) as f64;
        let watch =
            |done: f64| watch((earlier + done * group.len() as f64) / functions.len() as f64);
        Pass::start(gpu, task, sides)?.finish(sides, &watch, &mut add)?;
        values.extend_from_slice(&sums[..group.len() * examples.count]);
    }
    Ok(values)
}

/// The matrix of k(x, y) over the `rows` x and the `columns` y. Each side is one bag.
pub fn entries(
    gpu: &Gpu,
    rows: &Points,
    columns: &Points,
    kernel: Radial,
    arithmetic: Arithmetic,
    watch: Watch,
) -> Result<Vec<f64>> {
    let sides = Sides {
        held: columns,
        streamed: rows,
    };
    let kernels = [kernel];
    let task = Task::new(
        Mode::Entries(kernel.family()),
        &kernels,
        arithmetic.expanded,
        columns,
    );
    let mut matrix = vec![0.0; rows.count * columns.count];
    let mut copy = |block: Finished| {
        let across = block.held[0].points.start..block.held[block.held.len() - 1].points.end;
        let down = block.streamed.iter().flat_map(|piece| piece.points.clone());
        for (row, values) in down.zip(block.values.chunks(block.row_length)) {
            matrix[row * columns.count..][across.clone()].copy_from_slice(&values[..across.len()]);
        }
    };
    Pass::start(gpu, task, sides)?.finish(sides, watch, &mut copy)?;
    Ok(matrix)
}
