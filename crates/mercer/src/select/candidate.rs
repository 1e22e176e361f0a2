//! A candidate of a search: as a point in its grids, as specs, and as the user sees it afterwards.

use crate::Spec;

/// The three choices behind a model, each with every parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Specs {
    /// The embedding.
    pub embedding: Spec,
    /// The kernel.
    pub kernel: Spec,
    /// The learner.
    pub learner: Spec,
}

/// One candidate that a search tried.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// Its embedding.
    pub embedding: Spec,
    /// Its kernel.
    pub kernel: Spec,
    /// Its learner.
    pub learner: Spec,
    /// Its [`search_metric`](crate::Model::search_metric). The best of these is optimistic, as it
    /// was picked for being high.
    pub score: f64,
    /// `false` if it was dropped after one fold, on which `score` then rests.
    pub complete: bool,
}

/// An index for each axis of a [`Grid`](crate::spec::Grid).
pub(super) type Point = Vec<usize>;

/// A point in one of the competing grids of embeddings.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EmbeddingPoint {
    pub(super) grid: usize,
    pub(super) point: Point,
}

impl EmbeddingPoint {
    /// Whether `other` is one step away along one axis of the same grid.
    pub(super) fn is_next_to(&self, other: &Self) -> bool {
        let indices = self.point.iter().zip(&other.point);
        let steps: usize = indices.map(|(a, b)| a.abs_diff(*b)).sum();
        self.grid == other.grid && steps == 1
    }
}

/// A point in each of the three grids.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    pub(super) embedding: EmbeddingPoint,
    pub(super) kernel: Point,
    pub(super) learner: Point,
}

impl Candidate {
    /// Its index on every axis: those of the embedding, then the kernel, then the learner.
    fn indices(&mut self) -> Vec<&mut usize> {
        let embedding = self.embedding.point.iter_mut();
        let all = embedding.chain(&mut self.kernel).chain(&mut self.learner);
        all.collect()
    }

    /// The candidates one step away along one axis, given the number of values on every axis.
    pub(super) fn neighbours(&self, shape: &[usize]) -> Vec<Self> {
        let mut neighbours = Vec::new();
        for (axis, &size) in shape.iter().enumerate() {
            for step in [-1, 1] {
                let mut neighbour = self.clone();
                let index = neighbour.indices().swap_remove(axis);
                if let Some(moved) = index.checked_add_signed(step).filter(|&to| to < size) {
                    *index = moved;
                    neighbours.push(neighbour);
                }
            }
        }
        neighbours
    }
}
