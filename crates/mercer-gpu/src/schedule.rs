//! Cutting a job into blocks that fit the adapter's limits, and that end soon.
//!
//! A desktop resets a GPU that spends two seconds on one submission, and nothing can interrupt one
//! that has begun. So the first block is small enough for the slowest adapter of its kind, and
//! later ones grow while they prove quick.
//!
//! The held pieces are cut into *strips*, by the limits alone. A block is a strip against some
//! consecutive streamed pieces. Only the number of those depends on the clock, so the order in
//! which results come does not.

use std::ops::Range;
use std::time::Duration;

use crate::device::Gpu;
use crate::points::{Points, QUAD};
use crate::shader::{Mode, THREADS, Tiles};

/// Blocks double while they take less than this.
const QUICK: Duration = Duration::from_millis(15);
/// The most points in a strip of a triangle, and of a diagonal. A strip is compared whole, so a
/// long one would waste work on pairs of bags that are not wanted.
const TRIANGLE_STRIP: usize = 16 << 10;
const DIAGONAL_STRIP: usize = 1 << 10;

/// Which pairs of a streamed bag i and a held bag j are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// All.
    All,
    /// Those with i ≥ j, which are enough for a symmetric matrix.
    LowerTriangle,
    /// Those with i = j, which give the squared norms.
    Diagonal,
}

/// Some consecutive pieces of one shard.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) shard: usize,
    pub(crate) pieces: Range<usize>,
}

impl Span {
    /// Its number of points, padding included.
    pub(crate) fn slots(&self, points: &Points) -> usize {
        QUAD * points.shards[self.shard].quads(&self.pieces).len()
    }
}

/// The work of one submission.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) held: Span,
    pub(crate) streamed: Span,
}

/// The blocks of one job that are still to be submitted.
pub(crate) struct Schedule {
    tiles: Tiles,
    /// Each strip against all that it needs of one streamed shard, the last one first.
    remaining: Vec<Block>,
    /// The multiply-adds that the next block may take.
    pace: f64,
    /// The most numbers that a block may write, and the most workgroups along an axis.
    output_limit: usize,
    workgroup_limit: usize,
    /// The pairs of points in all blocks.
    pub(crate) pairs: f64,
}

/// The multiply-adds that the slowest adapter of this one's kind does in a tenth of a second.
fn first_pace(gpu: &Gpu) -> f64 {
    if gpu.is_discrete() {
        2e10
    } else if gpu.is_software() {
        2e8
    } else {
        4e9
    }
}

/// The end of the longest run of `pieces`, from their first, for which `fits` holds. It takes at
/// least one.
fn longest_run(pieces: &Range<usize>, fits: impl Fn(&Range<usize>) -> bool) -> usize {
    let mut end = pieces.start + 1;
    while end < pieces.end && fits(&(pieces.start..end + 1)) {
        end += 1;
    }
    end
}

impl Schedule {
    pub(crate) fn new(
        gpu: &Gpu,
        tiles: Tiles,
        held: &Points,
        streamed: &Points,
        pairing: Pairing,
    ) -> Self {
        let mut schedule = Self {
            tiles,
            remaining: Vec::new(),
            pace: first_pace(gpu),
            output_limit: gpu.output_limit,
            workgroup_limit: gpu.workgroup_limit,
            pairs: 0.0,
        };
        let strip_slots = schedule.strip_slots(streamed, pairing);
        for (shard_number, shard) in held.shards.iter().enumerate() {
            let mut rest = 0..shard.pieces.len();
            while !rest.is_empty() {
                let end = longest_run(&rest, |run| QUAD * shard.quads(run).len() <= strip_slots);
                let strip = Span {
                    shard: shard_number,
                    pieces: rest.start..end,
                };
                schedule.add_strip(strip, held, streamed, pairing);
                rest.start = end;
            }
        }
        schedule.remaining.reverse();
        schedule
    }

    /// The most points in a strip, such that it makes a block with any one streamed piece.
    fn strip_slots(&self, streamed: &Points, pairing: Pairing) -> usize {
        let pieces = streamed.shards.iter().flat_map(|shard| &shard.pieces);
        let longest = QUAD * pieces.map(|piece| piece.quads.len()).max().unwrap_or(1);
        let by_time = self.pace / (longest as f64 * self.tiles.pair_cost());
        let by_memory = self.output_limit / rows(&self.tiles, 1, longest);
        let by_waste = match pairing {
            Pairing::All => usize::MAX,
            Pairing::LowerTriangle => TRIANGLE_STRIP,
            Pairing::Diagonal => DIAGONAL_STRIP,
        };
        (by_time as usize).min(by_memory).min(by_waste)
    }

    fn add_strip(&mut self, strip: Span, held: &Points, streamed: &Points, pairing: Pairing) {
        let pieces = &held.shards[strip.shard].pieces[strip.pieces.clone()];
        let first_bag = pieces[0].bag;
        let last_bag = pieces[pieces.len() - 1].bag;
        let wanted_bags = match pairing {
            Pairing::All => 0..streamed.bags,
            Pairing::LowerTriangle => first_bag..streamed.bags,
            Pairing::Diagonal => first_bag..last_bag + 1,
        };
        for (shard_number, shard) in streamed.shards.iter().enumerate() {
            let first_of = |bag: usize| shard.pieces.partition_point(|piece| piece.bag < bag);
            let pieces = first_of(wanted_bags.start)..first_of(wanted_bags.end);
            if !pieces.is_empty() {
                let block = Block {
                    held: strip.clone(),
                    streamed: Span {
                        shard: shard_number,
                        pieces,
                    },
                };
                self.pairs += block.pairs(held, streamed);
                self.remaining.push(block);
            }
        }
    }

    /// Cuts off the next block.
    pub(crate) fn next(&mut self, held: &Points, streamed: &Points) -> Option<Block> {
        let mut block = self.remaining.pop()?;
        let held_slots = block.held.slots(held);
        // A workgroup takes as long for a few held points as for all that it can hold.
        let busy_slots = held_slots.next_multiple_of(QUAD * THREADS * self.tiles.held_quads());
        let shard = &streamed.shards[block.streamed.shard];
        let end = longest_run(&block.streamed.pieces, |run| {
            let slots = QUAD * shard.quads(run).len();
            run.len() <= self.workgroup_limit
                && rows(&self.tiles, run.len(), slots) * held_slots <= self.output_limit
                && busy_slots as f64 * slots as f64 * self.tiles.pair_cost() <= self.pace
        });
        if end < block.streamed.pieces.end {
            let mut rest = block.clone();
            rest.streamed.pieces.start = end;
            self.remaining.push(rest);
        }
        block.streamed.pieces.end = end;
        Some(block)
    }

    /// Learns from a block of this many pairs that took `time`.
    pub(crate) fn record(&mut self, pairs: f64, time: Duration) {
        if time < QUICK {
            self.pace = self.pace.max(2.0 * pairs * self.tiles.pair_cost());
        }
    }
}

impl Block {
    /// Its pairs of points, padding included.
    pub(crate) fn pairs(&self, held: &Points, streamed: &Points) -> f64 {
        self.held.slots(held) as f64 * self.streamed.slots(streamed) as f64
    }
}

/// The rows that tiles write for so many streamed `pieces`, which have so many `slots` in all.
pub(crate) fn rows(tiles: &Tiles, pieces: usize, slots: usize) -> usize {
    match tiles.mode {
        Mode::Entries(_) => slots,
        _ => pieces * tiles.channels,
    }
}
