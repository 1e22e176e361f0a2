//! Distributions, each given as a bag of points.

use std::ops::Range;

use super::Matrix;
use crate::error::ensure;
use crate::{Error, Result};

/// Bags of points in one space, of any sizes. Each bag stands for a distribution of mass 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Bags {
    points: Matrix,
    offsets: Vec<usize>,
    weights: Option<Vec<f64>>,
}

impl Bags {
    /// Bag `i` holds the rows `offsets[i]..offsets[i + 1]` of `points`.
    pub fn new(points: Matrix, offsets: Vec<usize>) -> Result<Self> {
        super::check_offsets(&offsets, points.rows())?;
        ensure!(
            points.columns() > 0,
            "the points have no coordinates; give at least one value column"
        );
        let bags = Self {
            points,
            offsets,
            weights: None,
        };
        for i in 0..bags.len() {
            ensure!(
                !bags.range(i).is_empty(),
                "bag {i} is empty; a distribution needs at least one point"
            );
            if let Some(at) = super::first_unusable(bags.bag(i)) {
                let (point, column, why) = (
                    at / bags.dim(),
                    at % bags.dim(),
                    super::unusable(bags.bag(i)[at]),
                );
                return Err(Error::data(format!(
                    "bag {i}, point {point}, column {column} {why}"
                )));
            }
        }
        Ok(bags)
    }

    /// Each matrix is a bag, with a row a point.
    pub fn from_matrices(bags: &[Matrix]) -> Result<Self> {
        let dim = bags.first().map_or(1, Matrix::columns);
        let (mut values, mut offsets) = (Vec::new(), vec![0]);
        for (i, bag) in bags.iter().enumerate() {
            ensure!(
                bag.columns() == dim,
                "bag {i} has {} columns, but bag 0 has {dim}",
                bag.columns()
            );
            values.extend_from_slice(bag.values());
            offsets.push(offsets[i] + bag.rows());
        }
        Self::new(Matrix::new(offsets[bags.len()], dim, values)?, offsets)
    }

    /// Gives each point a weight. Only the ratios within a bag shape its distribution.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        ensure!(
            weights.len() == self.points.rows(),
            "{} weights for {} points",
            weights.len(),
            self.points.rows()
        );
        for i in 0..self.len() {
            let own = &weights[self.range(i)];
            for (point, weight) in own.iter().enumerate() {
                ensure!(
                    (0.0..=super::LARGEST).contains(weight),
                    "bag {i}, point {point} has the weight {weight}; weights must be finite and not negative"
                );
            }
            ensure!(
                own.iter().any(|&weight| weight > 0.0),
                "the weights of bag {i} are all zero; drop the bag"
            );
        }
        Ok(Self {
            weights: Some(weights),
            ..self
        })
    }

    /// The number of bags.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no bags.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of coordinates of a point.
    pub fn dim(&self) -> usize {
        self.points.columns()
    }

    /// The points of all bags, bag after bag.
    pub fn points(&self) -> &Matrix {
        &self.points
    }

    /// The weight of each point, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The rows of [`points`](Self::points) that make bag `i`.
    pub fn range(&self, i: usize) -> Range<usize> {
        self.offsets[i]..self.offsets[i + 1]
    }

    /// The coordinates of bag `i`, point after point.
    pub fn bag(&self, i: usize) -> &[f64] {
        &self.points.values()[self.offsets[i] * self.dim()..self.offsets[i + 1] * self.dim()]
    }

    pub(crate) fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// Each point's share of its bag.
    pub(crate) fn masses(&self) -> Vec<f64> {
        let mut masses = self
            .weights
            .clone()
            .unwrap_or_else(|| vec![1.0; self.points.rows()]);
        for i in 0..self.len() {
            let own = &mut masses[self.range(i)];
            let total: f64 = own.iter().sum();
            own.iter_mut().for_each(|mass| *mass /= total);
        }
        masses
    }

    /// The mean of each bag.
    pub(crate) fn means(&self) -> Matrix {
        let (masses, mut means) = (self.masses(), Matrix::zeros(self.len(), self.dim()));
        for i in 0..self.len() {
            for point in self.range(i) {
                means
                    .row_mut(i)
                    .iter_mut()
                    .zip(self.points.row(point))
                    .for_each(|(m, x)| *m += masses[point] * x);
            }
        }
        means
    }

    /// The same bags with each point replaced by that row of `points`.
    pub(crate) fn with_points(&self, points: Matrix) -> Self {
        Self {
            points,
            offsets: self.offsets.clone(),
            weights: self.weights.clone(),
        }
    }

    pub(crate) fn select(&self, bags: &[usize]) -> Self {
        let rows: Vec<usize> = bags.iter().flat_map(|&i| self.range(i)).collect();
        let mut offsets = vec![0];
        bags.iter()
            .enumerate()
            .for_each(|(place, &i)| offsets.push(offsets[place] + self.range(i).len()));
        let weights = self
            .weights
            .as_ref()
            .map(|weights| rows.iter().map(|&row| weights[row]).collect());
        Self {
            points: self.points.select(&rows),
            offsets,
            weights,
        }
    }
}
