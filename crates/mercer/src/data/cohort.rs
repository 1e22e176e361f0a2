//! Bags that stay in their files until they are needed.

use std::fmt;
use std::sync::Arc;

use super::{Bags, Matrix};
use crate::Result;

/// Bags that can be read one at a time, in chunks, again and again, from several threads.
pub trait BagSource: Send + Sync {
    /// The number of points in each bag.
    fn sizes(&self) -> &[usize];

    /// The number of coordinates of a point.
    fn dim(&self) -> usize;

    /// Passes the points of bag `i` to `take` in order, a few thousand at a time, with their weights if they have
    /// any. Values are finite and weights are not negative. The chunks are the same on every call.
    fn stream(&self, i: usize, take: &mut dyn FnMut(Matrix, Option<&[f64]>) -> Result<()>) -> Result<()>;

    /// Text that changes whenever the points of bag `i` do. Without it, embeddings of the bag are not cached.
    fn fingerprint(&self, _i: usize) -> Option<String> {
        None
    }
}

/// A selection of the bags of a [`BagSource`].
#[derive(Clone)]
pub struct Cohort {
    source: Arc<dyn BagSource>,
    members: Vec<usize>,
    /// Each coordinate x becomes (x − shift)·factor as it is read.
    scaling: Option<Vec<(f64, f64)>>,
}

impl Cohort {
    /// All the bags of `source`.
    pub fn new(source: Arc<dyn BagSource>) -> Self {
        Self { members: (0..source.sizes().len()).collect(), source, scaling: None }
    }

    /// The number of points in each bag.
    pub fn sizes(&self) -> impl ExactSizeIterator<Item = usize> {
        self.members.iter().map(|&i| self.source.sizes()[i])
    }

    /// The number of coordinates of a point.
    pub fn dim(&self) -> usize {
        self.source.dim()
    }

    /// Reads bag `i`, as [`BagSource::stream`] does.
    pub fn stream(&self, i: usize, take: &mut dyn FnMut(Matrix, Option<&[f64]>) -> Result<()>) -> Result<()> {
        self.source.stream(self.members[i], &mut |mut points, weights| {
            if let Some(scaling) = &self.scaling {
                for row in points.values_mut().chunks_exact_mut(scaling.len()) {
                    row.iter_mut().zip(scaling).for_each(|(x, (shift, factor))| *x = (*x - shift) * factor);
                }
            }
            take(points, weights)
        })
    }

    /// Reads every bag into memory.
    pub fn load(&self) -> Result<Bags> {
        let (mut values, mut weights, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
        values.reserve_exact(self.sizes().sum::<usize>() * self.dim());
        for i in 0..self.members.len() {
            self.stream(i, &mut |points, own| {
                values.extend_from_slice(points.values());
                weights.extend_from_slice(own.unwrap_or_default());
                Ok(())
            })?;
            offsets.push(values.len() / self.dim());
        }
        let bags = Bags::new(Matrix::new(values.len() / self.dim(), self.dim(), values)?, offsets)?;
        if weights.is_empty() { Ok(bags) } else { bags.with_weights(weights) }
    }

    pub(crate) fn scaled(&self, scaling: Vec<(f64, f64)>) -> Self {
        Self { scaling: Some(scaling), ..self.clone() }
    }

    pub(crate) fn select(&self, bags: &[usize]) -> Self {
        Self { members: bags.iter().map(|&i| self.members[i]).collect(), ..self.clone() }
    }
}

impl fmt::Debug for Cohort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cohort").field("members", &self.members).finish_non_exhaustive()
    }
}
