//! The fused pair loop: weighted means of a base kernel over all pairs of points of two bags.
//!
//! Points of many bags are packed side by side, so tiles are full whatever the bags' sizes. A tile
//! of distances lives in the first-level cache only: each base kernel maps it and adds it to a row
//! of sums, which is folded into the bags' totals in f64. Under a lone Gaussian base, a tile of one
//! bag's rows stays in the registers.

use std::ops::Range;
use std::sync::Arc;

use mercer_simd::{Metric, Panels, Real, Shape, TALL};

use super::tiled::{Frame, Tiled};
use crate::data::{Bags, pick};
use crate::gram::points::Points;
use crate::gram::{Fill, Gram, Plan, Stored, Strip, Traits, assemble};
use crate::{Result, Run, parallel};

/// Points on the row side of a tile.
const TILE_HEIGHT: usize = 4 * TALL;
/// Points on the column side of a tile. With that height, a tile of f32 takes 24 KiB.
const TILE_WIDTH: usize = 256;
/// The most rows that are summed in the tiles' own precision.
const FOLD_ROWS: usize = 96;
/// About how many points make a band of rows, which is one thread's task.
const BAND_POINTS: usize = 768;
/// About how many points make a strip of columns.
const STRIP_POINTS: usize = 1024;

/// About how many nanoseconds of one core the kernel between two points takes.
pub(crate) fn pair_cost(dim: usize) -> f64 {
    0.3 + 0.025 * dim as f64
}

/// Inner products of rows with columns, and the squared norms of each.
pub(crate) struct InnerProducts {
    pub(crate) products: Arc<dyn Gram>,
    pub(crate) row_norms: Vec<f64>,
    pub(crate) column_norms: Vec<f64>,
}

/// Bags ready for the tiles.
struct PlacedBags<T> {
    points: Points<T>,
    masses: Vec<T>,
    offsets: Vec<usize>,
}

/// The points of some bags, end to end.
struct Gathered {
    /// Each point's number among the points of all bags.
    points: Vec<usize>,
    /// For each point, its bag's place in the list that was asked for.
    owners: Vec<usize>,
}

/// Consecutive points of one bag.
struct Segment {
    bag: usize,
    points: Range<usize>,
}

/// Up to [`TILE_WIDTH`] column points.
struct ColumnChunk<T> {
    panels: Panels<T>,
    masses: Vec<f64>,
    segments: Vec<Segment>,
}

/// Some bags as columns.
struct Columns<T> {
    chunks: Vec<ColumnChunk<T>>,
    bags: usize,
}

impl<T: Real> PlacedBags<T> {
    fn new(bags: &Bags, frame: &Frame) -> Self {
        Self {
            points: frame.place(bags.points()),
            masses: bags.masses().into_iter().map(T::of).collect(),
            offsets: bags.offsets().to_vec(),
        }
    }

    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    fn mean_size(&self) -> usize {
        self.masses.len().div_ceil(self.len().max(1)).max(1)
    }

    fn gather(&self, bags: &[usize]) -> Gathered {
        let mut points = Vec::new();
        let mut owners = Vec::new();
        for (place, &bag) in bags.iter().enumerate() {
            points.extend(self.offsets[bag]..self.offsets[bag + 1]);
            owners.resize(points.len(), place);
        }
        Gathered { points, owners }
    }

    fn columns(&self, bags: &[usize]) -> Columns<T> {
        let Gathered { points, owners } = self.gather(bags);
        let mut chunks = Vec::new();
        for (points, owners) in points.chunks(TILE_WIDTH).zip(owners.chunks(TILE_WIDTH)) {
            chunks.push(ColumnChunk {
                panels: self.points.pack(points),
                masses: points
                    .iter()
                    .map(|&point| self.masses[point].wide())
                    .collect(),
                segments: segments(owners).collect(),
            });
        }
        Columns {
            chunks,
            bags: bags.len(),
        }
    }

