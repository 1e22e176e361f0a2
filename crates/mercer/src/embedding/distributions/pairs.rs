//! The fused pair loop: weighted means of a base kernel over all pairs of points of two bags.
//!
//! Points of many bags are packed side by side, so tiles are full whatever the bags' sizes. A tile of distances lives
//! in the first-level cache only: each base kernel maps it and adds it to a row of sums, which is folded into the
//! bags' totals in f64. Under a lone Gaussian base, a tile of one bag's rows stays in the registers.

use std::ops::Range;
use std::sync::Arc;

use mercer_simd::{Metric, Panels, Real, Shape, TALL};
use rayon::prelude::*;

use super::tiled::{Frame, Tiled};
use crate::data::Bags;
use crate::embedding::Embedded;
use crate::gram::points::Points;
use crate::gram::{Fill, Gram, Plan, Stored, Strip, Traits, assemble};
use crate::{Result, Run, parallel};

/// Points on the row side of a tile.
const HEIGHT: usize = 4 * TALL;
/// Points on the column side of a tile.
const WIDTH: usize = 256;
/// The most rows that are summed in the tiles' own precision.
const FOLD: usize = 96;

/// Bags ready for the tiles.
struct Cloud<T> {
    points: Points<T>,
    masses: Vec<T>,
    offsets: Vec<usize>,
}

/// Up to [`WIDTH`] column points, with the stretch of them that belongs to each bag.
struct Chunk<T> {
    panels: Panels<T>,
    masses: Vec<f64>,
    stretches: Vec<(usize, Range<usize>)>,
}

/// Some bags as columns.
struct Columns<T> {
    chunks: Vec<Chunk<T>>,
    bags: usize,
}

impl<T: Real> Cloud<T> {
    fn new(bags: &Bags, frame: &Frame) -> Self {
        let masses = bags.masses().into_iter().map(T::of).collect();
        Self {
            points: frame.place(bags.points()),
            masses,
            offsets: bags.offsets().to_vec(),
        }
    }

    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    fn mean_size(&self) -> usize {
        self.masses.len().div_ceil(self.len().max(1)).max(1)
    }

    /// The points of these bags, and for each its bag's place in the list.
    fn gather(&self, bags: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let own = |(place, &bag): (usize, &usize)| {
            (self.offsets[bag]..self.offsets[bag + 1]).map(move |point| (point, place))
        };
        bags.iter().enumerate().flat_map(own).unzip()
    }

