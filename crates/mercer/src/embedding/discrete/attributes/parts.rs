//! A graph's nodes and edges as bags of vectors.
//!
//! Each attribute is standardised over the training graphs. Then:
//!
//! | Part | Vector |
//! |---|---|
//! | An edge | Its attributes, and the root mean square difference between those of its two nodes |
//! | A node, in round 0 | Its attributes, and the mean of its edges' vectors |
//! | A node, in a later round | Halfway between its last vector and the mean of its neighbours' |

use crate::data::{Graph, Matrix};
use crate::embedding::Arrays;
use crate::error::ensure;
use crate::{Result, stats};

/// A new value beyond so many deviations counts as this many, so that no angle overflows.
const MAX_DEVIATIONS: f64 = 1e6;

/// A vector for each of some nodes or edges.
pub(super) struct Bag<'a> {
    pub(super) vectors: Vec<Vec<f64>>,
    pub(super) parts: Vec<Part<'a>>,
}

#[derive(Clone)]
pub(super) struct Part<'a> {
    pub(super) label: &'a str,
    /// An edge's ends, or a node twice.
    pub(super) nodes: [usize; 2],
}

/// Whether some of `graphs` have attributes, and all that do have as many.
pub(in crate::embedding::discrete) fn are_comparable(graphs: &[&Graph]) -> bool {
    Scales::learn(graphs).is_ok()
}

/// The means of some attributes in row 0, and their deviations in row 1.
struct Moments(Matrix);

impl Moments {
    fn learn(matrices: &[&Matrix], part: &str) -> Result<Self> {
        let width = matrices.first().map_or(0, |matrix| matrix.columns());
        let mut moments = Self(Matrix::zeros(2, width));
        for matrix in matrices {
            moments.check_width(matrix, part)?;
        }
        for column in 0..width {
            let rows = matrices.iter().flat_map(|matrix| matrix.iter());
            let (mean, deviation) = stats::moments(rows.map(|row| (row[column], 1.0)));
            moments.0.row_mut(0)[column] = mean;
            // A constant's deviation is only rounding error.
            let varies = deviation > 1e-12 * mean.abs();
            moments.0.row_mut(1)[column] = if varies { deviation } else { 1.0 };
        }
        Ok(moments)
    }

    fn width(&self) -> usize {
        self.0.columns()
    }

    fn check_width(&self, attributes: &Matrix, part: &str) -> Result<()> {
        let found = attributes.columns();
        let width = self.width();
        ensure!(
            found == width,
            "a graph has {found} attributes for each {part}, and a training graph {width}; \
             give all graphs the same"
        );
        Ok(())
    }

    /// The vectors of `count` nodes or edges. Attributes that training lacked are not used, and
    /// those that are lacking now are taken as typical.
    fn standardise(
        &self,
        attributes: Option<&Matrix>,
        count: usize,
        part: &str,
    ) -> Result<Vec<Vec<f64>>> {
        let Some(attributes) = attributes.filter(|_| self.width() > 0) else {
            return Ok(vec![vec![0.0; self.width()]; count]);
        };
        self.check_width(attributes, part)?;
        let standardise = |(column, value): (usize, &f64)| {
            let deviations = (value - self.0.row(0)[column]) / self.0.row(1)[column];
            deviations.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        };
        let of_row = |row: &[f64]| row.iter().enumerate().map(standardise).collect();
        Ok(attributes.iter().map(of_row).collect())
    }
}

/// The moments of the training graphs' attributes.
pub(super) struct Scales {
    nodes: Moments,
    edges: Moments,
}

impl Scales {
    pub(super) fn learn(graphs: &[&Graph]) -> Result<Self> {
        ensure!(
            graphs.iter().any(|graph| graph.has_attributes()),
            usage: "`attributes` needs numbers on the nodes or edges, and these graphs have none; \
                    use `wl`"
        );
        let of_nodes: Vec<_> = graphs
            .iter()
            .filter_map(|it| it.node_attributes())
            .collect();
        let of_edges: Vec<_> = graphs
            .iter()
            .filter_map(|it| it.edge_attributes())
            .collect();
        Ok(Self {
            nodes: Moments::learn(&of_nodes, "node")?,
            edges: Moments::learn(&of_edges, "edge")?,
        })
    }