    /// Sets `out` to a block of these bags against `columns` for each base.
    fn fill(
        &self,
        bags: &[usize],
        columns: &Columns<T>,
        bases: &[Tiled],
        out: &mut [f64],
        run: &Run,
    ) {
        let Gathered { points, owners } = self.gather(bags);
        let masses = pick(&self.masses, &points);
        let points: Vec<_> = points
            .into_iter()
            .map(|point| self.points.row(point))
            .collect();
        let metric = self.points.metric();
        let lone_gaussian = match (bases, metric) {
            (
                &[
                    Tiled {
                        shape: Shape::Gaussian(gamma),
                        ..
                    },
                ],
                Metric::Dot,
            ) => T::SUM_GAUSSIANS.map(|sum| (sum, gamma)),
            _ => None,
        };
        let mut tile = [T::default(); TILE_HEIGHT * TILE_WIDTH];
        // For each base and column point, the sum over the rows since the last fold.
        let mut sums = vec![T::default(); bases.len() * TILE_WIDTH];
        out.fill(0.0);
        for chunk in columns.chunks.iter().take_while(|_| !run.cancelled()) {
            let width = chunk.masses.len();
            let mut unfolded_rows = 0;
            for (number, rows) in points.chunks(TILE_HEIGHT).enumerate() {
                let first = number * TILE_HEIGHT;
                let masses = &masses[first..][..rows.len()];
                // The fused loop adds all its rows to one sum, so they must be a full tile of one
                // bag.
                let fused = lone_gaussian
                    .filter(|_| owners.get(first + TILE_HEIGHT - 1) == Some(&owners[first]));
                match fused {
                    Some((sum, gamma)) => sum(gamma, rows, masses, &chunk.panels, &mut sums),
                    None => T::tile(metric, rows, &chunk.panels, &mut tile[..rows.len() * width]),
                }
                for Segment { bag, points } in segments(&owners[first..][..rows.len()]) {
                    unfolded_rows += points.len();
                    let bag_ends = owners.get(first + points.end) != Some(&bag);
                    let fold = bag_ends || unfolded_rows >= FOLD_ROWS;
                    let distances = &tile[points.start * width..points.end * width];
                    let weights = &masses[points];
                    for (layer, (base, sums)) in
                        bases.iter().zip(sums.chunks_mut(TILE_WIDTH)).enumerate()
                    {
                        if fused.is_none() {
                            T::map_and_sum(base.shape, distances, weights, &mut sums[..width]);
                        }
                        if fold {
                            let totals = &mut out[(layer * bags.len() + bag) * columns.bags..];
                            chunk.fold(sums, base.factor, totals);
                        }
                    }
                    if fold {
                        unfolded_rows = 0;
                    }
                }
            }
        }
    }

    /// The inner product of a bag with itself.
    fn squared_norm(&self, bag: usize, base: Tiled, run: &Run) -> f64 {
        let mut out = [0.0];
        self.fill(&[bag], &self.columns(&[bag]), &[base], &mut out, run);
        out[0]
    }

    fn squared_norms(&self, base: Tiled, run: &Run) -> Vec<f64> {
        parallel::map(0..self.len(), |bag| self.squared_norm(bag, base, run))
    }
}

/// Each run of points that have one owner.
fn segments(owners: &[usize]) -> impl Iterator<Item = Segment> {
    let mut end = 0;
    owners.chunk_by(|a, b| a == b).map(move |same| {
        end += same.len();
        Segment {
            bag: same[0],
            points: end - same.len()..end,
        }
    })
}

impl<T: Real> ColumnChunk<T> {
    /// Moves `sums`, times `factor`, into the total of each column bag.
    fn fold(&self, sums: &mut [T], factor: f64, totals: &mut [f64]) {
        for Segment { bag, points } in &self.segments {
            totals[*bag] +=
                factor * weighted_sum(&sums[points.clone()], &self.masses[points.clone()]);
        }
        sums.fill(T::default());
    }
}

/// Keeps eight running sums, as a single one would wait for each of its additions.
fn weighted_sum<T: Real>(values: &[T], weights: &[f64]) -> f64 {
    let (values, last_values) = values.as_chunks::<8>();
    let (weights, last_weights) = weights.as_chunks::<8>();
    let rest = last_values
        .iter()
        .zip(last_weights)
        .map(|(value, weight)| value.wide() * weight)
        .sum();
    if values.is_empty() {
        return rest;
    }
    let mut sums = [0.0; 8];
    for (values, weights) in values.iter().zip(weights) {
        for k in 0..8 {
            sums[k] += values[k].wide() * weights[k];
        }
    }
    rest + sums.iter().sum::<f64>()
}

