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
//!
//! If the training graphs have weights, d is the least sum of weights along a path, and a pair
//! counts once in each grid of [`path_lengths`]. `weights=false` counts steps all the same.

use std::sync::Arc;

use super::Structure;
use super::adjacency::{Adjacency, EDGES};
use super::counts::{self, LABEL_END, MINMAX, Patterns, SUBLINEAR, Sink};
use super::path_lengths::{self, GRIDS, WeightedGraph};
use crate::data::{Graph, Kind};
use crate::embedding::{Arrays, Embedding, Entry, Origin};
use crate::spec::{Domain, Grid};
use crate::{Result, Spec};

/// The distance of a node that a search has not reached.
const UNREACHED: usize = usize::MAX;
/// The name of the saved state that says that lengths are sums of weights.
const WEIGHTED: &str = "weighted";

pub(super) const SHORTEST_PATH: Entry = Entry {
    name: "shortest-path",
    kinds: &[Kind::Graph, Kind::Molecule],
    keys: &[EDGES, ("weights", Domain::Flag), SUBLINEAR, MINMAX],
    normalize: true,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build,
    sweep: None,
};

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let is_weighted = match origin {
        Origin::Training(inputs, _) => {
            spec.value_or("weights", true)? && path_lengths::are_weighted(&Graph::listed(inputs)?)
        }
        Origin::Saved(state) => state.has(WEIGHTED),
    };
    let paths = ShortestPaths {
        edge_labels: spec.value_or("edges", false)?,
        is_weighted,
    };
    counts::embedding(paths, spec, origin)
}

/// A key is the labels of a path's two ends, any labels of its edges, and then its length: the
/// number of steps, or a bin and its grid.
struct ShortestPaths {
    edge_labels: bool,
    is_weighted: bool,
}

impl Patterns for ShortestPaths {
    type Example = Graph;

    fn find(&self, graph: &Graph, sink: &mut impl Sink) -> Result<()> {
        let labels = graph.nodes();
        let weighted = self
            .is_weighted
            .then(|| WeightedGraph::new(graph))
            .transpose()?;
        let mut search = BreadthFirstSearch::new(graph, self.edge_labels);
        let mut key = Vec::new();
        for source in 0..labels.len() {
            search.explore(source);
            let lengths = weighted.as_ref().map(|graph| graph.lengths_from(source));
            for &target in &search.reached[1..] {
                key.clear();
                for label in [&labels[source], &labels[target]] {
                    key.extend_from_slice(label.as_bytes());
                    key.push(LABEL_END);
                }
                key.extend_from_slice(&search.routes[target]);
                let Some(lengths) = &lengths else {
                    key.extend_from_slice(&search.distances[target].to_le_bytes());
                    sink.add(&key, || [source, target])?;
                    continue;
                };
                let labels_end = key.len();
                for grid in 0..GRIDS {
                    key.truncate(labels_end);
                    key.extend_from_slice(&path_lengths::bin(lengths[target], grid).to_le_bytes());
                    key.push(grid);
                    sink.add(&key, || [source, target])?;
                }
            }
        }
        Ok(())
    }

    fn state(&self) -> Arrays {
        let mut state = Arrays::default();
        if self.is_weighted {
            state.put_counts(WEIGHTED, [1]);
        }
        state
    }
}

/// The shortest paths from one node. The buffers serve each source of a graph in turn.
pub(super) struct BreadthFirstSearch<'a> {
    adjacency: Adjacency<&'a [u8]>,
    edge_labels: bool,
    /// The source, and then the other nodes by rising distance. This is also the search's queue.
    pub(super) reached: Vec<usize>,
    pub(super) distances: Vec<usize>,
    /// For each node, the labels of the edges on the way to it. Empty without `edge_labels`.
    routes: Vec<Vec<u8>>,
    /// A route that may replace the best so far.
    candidate: Vec<u8>,
}

impl<'a> BreadthFirstSearch<'a> {
    pub(super) fn new(graph: &'a Graph, edge_labels: bool) -> Self {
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

    pub(super) fn explore(&mut self, source: usize) {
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
