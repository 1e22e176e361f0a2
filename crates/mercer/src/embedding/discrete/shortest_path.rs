//! `shortest-path`: the shortest-path kernel of Borgwardt and Kriegel.
//!
//! ```text
//! t = Σ count((a, b, d) in x)·count((a, b, d) in y)
//! ```
//!
//! A graph holds (a, b, d) once for each ordered pair of distinct nodes that have the labels a and
//! b and lie d steps apart. With `edges=true`, the labels of the edges along the path must match
//! too. Of several shortest paths, the one whose labels sort first serves, so that the numbering of
//! the nodes does not matter.

use std::sync::Arc;

use super::adjacency::{Adjacency, EDGES};
use super::counts::{self, LABEL_END, Patterns, SUBLINEAR, Sink};
use crate::data::{Graph, Kind};
use crate::embedding::{Embedding, Entry, Origin};
use crate::spec::Grid;
use crate::{Result, Spec};

/// The distance of a node that a search has not reached.
const UNREACHED: usize = usize::MAX;

pub(super) const SHORTEST_PATH: Entry = Entry {
    name: "shortest-path",
    kinds: &[Kind::Graph],
    keys: &[EDGES, SUBLINEAR],
    normalize: true,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build,
    sweep: None,
};

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let edge_labels = spec.value_or("edges", false)?;
    counts::embedding(ShortestPaths { edge_labels }, spec, origin)
}

/// A key is the length of the path, the labels of its two ends, and then any labels of its edges.
struct ShortestPaths {
    edge_labels: bool,
}

impl Patterns for ShortestPaths {
    type Example = Graph;

    fn find(&self, graph: &Graph, sink: &mut impl Sink) -> Result<()> {
        let labels = graph.nodes();
        let mut search = BreadthFirstSearch::new(graph, self.edge_labels);
        let mut key = Vec::new();
        for source in 0..labels.len() {
            search.explore(source);
            for &target in &search.reached[1..] {
                key.clear();
                key.extend_from_slice(&search.distances[target].to_le_bytes());
                for label in [&labels[source], &labels[target]] {
                    key.extend_from_slice(label.as_bytes());
                    key.push(LABEL_END);
                }
                key.extend_from_slice(&search.routes[target]);
                sink.add(&key, || [source, target])?;
            }
        }
        Ok(())
    }
}

/// The shortest paths from one node. The buffers serve each source of a graph in turn.
struct BreadthFirstSearch<'a> {
    adjacency: Adjacency<&'a [u8]>,
    edge_labels: bool,
    /// The source, and then the other nodes by rising distance. This is also the search's queue.
    reached: Vec<usize>,
    distances: Vec<usize>,
    /// For each node, the labels of the edges on the way to it. Empty without `edge_labels`.
    routes: Vec<Vec<u8>>,
    /// A route that may replace the best so far.
    candidate: Vec<u8>,
}

impl<'a> BreadthFirstSearch<'a> {
    fn new(graph: &'a Graph, edge_labels: bool) -> Self {
        let nodes = graph.nodes().len();
        Self {
            adjacency: Adjacency::with_bytes(graph, edge_labels),
            edge_labels,
            reached: Vec::new(),
            distances: vec![UNREACHED; nodes],
            routes: vec![Vec::new(); nodes],
            candidate: Vec::new(),
        }
    }

    fn explore(&mut self, source: usize) {
        let distances = &mut self.distances[..];
        let routes = &mut self.routes[..];
        // Resetting only what the last search reached keeps small components cheap.
        for node in self.reached.drain(..) {
            distances[node] = UNREACHED;
            routes[node].clear();
        }

        self.reached.push(source);
        distances[source] = 0;
        let mut head = 0;
        while let Some(&node) = self.reached.get(head) {
            head += 1;
            for link in self.adjacency.links(node) {
                let neighbour = link.neighbour;
                let is_new = distances[neighbour] == UNREACHED;
                if is_new {
                    distances[neighbour] = distances[node] + 1;
                    self.reached.push(neighbour);
                }
                // Any link that leads further from the source ends a shortest path.
                if self.edge_labels && distances[neighbour] > distances[node] {
                    self.candidate.clone_from(&routes[node]);
                    self.candidate.extend_from_slice(link.label);
                    self.candidate.push(LABEL_END);
                    if is_new || self.candidate < routes[neighbour] {
                        std::mem::swap(&mut routes[neighbour], &mut self.candidate);
                    }
                }
            }
        }
    }
}
