//! The product of two graphs, whose walks are the pairs of walks with the same labels.

use crate::stats::dot;
use rustc_hash::FxHashMap;

use crate::Run;
use crate::data::Graph;
use crate::embedding::discrete::adjacency::Adjacency;

/// A solution is done when its residual has shrunk by this factor.
const TOLERANCE: f64 = 1e-11;

/// A graph with numbers for labels.
pub(super) struct Coded {
    labels: Vec<usize>,
    /// The nodes in the order of their labels.
    sorted: Vec<usize>,
    /// Each node's place among those of its label.
    ranks: Vec<usize>,
    adjacency: Adjacency<usize>,
}

impl Coded {
    /// Codes all of `graphs` alike. Without `edges`, all edges have one label.
    pub(super) fn all(graphs: &[&Graph], edges: bool) -> Vec<Self> {
        let mut numbers = FxHashMap::default();
        let mut number = |label| {
            let next = numbers.len();
            *numbers.entry(label).or_insert(next)
        };
        let mut coded = Vec::new();
        for graph in graphs {
            let labels: Vec<usize> = graph
                .nodes()
                .iter()
                .map(|label| number(label.as_str()))
                .collect();
            let (mut sorted, mut ranks) = (Vec::from_iter(0..labels.len()), vec![0; labels.len()]);
            sorted.sort_by_key(|&node| labels[node]);
            let alike = sorted.chunk_by(|&a, &b| labels[a] == labels[b]);
            alike
                .flat_map(|nodes| nodes.iter().enumerate())
                .for_each(|(rank, &node)| ranks[node] = rank);
            let adjacency = Adjacency::new(graph, |label| number(if edges { label } else { "" }));
            coded.push(Self {
                labels,
                sorted,
                ranks,
                adjacency,
            });
        }
        coded
    }

    pub(super) fn len(&self) -> usize {
        self.labels.len()
    }

    pub(super) fn degree(&self, node: usize) -> usize {
        self.adjacency.links(node).len()
    }

    fn with_label(&self, label: usize) -> &[usize] {
        let bound = |label| {
            self.sorted
                .partition_point(|&node| self.labels[node] < label)
        };
        &self.sorted[bound(label)..bound(label + 1)]
    }

    /// The nodes and the links of this graph's product with itself. No product of two graphs has more of either than
    /// both of their own do.
    pub(super) fn square(&self) -> (f64, f64) {
        let mut kinds = FxHashMap::<_, f64>::default();
        for node in 0..self.len() {
            for &(other, edge) in self.adjacency.links(node) {
                *kinds
                    .entry((self.labels[node], edge, self.labels[other]))
                    .or_default() += 1.0;
            }
        }
        let nodes = self
            .labels
            .iter()
            .map(|&label| self.with_label(label).len() as f64)
            .sum();
        (nodes, kinds.values().map(|count| count * count).sum())
    }
}

/// Its nodes are the pairs of nodes with one label. Two are linked if both graphs link them by edges with one label.
pub(super) struct Product {
    pub(super) pairs: Vec<(usize, usize)>,
    offsets: Vec<usize>,
    links: Vec<usize>,
}

impl Product {
    pub(super) fn new(x: &Coded, y: &Coded) -> Self {
        let (mut pairs, mut firsts) = (Vec::new(), Vec::new());
        for (node, &label) in x.labels.iter().enumerate() {
            firsts.push(pairs.len());
            pairs.extend(y.with_label(label).iter().map(|&other| (node, other)));
        }
        let (mut offsets, mut links) = (vec![0], Vec::new());
        for &(a, b) in &pairs {
            for &(to, edge) in x.adjacency.links(a) {
                let alike = y
                    .adjacency
                    .links(b)
                    .iter()
                    .filter(|link| link.1 == edge && y.labels[link.0] == x.labels[to]);
                links.extend(alike.map(|link| firsts[to] + y.ranks[link.0]));
            }
            offsets.push(links.len());
        }
        Self {
            pairs,
            offsets,
            links,
        }
    }

    /// A·`vector`, for the adjacency matrix A.
    fn step<'a>(&'a self, vector: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.offsets.windows(2).map(|ends| {
            self.links[ends[0]..ends[1]]
                .iter()
                .map(|&to| vector[to])
                .sum()
        })
    }

    /// Solves (D − `rate`·A)·x = `right` by conjugate gradients. The matrix must be positive definite.
    pub(super) fn solve(&self, diagonal: &[f64], rate: f64, right: &[f64], run: &Run) -> Vec<f64> {
        let size = right.len();
        let (mut solution, mut residual, mut image) =
            (vec![0.0; size], right.to_vec(), vec![0.0; size]);
        let mut direction: Vec<f64> = right.iter().zip(diagonal).map(|(r, d)| r / d).collect();
        let mut error = dot(&residual, &direction);
        let goal = TOLERANCE * TOLERANCE * error;
        // Exact arithmetic would need at most `size` rounds.
        for _ in 0..100 + 10 * size {
            if error <= goal || run.cancelled() {
                break;
            }
            for (i, stepped) in self.step(&direction).enumerate() {
                image[i] = diagonal[i] * direction[i] - rate * stepped;
            }
            let (length, before) = (error / dot(&direction, &image), std::mem::take(&mut error));
            for i in 0..size {
                solution[i] += length * direction[i];
                residual[i] -= length * image[i];
                error += residual[i] * residual[i] / diagonal[i];
            }
            (0..size).for_each(|i| {
                direction[i] = residual[i] / diagonal[i] + error / before * direction[i]
            });
        }
        solution
    }

    /// An upper bound on the largest eigenvalue of A, tightened by power iteration until it is below `enough`.
    ///
    /// For any positive v, that eigenvalue is at most the largest (Av)ᵢ/vᵢ (Collatz and Wielandt).
    pub(super) fn radius(&self, enough: f64, run: &Run) -> f64 {
        let (mut vector, mut bound) = (vec![1.0; self.pairs.len()], f64::INFINITY);
        for _ in 0..200 {
            let stepped: Vec<f64> = self.step(&vector).collect();
            bound = stepped
                .iter()
                .zip(&vector)
                .map(|(s, v)| s / v)
                .fold(0.0, f64::max)
                .min(bound);
            if bound < enough || run.cancelled() {
                break;
            }
            // Adding v keeps it positive, and keeps a bipartite graph from swinging.
            vector
                .iter_mut()
                .zip(stepped)
                .for_each(|(v, s)| *v = ((*v + s) / (1.0 + bound)).max(1e-200));
        }
        bound
    }
}
