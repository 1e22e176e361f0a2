//! A graph as the neighbours of each node, in compressed sparse rows.

use rustc_hash::FxHashSet;

use crate::data::Graph;
use crate::spec::{Domain, Key};

/// Whether the labels of edges count.
pub(super) const EDGES: Key = ("edges", Domain::Flag);

/// An edge as seen from one of its ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Link<L> {
    pub(super) neighbour: usize,
    /// The label of the edge.
    pub(super) label: L,
}

/// An edge gives a link to each of its ends. A loop makes a node its own neighbour once.
pub(super) struct Adjacency<L> {
    /// The links of node i are `links[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
    links: Vec<Link<L>>,
}

impl<L: Copy + Default> Adjacency<L> {
    /// `encode` turns the text of an edge's label into what its links hold.
    pub(super) fn new<'a>(graph: &'a Graph, mut encode: impl FnMut(&'a str) -> L) -> Self {
        // A counting sort. The running sum of the degrees puts each offset at the end of its node's
        // links. Those are then filled in backwards, which leaves the offset at their beginning.
        let nodes = graph.nodes().len();
        let mut offsets = vec![0; nodes + 1];
        for &(from, to, _) in graph.edges() {
            offsets[from] += 1;
            offsets[to] += usize::from(from != to);
        }
        for node in 1..=nodes {
            offsets[node] += offsets[node - 1];
        }

        let mut links = vec![Link::default(); offsets[nodes]];
        for &(from, to, ref text) in graph.edges() {
            let label = encode(text);
            let mut add_link = |node: usize, neighbour: usize| {
                offsets[node] -= 1;
                links[offsets[node]] = Link { neighbour, label };
            };
            add_link(from, to);
            if from != to {
                add_link(to, from);
            }
        }
        Self { offsets, links }
    }

    pub(super) fn links(&self, node: usize) -> &[Link<L>] {
        &self.links[self.offsets[node]..self.offsets[node + 1]]
    }

    /// The nodes at most `radius` steps from `centre`, nearest first.
    pub(super) fn ball(&self, centre: usize, radius: usize) -> Vec<usize> {
        let mut ball = vec![centre];
        let mut seen = FxHashSet::from_iter([centre]);
        // Where the nodes that the last step reached begin in `ball`.
        let mut frontier_start = 0;
        for _ in 0..radius {
            let frontier = frontier_start..ball.len();
            frontier_start = ball.len();
            for index in frontier {
                for link in self.links(ball[index]) {
                    if seen.insert(link.neighbour) {
                        ball.push(link.neighbour);
                    }
                }
            }
        }
        ball
    }
}

impl<'a> Adjacency<&'a [u8]> {
    /// Links that hold the bytes of their labels, or without `edge_labels` no bytes.
    pub(super) fn with_bytes(graph: &'a Graph, edge_labels: bool) -> Self {
        Self::new(
            graph,
            |text| if edge_labels { text.as_bytes() } else { &[] },
        )
    }
}
