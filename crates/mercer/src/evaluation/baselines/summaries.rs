//! The two tables that analysts make of bags: each column's quantiles, and the share of each bag's
//! points in each of some k-means clusters. Neither looks at a label.

use crate::data::{Inputs, Matrix, ThinnedBag};
use crate::learner::dense::row_products;
use crate::random::Random;
use crate::stats::{argmax, dot, moments};
use crate::{Result, Run, parallel};

const LEVELS: [f64; 7] = [0.0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.0];
const CLUSTERS: usize = 50;
/// The rounds of Lloyd's algorithm, after which few points still change their cluster.
const ROUNDS: usize = 8;
/// The clusters are learned from about so many points, of at most so many bags.
const POOLED_POINTS: usize = 4000;
const POOLED_BAGS: usize = 400;
/// For bags in files, each of which has to be read through.
const POOLED_FILES: usize = 20;
/// A larger bag is thinned to this, which still leaves 50 points of a 1% population.
const MOST_POINTS: usize = 5000;

/// A row of each table for every bag.
pub(super) struct Summaries {
    pub(super) quantiles: Matrix,
    pub(super) frequencies: Matrix,
}

/// k-means clusters of points whose columns are standardised.
pub(super) struct Clusters {
    /// The mean and the deviation of each column.
    scales: Vec<(f64, f64)>,
    centres: Matrix,
}

/// For each column and level, the least value at or below which that share of the weight lies.
fn quantiles(bag: &ThinnedBag) -> Vec<f64> {
    let total: f64 = bag.weights.iter().sum();
    let mut quantiles = Vec::new();
    for column in 0..bag.points.columns() {
        let sorted = bag.sorted(column);
        let mut place = 0;
        let mut reached = sorted[0].1;
        for level in LEVELS {
            while reached < level * total && place + 1 < sorted.len() {
                place += 1;
                reached += sorted[place].1;
            }
            quantiles.push(sorted[place].0);
        }
    }
    quantiles
}

impl Clusters {
    pub(super) fn learn(bags: &Inputs, run: &Run) -> Result<Self> {
        let random = &mut Random::new(run.seed, "baseline clusters");
        let is_in_files = matches!(bags, Inputs::Cohort(_));
        let chosen = random.sample(
            bags.len(),
            if is_in_files {
                POOLED_FILES
            } else {
                POOLED_BAGS
            },
        );
        let each = POOLED_POINTS.div_ceil(chosen.len());
        let samples = parallel::try_map(chosen, |i| ThinnedBag::new(bags, i, each, usize::MAX))?;
        let rows: Vec<&[f64]> = samples
            .iter()
            .flat_map(|sample| sample.points.iter())
            .collect();
        let pool = Matrix::from_rows(&rows)?;

        let scale = |column: usize| {
            let (mean, deviation) = moments(pool.iter().map(|point| (point[column], 1.0)));
            (mean, if deviation > 0.0 { deviation } else { 1.0 })
        };
        let mut clusters = Self {
            scales: (0..pool.columns()).map(scale).collect(),
            centres: Matrix::default(),
        };
        let pool = clusters.standardise(&pool);
        clusters.centres = pool.select(&random.sample(pool.rows(), CLUSTERS));
        for _ in 0..ROUNDS {
            run.check()?;
            clusters.move_to_means(&pool);
        }
        Ok(clusters)
    }

    fn standardise(&self, points: &Matrix) -> Matrix {
        Matrix::from_fn(points.rows(), points.columns(), |row, column| {
            let (mean, deviation) = self.scales[column];
            (points.row(row)[column] - mean) / deviation
        })
    }

    /// The cluster of each standardised point. The nearest centre c has the largest x·c − ‖c‖²/2.
    fn assign(&self, points: &Matrix) -> Vec<usize> {
        let halves: Vec<f64> = self
            .centres
            .iter()
            .map(|centre| dot(centre, centre) / 2.0)
            .collect();
        let mut closeness = row_products(points, &self.centres);
        let nearest = |row: &mut [f64]| {
            for (product, half) in row.iter_mut().zip(&halves) {
                *product -= half;
            }
            argmax(row)
        };
        closeness
            .values_mut()
            .chunks_mut(halves.len())
            .map(nearest)
            .collect()
    }

    /// One round of Lloyd's algorithm, as a running mean. A centre with no points stays.
    fn move_to_means(&mut self, points: &Matrix) {
        let mut counts = vec![0.0; self.centres.rows()];
        for (point, cluster) in points.iter().zip(self.assign(points)) {
            counts[cluster] += 1.0;
            for (mean, value) in self.centres.row_mut(cluster).iter_mut().zip(point) {
                *mean += (value - *mean) / counts[cluster];
            }
        }
    }

    pub(super) fn summarise(&self, bags: &Inputs, run: &Run) -> Result<Summaries> {
        let rows = parallel::try_map(0..bags.len(), |i| {
            run.check()?;
            let bag = ThinnedBag::new(bags, i, MOST_POINTS, usize::MAX)?;
            let total: f64 = bag.weights.iter().sum();
            let mut shares = vec![0.0; self.centres.rows()];
            for (cluster, weight) in self
                .assign(&self.standardise(&bag.points))
                .into_iter()
                .zip(&bag.weights)
            {
                shares[cluster] += weight / total;
            }
            Ok((quantiles(&bag), shares))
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
    use crate::data::Bags;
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
