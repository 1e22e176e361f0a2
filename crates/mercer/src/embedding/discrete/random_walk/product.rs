//! The direct product of two graphs, and linear algebra on its adjacency matrix A.
//!
//! Its nodes are the pairs of nodes, one of each graph, that have the same label. Two pairs are
//! linked if both graphs link their nodes, by edges with the same label. So a walk in the product
//! is a pair of walks with the same labels, and Aˡ counts those of l steps.

use super::labelled::LabelledGraph;
use crate::Run;
use crate::stats::dot;

/// A system is solved once its residual has shrunk by this factor.
const TOLERANCE: f64 = 1e-11;
/// Power iteration stops after this many steps. Its bound holds after any number of them.
const MAX_POWER_STEPS: usize = 200;
/// Power iteration divides by its vector, whose entries are kept from underflowing to 0.
const MIN_ENTRY: f64 = 1e-200;

/// A node of the product.
pub(super) struct NodePair {
    pub(super) x: usize,
    pub(super) y: usize,
}

pub(super) struct ProductGraph {
    /// By the node of x, and then by the rank of the node of y.
    pub(super) pairs: Vec<NodePair>,
    /// The neighbours of pair i are `neighbours[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
    neighbours: Vec<usize>,
}

impl ProductGraph {
    pub(super) fn new(x: &LabelledGraph, y: &LabelledGraph) -> Self {
        // The pair of the nodes a and b has the index `first_pairs[a] + y.ranks[b]`, so finding a
        // neighbour takes no search.
        let mut pairs = Vec::new();
        let mut first_pairs = Vec::new();
        for (node, &label) in x.labels.iter().enumerate() {
            first_pairs.push(pairs.len());
            let partners = y.nodes_with(label).iter();
            pairs.extend(partners.map(|&y| NodePair { x: node, y }));
        }

        let mut offsets = vec![0];
        let mut neighbours = Vec::new();
        for pair in &pairs {
            let y_links = y.adjacency.links(pair.y);
            for x_link in x.adjacency.links(pair.x) {
                let end_label = x.labels[x_link.neighbour];
                for y_link in y_links {
                    if y_link.label == x_link.label && y.labels[y_link.neighbour] == end_label {
                        neighbours.push(first_pairs[x_link.neighbour] + y.ranks[y_link.neighbour]);
                    }
                }
            }
            offsets.push(neighbours.len());
        }
        Self {
            pairs,
            offsets,
            neighbours,
        }
    }

    /// The entries of A·`vector`.
    fn multiply<'a>(&'a self, vector: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.offsets.windows(2).map(|ends| {
            let neighbours = &self.neighbours[ends[0]..ends[1]];
            neighbours.iter().map(|&pair| vector[pair]).sum()
        })
    }

    /// Solves (D − `rate`·A)·x = `right_side`, where D is the matrix with this `diagonal`.
    ///
    /// The method is conjugate gradients, with D as the preconditioner. So the matrix must be
    /// positive definite, as it is whenever the series of walks converges.
    pub(super) fn solve(
        &self,
        diagonal: &[f64],
        rate: f64,
        right_side: &[f64],
        run: &Run,
    ) -> Vec<f64> {
        let size = right_side.len();
        let mut solution = vec![0.0; size];
        let mut residual = right_side.to_vec();
        let mut direction: Vec<f64> = residual.iter().zip(diagonal).map(|(r, d)| r / d).collect();
        let mut matrix_times_direction = vec![0.0; size];
        // rᵀD⁻¹r, the squared length of the residual r as the preconditioner measures it.
        let mut error = dot(&residual, &direction);
        let goal = TOLERANCE * TOLERANCE * error;

        // Exact arithmetic would need at most `size` rounds, and rounding may add a good many.
        let max_rounds = 100 + 10 * size;
        for _ in 0..max_rounds {
            if error <= goal || run.cancelled() {
                break;
            }
            for (i, adjacent) in self.multiply(&direction).enumerate() {
                matrix_times_direction[i] = diagonal[i] * direction[i] - rate * adjacent;
            }
            let step = error / dot(&direction, &matrix_times_direction);
            let previous_error = error;
            error = 0.0;
            for i in 0..size {
                solution[i] += step * direction[i];
                residual[i] -= step * matrix_times_direction[i];
                error += residual[i] * residual[i] / diagonal[i];
            }
            // This much of the old direction makes the new one conjugate to all before it.
            let carried = error / previous_error;
            for i in 0..size {
                direction[i] = residual[i] / diagonal[i] + carried * direction[i];
            }
        }
        solution
    }

    /// An upper bound on the largest eigenvalue of A, tightened until it is below `good_enough`.
    ///
    /// For any positive vector v, that eigenvalue is at most the largest (Av)ᵢ/vᵢ (Collatz and
    /// Wielandt). Power iteration moves v towards the eigenvector, where the two are equal.
    pub(super) fn spectral_radius_bound(&self, good_enough: f64, run: &Run) -> f64 {
        let mut vector = vec![1.0; self.pairs.len()];
        let mut bound = f64::INFINITY;
        for _ in 0..MAX_POWER_STEPS {
            let multiplied: Vec<f64> = self.multiply(&vector).collect();
            let ratios = multiplied.iter().zip(&vector).map(|(av, v)| av / v);
            bound = ratios.fold(0.0, f64::max).min(bound);
            if bound < good_enough || run.cancelled() {
                break;
            }
            // Iterating with A + I keeps v positive, and keeps it from swinging between the two
            // sides of a bipartite graph. The division keeps it from overflowing.
            for (v, av) in vector.iter_mut().zip(multiplied) {
                *v = ((*v + av) / (1.0 + bound)).max(MIN_ENTRY);
            }
        }
        bound
    }
}
