//! Points as the shaders read them.
//!
//! Four points make a *quad*, whose coordinates are 4-vectors. A point has `dim + 2` fields: its
//! coordinates, its squared norm and its mass. Points are stored in *panels* of 32, field by field,
//! so that neighbouring threads read neighbouring memory.
//!
//! A bag is padded to whole quads with points of mass 0, and cut into *pieces*. A piece is what one
//! workgroup streams, and the most that is summed on the GPU. A *shard* is as many pieces as fit in
//! one buffer.

use std::ops::Range;

use crate::arithmetic::Float;
use crate::device::Gpu;
use crate::error::{Error, Result};
use crate::shader::MOST_CHANNELS;

/// The points in a quad.
pub(crate) const QUAD: usize = 4;
/// The points in a panel.
const PANEL: usize = 32;
/// The most points in a piece. Longer ones would leave a large GPU with too few workgroups.
const LONGEST_PIECE: usize = 1024;
/// The most multiply-adds between two pieces, which is the least that one submission can do.
const PIECE_WORK: usize = 1 << 29;
/// A coordinate beyond this would overflow its square in f32. It is far from every other point
/// that f32 can resolve, and stays so when clamped.
const FARTHEST: f64 = 1e15;

/// Some consecutive points of one bag.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) bag: usize,
    /// Its quads within the shard.
    pub(crate) quads: Range<usize>,
    /// Its points, by their numbers among all that were packed. Padding does not count.
    pub(crate) points: Range<usize>,
}

/// Some pieces on the GPU.
pub(crate) struct Shard {
    pub(crate) fields: wgpu::Buffer,
    /// The first and the end quad of each piece.
    pub(crate) bounds: wgpu::Buffer,
    pub(crate) pieces: Vec<Piece>,
}

impl Shard {
    /// The quads of these pieces, of which there is at least one.
    pub(crate) fn quads(&self, pieces: &Range<usize>) -> Range<usize> {
        self.pieces[pieces.start].quads.start..self.pieces[pieces.end - 1].quads.end
    }
}

/// Bags of weighted points on the GPU. Plain vectors are one bag.
pub struct Points {
    pub(crate) dim: usize,
    pub(crate) float: Float,
    pub(crate) shards: Vec<Shard>,
    /// The number of points, and of bags.
    pub(crate) count: usize,
    pub(crate) bags: usize,
}

/// The panels of a shard that is being filled.
enum Panels {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

/// Lays points out for the shaders, and sends each shard to the GPU as it fills.
pub struct Packer<'a> {
    gpu: &'a Gpu,
    origin: &'a [f64],
    /// The most points in a piece, and in a shard.
    piece_capacity: usize,
    shard_capacity: usize,
    panels: Panels,
    pieces: Vec<Piece>,
    /// The place in the shard of the next point.
    slot: usize,
    /// Whether the last piece can take another point of the current bag.
    piece_is_open: bool,
    reach: f64,
    points: Points,
}

impl<'a> Packer<'a> {
    /// Starts on points that are stored as their difference from `origin`. That is taken in f64,
    /// so data far from 0 loses no digits.
    pub fn new(gpu: &'a Gpu, origin: &'a [f64], float: Float) -> Result<Self> {
        let dim = origin.len();
        // A point's coefficients in an expansion are f64, and have a buffer of their own.
        let point_bytes = ((dim + 2) * float.bytes()).max(MOST_CHANNELS * 8);
        let shard_capacity = gpu.buffer_limit / point_bytes / PANEL * PANEL;
        if shard_capacity == 0 {
            return Err(Error::TooManyCoordinates(dim));
        }
        // The entries between two pieces must fit one output.
        let piece_capacity = LONGEST_PIECE
            .min(gpu.output_limit.isqrt())
            .min((PIECE_WORK / dim.max(1)).isqrt())
            .clamp(QUAD, shard_capacity);
        Ok(Self {
            gpu,
            origin,
            piece_capacity: piece_capacity / QUAD * QUAD,
            shard_capacity,
            panels: match float {
                Float::Single => Panels::Single(Vec::new()),
                Float::Double => Panels::Double(Vec::new()),
            },
            pieces: Vec::new(),
            slot: 0,
            piece_is_open: false,
            reach: 0.0,
            points: Points {
                dim,
                float,
                shards: Vec::new(),
                count: 0,
                bags: 0,
            },
        })
    }

