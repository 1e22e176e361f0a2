//! Labelled graphs.

use crate::Result;
use crate::error::ensure;

/// An undirected graph with a label on each node and edge. Unlabelled parts carry the empty label.
///
/// ```
/// // Water.
/// let atoms = ["O", "H", "H"].map(String::from).to_vec();
/// let bonds = vec![(0, 1, String::new()), (0, 2, String::new())];
/// assert_eq!(mercer::data::Graph::new(atoms, bonds)?.edges().len(), 2);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    nodes: Vec<String>,
    edges: Vec<(usize, usize, String)>,
}

impl Graph {
    /// `nodes` holds the node labels, and `edges` (from, to, label) with nodes counted from 0. An
    /// edge that is listed twice with one label, or in both directions, is one edge.
    ///
    /// # Errors
    /// If there are no nodes, or an edge names a node that is not there.
    pub fn new(nodes: Vec<String>, mut edges: Vec<(usize, usize, String)>) -> Result<Self> {
        ensure!(!nodes.is_empty(), "the graph has no nodes; drop it");
        for (from, to, _) in &mut edges {
            if from > to {
                std::mem::swap(from, to);
            }
            ensure!(
                *to < nodes.len(),
                "an edge names node {to}, but the graph has {} nodes",
                nodes.len()
            );
        }
        edges.sort();
        edges.dedup();
        Ok(Self { nodes, edges })
    }

    /// The label of each node.
    pub fn nodes(&self) -> &[String] {
        &self.nodes
    }

    /// Each edge once, as (from, to, label) with from ≤ to.
    pub fn edges(&self) -> &[(usize, usize, String)] {
        &self.edges
    }
}
