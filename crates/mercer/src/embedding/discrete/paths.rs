//! The shortest-path kernel of Borgwardt and Kriegel.

use super::adjacency::{Adjacency, EDGES};
use super::counts::{END, Patterns, SUBLINEAR, Sink, counted};
use super::wl::WL;
use crate::Result;
use crate::data::Graph;
use crate::embedding::Entry;
use crate::spec::Grid;

pub(super) const SHORTEST_PATH: Entry = Entry {
    name: "shortest-path",
    keys: &[EDGES, SUBLINEAR],
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |spec, origin| {
        counted(
            Paths {
                edges: spec.value_or(EDGES.0, false)?,
            },
            spec,
            origin,
        )
    },
    ..WL
};

/// The (label, label, length) of each ordered pair of distinct, connected nodes.
struct Paths {
    /// Whether the labels of the edges along the path count too. Of several shortest paths, the one whose labels come
    /// first serves, so that the numbering of the nodes does not matter.
    edges: bool,
}

impl Patterns for Paths {
    type Item = Graph;

    fn find(&self, graph: &Graph, sink: &mut impl Sink) -> Result<()> {
        const FAR: usize = usize::MAX;
        let (adjacency, labels) = (Adjacency::labelled(graph, self.edges), graph.nodes());
        let (mut lengths, mut routes) = (vec![FAR; labels.len()], vec![Vec::new(); labels.len()]);
        let (mut queue, mut route, mut key) = (Vec::new(), Vec::new(), Vec::new());
        for source in 0..labels.len() {
            queue.push(source);
            lengths[source] = 0;
            let mut place = 0;
            while let Some(&node) = queue.get(place) {
                place += 1;
                for &(neighbour, edge) in adjacency.links(node) {
                    let is_new = lengths[neighbour] == FAR;
                    if is_new {
                        lengths[neighbour] = lengths[node] + 1;
                        queue.push(neighbour);
                    }
                    if self.edges && lengths[neighbour] > lengths[node] {
                        route.clone_from(&routes[node]);
                        route.extend(edge.iter().chain([&END]));
                        if is_new || route < routes[neighbour] {
                            std::mem::swap(&mut routes[neighbour], &mut route);
                        }
                    }
                }
            }
            for &node in &queue[1..] {
                key.clear();
                key.extend_from_slice(&lengths[node].to_le_bytes());
                for label in [&labels[source], &labels[node]] {
                    key.extend_from_slice(label.as_bytes());
                    key.push(END);
                }
                key.extend_from_slice(&routes[node]);
                sink.add(&key, || [source, node])?;
            }
            for node in queue.drain(..) {
                lengths[node] = FAR;
                routes[node].clear();
            }
        }
        Ok(())
    }
}