    pub(super) fn state(&self) -> Arrays {
        let mut state = Arrays::default();
        state.put_numbers("node-moments", self.nodes.0.values());
        state.put_numbers("edge-moments", self.edges.0.values());
        state
    }

    pub(super) fn restore(state: &Arrays) -> Result<Self> {
        let moments = |name: &str| {
            let values = state.numbers(name)?;
            Matrix::new(2, values.len() / 2, values.to_vec()).map(Moments)
        };
        Ok(Self {
            nodes: moments("node-moments")?,
            edges: moments("edge-moments")?,
        })
    }

    pub(super) fn edge_width(&self) -> usize {
        self.edges.width() + usize::from(self.nodes.width() > 0)
    }

    pub(super) fn node_width(&self) -> usize {
        self.nodes.width() + self.edge_width()
    }

    /// The bag of the edges, and then that of the nodes in each round from 0 to `iterations`.
    pub(super) fn bags<'a>(&self, graph: &'a Graph, iterations: usize) -> Result<Vec<Bag<'a>>> {
        let node_count = graph.nodes().len();
        let edge_count = graph.edges().len();
        let mut nodes = self
            .nodes
            .standardise(graph.node_attributes(), node_count, "node")?;
        let mut edges = self
            .edges
            .standardise(graph.edge_attributes(), edge_count, "edge")?;

        let mut edges_of_node = vec![Vec::new(); node_count];
        let mut neighbours = vec![Vec::new(); node_count];
        let mut edge_parts = Vec::with_capacity(edge_count);
        for (edge, &(from, to, ref label)) in graph.edges().iter().enumerate() {
            if self.nodes.width() > 0 {
                let squared_distance = stats::squared_distance(&nodes[from], &nodes[to]);
                edges[edge].push((squared_distance / self.nodes.width() as f64).sqrt());
            }
            for (node, neighbour) in [(from, to), (to, from)] {
                edges_of_node[node].push(edge);
                neighbours[node].push(neighbour);
            }
            let nodes = [from, to];
            edge_parts.push(Part { label, nodes });
        }
        for (vector, own_edges) in nodes.iter_mut().zip(&edges_of_node) {
            vector.extend(mean(&edges, own_edges, self.edge_width()));
        }

        let as_part = |(node, label): (usize, &'a String)| Part {
            label,
            nodes: [node; 2],
        };
        let node_parts: Vec<Part> = graph.nodes().iter().enumerate().map(as_part).collect();
        let mut bags = vec![Bag {
            vectors: edges,
            parts: edge_parts,
        }];
        let rounds = std::iter::successors(Some(nodes), |last| Some(smooth(last, &neighbours)));
        for vectors in rounds.take(iterations + 1) {
            let parts = node_parts.clone();
            bags.push(Bag { vectors, parts });
        }
        Ok(bags)
    }
}

/// The mean of the `chosen` vectors, which is 0 if there are none.
fn mean(vectors: &[Vec<f64>], chosen: &[usize], width: usize) -> Vec<f64> {
    let mut mean = vec![0.0; width];
    for &index in chosen {
        for (sum, value) in mean.iter_mut().zip(&vectors[index]) {
            *sum += value / chosen.len() as f64;
        }
    }
    mean
}

/// The next round of the nodes' `vectors`. A node without neighbours stays as it is.
fn smooth(vectors: &[Vec<f64>], neighbours: &[Vec<usize>]) -> Vec<Vec<f64>> {
    let mut smoothed = vectors.to_vec();
    for (vector, around) in smoothed.iter_mut().zip(neighbours) {
        if !around.is_empty() {
            let target = mean(vectors, around, vector.len());
            for (value, target) in vector.iter_mut().zip(target) {
                *value = (*value + target) / 2.0;
            }
        }
    }
    smoothed
}
