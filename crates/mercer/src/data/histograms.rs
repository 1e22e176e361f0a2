//! Distributions, each given as a histogram.

use super::{Bags, Matrix};
use crate::Result;
use crate::error::ensure;

/// Histograms with their own bins, in one or more dimensions. Each is a piecewise-constant density of mass 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Histograms {
    centres: Bags,
    widths: Matrix,
}

impl Histograms {
    /// `centres` holds a point for each bin, weighted by its count, and `widths` that bin's extent along each axis.
    /// A bin of width 0 is a point mass.
    pub fn new(centres: Bags, widths: Matrix) -> Result<Self> {
        let points = centres.points();
        ensure!(
            (widths.rows(), widths.columns()) == (points.rows(), points.columns()),
            "each bin needs one width for each of its {} axes",
            points.columns()
        );
        widths.check_values()?;
        ensure!(
            widths.values().iter().all(|&width| width >= 0.0),
            "a bin ends before it begins; swap low and high"
        );
        Ok(Self { centres, widths })
    }

    /// The centres of the bins, weighted by their counts.
    pub fn centres(&self) -> &Bags {
        &self.centres
    }

    /// The extent of each bin along each axis.
    pub fn widths(&self) -> &Matrix {
        &self.widths
    }

    /// The same counts on other bins.
    pub(crate) fn with_bins(&self, centres: Matrix, widths: Matrix) -> Self {
        Self {
            centres: self.centres.with_points(centres),
            widths,
        }
    }

    pub(crate) fn select(&self, examples: &[usize]) -> Self {
        let bins: Vec<usize> = examples
            .iter()
            .flat_map(|&i| self.centres.range(i))
            .collect();
        Self {
            centres: self.centres.select(examples),
            widths: self.widths.select(&bins),
        }
    }
}