/// Two sets of bags, or one against itself.
struct Pairs<T> {
    rows: PlacedBags<T>,
    /// `None` if they are the rows.
    columns: Option<PlacedBags<T>>,
    bases: Vec<Tiled>,
    dim: usize,
    run: Run,
}

impl<T: Real> Pairs<T> {
    fn new(rows: &Bags, columns: Option<&Bags>, bases: &[Tiled], frame: &Frame, run: &Run) -> Self {
        Self {
            rows: PlacedBags::new(rows, frame),
            columns: columns.map(|columns| PlacedBags::new(columns, frame)),
            bases: bases.to_vec(),
            dim: rows.dim(),
            run: run.clone(),
        }
    }

    fn column_bags(&self) -> &PlacedBags<T> {
        self.columns.as_ref().unwrap_or(&self.rows)
    }

    /// The bags in a band of rows.
    fn band_height(&self) -> usize {
        (BAND_POINTS / self.rows.mean_size()).max(1)
    }

    fn matrices(self) -> Result<Vec<Stored<f64>>> {
        let plan = Plan {
            shape: self.shape(),
            layers: self.bases.len(),
            symmetric: self.columns.is_none(),
            // More tiny bags than this would make a band's block of results outgrow the cache.
            height: self.band_height().min(192),
            width: self.traits().width,
        };
        assemble(
            &plan,
            |bags| self.column_bags().columns(bags),
            |columns, rows, out| self.rows.fill(rows, columns, &self.bases, out, &self.run),
            &self.run,
        )
    }

    fn lazy(self) -> Result<InnerProducts> {
        let row_norms = self.rows.squared_norms(self.bases[0], &self.run);
        let column_norms = match &self.columns {
            Some(columns) => columns.squared_norms(self.bases[0], &self.run),
            None => row_norms.clone(),
        };
        self.run.check()?;
        Ok(InnerProducts {
            products: Arc::new(self),
            row_norms,
            column_norms,
        })
    }
}

struct PairsStrip<'a, T> {
    pairs: &'a Pairs<T>,
    columns: Columns<T>,
}

impl<T: Real> Fill for PairsStrip<'_, T> {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        let Self { pairs, columns } = self;
        let height = pairs.band_height();
        let outs = out.chunks_mut((height * columns.bags).max(1));
        parallel::map(rows.chunks(height).zip(outs), |(rows, out)| {
            pairs
                .rows
                .fill(rows, columns, &pairs.bases, out, &pairs.run)
        });
    }
}

impl<T: Real> Gram for Pairs<T> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.column_bags().len())
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new(PairsStrip {
            pairs: self,
            columns: self.column_bags().columns(columns),
        })
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.rows.squared_norm(i, self.bases[0], &self.run)
    }

    fn traits(&self) -> Traits {
        let column_size = self.column_bags().mean_size();
        let pairs = self.rows.mean_size() * column_size;
        Traits {
            // Folding an entry takes about 3 ns.
            cost: 3.0 + pairs as f64 * pair_cost(self.dim),
            width: (STRIP_POINTS / column_size).clamp(1, TILE_WIDTH),
            double: true,
            // A point has its mass and its squared norm beside its coordinates.
            bytes: self.rows.masses.len() * (self.dim + 2) * size_of::<T>(),
        }
    }
}

/// For each base, the inner products of `rows` with `columns`, or among the rows.
pub(super) fn matrices(
    rows: &Bags,
    columns: Option<&Bags>,
    bases: &[Tiled],
    run: &Run,
) -> Result<Vec<Stored<f64>>> {
    let frame = Frame::new(rows, bases, run);
    if frame.form.double {
        Pairs::<f64>::new(rows, columns, bases, &frame, run).matrices()
    } else {
        Pairs::<f32>::new(rows, columns, bases, &frame, run).matrices()
    }
}

/// Inner products that are computed when they are asked for.
pub(super) fn lazy(
    rows: &Bags,
    columns: Option<&Bags>,
    base: Tiled,
    run: &Run,
) -> Result<InnerProducts> {
    let frame = Frame::new(rows, &[base], run);
    if frame.form.double {
        Pairs::<f64>::new(rows, columns, &[base], &frame, run).lazy()
    } else {
        Pairs::<f32>::new(rows, columns, &[base], &frame, run).lazy()
    }
}
