//! Landmarks for Nyström features, from a pool of points.
//!
//! Seeds are picked one by one, each point as likely as its squared distance from those before, as
//! k-means++ does. They spread over the data, and a rare cluster gets its own. A landmark is the
//! mean of the points nearest a seed, which in many dimensions lies closer to a distribution's mass
//! than any of its points.

use std::collections::BTreeMap;

use crate::data::Matrix;
use crate::random::Random;
use crate::{Result, Run, stats};

/// Every point's squared distance before the first seed. It exceeds any real one, and its sum over
/// the pool is finite, so the first seed is drawn uniformly.
const FAR: f64 = 1e250;

/// The seed that is nearest to a point.
#[derive(Clone, Copy)]
struct Nearest {
    seed: usize,
    squared_distance: f64,
}

/// Landmarks in growing numbers. A larger set continues from the seeds of a smaller one.
pub(super) struct Landmarks {
    pool: Matrix,
    seed_count: usize,
    /// For each point of the pool.
    nearest: Vec<Nearest>,
    random: Random,
    /// The landmarks for each count that was asked for, as every bandwidth asks again.
    by_count: BTreeMap<usize, Matrix>,
}

impl Landmarks {
    pub(super) fn new(pool: Matrix, run: &Run) -> Self {
        let unassigned = Nearest {
            seed: 0,
            squared_distance: FAR,
        };
        Self {
            nearest: vec![unassigned; pool.rows()],
            pool,
            seed_count: 0,
            random: Random::new(run.seed, "landmarks"),
            by_count: BTreeMap::new(),
        }
    }

    /// `count` landmarks, or as many as there are distinct points. A new count must be larger than
    /// those before.
    pub(super) fn get(&mut self, count: usize, run: &Run) -> Result<Matrix> {
        if let Some(landmarks) = self.by_count.get(&count) {
            return Ok(landmarks.clone());
        }
        while self.seed_count < count {
            let Some(point) = self.draw_seed() else {
                break;
            };
            self.add_seed(point);
            run.check()?;
        }
        let landmarks = self.cluster_means();
        self.by_count.insert(count, landmarks.clone());
        Ok(landmarks)
    }

    /// The point that becomes the next seed, or `None` if every point is a seed already.
    fn draw_seed(&mut self) -> Option<usize> {
        let distances = self.nearest.iter().map(|nearest| nearest.squared_distance);
        let mut remaining = self.random.uniform() * distances.clone().sum::<f64>();
        for (point, distance) in distances.enumerate() {
            remaining -= distance;
            if remaining < 0.0 {
                return Some(point);
            }
        }
        None
    }

    fn add_seed(&mut self, point: usize) {
        let seed = self.pool.row(point);
        for (nearest, point) in self.nearest.iter_mut().zip(self.pool.iter()) {
            let squared_distance = stats::squared_distance(point, seed);
            if squared_distance < nearest.squared_distance {
                *nearest = Nearest {
                    seed: self.seed_count,
                    squared_distance,
                };
            }
        }
        self.seed_count += 1;
    }

    /// For each seed, the mean of the points that are nearest to it.
    fn cluster_means(&self) -> Matrix {
        let mut means = Matrix::zeros(self.seed_count, self.pool.columns());
        let mut sizes = vec![0.0; self.seed_count];
        for (point, &Nearest { seed, .. }) in self.pool.iter().zip(&self.nearest) {
            sizes[seed] += 1.0;
            for (mean, x) in means.row_mut(seed).iter_mut().zip(point) {
                *mean += (x - *mean) / sizes[seed];
            }
        }
        means
    }
}