    /// Adds a point to the current bag.
    pub fn push(&mut self, point: &[f64], mass: f64) -> Result<()> {
        if !self.piece_is_open {
            self.open_piece()?;
        }
        let norm = match &mut self.panels {
            Panels::Single(panels) => {
                let round = |value: f64| value as f32;
                store(panels, self.slot, point, self.origin, mass, FARTHEST, round)
            }
            Panels::Double(panels) => store(
                panels,
                self.slot,
                point,
                self.origin,
                mass,
                f64::MAX,
                |value| value,
            ),
        };
        self.reach = self.reach.max(norm);
        self.slot += 1;
        self.points.count += 1;
        if let Some(piece) = self.pieces.last_mut() {
            piece.points.end = self.points.count;
            piece.quads.end = self.slot.div_ceil(QUAD);
            self.piece_is_open = piece.points.len() < self.piece_capacity;
        }
        Ok(())
    }

    /// Ends the current bag. The next point starts another.
    pub fn end_bag(&mut self) {
        self.points.bags += 1;
        self.piece_is_open = false;
    }

    /// The bytes that the points so far take.
    pub fn bytes(&self) -> usize {
        self.points.count * (self.points.dim + 2) * self.points.float.bytes()
    }

    /// The largest squared distance of a point from the origin.
    pub fn reach(&self) -> f64 {
        self.reach
    }

    /// Sends the last shard. Every bag must have been ended.
    pub fn finish(mut self) -> Result<Points> {
        self.send_shard()?;
        Ok(self.points)
    }

    fn open_piece(&mut self) -> Result<()> {
        self.slot = self.slot.next_multiple_of(QUAD);
        // A piece is never cut short by the end of a shard, so its sum is the same wherever it
        // lies.
        if self.slot + self.piece_capacity > self.shard_capacity {
            self.send_shard()?;
            self.gpu.flush()?;
        }
        let quad = self.slot / QUAD;
        self.pieces.push(Piece {
            bag: self.points.bags,
            quads: quad..quad,
            points: self.points.count..self.points.count,
        });
        Ok(())
    }

    fn send_shard(&mut self) -> Result<()> {
        let pieces = std::mem::take(&mut self.pieces);
        if pieces.is_empty() {
            return Ok(());
        }
        let fields = match &mut self.panels {
            Panels::Single(panels) => self
                .gpu
                .input(bytemuck::cast_slice(&std::mem::take(panels))),
            Panels::Double(panels) => self
                .gpu
                .input(bytemuck::cast_slice(&std::mem::take(panels))),
        }?;
        let bounds = |piece: &Piece| [piece.quads.start as u32, piece.quads.end as u32];
        let bounds: Vec<[u32; 2]> = pieces.iter().map(bounds).collect();
        let bounds = self.gpu.input(bytemuck::cast_slice(&bounds))?;
        self.points.shards.push(Shard {
            fields,
            bounds,
            pieces,
        });
        self.slot = 0;
        Ok(())
    }
}

/// Writes the fields of one point at `slot`, and returns its squared norm.
fn store<T: Copy + Default + Into<f64>>(
    panels: &mut Vec<T>,
    slot: usize,
    point: &[f64],
    origin: &[f64],
    mass: f64,
    farthest: f64,
    round: impl Fn(f64) -> T,
) -> f64 {
    let dim = origin.len();
    let panel_start = slot / PANEL * PANEL * (dim + 2);
    panels.resize(panel_start + PANEL * (dim + 2), T::default());
    let (fields, _) = panels[panel_start..].as_chunks_mut::<PANEL>();
    let lane = slot % PANEL;
    // The norm is that of the rounded point, or the expanded distance to itself would not be 0.
    let mut norm = 0.0;
    for ((field, value), centre) in fields.iter_mut().zip(point).zip(origin) {
        field[lane] = round((value - centre).clamp(-farthest, farthest));
        norm += field[lane].into().powi(2);
    }
    fields[dim][lane] = round(norm);
    fields[dim + 1][lane] = round(mass);
    norm
}
