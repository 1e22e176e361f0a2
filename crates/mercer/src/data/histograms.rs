//! Distributions, each given as a histogram.

use super::{Bags, Matrix, offsets};
use crate::Result;
use crate::error::ensure;

/// Histograms in one or more dimensions. Each is a piecewise-constant density of mass 1.
///
/// Each histogram lists its own bins, so they need not share any, and empty bins may be left out.
///
/// ```
/// use mercer::data::{Bags, Histograms, Matrix};
///
/// // One histogram, with 30 counts in 0..1 and 10 in 1..3.
/// let centres = Bags::new(Matrix::from_rows(&[[0.5], [2.0]])?, vec![0, 2])?;
/// let widths = Matrix::from_rows(&[[1.0], [2.0]])?;
/// let histograms = Histograms::new(centres.with_weights(vec![30.0, 10.0])?, widths)?;
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Histograms {
    centres: Bags,
    widths: Matrix,
}

impl Histograms {
    /// `centres` holds a point for each bin, weighted by its count, and `widths` a row with that
    /// bin's extent along each axis. A bin of width 0 is a point mass.
    ///
    /// # Errors
    /// If `widths` has another shape than the points, or a width is negative or not finite.
    pub fn new(centres: Bags, widths: Matrix) -> Result<Self> {
        let points = centres.points();
        ensure!(
            widths.rows() == points.rows() && widths.columns() == points.columns(),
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
        let bins = offsets::select(self.centres.offsets(), examples).entries;
        Self {
            centres: self.centres.select(examples),
            widths: self.widths.select(&bins),
        }
    }
}