    fn columns(&self, bags: &[usize]) -> Columns<T> {
        let (points, owners) = self.gather(bags);
        let chunk = |(points, owners): (&[usize], &[usize])| Chunk {
            panels: self.points.pack(points),
            masses: points
                .iter()
                .map(|&point| self.masses[point].wide())
                .collect(),
            stretches: stretches(owners).collect(),
        };
        Columns {
            chunks: points
                .chunks(WIDTH)
                .zip(owners.chunks(WIDTH))
                .map(chunk)
                .collect(),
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
        let (points, owners) = self.gather(bags);
        let (masses, metric) = (
            crate::data::pick(&self.masses, &points),
            self.points.metric(),
        );
        let points: Vec<_> = points
            .into_iter()
            .map(|point| self.points.row(point))
            .collect();
        let fused = match (bases, metric) {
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
        let (mut tile, mut sums) = (
            vec![T::default(); HEIGHT * WIDTH],
            vec![T::default(); bases.len() * WIDTH],
        );
        out.fill(0.0);
        for chunk in columns.chunks.iter().take_while(|_| !run.cancelled()) {
            let (width, mut summed) = (chunk.masses.len(), 0);
            for ((first, rows), masses) in (0..)
                .step_by(HEIGHT)
                .zip(points.chunks(HEIGHT))
                .zip(masses.chunks(HEIGHT))
            {
                let fused =
                    fused.filter(|_| owners.get(first + HEIGHT - 1) == Some(&owners[first]));
                match fused {
                    Some((sum, gamma)) => sum(gamma, rows, masses, &chunk.panels, &mut sums),
                    None => T::tile(metric, rows, &chunk.panels, &mut tile[..rows.len() * width]),
                }
                for (bag, own) in stretches(&owners[first..][..rows.len()]) {
                    summed += own.len();
                    let fold = summed >= FOLD || owners.get(first + own.end) != Some(&bag);
                    let (block, weights) =
                        (&tile[own.start * width..own.end * width], &masses[own]);
                    for (layer, (base, sums)) in
                        bases.iter().zip(sums.chunks_mut(WIDTH)).enumerate()
                    {
                        if fused.is_none() {
                            T::map_and_sum(base.shape, block, weights, &mut sums[..width]);
                        }
                        if fold {
                            chunk.fold(
                                sums,
                                base.factor,
                                &mut out[(layer * bags.len() + bag) * columns.bags..],
                            );
                        }
                    }
                    summed *= usize::from(!fold);
                }
            }
        }
    }

    /// The inner product of a bag with itself.
    fn norm(&self, bag: usize, base: Tiled, run: &Run) -> f64 {
        let mut out = [0.0];
        self.fill(&[bag], &self.columns(&[bag]), &[base], &mut out, run);
        out[0]
    }
}

/// Each run of equal owners, with its places.
fn stretches(owners: &[usize]) -> impl Iterator<Item = (usize, Range<usize>)> {
    owners.chunk_by(|a, b| a == b).scan(0, |end, run| {
        *end += run.len();
        Some((run[0], *end - run.len()..*end))
    })
}

impl<T: Real> Chunk<T> {
    /// Moves `sums`, times `factor`, into the total of each column bag.
    fn fold(&self, sums: &mut [T], factor: f64, totals: &mut [f64]) {
        for (bag, own) in &self.stretches {
            totals[*bag] += factor * weighted_sum(&sums[own.clone()], &self.masses[own.clone()]);
        }
        sums.fill(T::default());
    }
}

/// Keeps eight running sums, as a single one would wait for each of its additions.
fn weighted_sum<T: Real>(values: &[T], weights: &[f64]) -> f64 {
    let ((values, last_values), (weights, last_weights)) =
        (values.as_chunks::<8>(), weights.as_chunks::<8>());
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
    rows: Cloud<T>,
    columns: Option<Cloud<T>>,
    bases: Vec<Tiled>,
    dim: usize,
    run: Run,
}

impl<T: Real> Pairs<T> {
    fn new(rows: &Bags, columns: Option<&Bags>, bases: &[Tiled], frame: &Frame, run: &Run) -> Self {
        let cloud = |bags| Cloud::new(bags, frame);
        Self {
            rows: cloud(rows),
            columns: columns.map(cloud),
            bases: bases.to_vec(),
            dim: rows.dim(),
            run: run.clone(),
        }
    }

    fn asked(&self) -> &Cloud<T> {
        self.columns.as_ref().unwrap_or(&self.rows)
    }

    fn matrices(self) -> Result<Vec<Stored<f64>>> {
        let (height, width) = (
            (768 / self.rows.mean_size()).clamp(1, 192),
            self.traits().width,
        );
        let plan = Plan {
            shape: self.shape(),
            layers: self.bases.len(),
            symmetric: self.columns.is_none(),
            height,
            width,
        };
        let fill = |columns: &Columns<T>, rows: &[usize], out: &mut [f64]| {
            self.rows.fill(rows, columns, &self.bases, out, &self.run)
        };
        assemble(&plan, |bags| self.asked().columns(bags), fill, &self.run)
    }

    fn lazy(self) -> Result<Embedded<'static>> {
        let norms = |cloud: &Cloud<T>| {
            parallel::map(0..cloud.len(), |bag| {
                cloud.norm(bag, self.bases[0], &self.run)
            })
        };
        let rows = norms(&self.rows);
        let columns = self.columns.as_ref().map_or_else(|| rows.clone(), norms);
        self.run.check()?;
        Embedded::across(Arc::new(self), rows, columns)
    }
}

impl<T: Real> Fill for (&Pairs<T>, Columns<T>) {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        let (pairs, columns) = self;
        let height = (768 / pairs.rows.mean_size()).max(1);
        let bands = rows
            .par_chunks(height)
            .zip(out.par_chunks_mut((height * columns.bags).max(1)));
        bands.for_each(|(rows, out)| {
            pairs
                .rows
                .fill(rows, columns, &pairs.bases, out, &pairs.run)
        });
    }
}

impl<T: Real> Gram for Pairs<T> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.asked().len())
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new((self, self.asked().columns(columns)))
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.rows.norm(i, self.bases[0], &self.run)
    }

    fn traits(&self) -> Traits {
        let (rows, columns) = (self.rows.mean_size(), self.asked().mean_size());
        let cost = 3.0 + (rows * columns) as f64 * (0.3 + 0.025 * self.dim as f64);
        let bytes = self.rows.masses.len() * (self.dim + 2) * size_of::<T>();
        Traits {
            cost,
            width: (1024 / columns).clamp(1, 256),
            double: true,
            bytes,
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
    match &Frame::new(rows, bases, run) {
        frame if frame.form.double => {
            Pairs::<f64>::new(rows, columns, bases, frame, run).matrices()
        }
        frame => Pairs::<f32>::new(rows, columns, bases, frame, run).matrices(),
    }
}

/// Images whose inner products are computed when they are asked for.
pub(super) fn lazy(
    rows: &Bags,
    columns: Option<&Bags>,
    base: Tiled,
    run: &Run,
) -> Result<Embedded<'static>> {
    match &Frame::new(rows, &[base], run) {
        frame if frame.form.double => Pairs::<f64>::new(rows, columns, &[base], frame, run).lazy(),
        frame => Pairs::<f32>::new(rows, columns, &[base], frame, run).lazy(),
    }
}
