//! The lengths of shortest paths in a graph whose edges have weights, and their bins.
//!
//! Measured lengths are seldom equal, so they match by falling in one bin. The bins are even on a
//! log scale, and there are several grids of them, each shifted a little. The number of grids in
//! which two lengths share a bin falls with their ratio, from all to none.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Result;
use crate::data::Graph;
use crate::error::ensure;

pub(super) const GRIDS: u8 = 4;
/// Lengths that differ by this factor or more never match.
const BIN_RATIO: f64 = 1.5;
/// In bins. It keeps round lengths, such as 1 and 1.5, clear of the edges of their bins.
const FIRST_SHIFT: f64 = 0.118;

/// The bin of `length` in one of the grids. The length 0 has a bin to itself.
pub(super) fn bin(length: f64, grid: u8) -> i64 {
    let shift = FIRST_SHIFT + f64::from(grid) / f64::from(GRIDS);
    (libm::log(length) / libm::log(BIN_RATIO) + shift).floor() as i64
}

/// Whether the weights of `graphs` can be lengths, and say more than the numbers of steps do.
pub(super) fn are_weighted(graphs: &[&Graph]) -> bool {
    let has_lengths = |graph: &&Graph| match graph.weights() {
        Some(weights) => weights.iter().all(|&weight| weight >= 0.0),
        None => graph.edge_attributes().is_none(),
    };
    let mut weights = graphs.iter().filter_map(|graph| graph.weights()).flatten();
    graphs.iter().all(has_lengths) && weights.any(|&weight| weight != 1.0)
}

/// Each node's neighbours, with the length of the edge to each.
pub(super) struct WeightedGraph(Vec<Vec<(usize, f64)>>);

impl WeightedGraph {
    /// Without weights, every edge has the length 1.
    pub(super) fn new(graph: &Graph) -> Result<Self> {
        let mut links = vec![Vec::new(); graph.nodes().len()];
        for (edge, &(from, to, _)) in graph.edges().iter().enumerate() {
            let length = graph.weights().map_or(1.0, |weights| weights[edge]);
            ensure!(
                length >= 0.0,
                "an edge has the weight {length}, which is no length of a path; fit with \
                 `weights=false`, or with the embedding `attributes`"
            );
            links[from].push((to, length));
            links[to].push((from, length));
        }
        Ok(Self(links))
    }

    /// The length of the shortest path from `source` to each node, by Dijkstra's algorithm.
    pub(super) fn lengths_from(&self, source: usize) -> Vec<f64> {
        let mut lengths = vec![f64::INFINITY; self.0.len()];
        lengths[source] = 0.0;
        // Floats that are not negative sort as their bits do.
        let mut queue = BinaryHeap::from([Reverse((0, source))]);
        while let Some(Reverse((bits, node))) = queue.pop() {
            if f64::from_bits(bits) > lengths[node] {
                continue;
            }
            for &(neighbour, step) in &self.0[node] {
                let length = lengths[node] + step;
                if length < lengths[neighbour] {
                    lengths[neighbour] = length;
                    queue.push(Reverse((length.to_bits(), neighbour)));
                }
            }
        }
        lengths
    }
}
