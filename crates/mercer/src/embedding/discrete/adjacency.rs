//! A graph as the neighbours of each node.

use rustc_hash::FxHashSet;

use crate::data::Graph;
use crate::spec::{Domain, Key};

/// Whether the labels of edges count.
pub(super) const EDGES: Key = ("edges", Domain::Flag);

/// Each node's (neighbour, label of the edge). A loop makes a node its own neighbour once.
pub(super) struct Adjacency<L> {
    offsets: Vec<usize>,
    links: Vec<(usize, L)>,
}

impl<L: Copy + Default> Adjacency<L> {
    pub(super) fn new<'a>(graph: &'a Graph, mut label: impl FnMut(&'a str) -> L) -> Self {
        let mut offsets = vec![0; graph.nodes().len() + 1];
        for &(from, to, _) in graph.edges() {
            offsets[from] += 1;
            offsets[to] += usize::from(from != to);
        }
        // Each offset starts at the end of its node's links, and is at their beginning once they are filled in.
        (1..offsets.len()).for_each(|node| offsets[node] += offsets[node - 1]);
        let mut links = vec![(0, L::default()); offsets[offsets.len() - 1]];
        for (from, to, text) in graph.edges() {
            let label = label(text);
            for &(node, neighbour) in &[(*from, *to), (*to, *from)][usize::from(from == to)..] {
                offsets[node] -= 1;
                links[offsets[node]] = (neighbour, label);
            }
        }
        Self { offsets, links }
    }

    pub(super) fn links(&self, node: usize) -> &[(usize, L)] {
        &self.links[self.offsets[node]..self.offsets[node + 1]]
    }

    /// The nodes at most `radius` steps from `centre`.
    pub(super) fn ball(&self, centre: usize, radius: usize) -> Vec<usize> {
        let (mut ball, mut seen, mut done) = (vec![centre], FxHashSet::from_iter([centre]), 0);
        for _ in 0..radius {
            for place in std::mem::replace(&mut done, ball.len())..ball.len() {
                ball.extend(
                    self.links(ball[place])
                        .iter()
                        .map(|link| link.0)
                        .filter(|&node| seen.insert(node)),
                );
            }
        }
        ball
    }
}

impl<'a> Adjacency<&'a [u8]> {
    /// With the text of each edge's label, or without `edges` none.
    pub(super) fn labelled(graph: &'a Graph, edges: bool) -> Self {
        Self::new(graph, |label| if edges { label.as_bytes() } else { &[] })
    }
}
