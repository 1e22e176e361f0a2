//! Summaries of a bag that are no means of its points, as plain data that a worker can apply.
//!
//! A small bag's summary is noisier than a large one's, and its extremes are less extreme. So a
//! summary may be given a [`Cut`], and then has a row for each of several pieces of one size.

use super::atoms;
use super::cells::{Cells, Occupancy, PackedCells};
use super::quantiles::{self, PER_COLUMN};
use super::sample::PointSample;
use crate::arrays::Arrays;
use crate::data::{Inputs, Matrix};
use crate::error::ensure;
use crate::{Result, Run, Spec};

/// How bags are cut.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    /// The most points in a piece.
    pub(crate) size: usize,
    /// The most pieces of one bag.
    pub(crate) pieces: usize,
}

impl Cut {
    /// The mean over so many pieces has little noise beside that of one.
    const USUAL_PIECES: usize = 16;

    /// The one that the keys `size` and `pieces` of `spec` ask for, if any.
    pub(crate) fn of(spec: &Spec) -> Result<Option<Self>> {
        if spec.get("size").is_none() {
            ensure!(spec.get("pieces").is_none(), usage: "`pieces` need a `size`; give that too");
            return Ok(None);
        }
        Ok(Some(Self {
            size: spec.value("size")?,
            pieces: spec.value_or("pieces", Self::USUAL_PIECES)?,
        }))
    }

    /// The most points of one bag that are used.
    pub(crate) fn points(self) -> usize {
        self.size.saturating_mul(self.pieces)
    }

    /// The places of the points in each piece. They are stretches of a random cycle through the
    /// points, evenly spaced, so that the points take part about equally often.
    fn of_sample(self, sample: &PointSample) -> Vec<Vec<usize>> {
        let order = sample.shuffled(0);
        let count = (2 * order.len()).div_ceil(self.size).min(self.pieces);
        let piece = |number: usize| {
            let cycle = order.iter().cycle().skip(number * order.len() / count);
            cycle.take(self.size).copied().collect()
        };
        (0..count).map(piece).collect()
    }
}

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
    /// `None` for whole bags.
    pub(crate) cut: Option<Cut>,
}

impl Summary {
    /// The numbers in a row, for points of `dim` coordinates.
    pub(crate) fn len(&self, dim: usize) -> usize {
        match &self.statistic {
            Statistic::Cells(cells) => 2 * cells.len(),
            Statistic::Quantiles => PER_COLUMN * dim,
        }
    }

    pub(crate) fn state(&self) -> Arrays {
        let mut arrays = match &self.statistic {
            Statistic::Cells(cells) => cells.state(),
            Statistic::Quantiles => Arrays::default(),
        };
        arrays.put_counts(
            "cut",
            self.cut.iter().flat_map(|cut| [cut.size, cut.pieces]),
        );
        arrays
    }

    pub(crate) fn restore(arrays: &Arrays) -> Result<Self> {
        let statistic = if arrays.has("centres") {
            Statistic::Cells(Cells::restore(arrays)?)
        } else {
            Statistic::Quantiles
        };
        let cut = match arrays.counts("cut")?[..] {
            [size, pieces] if size > 0 && pieces > 0 => Some(Cut { size, pieces }),
            _ => None,
        };
        Ok(Self { statistic, cut })
    }

    pub(crate) fn packed<'a>(&'a self, run: &'a Run) -> PackedSummary<'a> {
        let cells = match &self.statistic {
            Statistic::Cells(cells) => Some((cells.len(), cells.packed(run.precision))),
            Statistic::Quantiles => None,
        };
        PackedSummary {
            cells,
            cut: self.cut,
            run,
        }
    }
}

/// A [`Summary`] that is packed for the CPU's tiles.
pub(crate) struct PackedSummary<'a> {
    /// The cells after their number, or `None` for quantiles.
    cells: Option<(usize, Box<dyn PackedCells + 'a>)>,
    cut: Option<Cut>,
    run: &'a Run,
}

impl PackedSummary<'_> {
    /// A row for each piece of one bag of `inputs`.
    pub(crate) fn of_bag(&self, inputs: &Inputs, bag: usize) -> Result<Matrix> {
        if let (Some((count, cells)), None) = (&self.cells, self.cut) {
            // Every point counts here, and none need be held.
            let mut occupancy = Occupancy::empty(*count);
            atoms::stream(inputs, bag, &mut |chunk| {
                cells.add(&chunk.points, &chunk.weights, &mut occupancy);
                self.run.check()
            })?;
            return Matrix::from_rows(&[row_of(occupancy, bag)?]);
        }
        let wanted = self.cut.map_or(0, |cut| cut.size * cut.pieces.min(2));
        let sample = PointSample::of(inputs, bag, wanted, self.run)?;
        let Some(cut) = self.cut.filter(|cut| cut.size < sample.len()) else {
            return Matrix::from_rows(&[self.of_sample(&sample, bag)?]);
        };
        let mut rows = Vec::new();
        for piece in cut.of_sample(&sample) {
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
