//! Summaries of a bag that are no means of its points, as plain data that a worker can apply.
//!
//! A small bag's summary is noisier than a large one's, and its extremes are less extreme. So a
//! summary may be told a `size`, and then gives one row for each of several pieces of that size.

use super::atoms;
use super::cells::{Cells, Occupancy, PackedCells};
use super::quantiles::{self, LEVELS};
use super::sample::PointSample;
use crate::arrays::Arrays;
use crate::data::{Inputs, Matrix};
use crate::error::ensure;
use crate::random::Random;
use crate::{Result, Run};

/// The mean over so many pieces has little noise beside that of one.
const MOST_PIECES: usize = 16;

#[derive(Clone)]
pub(crate) enum Statistic {
    /// The share of the weight in each cell, and then each centre's distance from its nearest point.
    Cells(Cells),
    /// Those of [`quantiles::of_sample`].
    Quantiles,
}

#[derive(Clone)]
pub(crate) struct Summary {
    pub(crate) statistic: Statistic,
    /// The most points in a piece, or `None` for whole bags.
    pub(crate) size: Option<usize>,
}

impl Summary {
    /// The numbers in a row, for points of `dim` coordinates.
    pub(crate) fn len(&self, dim: usize) -> usize {
        match &self.statistic {
            Statistic::Cells(cells) => 2 * cells.len(),
            Statistic::Quantiles => LEVELS.len() * dim,
        }
    }

    pub(crate) fn state(&self) -> Arrays {
        let mut arrays = match &self.statistic {
            Statistic::Cells(cells) => cells.state(),
            Statistic::Quantiles => Arrays::default(),
        };
        arrays.put_counts("size", [self.size.unwrap_or(0)]);
        arrays
    }

    pub(crate) fn restore(arrays: &Arrays) -> Result<Self> {
        let statistic = if arrays.has("centres") {
            Statistic::Cells(Cells::restore(arrays)?)
        } else {
            Statistic::Quantiles
        };
        let size = arrays.counts("size")?.first().copied();
        let size = size.filter(|&size| size > 0);
        Ok(Self { statistic, size })
    }

    pub(crate) fn packed<'a>(&'a self, run: &'a Run) -> PackedSummary<'a> {
        let cells = match &self.statistic {
            Statistic::Cells(cells) => Some((cells.len(), cells.packed(run.precision))),
            Statistic::Quantiles => None,
        };
        PackedSummary {
            cells,
            size: self.size,
            run,
        }
    }
}

/// A [`Summary`] that is packed for the CPU's tiles.
pub(crate) struct PackedSummary<'a> {
    /// The cells after their number, or `None` for quantiles.
    cells: Option<(usize, Box<dyn PackedCells + 'a>)>,
    size: Option<usize>,
    run: &'a Run,
}

impl PackedSummary<'_> {
    /// A row for each piece of one bag of `inputs`.
    pub(crate) fn of_bag(&self, inputs: &Inputs, bag: usize) -> Result<Matrix> {
        if let (Some((count, cells)), None) = (&self.cells, self.size) {
            // Every point counts here, and none need be held.
            let mut occupancy = Occupancy::empty(*count);
            atoms::stream(inputs, bag, &mut |chunk| {
                cells.add(&chunk.points, &chunk.weights, &mut occupancy);
                self.run.check()
            })?;
            return Matrix::from_rows(&[row_of(occupancy, bag)?]);
        }
        let wanted = self.size.map_or(0, |size| size.saturating_mul(2));
        let sample = PointSample::of(inputs, bag, wanted, self.run)?;
        let Some(size) = self.size.filter(|&size| size < sample.len()) else {
            return Matrix::from_rows(&[self.of_sample(&sample, bag)?]);
        };
        let mut rows = Vec::new();
        for piece in pieces(&sample, size) {
            self.run.check()?;
            rows.push(self.of_sample(&sample.select(&piece), bag)?);
        }
        Matrix::from_rows(&rows)
    }

    fn of_sample(&self, sample: &PointSample, bag: usize) -> Result<Vec<f64>> {
        let Some((count, cells)) = &self.cells else {
            return Ok(quantiles::of_sample(sample));
        };
        let mut occupancy = Occupancy::empty(*count);
        cells.add(&sample.points, &sample.weights, &mut occupancy);
        row_of(occupancy, bag)
    }
}

fn row_of(occupancy: Occupancy, bag: usize) -> Result<Vec<f64>> {
    let total: f64 = occupancy.weights.iter().sum();
    ensure!(
        total > 0.0,
        "bag {bag} has no points, or their weights are all zero; drop the bag"
    );
    let shares = occupancy.weights.iter().map(|weight| weight / total);
    let distances = occupancy.nearest.iter().map(|squared| squared.sqrt());
    Ok(shares.chain(distances).collect())
}

/// The places of the points in each piece of `size`. They are stretches of a random cycle through
/// the points, evenly spaced, so that the points take part about equally often.
fn pieces(sample: &PointSample, size: usize) -> Vec<Vec<usize>> {
    let order = sample.shuffled(&mut Random::new(0, "pieces"));
    let count = (2 * order.len()).div_ceil(size).min(MOST_PIECES);
    let piece = |number: usize| {
        let cycle = order.iter().cycle().skip(number * order.len() / count);
        cycle.take(size).copied().collect()
    };
    (0..count).map(piece).collect()
}
