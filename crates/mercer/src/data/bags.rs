//! Distributions, each given as a bag of points.

use std::ops::Range;

use super::{LARGEST, Matrix, first_unusable, offsets, pick, why_unusable};
use crate::error::ensure;
use crate::{Error, Result};

/// Bags of points in one space, of any sizes. Each bag stands for a distribution of mass 1.
///
/// A bag is one example, such as the cells of one patient. The order of its points does not matter.
///
/// ```
/// use mercer::data::{Bags, Matrix};
///
/// let first = Matrix::from_rows(&[[0.0, 1.0], [2.0, 3.0]])?;
/// let second = Matrix::from_rows(&[[4.0, 5.0]])?;
/// let bags = Bags::from_matrices(&[first, second])?;
/// assert_eq!(bags.bag(1), [4.0, 5.0]);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Bags {
    points: Matrix,
    offsets: Vec<usize>,
    weights: Option<Vec<f64>>,
}

impl Bags {
    /// Bag `i` holds the rows `offsets[i]..offsets[i + 1]` of `points`.
    ///
    /// # Errors
    /// If the offsets do not rise from 0 to the number of rows, a bag is empty, there are no
    /// columns, or a value is NaN or beyond [`LARGEST`].
    pub fn new(points: Matrix, offsets: Vec<usize>) -> Result<Self> {
        offsets::check(&offsets, points.rows())?;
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
            if let Some(at) = first_unusable(bags.bag(i)) {
                let point = at / bags.dim();
                let column = at % bags.dim();
                let why = why_unusable(bags.bag(i)[at]);
                return Err(Error::data(format!(
                    "bag {i}, point {point}, column {column} {why}"
                )));
            }
        }
        Ok(bags)
    }

    /// Each matrix is a bag, with a row a point.
    ///
    /// # Errors
    /// If their numbers of columns differ, and as [`new`](Self::new).
    pub fn from_matrices(bags: &[Matrix]) -> Result<Self> {
        let dim = bags.first().map_or(1, Matrix::columns);
        let mut values = Vec::new();
        let mut offsets = vec![0];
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
    ///
    /// # Errors
    /// If there is not one weight for each point, a weight is negative or not finite, or those of a
    /// bag are all zero.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        ensure!(
            weights.len() == self.points.rows(),
            "{} weights for {} points",
            weights.len(),
            self.points.rows()
        );
        for i in 0..self.len() {
            let of_bag = &weights[self.range(i)];
            for (point, weight) in of_bag.iter().enumerate() {
                ensure!(
                    (0.0..=LARGEST).contains(weight),
                    "bag {i}, point {point} has the weight {weight}; weights must be finite and \
                     not negative"
                );
            }
            ensure!(
                of_bag.iter().any(|&weight| weight > 0.0),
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
            let of_bag = &mut masses[self.range(i)];
            let total: f64 = of_bag.iter().sum();
            for mass in of_bag {
                *mass /= total;
            }
        }
        masses
    }

    /// The mean of each bag.
    pub(crate) fn means(&self) -> Matrix {
        let masses = self.masses();
        let mut means = Matrix::zeros(self.len(), self.dim());
        for i in 0..self.len() {
            for point in self.range(i) {
                let mass = masses[point];
                for (mean, x) in means.row_mut(i).iter_mut().zip(self.points.row(point)) {
                    *mean += mass * x;
                }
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
        let selection = offsets::select(&self.offsets, bags);
        let rows = &selection.entries;
        Self {
            points: self.points.select(rows),
            weights: self.weights().map(|weights| pick(weights, rows)),
            offsets: selection.offsets,
        }
    }
}
