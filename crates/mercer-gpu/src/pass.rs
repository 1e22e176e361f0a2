//! One pass of streamed points over held points, block by block.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::arithmetic::Radial;
use crate::device::{Dispatch, Gpu, Submission};
use crate::error::{Error, Result};
use crate::points::{Piece, Points, QUAD};
use crate::schedule::{self, Block, Pairing, Schedule};
use crate::shader::{MOST_CHANNELS, Shader, THREADS, Tiles};

/// The GPU works on one block while the host reads the one before and prepares the one after.
const IN_FLIGHT: usize = 3;
/// The bounds on a pause between two looks for a result.
const SHORTEST_PAUSE: Duration = Duration::from_micros(30);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

/// Hears the fraction of a job that is done, many times a second, and says whether to go on.
pub type Watch<'a> = &'a dyn Fn(f64) -> bool;

/// What a pass computes.
pub(crate) struct Task<'a> {
    pub(crate) tiles: Tiles,
    pub(crate) kernels: &'a [Radial],
    pub(crate) pairing: Pairing,
    /// Whether the results of each held piece are added up, weighted by their points' masses.
    pub(crate) folded: bool,
    /// For an expansion, the coefficients of each streamed shard.
    pub(crate) coefficients: Vec<wgpu::Buffer>,
}

/// The two sets of points that a pass compares.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a> {
    pub(crate) held: &'a Points,
    pub(crate) streamed: &'a Points,
}

/// The result of one block.
pub(crate) struct Finished<'a> {
    pub(crate) held: &'a [Piece],
    pub(crate) streamed: &'a [Piece],
    /// The rows that `schedule::rows` counts. A row has a number for each held piece if the pass is
    /// folded, and for each held point if not. Padding comes only after a bag's last point.
    pub(crate) values: Vec<f64>,
    pub(crate) row_length: usize,
}

/// A job that has been started on the GPU.
pub(crate) struct Pass<'g> {
    gpu: &'g Gpu,
    tiles: Tiles,
    folded: bool,
    kernels: Option<wgpu::Buffer>,
    coefficients: Vec<wgpu::Buffer>,
    schedule: Schedule,
    in_flight: VecDeque<(Block, Submission)>,
}

impl<'g> Pass<'g> {
    /// Submits the first blocks, and returns without waiting for them.
    pub(crate) fn start(gpu: &'g Gpu, task: Task, sides: Sides) -> Result<Self> {
        let mut parameters: Vec<f64> = task.kernels.iter().flat_map(Radial::parameters).collect();
        parameters.resize(4 * MOST_CHANNELS, 0.0);
        let kernels = match task.kernels {
            [] => None,
            _ => Some(gpu.input(&task.tiles.float.encode(&parameters))?),
        };
        let mut pass = Self {
            gpu,
            tiles: task.tiles,
            folded: task.folded,
            kernels,
            coefficients: task.coefficients,
            schedule: Schedule::new(gpu, task.tiles, sides.held, sides.streamed, task.pairing),
            in_flight: VecDeque::new(),
        };
        pass.refill(sides)?;
        Ok(pass)
    }

    /// Gives each block's result to `take`, in a fixed order. `sides` are those that it started
    /// with.
    pub(crate) fn finish(
        mut self,
        sides: Sides,
        watch: Watch,
        take: &mut dyn FnMut(Finished),
    ) -> Result<()> {
        let mut done = 0.0;
        // The GPU starts a block when it ends the one before, so the time between results is at
        // least a block's own. The first may have ended long ago, and its time says nothing.
        let mut last_result: Option<Instant> = None;
        while let Some((block, submission)) = self.in_flight.pop_front() {
            let fraction = done / self.schedule.pairs;
            let values = self.wait(&submission, &|| watch(fraction))?;
            let pairs = block.pairs(sides.held, sides.streamed);
            done += pairs;
            if let Some(previous) = last_result.replace(Instant::now()) {
                self.schedule.record(pairs, previous.elapsed());
            }
            self.refill(sides)?;

            let held = &sides.held.shards[block.held.shard].pieces[block.held.pieces.clone()];
            let streamed =
                &sides.streamed.shards[block.streamed.shard].pieces[block.streamed.pieces];
            let row_length = if self.folded {
                held.len()
            } else {
                block.held.slots(sides.held)
            };
            take(Finished {
                held,
                streamed,
                values,
                row_length,
            });
        }
        Ok(())
    }

    /// Waits for the result of `submission`, for as long as `go_on` holds.
    fn wait(&self, submission: &Submission, go_on: &dyn Fn() -> bool) -> Result<Vec<f64>> {
        let start = Instant::now();
        while go_on() {
            if let Some(values) = self.gpu.poll(submission, self.tiles.sum_float)? {
                return Ok(values);
            }
            // Pauses grow with the wait, so a quick result is seen soon and a slow one costs no
            // CPU.
            std::thread::sleep((start.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
        Err(Error::Cancelled)
    }

    fn refill(&mut self, sides: Sides) -> Result<()> {
        while self.in_flight.len() < IN_FLIGHT
            && let Some(block) = self.schedule.next(sides.held, sides.streamed)
        {
            let submission = self.submit(&block, sides)?;
            self.in_flight.push_back((block, submission));
        }
        Ok(())
    }

    fn submit(&self, block: &Block, sides: Sides) -> Result<Submission> {
        let held = &sides.held.shards[block.held.shard];
        let streamed = &sides.streamed.shards[block.streamed.shard];
        let held_quads = held.quads(&block.held.pieces);
        let streamed_quads = streamed.quads(&block.streamed.pieces);
        let streamed_pieces = block.streamed.pieces.len();
        let rows = schedule::rows(&self.tiles, streamed_pieces, QUAD * streamed_quads.len());
        // The fields of `Block` in `shaders/layout.wgsl`.
        let description = [
            held_quads.start,
            held_quads.len(),
            block.held.pieces.start,
            block.held.pieces.len(),
            streamed_quads.start,
            block.streamed.pieces.start,
            rows,
            0,
        ];
        let description = self
            .gpu
            .input(bytemuck::cast_slice(&description.map(|n| n as u32)))?;
        let number_bytes = self.tiles.sum_float.bytes();
        let sums = self
            .gpu
            .output(rows * QUAD * held_quads.len() * number_bytes)?;

        let mut buffers = vec![
            (0, &description),
            (1, &held.fields),
            (2, &streamed.fields),
            (3, &streamed.bounds),
            (4, &sums),
        ];
        buffers.extend(self.kernels.iter().map(|kernels| (5, kernels)));
        buffers.extend(
            self.coefficients
                .get(block.streamed.shard)
                .map(|buffer| (6, buffer)),
        );

        let tiles = Dispatch {
            shader: Shader::Tiles(self.tiles),
            buffers,
            workgroups: [
                held_quads.len().div_ceil(THREADS * self.tiles.held_quads()),
                streamed_pieces,
            ],
        };
        if !self.folded {
            return self.gpu.submit(&[tiles], &sums);
        }

        let count = rows * block.held.pieces.len();
        let folded = self.gpu.output(count * number_bytes)?;
        let fold = Dispatch {
            shader: Shader::Fold(self.tiles),
            buffers: vec![
                (0, &description),
                (1, &held.fields),
                (2, &sums),
                (3, &held.bounds),
                (4, &folded),
            ],
            workgroups: [count.div_ceil(THREADS), 1],
        };
        self.gpu.submit(&[tiles, fold], &folded)
    }
}
