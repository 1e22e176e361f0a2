//! The two tables that analysts make of bags: each column's quantiles, and the share of each bag's
//! points in each of some k-means clusters. Neither looks at a label.

use crate::data::{Bags, Inputs, Matrix};
use crate::distribution::cells::{Cells, Occupancy};
use crate::distribution::quantiles::{self, LEVELS, PER_COLUMN};
use crate::distribution::sample::PointSample;
use crate::embedding::distributions::kmeans;
use crate::scaler::Scaler;
use crate::{Result, Run, parallel};

const CLUSTERS: usize = 50;
/// Analysts count a point in one cluster. With their rate multiplied by this, cells share only the
/// points that all but lie on a border.
const HARDENING: f64 = 1000.0;

/// A row of each table for every bag.
pub(super) struct Summaries {
    pub(super) quantiles: Matrix,
    pub(super) frequencies: Matrix,
}

/// k-means clusters of points whose columns are standardised.
pub(super) struct Clusters {
    scaler: Scaler,
    cells: Cells,
}

impl Clusters {
    pub(super) fn learn(bags: &Inputs, run: &Run) -> Result<Self> {
        // The scaling comes from the pool too, which spares a pass over bags in files.
        let pool = kmeans::pool(bags, run)?;
        let offsets = vec![0, pool.rows()];
        let pool = Inputs::Bags(Bags::new(pool, offsets)?);
        let scaler = Scaler::learn(&pool, &[1.0], None, run)?;
        let mut cells = kmeans::learn_cells(&*scaler.apply(&pool)?, CLUSTERS, run)?;
        cells.rate *= HARDENING;
        Ok(Self { scaler, cells })
    }

    pub(super) fn summarise(&self, bags: &Inputs, run: &Run) -> Result<Summaries> {
        let cells = self.cells.packed(run.precision);
        let rows = parallel::try_map(0..bags.len(), |bag| {
            let sample = PointSample::of(bags, bag, 0, run)?;
            // The means that follow each column's quantiles have a baseline of their own.
            let described = quantiles::of_sample(&sample);
            let columns = described.chunks(PER_COLUMN);
            let quantiles = columns.flat_map(|column| &column[..LEVELS.len()]);
            let quantiles: Vec<f64> = quantiles.copied().collect();
            let points = Inputs::Dense(sample.points);
            let mut occupancy = Occupancy::empty(self.cells.len());
            if let Inputs::Dense(points) = &*self.scaler.apply(&points)? {
                cells.add(points, &sample.weights, &mut occupancy);
            }
            let total: f64 = sample.weights.iter().sum();
            let shares = occupancy.weights.iter().map(|weight| weight / total);
            Ok((quantiles, shares.collect::<Vec<f64>>()))
        })?;
        let (quantiles, frequencies): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        Ok(Summaries {
            quantiles: Matrix::from_rows(&quantiles)?,
            frequencies: Matrix::from_rows(&frequencies)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Precision};

    #[test]
    fn a_weighted_point_counts_as_that_many_copies() {
        let column = |values: &[f64]| Matrix::new(values.len(), 1, values.to_vec()).unwrap();
        let bags = Bags::from_matrices(&[
            column(&[5.0, 1.0, 9.0, 2.0]),
            column(&[1.0, 2.0, 2.0, 2.0, 5.0]),
        ]);
        let weights = vec![1.0, 1.0, 0.0, 3.0, 1.0, 1.0, 1.0, 1.0, 1.0];
        let bags = Inputs::Bags(bags.unwrap().with_weights(weights).unwrap());
        let run = Run::new(&Context::default(), Precision::Single, 0);
        let Summaries {
            quantiles,
            frequencies,
        } = Clusters::learn(&bags, &run)
            .unwrap()
            .summarise(&bags, &run)
            .unwrap();
        assert_eq!(
            quantiles.values(),
            [[1.0, 1.0, 2.0, 2.0, 2.0, 5.0, 5.0]; 2].concat()
        );
        for shares in frequencies.iter() {
            let mut fifths: Vec<f64> = shares.iter().map(|share| (5.0 * share).round()).collect();
            fifths.retain(|&count| count > 0.0);
            fifths.sort_by(f64::total_cmp);
            assert_eq!(fifths, [1.0, 1.0, 3.0]);
        }
    }
}
